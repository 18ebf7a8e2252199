/* The checksum of the tuple stream's frames. */
#ifndef BASE_CRC32C_H
#define BASE_CRC32C_H

#include "base/bytes.h"

/* CRC-32C (Castagnoli) of less than 2 GiB, by the fastest means at hand. */
uint32_t crc32c(Slice bytes);
/* With the CPU's instruction for it, if it has one. */
uint32_t crc32c_unaided(Slice bytes);
uint32_t crc32c_portable(Slice bytes);

#endif
