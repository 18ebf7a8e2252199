#include "tuplecat/publish.h"

#include "base/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST_ENDING = 32 };

bool publish_prepare(const char *path, const char **hidden, Arena *arena, Error *error) {
    const char *slash = strrchr(path, '/'), *base = slash ? slash + 1 : path;
    const char *ending = base + strlen(base) - MIN(strlen(base), (size_t)LONGEST_ENDING);
    size_t size = strlen(path) + sizeof ".0123456789abcdef-";
    char *name = arena_zeroed(arena, size);
    if (!name)
        return error_memory(error);
    /* The hash is seeded anew in each process. */
    uint64_t hash = hash_padded((Slice){memcpy(name, path, strlen(path)), strlen(path)});
    snprintf(name, size, "%.*s.%016" PRIx64 "-%s", (int)(base - path), path, hash, ending);
    for (char *at = name; (at = strchr(at + 1, '/')); *at = '/') {
        *at = 0;
        if (mkdir(name, 0777) != 0 && errno != EEXIST)
            return error_system(error, "%s: cannot make the folder", name);
    }
    *hidden = name;
    return true;
}

static bool replace(const char *hidden, const char *path) {
    struct stat old;
    return (stat(path, &old) != 0 || chmod(hidden, old.st_mode & 0777) == 0) && rename(hidden, path) == 0;
}

static bool rename_if_new(const char *hidden, const char *path) {
    if (renameat2(AT_FDCWD, hidden, AT_FDCWD, path, RENAME_NOREPLACE) == 0)
        return true;
    /* The filesystem cannot refuse to replace, so the caller's earlier look must do. */
    return errno == EINVAL && replace(hidden, path);
}

bool publish_reveal(const char *hidden, const char *path, bool may_replace, Error *error) {
    bool renamed = may_replace ? replace(hidden, path) : rename_if_new(hidden, path);
    return renamed || error_system(error, "%s: cannot write", path);
}
