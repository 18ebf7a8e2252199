/* Compressed files as sources of their plain bytes: whole, or the part that a byte range owns. */
#ifndef CODEC_READER_H
#define CODEC_READER_H

#include "codec/codec.h"

typedef struct {
    const Interrupt *interrupt; /* may be NULL */
    unsigned threads;
    bool counts_blocks; /* exactly, at some cost */
} Decompression;

/*
 * Stacks a decoder on `below`, which it takes, even on failure. It reads member after member to the end.
 * Trailing zeros are dropped; other trailing bytes set the source's `ignored_from`.
 */
Source *codec_reader_stack(Source *below, const Codec *codec, const Decompression *how, Error *error);

/* Opens `path`, and decompresses it by `*codec`, which is NULL if it is plain. Errors name no file. */
Source *codec_reader_open(const char *path, const Decompression *how, const Codec **codec, Error *error);

/*
 * The same for a regular file's range, and sets the source's `owned`. The source goes on to the file's end, since
 * the last owned record may. It starts at the file's start if `from_start` or if the range does; else at the first
 * owned byte, with `is_mid_file` set. In a compressed file, positions then count from there.
 */
Source *codec_reader_open_range(const char *path, const Decompression *how, ByteRange range, bool from_start,
                                Error *error);

/* For a source from codec_reader_stack that has been read to its end. */
void codec_reader_count(const Source *source, uint64_t *blocks, bool *is_splittable);

#endif
