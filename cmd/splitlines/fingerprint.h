/* Telling whether a file still holds what it did. */
#ifndef SPLITLINES_FINGERPRINT_H
#define SPLITLINES_FINGERPRINT_H

#include "base/bytes.h"
#include "base/error.h"

#include <sys/stat.h>

/* What a file's first bytes were when it was indexed. */
typedef struct {
    uint64_t size, checksum;
    uint64_t stamp; /* of its inode and times, which spares reading it again; 0 if that is too young to tell */
} Fingerprint;

/* The same in every run, unlike the hashes of tables. */
uint64_t fingerprint_mix(uint64_t state, uint64_t word);
uint64_t fingerprint_mix_bytes(uint64_t state, Slice bytes);

/* Changes whenever the file does. 0 if it changed so lately that another change could get the same times. */
uint64_t fingerprint_stamp(const struct stat *status);
/* A checksum of all the file's first `size` bytes. Fails if it has fewer. */
bool fingerprint_content(int descriptor, uint64_t size, unsigned threads, uint64_t *checksum, Error *error);
/* Reads the file unless its stamp, which it sets, is the print's. */
bool fingerprint_still_holds(int descriptor, const Fingerprint *print, unsigned threads, uint64_t *stamp);

#endif
