#ifndef CODEC_XZ_H
#define CODEC_XZ_H

#include "codec/codec.h"

#include <lzma.h>

#define XZ_MEMORY_LIMIT (((uint64_t)1 << CODEC_MAX_WINDOW_LOG) + 2 * MIB)

/* True unless liblzma's result is a failure. */
bool xz_check(lzma_ret result, Error *error);

#endif
