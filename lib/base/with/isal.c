#include "base/crc32c.h"

#include <isa-l/crc.h>

uint32_t crc32c(Slice bytes) { return ~crc32_iscsi((unsigned char *)bytes.data, (int)bytes.size, UINT32_MAX); }
