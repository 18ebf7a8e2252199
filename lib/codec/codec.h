/* One interface for every compression format, and the registry that finds them. */
#ifndef CODEC_CODEC_H
#define CODEC_CODEC_H

#include "base/source.h"

/* The largest history window that a compressed file may ask its reader to hold. */
enum { CODEC_MAX_WINDOW_LOG = 29, CODEC_MAGIC_MAX = 10 };

typedef enum { MAGIC_NO, MAGIC_PARTIAL, MAGIC_YES } Magic;

typedef struct Codec Codec;
typedef struct CutterSteps CutterSteps;

/* Decodes one member (a gzip member, a zstd frame...) from input that comes in pieces, as Hadoop's does. */
typedef struct {
    const Codec *codec;
    Slice input; /* borrowed: what is left of the last decoder_give */
    uint8_t *output;
    size_t room;
    uint64_t bytes_in, bytes_out;
    bool input_finished, starved;
    bool finished;     /* the member is complete; decoder_reset starts another */
    bool expects_more; /* the format marks its end, and that mark has not come */
    void *state;
} Decoder;

/* One block, compressed on any thread. */
typedef struct {
    Buffer bytes;
    Slice plain;   /* lasts until the block is joined */
    uint64_t note; /* the codec's own, from `compress` to `join` */
} PackedBlock;

/* What a codec remembers while it joins blocks into a file. Starts zeroed, but for the level. */
typedef struct {
    int level;
    uint64_t blocks;
    uint32_t checksum;
    uint8_t spare_bits, spare_count;
    Buffer table;
} Joiner;

typedef struct {
    int level;
    void *state; /* made on first use and reused for later blocks */
} Encoder;

typedef struct {
    size_t state_size; /* zeroed for a new decoder */
    /* Prepares for a member, the first or a later one. */
    bool (*reset)(Decoder *decoder, Error *error);
    /* Makes what progress it can, and reports it with decoder_advance. */
    bool (*run)(Decoder *decoder, Error *error);
    void (*release)(Decoder *decoder);
} DecoderSteps;

typedef struct {
    int default_level, max_level;
    size_t (*block_size)(int level);
    bool (*compress)(Encoder *encoder, Slice plain, PackedBlock *block, Error *error);
    /* Appends the file's next bytes to `out`. A NULL block ends the file. */
    void (*join)(Joiner *joiner, const PackedBlock *block, Buffer *out);
    void (*release)(Encoder *encoder);
} EncoderSteps;

struct Codec {
    const char *name, *ending;
    const char *package;        /* to install, when the steps below are empty */
    Magic (*magic)(Slice head); /* NULL: known by its ending only */
    const DecoderSteps *decoding;
    const EncoderSteps *encoding;
    const CutterSteps *cutting; /* NULL: its files cannot be split */
};

/* Ends with NULL. */
extern const Codec *const codecs[];
extern const Codec codec_gzip, codec_bzip2, codec_xz, codec_zstd, codec_lz4, codec_deflate, codec_hadoop_snappy,
    codec_hadoop_lz4;

/* For Parquet's pages. The raw ones have no framing, so they need all their input at once. */
extern const Codec codec_raw_snappy, codec_raw_lz4, codec_brotli;

/* By the ending; NULL if there is none. */
const Codec *codec_for_path(const char *path);
/* `path` without a codec's ending. */
Slice codec_strip_ending(const char *path);
/* Fails, naming the package, if this build lacks the codec's library. */
bool codec_check_built(const Codec *codec, Error *error);
/* Sets `codec` from the source's first bytes and, for formats without magic, the path; NULL is plain. */
bool codec_detect(Source *source, const char *path, const Codec **codec, Error *error);
/* Peeks no further than it takes to tell. MAGIC_PARTIAL: the bytes ran out first. */
Magic codec_match(const Codec *codec, Source *source, Deadline deadline);

bool decoder_open(Decoder *decoder, const Codec *codec, Error *error);
void decoder_close(Decoder *decoder);
bool decoder_reset(Decoder *decoder, Error *error);
/* Decodes up to `room` bytes. Fails if the input is finished and the member is not. */
bool decoder_run(Decoder *decoder, uint8_t *to, size_t room, size_t *size, Error *error);

/* Decodes all of `input`, of any number of members, which must come to exactly `size` padded bytes. */
bool decoder_run_whole(Decoder *decoder, Slice input, uint8_t *to, size_t size, Error *error);

static inline void decoder_give(Decoder *decoder, Slice input) { decoder->input = input; }

static inline void decoder_finish(Decoder *decoder) { decoder->input_finished = true; }

static inline bool decoder_needs_input(const Decoder *decoder) { return decoder->starved && !decoder->finished; }

/* For codecs. */
void decoder_advance(Decoder *decoder, size_t input_left, size_t room_left);
Magic magic_compare(Slice head, const char *magic, size_t size);

#endif
