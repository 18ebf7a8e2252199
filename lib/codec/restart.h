/* Places in the middle of a compressed file where decoding can begin. */
#ifndef CODEC_RESTART_H
#define CODEC_RESTART_H

#include "codec/reader.h"

typedef struct {
    uint64_t bit;   /* in the file */
    uint64_t plain; /* the offset of what is decoded from there */
} Restart;

/* Takes the restarts in order. The window is empty for a file that can be split. */
typedef bool RestartVisitor(void *context, Restart restart, Slice window, Error *error);

/*
 * Decodes a regular file once. In one that can be split, each restart is the start of a range for
 * codec_reader_open_range. In ordinary gzip, it is for restart_inflate, and the windows add up to under 1% of the
 * text. Other files have none.
 */
bool restart_find_all(const char *path, const Decompression *how, RestartVisitor *visit, void *context, Error *error);

/* Decodes `size` bytes of gzip data. `stored` begins with the byte that holds the restart's bit. */
bool restart_inflate(Restart restart, Slice window, Slice stored, uint8_t *to, size_t size, Error *error);

#endif
