#include "colscan/item_log.h"

#include "base/pool.h"
#include "common/streams.h"
#include "tuple/tagged.h"

#include <stdlib.h>

/* Each share of the dealing costs memory for every group. */
enum { SECTION_BYTES = 256 * 1024, MOST_SHARES = 4, LOOK_AHEAD = 16 };

void item_log_free(ItemLog *log) {
    buffer_free(&log->sections);
    buffer_free(&log->entries);
    buffer_free(&log->values);
    log->is_open = false;
}

size_t item_log_memory(const ItemLog *log) { return log->sections.size + log->entries.size + log->values.size; }

/* One thread takes all of a job's rows, so no others come between them. */
static void start_adding(ItemLog *log, uint64_t order, bool is_latest) {
    size_t count = BUFFER_COUNT(&log->sections, LogSection);
    const LogSection *last = count && log->is_open ? &BUFFER_ITEMS(&log->sections, LogSection)[count - 1] : NULL;
    if (!is_latest || !last || last->order >> ORIGIN_JOB_SHIFT != order >> ORIGIN_JOB_SHIFT ||
        log->values.size - last->first_byte > SECTION_BYTES)
        buffer_append(&log->sections, &(LogSection){order, BUFFER_COUNT(&log->entries, LogEntry), log->values.size},
                      sizeof(LogSection));
    log->is_open = is_latest;
}

static bool is_sound(const ItemLog *log) {
    return !log->sections.failed && !log->entries.failed && !log->values.failed;
}

bool item_log_add_rows(ItemLog *log, const Targets *targets, const Vector *values, uint64_t order) {
    start_adding(log, order, true);
    LogEntry *entries = buffer_extend(&log->entries, targets->rows.count * sizeof *entries);
    for (uint32_t i = 0; entries && i < targets->rows.count; i++) {
        uint32_t row = targets->rows.rows[i];
        size_t start = log->values.size;
        tagged_append(&log->values, values, row);
        entries[i] = (LogEntry){targets->groups[row], (uint32_t)(log->values.size - start)};
    }
    return is_sound(log);
}

bool item_log_add(ItemLog *log, uint32_t group, Slice values, uint64_t order, bool is_latest) {
    start_adding(log, order, is_latest);
    buffer_append(&log->entries, &(LogEntry){group, (uint32_t)values.size}, sizeof(LogEntry));
    buffer_append_slice(&log->values, values);
    return is_sound(log);
}

/* A section, without its log. */
typedef struct {
    uint64_t order;
    const LogEntry *entries;
    size_t count;
    const uint8_t *values;
} Piece;

static Piece piece_of(const ItemLog *log, const LogSection *section) {
    bool is_last = (const uint8_t *)(section + 1) == log->sections.data + log->sections.size;
    size_t end = is_last ? BUFFER_COUNT(&log->entries, LogEntry) : section[1].first_entry;
    return (Piece){section->order, BUFFER_ITEMS(&log->entries, LogEntry) + section->first_entry,
                   end - section->first_entry, log->values.data + section->first_byte};
}

/* `places` has a zero for each group, before and after. */
static bool give_piece(Piece piece, size_t *places, Buffer *gathered, ItemTaker *take, void *context, Error *error) {
    const LogEntry *end = piece.entries + piece.count;
    Buffer present = {0};
    for (const LogEntry *entry = piece.entries; entry < end; entry++) {
        if (!places[entry->group])
            buffer_append(&present, &entry->group, sizeof entry->group);
        places[entry->group] += entry->size;
    }
    size_t total = 0;
    BUFFER_EACH (uint32_t, group, &present) {
        size_t size = places[*group];
        places[*group] = total;
        total += size;
    }
    uint8_t *to = buffer_reserve(gathered, total);
    bool given = (to && !present.failed) || error_memory(error);
    for (const LogEntry *entry = piece.entries; given && entry < end; piece.values += entry++->size) {
        memcpy(to + places[entry->group], piece.values, entry->size);
        places[entry->group] += entry->size;
    }
    size_t start = 0;
    BUFFER_EACH (uint32_t, group, &present) {
        given = given && take(context, *group, piece.order, (Slice){to + start, places[*group] - start}, error);
        start = places[*group];
        places[*group] = 0;
    }
    buffer_free(&present);
    return given;
}

bool item_log_give(const ItemLog *log, uint32_t group_count, ItemTaker *take, void *context, Error *error) {
    if (!log->entries.size)
        return true;
    size_t *places = calloc(group_count, sizeof *places);
    Buffer gathered = {0};
    bool given = places || error_memory(error);
    BUFFER_EACH (LogSection, section, &log->sections)
        given = given && give_piece(piece_of(log, section), places, &gathered, take, context, error);
    free(places);
    buffer_free(&gathered);
    return given;
}

/* For one share and one group. */
typedef union {
    size_t size;
    uint8_t *next;
} Room;

/* Each share is some of the pieces, which are in order. */
typedef struct {
    Buffer pieces;
    unsigned shares;
    uint32_t group_count;
    Room *rooms;
    bool has_measured;
} Dealing;

static bool deal_share(void *context, size_t share, unsigned worker, Error *error) {
    (void)worker, (void)error;
    const Dealing *dealing = context;
    const size_t count = BUFFER_COUNT(&dealing->pieces, Piece);
    Room *rooms = dealing->rooms + share * dealing->group_count;
    for (size_t at = count * share / dealing->shares; at < count * (share + 1) / dealing->shares; at++) {
        Piece piece = BUFFER_ITEMS(&dealing->pieces, Piece)[at];
        for (size_t i = 0; !dealing->has_measured && i < piece.count; i++)
            rooms[piece.entries[i].group].size += piece.entries[i].size;
        for (size_t i = 0; dealing->has_measured && i < piece.count; piece.values += piece.entries[i++].size) {
            __builtin_prefetch(rooms[piece.entries[MIN(i + LOOK_AHEAD, piece.count - 1)].group].next, 1);
            Room *room = &rooms[piece.entries[i].group];
            room->next = mempcpy(room->next, piece.values, piece.entries[i].size);
        }
    }
    return true;
}

static bool make_rooms(Dealing *dealing, Folding *folding, uint8_t *states) {
    const Aggregate *aggregate = folding->expr->aggregate;
    for (size_t group = 0; group < dealing->group_count; group++) {
        Room *rooms = dealing->rooms + group;
        size_t total = 0;
        for (size_t share = 0; share < dealing->shares; share++)
            total += rooms[share * dealing->group_count].size;
        uint8_t *next = total ? aggregate->extend(folding, states + group * aggregate->state_size, total) : NULL;
        if (total && !next)
            return false;
        for (size_t share = 0; total && share < dealing->shares; share++) {
            size_t size = rooms[share * dealing->group_count].size;
            rooms[share * dealing->group_count].next = next;
            next += size;
        }
    }
    dealing->has_measured = true;
    return true;
}

static int compare_pieces(const void *a, const void *b) {
    return COMPARE(((const Piece *)a)->order, ((const Piece *)b)->order);
}

bool item_log_deal(const ItemLog *logs, size_t log_count, Folding *folding, const Targets *targets, unsigned threads) {
    Error *error = folding->evaluator->error;
    Dealing dealing = {.group_count = targets->group_count};
    size_t size = 0;
    for (const ItemLog *log = logs; log < logs + log_count; log++) {
        size += item_log_memory(log);
        BUFFER_EACH (LogSection, section, &log->sections) {
            Piece piece = piece_of(log, section);
            buffer_append(&dealing.pieces, &piece, sizeof piece);
        }
    }
    if (dealing.pieces.size)
        qsort(dealing.pieces.data, BUFFER_COUNT(&dealing.pieces, Piece), sizeof(Piece), compare_pieces);
    dealing.shares = size > MIB ? MIN(threads, (unsigned)MOST_SHARES) : 1;
    dealing.rooms = calloc((size_t)dealing.shares * dealing.group_count + 1, sizeof(Room));
    bool dealt = ((dealing.rooms && !dealing.pieces.failed) || error_memory(error)) &&
                 pool_for_each(deal_share, dealing.shares, &dealing, dealing.shares, error) &&
                 make_rooms(&dealing, folding, targets->states) &&
                 pool_for_each(deal_share, dealing.shares, &dealing, dealing.shares, error);
    free(dealing.rooms);
    buffer_free(&dealing.pieces);
    return dealt;
}
