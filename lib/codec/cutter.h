/* Finding, without decoding, the units of a compressed file that decode on their own. */
#ifndef CODEC_CUTTER_H
#define CODEC_CUTTER_H

#include "codec/codec.h"

/* Larger units are decoded as a stream, so that memory stays small. */
enum { UNIT_MAX_PLAIN = 64 * 1024 * 1024 };

typedef struct {
    uint64_t position; /* in the file; it decides which split owns the unit */
    Buffer stored;     /* `cut` appends to it */
    uint64_t note;     /* the codec's own */
    Buffer plain;
    bool decoded;
} Unit;

typedef struct {
    Source *below;
    Deadline deadline;
    uint64_t skips_before, stops_at; /* units before the one need no bytes; one from the other on is left uncut */
    bool expects_more;               /* as in a Decoder */
    bool is_inside;                  /* the next bytes are not the start of a member */
    uint64_t ignored_from;
    void *state; /* zeroed at first */
} Cutter;

typedef enum {
    CUT_UNIT,
    CUT_NONE,    /* nothing to cut starts here: it is for a stream decoder, which also explains damage */
    CUT_STOPPED, /* by `stops_at`; the unit's position is set */
    CUT_AGAIN,   /* it passed over a header or a trailer */
    CUT_IDLE,
    CUT_FAILED,
} Cut;

struct CutterSteps {
    size_t state_size;
    /* Consumes one unit, and unless `wrap` does so, appends it as a whole member. */
    Cut (*cut)(Cutter *cutter, Unit *unit, Error *error);
    /* The rest are optional. */
    /* Moves a regular file's source on to where a unit starts: one that is not later than any at `offset` or after. */
    bool (*seek)(Cutter *cutter, uint64_t offset, uint64_t limit, Error *error);
    /* `seek` goes by a signature alone, which other bytes could mimic. */
    bool guesses;
    /* On any thread: makes a whole member of the unit. False if it has nothing to decode. */
    bool (*wrap)(const Unit *unit, Buffer *member);
    /* In order, after the attempt to decode it, and with NULL at the end. May change its plain bytes. STEP_END: the
     * data ends here. */
    Step (*settle)(Cutter *cutter, Unit *unit, Decoder *decoder, Error *error);
    void (*release)(Cutter *cutter);
    /* A faster way to decode whole members. It may stop short, and leave the rest, or the fault, to a Decoder. */
    void (*decode_quickly)(Slice *members, Buffer *plain);
};

extern const CutterSteps gzip_cutting, bzip2_cutting, xz_cutting, zstd_cutting;

/* Shows `size` bytes. CUT_NONE: the source ends or fails first. */
Cut cutter_peek(Cutter *cutter, size_t size, Slice *bytes);
/* Takes the next `size` bytes as the unit, or passes over them. */
Cut cutter_take(Cutter *cutter, size_t size, Unit *unit, Error *error);

/* Decodes whole members to the end of `plain`. */
bool unit_decode(Decoder *decoder, Slice members, Buffer *plain, Error *error);

#endif
