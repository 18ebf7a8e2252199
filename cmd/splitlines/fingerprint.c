#include "splitlines/fingerprint.h"

#include "base/crc32c.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/pool.h"

#include <time.h>

enum { PIECE = 256 * 1024, TICK_MILLISECONDS = 20, COARSE_TICK_MILLISECONDS = 2000 };

uint64_t fingerprint_mix(uint64_t state, uint64_t word) {
    return hash_fold(state ^ word ^ UINT64_C(0x243f6a8885a308d3), UINT64_C(0x9e3779b97f4a7c15)) + state;
}

uint64_t fingerprint_mix_bytes(uint64_t state, Slice bytes) {
    return fingerprint_mix(state, (uint64_t)bytes.size << 32 | crc32c(bytes));
}

static int64_t nanoseconds(struct timespec time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

uint64_t fingerprint_stamp(const struct stat *status) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    if ((nanoseconds(now) - nanoseconds(status->st_ctim)) / 1000000 <
        (status->st_ctim.tv_nsec ? TICK_MILLISECONDS : COARSE_TICK_MILLISECONDS))
        return 0;
    const uint64_t parts[] = {status->st_dev, status->st_ino, (uint64_t)status->st_size,
                              (uint64_t)nanoseconds(status->st_mtim), (uint64_t)nanoseconds(status->st_ctim)};
    uint64_t stamp = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        stamp = fingerprint_mix(stamp, parts[i]);
    return stamp;
}

typedef struct {
    int descriptor;
    uint64_t size, checksum;
} Summing;

typedef struct {
    PoolJob job;
    uint32_t crc;
    uint8_t bytes[PIECE];
} SumJob;

static Step next_piece(void *summing, void *job, Error *error) {
    (void)error;
    return ((PoolJob *)job)->sequence * PIECE < ((Summing *)summing)->size ? STEP_OK : STEP_END;
}

static bool sum_piece(void *context, void *slot, Error *error) {
    const Summing *summing = context;
    SumJob *job = slot;
    uint64_t offset = job->job.sequence * PIECE, size = MIN(summing->size - offset, (uint64_t)PIECE);
    if (!file_read_at(summing->descriptor, job->bytes, size, offset, error))
        return false;
    job->crc = crc32c((Slice){job->bytes, size});
    return true;
}

static Step add_piece(void *summing, void *job, Error *error) {
    (void)error;
    ((Summing *)summing)->checksum = fingerprint_mix(((Summing *)summing)->checksum, ((SumJob *)job)->crc);
    return STEP_OK;
}

bool fingerprint_content(int descriptor, uint64_t size, unsigned threads, uint64_t *checksum, Error *error) {
    static const PoolSteps steps = {sizeof(SumJob), next_piece, sum_piece, .consume = add_piece};
    Summing summing = {descriptor, size, size};
    bool summed = pool_run(&steps, &summing, size > PIECE ? threads : 1, error);
    *checksum = summing.checksum;
    return summed;
}

bool fingerprint_still_holds(int descriptor, const Fingerprint *print, unsigned threads, uint64_t *stamp) {
    struct stat status;
    uint64_t checksum;
    *stamp = fstat(descriptor, &status) == 0 ? fingerprint_stamp(&status) : 0;
    return (*stamp && *stamp == print->stamp) ||
           (fingerprint_content(descriptor, print->size, threads, &checksum, &(Error){0}) &&
            checksum == print->checksum);
}
