/*
 * An index's file is named after the log's first bytes and the options, and holds a stamp, the windows, the blocks,
 * the restarts, the log's path and a trailer. The stamp alone is ever changed in place.
 */
#include "splitlines/index.h"

#include "base/calendar.h"
#include "base/crc32c.h"
#include "splitlines/fingerprint.h"
#include "splitlines/format.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { LAYOUT = 1, KEY_SIZE = 4096, NAME_ROOM = 64, MAX_WINDOW = 64 * 1024, MAX_GAP = 16 * 1024 * 1024 };
/* A smaller plain file is read sooner than its index is found. */
enum { SMALLEST = 16 * 1024 };

#define INDEX_ENDING ".index"

typedef struct {
    uint64_t size, checksum, head, inode; /* of the log */
    int64_t modified;
    uint64_t block_count, restart_count, path_size, next_line;
    uint32_t is_partial, layout, spare;
    uint32_t crc; /* of all from the blocks on */
} Trailer;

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

static uint64_t hash_head(int log) {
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

static bool find_name(char *name, int log, const Input *input, const PlanView *plan) {
    if (!find_folder(name))
        return false;
    sprintf(name + strlen(name), "/%016" PRIx64 "%016" PRIx64 INDEX_ENDING, hash_head(log), hash_options(input, plan));
    return true;
}

/* Reads all that follows the windows. */
static bool read_tables(int file, Trailer *trailer, Buffer *tables) {
    struct stat status;
    Error ignored;
    if (fstat(file, &status) != 0 || status.st_uid != geteuid() || (size_t)status.st_size < sizeof *trailer ||
        !file_read_at(file, trailer, sizeof *trailer, (uint64_t)status.st_size - sizeof *trailer, &ignored))
        return false;
    Uint128 size = (Uint128)trailer->block_count * sizeof(IndexBlock) +
                   (Uint128)trailer->restart_count * sizeof(IndexRestart) + trailer->path_size + sizeof *trailer;
    if (trailer->layout != LAYOUT || size > MIN((uint64_t)status.st_size, GIB) || !trailer->path_size)
        return false;
    if (!buffer_extend(tables, (size_t)size) ||
        !file_read_at(file, tables->data, tables->size, (uint64_t)status.st_size - tables->size, &ignored))
        return false;
    bool path_has_end = tables->data[tables->size - sizeof *trailer - 1] == 0;
    return path_has_end && crc32c((Slice){tables->data, tables->size - sizeof trailer->crc}) == trailer->crc;
}

static const char *path_in(const Buffer *tables, const Trailer *trailer) {
    return (const char *)tables->data + tables->size - sizeof *trailer - trailer->path_size;
}

uint64_t index_text_end(const Index *index) {
    const IndexBlock *last = BUFFER_ITEMS(&index->blocks, IndexBlock) + BUFFER_COUNT(&index->blocks, IndexBlock) - 1;
    return last->offset + last->size;
}

/* Also false where gzip's restarts are so far apart that the text between two would take much memory. */
static bool has_usable_restarts(const Index *index, uint64_t log_size) {
    const IndexRestart *restarts = BUFFER_ITEMS(&index->restarts, IndexRestart);
    size_t count = BUFFER_COUNT(&index->restarts, IndexRestart);
    for (size_t i = 0; i < count; i++) {
        Restart here = restarts[i].restart;
        Restart next = i + 1 < count ? restarts[i + 1].restart : (Restart){8 * log_size, index_text_end(index)};
        bool has_window = restarts[i].window_size > 0, is_like_first = has_window == (restarts[0].window_size > 0);
        if (next.bit <= here.bit || next.plain < here.plain || restarts[i].window_size > MAX_WINDOW || !is_like_first)
            return false;
        if (has_window && MAX(next.plain - here.plain, (next.bit - here.bit) / 8) > MAX_GAP)
            return false;
    }
    return !count || !restarts[0].restart.plain;
}

/* Years that came from the file's date hold while every time is within the year before its date. */
static bool has_sound_blocks(const Index *index, const Input *input, const Trailer *trailer) {
    const Settings *settings = input->settings;
    bool lacks_years = input->format == &format_syslog ||
                       (settings->time_format && settings->epoch_digits < 0 && !settings->time_has_year);
    bool checks_years = lacks_years && !settings->year && trailer->modified != input->modified;
    uint64_t offset = input->first_record;
    BUFFER_EACH (const IndexBlock, block, &index->blocks) {
        if (block->offset != offset || !block->size || block->size > INDEX_MAX_BLOCK)
            return false;
        if (checks_years && (block->latest >= input->modified + SECONDS_PER_DAY ||
                             block->earliest < input->modified - 360 * (int64_t)SECONDS_PER_DAY))
            return false;
        offset += block->size;
    }
    return trailer->block_count;
}

static bool still_holds(int log, const Fingerprint *print, unsigned threads, uint64_t *stamp) {
    struct stat status;
    uint64_t checksum;
    *stamp = fstat(log, &status) == 0 ? fingerprint_stamp(&status) : 0;
    return (*stamp && *stamp == print->stamp) ||
           (fingerprint_content(log, print->size, threads, &checksum, &(Error){0}) && checksum == print->checksum);
}

static bool matches_content(const Index *index, const char *name, const Input *input, const Trailer *trailer) {
    Fingerprint print = {trailer->size, trailer->checksum, 0};
    uint64_t stamp;
    struct stat status;
    if (!file_read_at(index->file, &print.stamp, sizeof print.stamp, 0, &(Error){0}))
        return false;
    bool holds = still_holds(index->log, &print, input->settings->tool.threads, &stamp);
    if (holds && stamp && stamp != print.stamp)
        (void)!pwrite(index->file, &stamp, sizeof stamp, 0);
    if (!holds && fstat(index->log, &status) == 0 && status.st_ino == trailer->inode)
        unlink(name);
    return holds;
}

bool index_open(Index *index, const Input *input, const PlanView *plan) {
    char name[PATH_MAX], path[PATH_MAX];
    if (!input->size || (!input->codec && input->size < SMALLEST) || !file_is_regular(input->path))
        return false;
    Buffer tables = {0};
    Trailer trailer;
    *index = (Index){.is_open = true, .file = -1, .log = open(input->path, O_RDONLY | O_CLOEXEC)};
    if (find_name(name, index->log, input, plan))
        index->file = open(name, (access(name, W_OK) == 0 ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    bool opened = index->file >= 0 && read_tables(index->file, &trailer, &tables);
    if (opened) {
        buffer_append(&index->blocks, tables.data, trailer.block_count * sizeof(IndexBlock));
        buffer_append(&index->restarts, tables.data + index->blocks.size, trailer.restart_count * sizeof(IndexRestart));
        index->next_line = trailer.next_line;
        index->is_current =
            trailer.size == input->size && realpath(input->path, path) && strcmp(path, path_in(&tables, &trailer)) == 0;
    }
    opened = opened && !index->blocks.failed && !index->restarts.failed && has_sound_blocks(index, input, &trailer) &&
             has_usable_restarts(index, trailer.size) && matches_content(index, name, input, &trailer);
    buffer_free(&tables);
    if (!opened)
        index_close(index);
    return opened;
}

bool index_read_window(const Index *index, const IndexRestart *restart, Buffer *window) {
    uint8_t *room = buffer_extend(window, restart->window_size);
    return room && file_read_at(index->file, room, restart->window_size, restart->window_offset, &(Error){0}) &&
           crc32c((Slice){room, restart->window_size}) == restart->window_crc;
}

void index_close(Index *index) {
    if (index->is_open) {
        close(index->file);
        close(index->log);
    }
    buffer_free(&index->blocks);
    buffer_free(&index->restarts);
    *index = (Index){0};
}

static bool add_restart(void *context, Restart restart, Slice window, Error *error) {
    IndexWriter *writer = context;
    IndexRestart entry = {restart, writer->file.size, (uint32_t)window.size, window.size ? crc32c(window) : 0};
    buffer_append(&writer->index.restarts, &entry, sizeof entry);
    return output_file_write(&writer->file, window, error);
}

static bool make_folders(char *name, Error *error) {
    for (char *slash = name; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = 0;
        if (mkdir(name, 0700) != 0 && errno != EEXIST)
            return error_system(error, "%s: cannot make the folder for indexes", name);
    }
    return true;
}

bool index_writer_open(IndexWriter *writer, const Input *input, const PlanView *plan, Error *error) {
    const Tool *tool = &input->settings->tool;
    Fingerprint *print = &writer->fingerprint;
    struct stat status;
    int log = open(input->path, O_RDONLY | O_CLOEXEC);
    *writer = (IndexWriter){{.is_open = true, .file = -1, .log = log}, input, .file.descriptor = -1};
    if (log < 0 || fstat(log, &status) != 0)
        return error_system(error, "cannot read");
    if (!find_name(writer->name, log, input, plan))
        return error_set(error, "there is no folder for indexes; set XDG_CACHE_HOME or HOME");
    *print = (Fingerprint){(uint64_t)status.st_size, 0, fingerprint_stamp(&status)};
    return make_folders(writer->name, error) && output_file_open(&writer->file, writer->name, error) &&
           output_file_write(&writer->file, (Slice){(const uint8_t *)&print->stamp, sizeof print->stamp}, error) &&
           fingerprint_content(log, print->size, tool->threads, &print->checksum, error) &&
           (input->is_adapted || restart_find_all(input->path, &tool->decompression, add_restart, writer, error));
}

static bool save(IndexWriter *writer, Error *error) {
    Index *index = &writer->index;
    const Input *input = writer->input;
    const Fingerprint *print = &writer->fingerprint;
    Buffer *tables = &index->blocks;
    struct stat status;
    char path[PATH_MAX];
    if (!realpath(input->path, path) || stat(path, &status) != 0)
        return error_system(error, "cannot read");
    struct stat opened;
    if (fstat(index->log, &opened) != 0 || opened.st_ino != status.st_ino ||
        !still_holds(index->log, print, input->settings->tool.threads, &(uint64_t){0}) ||
        (!index_is_partial(input) && (uint64_t)status.st_size != print->size))
        return error_set(error, "it changed while it was being indexed");
    if (!has_usable_restarts(index, print->size))
        index->restarts.size = 0;
    Trailer trailer = {.size = print->size,
                       .checksum = print->checksum,
                       .head = hash_head(index->log),
                       .inode = status.st_ino,
                       .modified = input->modified,
                       .block_count = BUFFER_COUNT(tables, IndexBlock),
                       .restart_count = BUFFER_COUNT(&index->restarts, IndexRestart),
                       .path_size = strlen(path) + 1,
                       .next_line = index->next_line,
                       .is_partial = index_is_partial(input),
                       .layout = LAYOUT};
    buffer_append_slice(tables, buffer_slice(&index->restarts));
    buffer_append(tables, path, trailer.path_size);
    buffer_append(tables, &trailer, sizeof trailer - sizeof trailer.crc);
    buffer_append_number(tables, crc32c(buffer_slice(tables)), sizeof trailer.crc);
    /* The windows are log text, so only the owner may read them. */
    const struct timespec now = {.tv_nsec = UTIME_NOW};
    const struct stat private = {
        .st_mode = 0600, .st_uid = geteuid(), .st_gid = getegid(), .st_atim = now, .st_mtim = now};
    writer->file.model = &private;
    bool saved = buffer_check(&index->restarts, error) && buffer_check(tables, error) &&
                 output_file_write(&writer->file, buffer_slice(tables), error) &&
                 output_file_commit(&writer->file, error);
    writer->file.model = NULL;
    return saved;
}

bool index_writer_close(IndexWriter *writer, bool is_whole, Error *error) {
    bool closed =
        !is_whole || !writer->index.blocks.size || index_text_end(&writer->index) < SMALLEST || save(writer, error);
    output_file_abandon(&writer->file);
    index_close(&writer->index);
    return closed;
}

static bool is_indexed_file(int folder, const char *path, const Trailer *trailer) {
    struct stat status;
    int log = openat(folder, path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (log < 0)
        return errno != ENOENT && errno != ENOTDIR;
    bool is_it =
        fstat(log, &status) == 0 && hash_head(log) == trailer->head &&
        (trailer->is_partial ? (uint64_t)status.st_size >= trailer->size : (uint64_t)status.st_size == trailer->size);
    close(log);
    return is_it;
}

/* Under its own name, or under another in the same folder. */
static bool has_its_file(const char *path, const Trailer *trailer) {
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
        Trailer trailer;
        if (!read_tables(file, &trailer, &tables) || !has_its_file(path_in(&tables, &trailer), &trailer))
            unlinkat(dirfd(listing), entry->d_name, 0);
        buffer_free(&tables);
        close(file);
    }
    if (listing)
        closedir(listing);
}
