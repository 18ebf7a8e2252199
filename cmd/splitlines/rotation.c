#include "splitlines/rotation.h"

#include "base/file.h"
#include "base/names.h"
#include "codec/codec.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DATE_DIGITS = 8 };

typedef struct {
    Listing *listing;
    Names paths, folders, inodes; /* the first and last give places in the listing's room and in the hints */
    const LogHint *hints;
    size_t named_count;
    Error *error;
} Lister;

static int64_t nanoseconds(struct statx_timestamp time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + time.tv_nsec);
}

bool rotation_examine(int folder, const char *path, LogFile *file) {
    struct statx status;
    if (statx(folder, path, *path ? 0 : AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
        return false;
    file->id = (FileId){status.stx_ino, status.stx_mask & STATX_BTIME ? nanoseconds(status.stx_btime) : 0};
    file->size = status.stx_size;
    file->modified = nanoseconds(status.stx_mtime);
    errno = EINVAL; /* for a file that is not regular */
    return S_ISREG(status.stx_mode);
}

int rotation_open(const LogFile *file, Error *error) {
    LogFile found;
    int descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (descriptor >= 0 && rotation_examine(descriptor, "", &found) && file_id_equal(found.id, file->id))
        return descriptor;
    if (descriptor < 0 && errno != ENOENT)
        (void)error_system(error, "%s", file->shown);
    else
        (void)error_canceled(error);
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

static const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The path of `name` in the folder of the path `folder_of`, from the listing's arena. */
static const char *sibling_path(Lister *lister, const char *folder_of, const char *name) {
    size_t folder = (size_t)(base_name(folder_of) - folder_of);
    char *path = arena_allocate(&lister->listing->arena, folder + strlen(name) + 1);
    if (path)
        memcpy(mempcpy(path, folder_of, folder), name, strlen(name) + 1);
    lister->listing->room.failed |= !path;
    return path ? path : "";
}

static const char *keep(Lister *lister, const char *path) { return sibling_path(lister, "", path); }

/* Resolves the links in its folder only, so that the file itself need not exist. */
static const char *make_absolute(Lister *lister, const char *path) {
    char folder[PATH_MAX + 1];
    if (!realpath(sibling_path(lister, path, "."), folder))
        return keep(lister, path);
    if (strcmp(folder, "/") != 0)
        memcpy(folder + strlen(folder), "/", 2);
    return sibling_path(lister, folder, base_name(path));
}

static LogFile *find(const Lister *lister, Slice path) {
    uint32_t place = names_find(&lister->paths, path);
    return place == NAME_MISSING ? NULL : BUFFER_ITEMS(&lister->listing->room, LogFile) + place;
}

static void watch(Listing *listing, const char *path) {
    buffer_append(&listing->watched, (const void *)&path, sizeof path);
}

static void add(Lister *lister, const LogFile *file) {
    Buffer *room = &lister->listing->room;
    if (room->failed || find(lister, slice_of(file->path)))
        return;
    buffer_append(room, file, sizeof *file);
    room->failed =
        room->failed || !names_set(&lister->paths, slice_of(file->path), (uint32_t)BUFFER_COUNT(room, LogFile) - 1);
    watch(lister->listing, file->path);
}

static bool add_named(Lister *lister, const char *shown, const char *operand) {
    char resolved[PATH_MAX];
    LogFile file = {realpath(shown, resolved) ? keep(lister, resolved) : make_absolute(lister, shown),
                    keep(lister, shown), .operand = operand, .is_named = true,
                    .rank = (uint32_t)BUFFER_COUNT(&lister->listing->room, LogFile)};
    file.live = file.path;
    file.is_missing = !rotation_examine(AT_FDCWD, file.path, &file);
    if (file.is_missing && errno != ENOENT)
        return errno == EINVAL
                   ? error_usage(lister->error,
                                 "%s: is not a regular file, so it cannot be read again from where it was left", shown)
                   : error_system(lister->error, "%s", shown);
    add(lister, &file);
    if (strcmp(file.path, shown) != 0)
        watch(lister->listing, file.shown);
    return true;
}

static bool add_operand(Lister *lister, const char *text) {
    const char *operand = make_absolute(lister, text);
    buffer_append(&lister->listing->operands, (const void *)&operand, sizeof operand);
    if (!strpbrk(text, "*?[") || access(text, F_OK) == 0)
        return add_named(lister, text, operand);
    glob_t found;
    bool added = glob(text, 0, NULL, &found) != GLOB_NOSPACE || error_memory(lister->error);
    for (size_t i = 0; added && i < found.gl_pathc; i++)
        added = add_named(lister, found.gl_pathv[i], operand);
    globfree(&found);
    return added;
}

/* How many digits a rotation's number or date has, as in .1, -20270102 or .2027-01-02_10; 0 if it is none. */
static size_t count_stamp_digits(Slice stamp) {
    size_t digits = 0;
    for (size_t i = 0; i < stamp.size; i++) {
        if (!strchr(i ? ".-_:T0123456789" : ".-_", stamp.data[i]))
            return 0;
        digits += is_digit(stamp.data[i]);
    }
    return digits;
}

/*
 * The named file that this is a rotation of: app.log for app.log.1, app.log.old, app.log.gz, app.1.log or
 * app-2027-01-02.log. A name like app-1.log is more likely another log.
 */
static const LogFile *find_live(const Lister *lister, const char *path) {
    Slice name = codec_strip_ending(path);
    size_t start = (size_t)(base_name(path) - path);
    const uint8_t *dot = memrchr(name.data + start, '.', name.size - start);
    const LogFile *found = name.size < strlen(path) ? find(lister, name) : NULL,
                  *live = found && found->is_named ? found : NULL;
    for (size_t at = name.size; at-- > start + 1;) {
        Slice rest = slice_from(name, at);
        char joined[PATH_MAX];
        size_t digits = dot && dot > rest.data ? count_stamp_digits(slice_between(rest.data, dot)) : 0;
        /* logrotate's `create` sets aside a file that the writer made first, as app.log-2027010210.backup. */
        bool is_set_aside =
            digits >= DATE_DIGITS && slice_is_word(slice_between(dot, name.data + name.size), ".backup");
        found =
            count_stamp_digits(rest) || is_set_aside || slice_is_word(rest, ".old") || slice_is_word(rest, IN_TRANSIT)
                ? find(lister, (Slice){name.data, at})
                : NULL;
        if (!found && (digits >= DATE_DIGITS || (digits && rest.data[0] == '.')) &&
            snprintf(joined, sizeof joined, "%.*s%.*s", (int)at, path, (int)(name.data + name.size - dot), dot) <
                PATH_MAX)
            found = find(lister, slice_of(joined));
        live = found && found->is_named ? found : live;
    }
    return live;
}

/* Whether the path is in the folder that the user named the live file by. */
static bool is_beside(Lister *lister, const LogFile *live, const char *path) {
    return strncmp(live->path, path, (size_t)(base_name(path) - path)) == 0 &&
           strcmp(make_absolute(lister, live->shown), live->path) == 0;
}

static void consider(Lister *lister, const char *path, uint64_t inode) {
    const LogFile *live = find_live(lister, path);
    bool is_hinted = !live || file_name_ends_with(slice_of(path), IN_TRANSIT);
    LogFile *known = find(lister, slice_of(path));
    uint32_t hint =
        live || known ? NAME_MISSING : names_find(&lister->inodes, (Slice){(const uint8_t *)&inode, sizeof inode});
    const LogFile *named = BUFFER_ITEMS(&lister->listing->room, LogFile);
    for (size_t i = 0; named && hint != NAME_MISSING && !live && i < lister->named_count; i++)
        if (strcmp(named[i].operand, lister->hints[hint].operand) == 0)
            live = &named[i];
    if (!live)
        return;
    LogFile file = known ? *known : (LogFile){.path = keep(lister, path)};
    if (!known)
        file.shown = is_beside(lister, live, path) ? sibling_path(lister, live->shown, base_name(path)) : file.path;
    file.live = live->path;
    file.operand = live->operand;
    file.rank = live->rank;
    file.is_rotated = true;
    file.is_hinted = is_hinted;
    if (known)
        *known = file;
    else if (rotation_examine(AT_FDCWD, path, &file))
        add(lister, &file);
}

static void search_folder_of(Lister *lister, const char *path) {
    const char *folder = sibling_path(lister, path, "");
    if (names_find(&lister->folders, slice_of(folder)) != NAME_MISSING)
        return;
    lister->listing->room.failed |= !names_set(&lister->folders, slice_of(folder), 0);
    watch(lister->listing, folder);
    DIR *entries = opendir(folder);
    char joined[PATH_MAX];
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_type != DT_LNK && snprintf(joined, sizeof joined, "%s%s", folder, entry->d_name) < PATH_MAX)
            consider(lister, joined, entry->d_ino);
    if (entries)
        closedir(entries);
}

/* Between files of one age, a higher number is older, and a later date younger. */
static int compare_files(const void *first, const void *second) {
    const LogFile *a = first, *b = second;
    if (a->rank != b->rank)
        return COMPARE(a->rank, b->rank);
    if (a->is_rotated != b->is_rotated)
        return a->is_rotated ? -1 : 1;
    if (a->modified != b->modified)
        return COMPARE(a->modified, b->modified);
    bool is_dated = codec_strip_ending(a->path).size >= strlen(a->live) + DATE_DIGITS;
    return is_dated ? strverscmp(a->path, b->path) : strverscmp(b->path, a->path);
}

bool rotation_list(Listing *listing, Texts operands, const LogHint *hints, size_t hint_count, Error *error) {
    Lister lister = {listing, .hints = hints, .error = error};
    bool listed = true;
    listing->room.size = listing->operands.size = listing->watched.size = 0;
    arena_reset(&listing->arena);
    for (size_t i = 0; listed && i < operands.count; i++)
        listed = add_operand(&lister, operands.items[i]);
    lister.named_count = BUFFER_COUNT(&listing->room, LogFile);
    for (size_t i = 0; i < hint_count; i++)
        listing->room.failed |=
            !names_set(&lister.inodes, (Slice){(const uint8_t *)&hints[i].inode, sizeof hints->inode}, (uint32_t)i);
    for (size_t i = 0; listed && i < lister.named_count; i++)
        search_folder_of(&lister, BUFFER_ITEMS(&listing->room, LogFile)[i].path);
    for (size_t i = 0; listed && i < hint_count; i++)
        search_folder_of(&lister, hints[i].path);
    listing->files = BUFFER_ITEMS(&listing->room, LogFile);
    listing->count = BUFFER_COUNT(&listing->room, LogFile);
    if (listing->count)
        qsort(listing->files, listing->count, sizeof *listing->files, compare_files);
    names_free(&lister.paths);
    names_free(&lister.folders);
    names_free(&lister.inodes);
    return listed && buffer_check(&listing->room, error) && buffer_check(&listing->operands, error) &&
           buffer_check(&listing->watched, error);
}

bool rotation_is_unchanged(const Listing *before, const Listing *after, bool with_sizes) {
    bool is_same = before->count == after->count;
    for (size_t i = 0; is_same && i < before->count; i++) {
        const LogFile *a = &before->files[i], *b = &after->files[i];
        is_same = strcmp(a->path, b->path) == 0 && file_id_equal(a->id, b->id) &&
                  !(with_sizes && a->is_rotated && a->size != b->size);
    }
    return is_same;
}

void rotation_free(Listing *listing) {
    buffer_free(&listing->operands);
    buffer_free(&listing->watched);
    buffer_free(&listing->room);
    arena_free(&listing->arena);
}
