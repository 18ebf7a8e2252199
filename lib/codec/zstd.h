/* zstd's framing, which can be walked without the library. */
#ifndef CODEC_ZSTD_H
#define CODEC_ZSTD_H

#include "base/bytes.h"

#define ZSTD_FRAME_MAGIC 0xfd2fb528U
#define ZSTD_SEEK_TABLE_MAGIC 0x184d2a5eU
#define ZSTD_SEEK_FOOTER_MAGIC 0x8f92eab1U

enum { ZSTD_SEEK_FOOTER_SIZE = 9, ZSTD_SEEK_ENTRY_SIZE = 8 /* without a checksum */ };

/* Our own skippable frame, after the first block. It promises a seek table, so a cut between frames shows. */
extern const uint8_t zstd_promise[16];

/* Whether more must follow, after a frame that starts with `head`. */
bool zstd_expects_more(Slice head, bool expected);

#endif
