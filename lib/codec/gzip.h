/* BGZF: gzip members of at most 64 KiB, whose headers state their size. */
#ifndef CODEC_GZIP_H
#define CODEC_GZIP_H

#include "base/bytes.h"

enum { BGZF_HEADER_SIZE = 18, BGZF_TRAILER_SIZE = 8, BGZF_MAX_PLAIN = 0xff00, BGZF_MAX_MEMBER = 0x10000 };

/* Its last two bytes are for the size, less one. */
extern const uint8_t bgzf_header[BGZF_HEADER_SIZE];

static inline size_t bgzf_member_size(const uint8_t *header) { return load16(header + BGZF_HEADER_SIZE - 2) + 1U; }

#endif
