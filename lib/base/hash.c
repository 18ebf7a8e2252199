#include "base/hash.h"

#include <sys/random.h>

uint64_t hash_seed[2] = {UINT64_C(0x243f6a8885a308d3), UINT64_C(0x13198a2e03707344)};

__attribute__((constructor)) static void choose_seed(void) {
    uint64_t random[2];
    if (getrandom(random, sizeof random, GRND_NONBLOCK) == sizeof random)
        memcpy(hash_seed, random, sizeof random);
}
