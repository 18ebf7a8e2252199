#include "base/crc32c.h"

uint32_t crc32c(Slice bytes) { return crc32c_unaided(bytes); }
