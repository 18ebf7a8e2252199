#include "colscan/sorter.h"

#include "base/file.h"
#include "base/heap.h"
#include "base/pool.h"

#include <stdlib.h>
#include <unistd.h>

enum { WRITE_SIZE = 256 * 1024, READ_SIZE = 128 * 1024, MOST_RUNS = 128, LOOK_AHEAD = 20 };
enum { FRESH_SIZE = 8 * 1024 };

/* Sorted records: a lane's in memory, or a run in a file. */
typedef struct {
    const SortEntry *next, *end;
    size_t usual_size;
    int file;
    uint64_t offset, file_end;
    Buffer bytes;
    size_t used;
    SortEntry head;
} Run;

struct SortMerge {
    Run *runs, **heap;
    size_t run_count, count;
    bool started;
};

bool sorter_open(Sorter *sorter, unsigned lanes, size_t budget, uint64_t limit, Error *error) {
    *sorter = (Sorter){aligned_alloc(_Alignof(SortLane), lanes * sizeof(SortLane)), lanes, budget / lanes, limit, NULL};
    for (unsigned i = 0; sorter->lanes && i < lanes; i++)
        sorter->lanes[i] = (SortLane){.file = -1};
    return sorter->lanes || error_memory(error);
}

static bool sort_lane(SortLane *lane, Error *error) {
    Buffer spare = {0};
    bool reserved = buffer_reserve(&spare, lane->entries.size);
    if (reserved)
        sort_entries(BUFFER_ITEMS(&lane->entries, SortEntry), BUFFER_ITEMS(&spare, SortEntry),
                     BUFFER_COUNT(&lane->entries, SortEntry));
    buffer_free(&spare);
    return reserved || error_memory(error);
}

/* Gathers records in `pending`; a NULL record ends the run. */
static bool write_record(SortLane *lane, Buffer *pending, const uint8_t *stored, Error *error) {
    if (stored)
        buffer_append(pending, stored, record_size(stored));
    if (stored && pending->size < WRITE_SIZE)
        return true;
    if (lane->file < 0)
        lane->file = file_temporary(error);
    Slice bytes = buffer_slice(pending);
    pending->size = 0;
    lane->file_size += bytes.size;
    if (!stored)
        buffer_append_number(&lane->runs, lane->file_size, 8);
    return lane->file >= 0 && buffer_check(pending, error) && buffer_check(&lane->runs, error) &&
           file_write_temporary(lane->file, bytes, error);
}

static bool spill(SortLane *lane, Error *error) {
    const SortEntry *entries = BUFFER_ITEMS(&lane->entries, SortEntry);
    size_t count = BUFFER_COUNT(&lane->entries, SortEntry), usual_size = sorter_usual_size(lane);
    Buffer pending = {0};
    bool written = sort_lane(lane, error);
    for (size_t i = 0; written && i <= count; i++) {
        record_prefetch(entries[MIN(i + LOOK_AHEAD, count - 1)].record, usual_size);
        written = write_record(lane, &pending, i < count ? entries[i].record : NULL, error);
    }
    buffer_free(&pending);
    arena_reset(&lane->records);
    lane->entries.size = lane->bytes = 0;
    return written;
}

/* Takes stored records that lie end to end. */
static bool store(SortLane *lane, Slice records, Error *error) {
    /* A record is read only once, which does not repay a huge page that a virtual machine must get from its host. */
    lane->records.avoids_huge_pages = true;
    uint8_t *copy = arena_allocate(&lane->records, records.size);
    if (!copy)
        return error_memory(error);
    memcpy(copy, records.data, records.size);
    for (size_t at = 0; at < records.size; at += record_size(records.data + at)) {
        SortEntry *entry = buffer_extend(&lane->entries, sizeof *entry);
        if (!entry)
            return error_memory(error);
        *entry = sort_entry(records.data + at, 0);
        entry->record = copy + at;
    }
    lane->bytes += records.size;
    return true;
}

/* Sorting takes a second array of entries. */
static size_t lane_memory(const SortLane *lane) { return lane->bytes + 2 * lane->entries.size; }

/* Keeps only the first `limit` records, the last of which then turns later ones away. */
static bool trim(SortLane *lane, size_t limit, Error *error) {
    if (!sort_lane(lane, error))
        return false;
    Arena old = lane->records;
    const SortEntry *entries = BUFFER_ITEMS(&lane->entries, SortEntry);
    lane->records = (Arena){0};
    lane->entries.size = lane->bytes = lane->bound.size = 0;
    buffer_append(&lane->bound, entries[limit - 1].record, record_size(entries[limit - 1].record));
    bool kept = buffer_check(&lane->bound, error);
    for (size_t i = 0; kept && i < limit; i++)
        kept = store(lane, (Slice){entries[i].record, record_size(entries[i].record)}, error);
    arena_free(&old);
    return kept;
}

bool sorter_bound(const Sorter *sorter, unsigned lane, Record *bound) {
    const Buffer *stored = &sorter->lanes[lane].bound;
    if (stored->size)
        *bound = record_at(stored->data);
    return stored->size;
}

static bool store_fresh(SortLane *lane, Error *error) {
    Slice fresh = buffer_slice(&lane->fresh);
    lane->fresh.size = 0;
    return !fresh.size || store(lane, fresh, error);
}

bool sorter_end_record(const Sorter *sorter, SortLane *lane, Error *error) {
    if (!buffer_check(&lane->fresh, error))
        return false;
    store32(lane->fresh.data + lane->start, (uint32_t)(lane->key_end - lane->start - RECORD_HEADER_SIZE));
    store32(lane->fresh.data + lane->start + 4, (uint32_t)(lane->fresh.size - lane->key_end));
    if (lane->fresh.size < FRESH_SIZE)
        return true;
    if (!store_fresh(lane, error))
        return false;
    size_t count = BUFFER_COUNT(&lane->entries, SortEntry), limit = MAX(sorter->limit, 1);
    if (count / 2 >= limit && !trim(lane, limit, error))
        return false;
    return lane_memory(lane) <= sorter->lane_budget || spill(lane, error);
}

/* Makes sure that the run's buffer has `size` unread bytes. */
static bool fetch(Run *run, size_t size, Error *error) {
    if (run->bytes.size - run->used >= size)
        return true;
    buffer_drop(&run->bytes, run->used);
    run->used = 0;
    size_t more = MIN(MAX(size, (size_t)READ_SIZE) - run->bytes.size, run->file_end - run->offset);
    uint8_t *room = buffer_extend(&run->bytes, more);
    if (!room)
        return error_memory(error);
    if (!file_read_at(run->file, room, more, run->offset, error))
        return error_place(error, "a temporary file in TMPDIR");
    run->offset += more;
    return true;
}

static inline Step advance_in_memory(Run *run) {
    if (run->next == run->end)
        return STEP_END;
    run->head = *run->next++;
    return STEP_OK;
}

static Step advance(Run *run, Error *error) {
    if (run->file < 0) {
        if (run->end - run->next > LOOK_AHEAD)
            record_prefetch(run->next[LOOK_AHEAD].record, run->usual_size);
        return advance_in_memory(run);
    }
    if (run->used == run->bytes.size && run->offset == run->file_end)
        return STEP_END;
    if (!fetch(run, RECORD_HEADER_SIZE, error) || !fetch(run, record_size(run->bytes.data + run->used), error))
        return STEP_FAILED;
    run->head = sort_entry(run->bytes.data + run->used, 0);
    run->used += record_size(run->head.record);
    return STEP_OK;
}

static bool comes_first(const void *a, const void *b) {
    return sort_comes_before(&((const Run *)a)->head, &((const Run *)b)->head);
}

static void sift_down(SortMerge *merge, size_t at) {
    heap_sift_down((void **)merge->heap, merge->count, at, comes_first);
}

static bool start_merge(SortMerge *merge, Run *runs, size_t count, Error *error) {
    merge->count = 0;
    merge->started = false;
    for (size_t i = 0; i < count; i++) {
        Step step = advance(&runs[i], error);
        if (step == STEP_FAILED)
            return false;
        if (step == STEP_OK)
            merge->heap[merge->count++] = &runs[i];
    }
    for (size_t i = merge->count / 2; i-- > 0;)
        sift_down(merge, i);
    return true;
}

Step sorter_next(Sorter *sorter, const uint8_t **stored, Error *error) {
    SortMerge *merge = sorter->merge;
    if (merge->started && merge->count) {
        Step step = advance(merge->heap[0], error);
        if (step == STEP_FAILED)
            return step;
        if (step == STEP_END) {
            buffer_free(&merge->heap[0]->bytes);
            merge->heap[0] = merge->heap[--merge->count];
        }
        sift_down(merge, 0);
    }
    merge->started = true;
    *stored = merge->count ? merge->heap[0]->head.record : NULL;
    return merge->count ? STEP_OK : STEP_END;
}

size_t sorter_take(Sorter *sorter, const uint8_t **stored, size_t most) {
    SortMerge *merge = sorter->merge;
    size_t count = 0;
    for (; count < most && merge->count; sift_down(merge, 0)) {
        Run *run = merge->heap[0];
        stored[count++] = run->head.record;
        /* Keys that start alike are compared in their records. */
        if (run->end - run->next > LOOK_AHEAD &&
            sort_prefix(&run->next[LOOK_AHEAD]) == sort_prefix(&run->next[LOOK_AHEAD - 1]))
            record_prefetch(run->next[LOOK_AHEAD].record, 1);
        if (advance_in_memory(run) == STEP_END)
            merge->heap[0] = merge->heap[--merge->count];
    }
    return count;
}

bool sorter_is_in_memory(const Sorter *sorter) {
    for (unsigned i = 0; i < sorter->lane_count; i++)
        if (sorter->lanes[i].file >= 0)
            return false;
    return true;
}

bool sorter_is_empty(const Sorter *sorter) {
    for (unsigned i = 0; i < sorter->lane_count; i++)
        if (sorter->lanes[i].bytes || sorter->lanes[i].fresh.size)
            return false;
    return sorter_is_in_memory(sorter);
}

/* Too many runs would need too many buffers, so the oldest are merged into one until few enough are left. */
static bool merge_runs(Sorter *sorter, Error *error) {
    SortMerge *merge = sorter->merge;
    SortLane *lane = &sorter->lanes[0];
    Buffer pending = {0};
    size_t first = 0;
    Step step = STEP_END;
    for (; step == STEP_END && merge->run_count - first > MOST_RUNS + sorter->lane_count; first += MOST_RUNS) {
        uint64_t start = lane->file_size;
        const uint8_t *stored;
        step = step_from(start_merge(merge, merge->runs + first, MOST_RUNS, error));
        while (step == STEP_OK) {
            step = sorter_next(sorter, &stored, error);
            if (step != STEP_FAILED && !write_record(lane, &pending, stored, error))
                step = STEP_FAILED;
        }
        merge->runs[merge->run_count++] = (Run){.file = lane->file, .offset = start, .file_end = lane->file_size};
    }
    buffer_free(&pending);
    return step == STEP_END && start_merge(merge, merge->runs + first, merge->run_count - first, error);
}

static bool sort_one_lane(void *sorter, size_t lane, unsigned worker, Error *error) {
    (void)worker;
    return sort_lane(&((Sorter *)sorter)->lanes[lane], error);
}

bool sorter_finish(Sorter *sorter, Error *error) {
    size_t runs = 0, bytes = 0;
    for (unsigned i = 0; i < sorter->lane_count; i++) {
        if (!store_fresh(&sorter->lanes[i], error))
            return false;
        runs += 1 + BUFFER_COUNT(&sorter->lanes[i].runs, uint64_t);
        bytes += sorter->lanes[i].bytes;
    }
    SortMerge *merge = sorter->merge = calloc(1, sizeof *merge);
    if (merge)
        *merge =
            (SortMerge){.runs = calloc(2 * runs + 1, sizeof(Run)), .heap = (Run **)calloc(runs + 1, sizeof(Run *))};
    if (!merge || !merge->runs || !merge->heap)
        return error_memory(error);
    if (!pool_for_each(sort_one_lane, sorter->lane_count, sorter, bytes > MIB ? sorter->lane_count : 1, error))
        return false;
    for (const SortLane *lane = sorter->lanes; lane < sorter->lanes + sorter->lane_count; lane++) {
        const uint64_t *ends = BUFFER_ITEMS(&lane->runs, uint64_t);
        Slice entries = buffer_slice(&lane->entries);
        for (size_t i = 0; i < BUFFER_COUNT(&lane->runs, uint64_t); i++)
            merge->runs[merge->run_count++] =
                (Run){.file = lane->file, .offset = i ? ends[i - 1] : 0, .file_end = ends[i]};
        merge->runs[merge->run_count++] = (Run){(const void *)entries.data, (const void *)(entries.data + entries.size),
                                                sorter_usual_size(lane), .file = -1};
    }
    return merge_runs(sorter, error);
}

void sorter_close(Sorter *sorter) {
    SortMerge *merge = sorter->merge;
    for (size_t i = 0; merge && i < merge->run_count; i++)
        buffer_free(&merge->runs[i].bytes);
    if (merge) {
        free(merge->runs);
        free((void *)merge->heap);
    }
    for (unsigned i = 0; sorter->lanes && i < sorter->lane_count; i++) {
        SortLane *lane = &sorter->lanes[i];
        arena_free(&lane->records);
        buffer_free(&lane->fresh);
        buffer_free(&lane->entries);
        buffer_free(&lane->bound);
        buffer_free(&lane->runs);
        if (lane->file >= 0)
            close(lane->file);
    }
    free(merge);
    free(sorter->lanes);
    *sorter = (Sorter){0};
}
