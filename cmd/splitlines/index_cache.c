#include "splitlines/index_cache.h"

#include "base/calendar.h"
#include "base/crc32c.h"
#include "splitlines/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { KEY_SIZE = 4096, NAME_ROOM = 64 };

#define INDEX_ENDING ".index"

/* Leaves room in the path for an index's name. */
static bool find_folder(char *folder) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    int size = PATH_MAX;
    if (cache && *cache)
        size = snprintf(folder, PATH_MAX, "%s/tuplekit", cache);
    else if (home && *home)
        size = snprintf(folder, PATH_MAX, "%s/.cache/tuplekit", home);
    return size < PATH_MAX - NAME_ROOM;
}

uint64_t index_hash_head(int log) {
    uint8_t bytes[KEY_SIZE];
    ssize_t size = pread(log, bytes, sizeof bytes, 0);
    return fingerprint_mix_bytes(0, (Slice){bytes, (size_t)MAX(size, 0)});
}

/* All that decides where a record ends and what its time is. */
static uint64_t hash_options(const Input *input, const PlanView *plan) {
    const Settings *settings = input->settings;
    const Tool *tool = &settings->tool;
    char local_zone[256] = "";
    const char *zone = tool->zone_name && strcmp(tool->zone_name, "local") != 0 ? tool->zone_name : getenv("TZ");
    if (!zone && readlink("/etc/localtime", local_zone, sizeof local_zone - 1) > 0)
        zone = local_zone;
    const char *const texts[] = {TUPLEKIT_VERSION,     input->format->name,         settings->log_format_text,
                                 settings->regex_text, settings->record_start_text, settings->time_format,
                                 settings->encoding,   settings->delimiter,         zone};
    const int64_t winter = 1767225600, summer = 1782864000; /* January 1 and July 1, 2026 */
    const uint64_t numbers[] = {settings->year,
                                settings->skip,
                                settings->truncate,
                                settings->max_line,
                                settings->no_header,
                                settings->unescape,
                                settings->decimal_comma,
                                (uint64_t)settings->wrapper,
                                (uint64_t)zone_offset(tool->zone, winter),
                                (uint64_t)zone_offset(tool->zone, summer),
                                input->rule.ends,
                                input->first_record,
                                index_is_partial(input) ? 0 : input->size};
    uint64_t hash = fingerprint_mix_bytes(0, settings->separator.size ? settings->separator : slice_of(""));
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = fingerprint_mix_bytes(hash, slice_of(texts[i] ? texts[i] : ""));
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        hash = fingerprint_mix(hash, numbers[i]);
    for (size_t i = 0; i < settings->nulls.count; i++)
        hash = fingerprint_mix_bytes(hash, slice_of(settings->nulls.items[i]));
    return plan->time_column == NO_COLUMN ? hash
                                          : fingerprint_mix_bytes(hash, plan->inputs->fields[plan->time_column].name);
}

bool index_find_name(char *name, int log, const Input *input, const PlanView *plan) {
    if (!find_folder(name))
        return false;
    sprintf(name + strlen(name), "/%016" PRIx64 "%016" PRIx64 INDEX_ENDING, index_hash_head(log),
            hash_options(input, plan));
    return true;
}

/* Reads all that follows the windows. */
bool index_read_tables(int file, IndexTrailer *trailer, Buffer *tables) {
    struct stat status;
    Error ignored;
    if (fstat(file, &status) != 0 || status.st_uid != geteuid() || (size_t)status.st_size < sizeof *trailer ||
        !file_read_at(file, trailer, sizeof *trailer, (uint64_t)status.st_size - sizeof *trailer, &ignored))
        return false;
    Uint128 size = (Uint128)trailer->block_count * sizeof(IndexBlock) +
                   (Uint128)trailer->restart_count * sizeof(IndexRestart) + trailer->path_size + sizeof *trailer;
    if (trailer->layout != INDEX_LAYOUT || size > MIN((uint64_t)status.st_size, GIB) || !trailer->path_size)
        return false;
    if (!buffer_extend(tables, (size_t)size) ||
        !file_read_at(file, tables->data, tables->size, (uint64_t)status.st_size - tables->size, &ignored))
        return false;
    bool path_has_end = tables->data[tables->size - sizeof *trailer - 1] == 0;
    return path_has_end && crc32c((Slice){tables->data, tables->size - sizeof trailer->crc}) == trailer->crc;
}

const char *index_path_in(const Buffer *tables, const IndexTrailer *trailer) {
    return (const char *)tables->data + tables->size - sizeof *trailer - trailer->path_size;
}

static bool is_indexed_file(int folder, const char *path, const IndexTrailer *trailer) {
    struct stat status;
    int log = openat(folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (log < 0)
        return errno != ENOENT && errno != ENOTDIR;
    bool is_it =
        fstat(log, &status) == 0 && index_hash_head(log) == trailer->head &&
        (trailer->is_partial ? (uint64_t)status.st_size >= trailer->size : (uint64_t)status.st_size == trailer->size);
    close(log);
    return is_it;
}

/* Under its own name, or under another in the same folder. */
static bool has_its_file(const char *path, const IndexTrailer *trailer) {
    char folder[PATH_MAX];
    bool found = is_indexed_file(AT_FDCWD, path, trailer);
    const char *slash = strrchr(path, '/');
    snprintf(folder, sizeof folder, "%.*s/", slash ? (int)(slash - path) : 0, path);
    DIR *listing = found ? NULL : opendir(folder);
    for (struct dirent *entry; listing && !found && (entry = readdir(listing));)
        found = entry->d_ino == trailer->inode && is_indexed_file(dirfd(listing), entry->d_name, trailer);
    if (listing)
        closedir(listing);
    return found;
}

void index_sweep(void) {
    char folder[PATH_MAX];
    DIR *listing = find_folder(folder) ? opendir(folder) : NULL;
    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        int file = file_name_ends_with(slice_of(entry->d_name), INDEX_ENDING)
                       ? openat(dirfd(listing), entry->d_name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                       : -1;
        if (file < 0)
            continue;
        Buffer tables = {0};
        IndexTrailer trailer;
        if (!index_read_tables(file, &trailer, &tables) || !has_its_file(index_path_in(&tables, &trailer), &trailer))
            unlinkat(dirfd(listing), entry->d_name, 0);
        buffer_free(&tables);
        close(file);
    }
    if (listing)
        closedir(listing);
}
