#include "splitlines/index_writer.h"

#include "base/crc32c.h"
#include "splitlines/index_cache.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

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
    if (!index_find_name(writer->name, log, input, plan))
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
        !fingerprint_still_holds(index->log, print, input->settings->tool.threads, &(uint64_t){0}) ||
        (!index_is_partial(input) && (uint64_t)status.st_size != print->size))
        return error_set(error, "it changed while it was being indexed");
    if (!index_has_usable_restarts(index, print->size))
        index->restarts.size = 0;
    IndexTrailer trailer = {.size = print->size,
                            .checksum = print->checksum,
                            .head = index_hash_head(index->log),
                            .inode = status.st_ino,
                            .modified = input->modified,
                            .block_count = BUFFER_COUNT(tables, IndexBlock),
                            .restart_count = BUFFER_COUNT(&index->restarts, IndexRestart),
                            .path_size = strlen(path) + 1,
                            .next_line = index->next_line,
                            .is_partial = index_is_partial(input),
                            .layout = INDEX_LAYOUT};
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
    bool closed = !is_whole || !writer->index.blocks.size || index_text_end(&writer->index) < INDEX_SMALLEST ||
                  save(writer, error);
    output_file_abandon(&writer->file);
    index_close(&writer->index);
    return closed;
}
