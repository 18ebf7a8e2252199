/* What reading, writing and cutting xz share. */
#ifndef CODEC_XZ_H
#define CODEC_XZ_H

#include "codec/codec.h"

#include <lzma.h>

/* True unless liblzma's result is a failure. */
bool xz_check(lzma_ret result, Error *error);

void xz_append_header(const lzma_stream_flags *flags, Buffer *out);
/* The index and the footer. `sizes` has two varints for each block. */
void xz_append_end(const lzma_stream_flags *header_flags, uint64_t blocks, Slice sizes, Buffer *out);

#endif
