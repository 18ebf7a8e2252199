#include "base/output_file.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

/* The length of the path up to and with its last slash. */
static int folder_length(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

static int open_folder(const char *path, int flags) {
    char folder[PATH_MAX + 1];
    snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
    return open(folder, flags | O_CLOEXEC, 0600);
}

/* Follows symbolic links, even to a file that does not exist yet, so that the link itself survives. */
static bool find_target(OutputFile *file, const char *path) {
    size_t kept = 0;
    char link[PATH_MAX];
    for (int depth = 0; depth < MAX_LINKS; depth++) {
        if (kept + strlen(path) >= sizeof file->target) {
            errno = ENAMETOOLONG;
            return false;
        }
        memcpy(file->target + kept, path, strlen(path) + 1);
        ssize_t size = readlink(file->target, link, sizeof link - 1);
        if (size < 0)
            return true;
        link[size] = 0;
        path = link;
        kept = link[0] == '/' ? 0 : (size_t)folder_length(file->target);
    }
    errno = ELOOP;
    return false;
}

static void choose_temporary_name(OutputFile *file) {
    uint64_t unique = hash_word((uint64_t)getpid() << 32 ^ (uintptr_t)file);
    snprintf(file->temporary, sizeof file->temporary, "%.*s.tuplekit-%016" PRIx64, folder_length(file->target),
             file->target, unique);
}

static int open_replacement(OutputFile *file) {
    /* An unnamed file leaves nothing behind even after SIGKILL, but takes /proc to be linked in. */
    int descriptor = access("/proc/self/fd", F_OK) == 0 ? open_folder(file->target, O_TMPFILE | O_RDWR) : -1;
    if (descriptor >= 0)
        return descriptor;
    choose_temporary_name(file);
    descriptor = open(file->temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0)
        file->temporary[0] = 0;
    return descriptor;
}

bool output_file_open(OutputFile *file, const char *path, Error *error) {
    struct stat status;
    file->target[0] = file->temporary[0] = 0;
    file->name = path;
    file->size = 0;
    file->model = NULL;
    file->descriptor = -1;
    if (!path || strcmp(path, "-") == 0) {
        file->name = "standard output";
        file->descriptor = STDOUT_FILENO;
    } else if (file_is_inherited(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
        file->descriptor = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
    } else if (!*path) {
        errno = ENOENT;
    } else if (find_target(file, path) && (access(file->target, W_OK) == 0 || errno == ENOENT)) {
        file->descriptor = open_replacement(file);
    }
    if (file->descriptor < 0)
        return error_system(error, "%s: cannot write", path);
    file_widen_pipe(file->descriptor);
    return true;
}

bool output_file_append(OutputFile *file, const char *path, Error *error) {
    *file =
        (OutputFile){open(path, O_WRONLY | O_APPEND | O_CREAT | O_DSYNC | O_NOCTTY | O_CLOEXEC, 0666), .name = path};
    return file->descriptor >= 0 || error_system(error, "%s: cannot write", path);
}

bool output_file_write(OutputFile *file, Slice bytes, Error *error) {
    file->size += bytes.size;
    if (file_write(file->descriptor, bytes))
        return true;
    return errno == EPIPE ? error_canceled(error) : error_system(error, "%s: cannot write", file->name);
}

static bool take_permissions(const OutputFile *file) {
    struct stat old;
    if (file->model) {
        old = *file->model;
        futimens(file->descriptor, (struct timespec[]){old.st_atim, old.st_mtim});
    } else if (stat(file->target, &old) != 0) {
        mode_t mask = umask(0);
        umask(mask);
        return fchmod(file->descriptor, 0666 & ~mask) == 0 || errno == EPERM;
    }
    /* Where the group cannot be kept, its rights must not pass to another. */
    if (fchown(file->descriptor, old.st_uid, old.st_gid) != 0 && fchown(file->descriptor, (uid_t)-1, old.st_gid) != 0)
        old.st_mode &= ~(mode_t)S_IRWXG | (old.st_mode & S_IRWXO) << 3;
    return fchmod(file->descriptor, old.st_mode & 0777) == 0 || errno == EPERM;
}

static bool give_temporary_name(OutputFile *file) {
    if (file->temporary[0])
        return true;
    char unnamed[32];
    snprintf(unnamed, sizeof unnamed, "/proc/self/fd/%d", file->descriptor);
    choose_temporary_name(file);
    return linkat(AT_FDCWD, unnamed, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0;
}

static bool close_descriptor(OutputFile *file) {
    int descriptor = file->descriptor;
    file->descriptor = -1;
    return close(descriptor) == 0;
}

/* A signal waits, or it would leave the temporary name behind. */
static bool move_into_place(OutputFile *file) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    bool moved = give_temporary_name(file) && close_descriptor(file) && rename(file->temporary, file->target) == 0;
    if (moved)
        file->temporary[0] = 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return moved;
}

static bool replace_target(OutputFile *file) {
    if (!take_permissions(file) || fsync(file->descriptor) != 0 || !move_into_place(file))
        return false;
    int folder = open_folder(file->target, O_RDONLY);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return true;
}

bool output_file_commit(OutputFile *file, Error *error) {
    bool done = (file->target[0] ? replace_target(file) : close_descriptor(file)) ||
                error_system(error, "%s: cannot write", file->name);
    output_file_abandon(file);
    return done;
}

void output_file_abandon(OutputFile *file) {
    if (file->descriptor >= 0)
        close_descriptor(file);
    if (file->temporary[0])
        unlink(file->temporary);
    file->temporary[0] = 0;
}
