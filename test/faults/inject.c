/*
 * Linked into copies of the programs with --wrap, to make things go wrong as FAULT says:
 *   memory:N  the Nth allocation fails          short:N  reads and writes move at most N bytes
 *   full:N    the disk is full after N writes   signal:N SIGTERM comes at the Nth read, write or rename
 * The file `faulted` is made once that has happened.
 */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *fault;

/* A static C library allocates before this, and does not expect that to fail. */
__attribute__((constructor)) static void read_fault(void) { fault = getenv("FAULT"); }

static long setting(const char *kind) {
    return fault && strncmp(fault, kind, strlen(kind)) == 0 ? strtol(fault + strlen(kind), NULL, 10) : 0;
}

static bool is_due(const char *kind, bool lasts) {
    static atomic_long calls;
    long due = setting(kind), call = due ? ++calls : 0;
    if (due && call == due)
        close(open("faulted", O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
    return due && (call == due || (lasts && call > due));
}

static bool lacks_memory(void) {
    bool lacks = is_due("memory:", false);
    if (lacks)
        errno = ENOMEM;
    return lacks;
}

static size_t allow(size_t size) {
    size_t most = (size_t)setting("short:");
    if (is_due("signal:", false))
        kill(getpid(), SIGTERM);
    return most && size > most ? most : size;
}

/* The linker asks for these names. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
#define WRAP(result, name, parameters, body) \
    result __real_##name parameters; \
    result __wrap_##name parameters; \
    result __wrap_##name parameters { return body; }

WRAP(void *, malloc, (size_t size), lacks_memory() ? NULL : __real_malloc(size))
WRAP(void *, calloc, (size_t count, size_t size), lacks_memory() ? NULL : __real_calloc(count, size))
WRAP(void *, realloc, (void *old, size_t size), lacks_memory() ? NULL : __real_realloc(old, size))
WRAP(ssize_t, read, (int file, void *to, size_t size), __real_read(file, to, allow(size)))
WRAP(ssize_t, pread, (int file, void *to, size_t size, off_t at), __real_pread(file, to, allow(size), at))
WRAP(ssize_t, write, (int file, const void *from, size_t size),
     is_due("full:", true) ? (errno = ENOSPC, -1) : __real_write(file, from, allow(size)))
WRAP(int, rename, (const char *from, const char *to), (allow(0), __real_rename(from, to)))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
