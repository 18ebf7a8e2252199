#include "base/crc32c.h"

#include "base/cpu.h"

#include <isa-l/crc.h>

/* ISA-L's first call examines the CPU, which in a virtual machine takes longer than a small stream's checksums. */
uint32_t crc32c(Slice bytes) {
    return bytes.size < 32 * KIB && cpu_level() == CPU_AVX2
               ? crc32c_unaided(bytes)
               : ~crc32_iscsi((unsigned char *)bytes.data, (int)bytes.size, UINT32_MAX);
}
