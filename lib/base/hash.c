#include "base/hash.h"

#include <sys/random.h>

uint64_t hash_seed[3] = {UINT64_C(0x243f6a8885a308d3), UINT64_C(0x13198a2e03707344), UINT64_C(0xa4093822299f31d0)};

__attribute__((constructor)) static void choose_seed(void) {
    uint64_t random[COUNT_OF(hash_seed)];
    if (getrandom(random, sizeof random, GRND_NONBLOCK) == sizeof random)
        memcpy(hash_seed, random, sizeof random);
}
