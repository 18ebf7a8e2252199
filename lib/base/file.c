#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

bool file_write(int descriptor, Slice bytes) {
    while (bytes.size) {
        ssize_t written = write(descriptor, bytes.data, bytes.size);
        if (written >= 0)
            bytes = slice_from(bytes, (size_t)written);
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Read before any thread starts, because time zones are looked up by changing the environment. */
static const char *temporary_folder = "/tmp";

__attribute__((constructor)) static void find_temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    if (folder && *folder)
        temporary_folder = folder;
}

int file_temporary(Error *error) {
    int descriptor = open(temporary_folder, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (descriptor >= 0)
        return descriptor;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/tuplekit-XXXXXX", temporary_folder);
    descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path);
    else
        (void)error_system(error, "%s (TMPDIR): cannot make a temporary file", temporary_folder);
    return descriptor;
}

bool file_write_temporary(int descriptor, Slice bytes, Error *error) {
    return file_write(descriptor, bytes) ||
           error_system(error, "%s (TMPDIR): cannot write a temporary file", temporary_folder);
}

bool file_read_at(int descriptor, void *to, size_t size, uint64_t offset, Error *error) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(descriptor, (uint8_t *)to + done, size - done, (off_t)(offset + done));
        if (got == 0)
            return error_set(error, "the file ends early, at offset %" PRIu64, offset + done);
        if (got < 0 && errno != EINTR)
            return error_system(error, "cannot read");
        done += (size_t)MAX(got, 0);
    }
    return true;
}

void file_widen_pipe(int descriptor) { fcntl(descriptor, F_SETPIPE_SZ, (int)MIB); }

bool file_is_pipe(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool file_wait_until_read(int pipe) {
    bool reader_is_gone = false;
    for (int unread; ioctl(pipe, FIONREAD, &unread) == 0 && unread;) {
        if (reader_is_gone)
            return false;
        reader_is_gone = poll(&(struct pollfd){.fd = pipe}, 1, 1) > 0;
    }
    return true;
}

bool file_status(const char *path, struct stat *status) {
    return (strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, status) : stat(path, status)) == 0;
}

bool file_is_inherited(const char *path) {
    return strcmp(path, "-") == 0 || strncmp(path, "/dev/std", 8) == 0 || strncmp(path, "/dev/fd/", 8) == 0 ||
           strncmp(path, "/proc/self/fd/", 14) == 0;
}

bool file_is_regular(const char *path) {
    struct stat status;
    return !file_is_inherited(path) && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool file_opens_early(const char *path) {
    struct stat status;
    return file_is_inherited(path) || stat(path, &status) != 0 || !S_ISFIFO(status.st_mode);
}

bool file_name_ends_with(Slice name, const char *ending) {
    size_t size = strlen(ending);
    return name.size >= size && slice_is_word(slice_from(name, name.size - size), ending);
}
