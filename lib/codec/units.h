/* Decodes the units that a cutter finds: the first on the caller's thread, and a long run of them on many. */
#ifndef CODEC_UNITS_H
#define CODEC_UNITS_H

#include "base/errand.h"
#include "base/pool.h"
#include "codec/cutter.h"

typedef struct {
    PoolJob job;
    Unit unit; /* several small ones count as one */
    uint64_t count;
    Buffer member;
    Decoder decoder;
} UnitJob;

/* Zero-initialise it, and set the first members. */
typedef struct {
    const Codec *codec;
    Cutter cutter;
    unsigned threads;
    bool is_regular;   /* the source below never pauses */
    bool counts_units; /* a job is then one unit, so that empty ones can be told */

    uint64_t count; /* of the units that held any bytes */
    bool has_ended; /* by the codec's own word */
    UnitJob own;
    size_t run_size; /* what has been decoded since the last thing that was not a unit */
    bool is_done, is_stopping, is_taken;
    Slice offered;
    Errand errand;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Units;

/*
 * On CUT_UNIT, gives plain bytes that last until the next call; there may be none. On CUT_STOPPED, sets
 * `own.unit.position`. The cutter is the caller's to change only after another result than CUT_UNIT.
 */
Cut units_next(Units *units, Deadline deadline, Slice *plain, Error *error);
void units_free(Units *units);

#endif
