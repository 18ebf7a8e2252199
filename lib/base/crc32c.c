#include "base/crc32c.h"

#include "base/cpu.h"

#include <pthread.h>

/* table[k][b] is the CRC of byte b followed by k zero bytes, which allows eight bytes a step. */
static uint32_t table[8][256];

static void fill_table(void) {
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 64; bit++) {
            crc = crc >> 1 ^ (crc & 1 ? 0x82f63b78 : 0);
            table[bit / 8][byte] = crc;
        }
    }
}

uint32_t crc32c_portable(Slice bytes) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_table);
    uint32_t crc = UINT32_MAX;
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8) {
        uint64_t word = load64(bytes.data + at) ^ crc;
        crc = 0;
        for (int k = 0; k < 8; k++)
            crc ^= table[7 - k][word >> (8 * k) & 0xff];
    }
    for (; at < bytes.size; at++)
        crc = crc >> 8 ^ table[0][(crc ^ bytes.data[at]) & 0xff];
    return ~crc;
}

#if defined(__x86_64__)
TARGET_AVX2 static uint32_t crc32c_avx2(Slice bytes) {
    uint64_t crc = UINT32_MAX;
    size_t at = 0;
    for (; at + 8 <= bytes.size; at += 8)
        crc = __builtin_ia32_crc32di(crc, load64(bytes.data + at));
    for (; at < bytes.size; at++)
        crc = __builtin_ia32_crc32qi((uint32_t)crc, bytes.data[at]);
    return ~(uint32_t)crc;
}

uint32_t crc32c_unaided(Slice bytes) { return cpu_level() == CPU_AVX2 ? crc32c_avx2(bytes) : crc32c_portable(bytes); }
#else
uint32_t crc32c_unaided(Slice bytes) { return crc32c_portable(bytes); }
#endif
