#include "splitlines/index.h"

#include "base/calendar.h"
#include "base/crc32c.h"
#include "splitlines/format.h"
#include "splitlines/index_cache.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_WINDOW = 64 * 1024, MAX_GAP = 16 * 1024 * 1024 };

uint64_t index_text_end(const Index *index) {
    const IndexBlock *last = BUFFER_ITEMS(&index->blocks, IndexBlock) + BUFFER_COUNT(&index->blocks, IndexBlock) - 1;
    return last->offset + last->size;
}

bool index_has_usable_restarts(const Index *index, uint64_t log_size) {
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
static bool has_sound_blocks(const Index *index, const Input *input, const IndexTrailer *trailer) {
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

static bool matches_content(const Index *index, const char *name, const Input *input, const IndexTrailer *trailer) {
    Fingerprint print = {trailer->size, trailer->checksum, 0};
    uint64_t stamp;
    struct stat status;
    if (!file_read_at(index->file, &print.stamp, sizeof print.stamp, 0, &(Error){0}))
        return false;
    bool holds = fingerprint_still_holds(index->log, &print, input->settings->tool.threads, &stamp);
    if (holds && stamp && stamp != print.stamp)
        (void)!pwrite(index->file, &stamp, sizeof stamp, 0);
    if (!holds && fstat(index->log, &status) == 0 && status.st_ino == trailer->inode)
        unlink(name);
    return holds;
}

bool index_open(Index *index, const Input *input, const PlanView *plan) {
    char name[PATH_MAX], path[PATH_MAX];
    if (!input->size || (!input->codec && input->size < INDEX_SMALLEST) || !file_is_regular(input->path))
        return false;
    Buffer tables = {0};
    IndexTrailer trailer;
    *index = (Index){.is_open = true, .file = -1, .log = open(input->path, O_RDONLY | O_CLOEXEC)};
    if (index_find_name(name, index->log, input, plan))
        index->file = open(name, (access(name, W_OK) == 0 ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    bool opened = index->file >= 0 && index_read_tables(index->file, &trailer, &tables);
    if (opened) {
        buffer_append(&index->blocks, tables.data, trailer.block_count * sizeof(IndexBlock));
        buffer_append(&index->restarts, tables.data + index->blocks.size, trailer.restart_count * sizeof(IndexRestart));
        index->next_line = trailer.next_line;
        index->is_current = trailer.size == input->size && realpath(input->path, path) &&
                            strcmp(path, index_path_in(&tables, &trailer)) == 0;
    }
    opened = opened && !index->blocks.failed && !index->restarts.failed && has_sound_blocks(index, input, &trailer) &&
             index_has_usable_restarts(index, trailer.size) && matches_content(index, name, input, &trailer);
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
