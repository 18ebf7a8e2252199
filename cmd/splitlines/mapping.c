#include "splitlines/mapping.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static _Thread_local uint8_t *volatile mapped;
static _Thread_local volatile size_t mapped_size;

static void fill_with_zeros(int number, siginfo_t *fault, void *context) {
    (void)context;
    int saved = errno;
    if (!mapped || (uintptr_t)fault->si_addr - (uintptr_t)mapped >= mapped_size ||
        mmap(mapped, mapped_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
    errno = saved;
}

static void handle_faults(void) {
    sigaction(SIGBUS, &(struct sigaction){.sa_sigaction = fill_with_zeros, .sa_flags = SA_SIGINFO}, NULL);
}

Slice mapping_open(int descriptor, uint64_t offset, size_t size) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, handle_faults);
    size_t before = offset % (size_t)sysconf(_SC_PAGESIZE);
    mapped_size = before + size + PADDING;
    void *start = mmap(NULL, mapped_size, PROT_READ, MAP_SHARED, descriptor, (off_t)(offset - before));
    mapped = start == MAP_FAILED ? NULL : start;
    return mapped ? (Slice){mapped + before, size} : slice_of("");
}

void mapping_close(void) {
    if (mapped)
        munmap(mapped, mapped_size);
    mapped = NULL;
}
