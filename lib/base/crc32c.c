#include "base/crc32c.h"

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
