/* The source at the bottom of every stack: a file, a pipe or a terminal. */
#include "base/cpu.h"
#include "base/file.h"
#include "base/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    Source source;
    int descriptor;
    bool owned;
    const Interrupt *interrupt;
} FileSource;

Deadline deadline_in(int milliseconds) { return cpu_microseconds(CLOCK_MONOTONIC) / 1000 + milliseconds; }

bool interrupt_open(Interrupt *interrupt, int output, Error *error) {
    interrupt->wake = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    interrupt->output = output;
    return interrupt->wake >= 0 || error_system(error, "eventfd");
}

void interrupt_raise(const Interrupt *interrupt) { eventfd_write(interrupt->wake, 1); }

void interrupt_clear(const Interrupt *interrupt) { eventfd_read(interrupt->wake, &(eventfd_t){0}); }

static Step wait_for_input(const FileSource *file, Deadline deadline, Error *error) {
    struct pollfd watched[] = {
        {.fd = file->descriptor, .events = POLLIN},
        {.fd = file->interrupt ? file->interrupt->wake : -1, .events = POLLIN},
        {.fd = file->interrupt ? file->interrupt->output : -1}, /* a closed pipe shows as POLLERR */
    };
    for (;;) {
        int timeout = deadline == DEADLINE_NEVER ? -1 : (int)MAX(deadline - deadline_in(0), 0);
        int ready = poll(watched, COUNT_OF(watched), timeout);
        if (ready < 0 && errno == EINTR)
            continue;
        if (ready < 0)
            return step_from(error_system(error, "poll"));
        if (watched[1].revents || watched[2].revents)
            return step_from(error_canceled(error));
        return ready ? STEP_OK : STEP_IDLE;
    }
}

bool interrupt_wait(const Interrupt *interrupt, Deadline deadline) {
    return wait_for_input(&(FileSource){.descriptor = -1, .interrupt = interrupt}, deadline, &(Error){0}) ==
           STEP_FAILED;
}

bool interrupt_count_read(const Interrupt *interrupt, uint64_t size, Error *error) {
    const uint64_t between_looks = 2 * MIB;
    uint64_t total = atomic_fetch_add(&((Interrupt *)interrupt)->bytes_read, size) + size;
    return total % between_looks >= size || !interrupt_is_raised(interrupt) || error_canceled(error);
}

static Step fill_from_file(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    FileSource *file = (FileSource *)source;
    for (;;) {
        Step step = source->file >= 0 ? STEP_OK : wait_for_input(file, deadline, error);
        if (step != STEP_OK)
            return step;
        ssize_t got = read(file->descriptor, to, room);
        if (got >= 0) {
            if (file->interrupt && !interrupt_count_read(file->interrupt, (uint64_t)got, error))
                return STEP_FAILED;
            *size = (size_t)got;
            return got ? STEP_OK : STEP_END;
        }
        if (errno != EINTR && errno != EAGAIN)
            return step_from(error_system(error, "cannot read"));
    }
}

static void release_file(Source *source) {
    FileSource *file = (FileSource *)source;
    if (file->owned)
        close(file->descriptor);
}

Source *source_from_descriptor(int descriptor, const Interrupt *interrupt, Error *error) {
    struct stat status;
    if (fstat(descriptor, &status) != 0) {
        (void)error_system(error, "cannot read");
        return NULL;
    }
    FileSource *file = source_create(sizeof *file, NULL, error);
    if (!file)
        return NULL;
    file->source.fill = fill_from_file;
    file->source.release = release_file;
    file->descriptor = descriptor;
    file->interrupt = interrupt;
    if (S_ISFIFO(status.st_mode))
        file_widen_pipe(descriptor);
    if (S_ISREG(status.st_mode) && lseek(descriptor, 0, SEEK_CUR) == 0)
        file->source.file = descriptor;
    return &file->source;
}

Source *source_open(const char *path, const Interrupt *interrupt, Error *error) {
    if (strcmp(path, "-") == 0)
        return source_from_descriptor(STDIN_FILENO, interrupt, error);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) {
        (void)error_set(error, "%s", strerror(errno));
        return NULL;
    }
    Source *source = source_from_descriptor(descriptor, interrupt, error);
    if (source)
        ((FileSource *)source)->owned = true;
    else
        close(descriptor);
    return source;
}

const char *source_display_name(const char *path) { return strcmp(path, "-") == 0 ? "standard input" : path; }
