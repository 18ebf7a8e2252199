#include "parquet/bounds.h"

#include "base/file.h"
#include "parquet/convert.h"
#include "parquet/page.h"
#include "parquet/thrift.h"
#include "tuple/order.h"

#include <math.h>

enum { MAX_INDEX = 64 * 1024 * 1024 };

/* In 1589, in seconds. Earlier dates may move between calendars, which does not quite keep their order. */
#define SURELY_GREGORIAN INT64_C(-12000000000)

static Value read_bound(const ParquetFile *file, const Leaf *leaf, Slice stored, Arena *arena) {
    const Element *element = leaf->element;
    size_t width = element->physical == PHYSICAL_BOOLEAN ? 1 : element_width(element);
    int64_t *word = ARENA_ARRAY(arena, int64_t, 1);
    if (!stored.data || !word || (width && stored.size != width) || !leaf->type.kind)
        return (Value){0};
    Cursor cursor = cursor_over(stored);
    *word = element->physical == PHYSICAL_BOOLEAN ? stored.data[0] & 1 : (int64_t)(stored.size << 32);
    if (element->physical != PHYSICAL_BOOLEAN && width)
        plain_read(element, &cursor, stored.data, word, 1);
    Vector vector;
    return convert_words(file, leaf, word, stored.data, NULL, selection_all(1), &vector, arena, &(Error){0})
               ? vector_get(&vector, 0)
               : (Value){0};
}

static bool has_known_order(const ParquetFile *file, const Leaf *leaf) {
    const Element *element = leaf->element;
    /* Moving dates between calendars or zones does not quite keep their order. */
    if (element->physical == PHYSICAL_INT96)
        return leaf->order == ORDER_INT96 && !file->int96_zone && !file->julian_int96;
    if (element->logical == LOGICAL_INTERVAL || element->logical == LOGICAL_BSON ||
        (element->physical >= PHYSICAL_BYTES && file->is_old_parquet_mr))
        return false;
    return leaf->order == ORDER_BY_TYPE || (leaf->order == ORDER_IEEE_TOTAL && kind_is_real(leaf->type.kind));
}

/* The old statistics compare everything as signed, even bytes. */
static bool is_signed_order(const Element *element) {
    return element->physical < PHYSICAL_BYTES && element->physical != PHYSICAL_INT96 && !element->is_unsigned;
}

static Bounds make_bounds(const ParquetFile *file, const Leaf *leaf, const Statistics *statistics, bool may_have_values,
                          Arena *arena) {
    Bounds bounds = {
        .may_be_null = (leaf->max_definition && statistics->nulls != 0) || !may_have_values || !leaf->type.kind,
        .may_have_values = may_have_values,
        .may_be_nan = kind_is_real(leaf->type.kind) && statistics->nans != 0,
    };
    bool is_new = has_known_order(file, leaf) && statistics->min.data;
    if (!may_have_values || (!is_new && !is_signed_order(leaf->element)))
        return bounds;
    Value min = read_bound(file, leaf, is_new ? statistics->min : statistics->old_min, arena);
    Value max = read_bound(file, leaf, is_new ? statistics->max : statistics->old_max, arena);
    /* Where one bound is NaN, the writer's comparisons went wrong, and so may the other be. */
    if (!min.kind || !max.kind || min.wide || max.wide ||
        (kind_is_real(min.kind) && (isnan(min.real) || isnan(max.real))) || order_compare(&min, &max, NULL) > 0)
        return bounds;
    int64_t seconds = 0;
    if (file->julian_dates && kind_is_moment(min.kind))
        value_split_seconds(&min, &seconds, &(uint32_t){0});
    if (seconds > SURELY_GREGORIAN) {
        bounds.min = min;
        bounds.max = max;
    }
    return bounds;
}

Bounds parquet_chunk_bounds(const ParquetFile *file, uint32_t group, uint32_t leaf, Arena *arena) {
    const Chunk *chunk = &file->groups[group].chunks[leaf];
    return make_bounds(file, &file->leaves[leaf], &chunk->statistics, chunk->statistics.nulls != chunk->values, arena);
}

static Cursor read_extent(const ParquetFile *file, Extent extent, Arena *arena) {
    bool sound = extent.offset > 0 && extent.size > 0 && extent.size <= MAX_INDEX &&
                 extent.offset <= file->data_end - extent.size;
    uint8_t *bytes = sound ? arena_allocate(arena, (size_t)extent.size) : NULL;
    if (bytes && file_read_at(file->descriptor, bytes, (size_t)extent.size, (uint64_t)extent.offset, &(Error){0}))
        return cursor_over((Slice){bytes, (size_t)extent.size});
    return (Cursor){.failed = true};
}

static size_t read_page_rows(Cursor *cursor, int64_t rows, PageBounds **pages, Arena *arena) {
    size_t count = 0;
    for (Thrift field = thrift_top(cursor); thrift_next(&field);) {
        if (field.id != OFFSET_INDEX_LOCATIONS)
            continue;
        Thrift item = thrift_list(&field);
        *pages = (int64_t)item.left <= rows ? ARENA_ZEROED(arena, PageBounds, item.left) : NULL;
        for (count = 0; *pages && thrift_next(&item); count++)
            for (Thrift detail = thrift_struct(&item); thrift_next(&detail);)
                if (detail.id == LOCATION_FIRST_ROW)
                    (*pages)[count].first_row = thrift_integer(&detail);
        if (!*pages)
            return 0;
    }
    for (size_t i = 0; i < count; i++) {
        (*pages)[i].end_row = i + 1 < count ? (*pages)[i + 1].first_row : rows;
        if ((*pages)[i].end_row <= (*pages)[i].first_row || (*pages)[0].first_row)
            return 0;
    }
    return cursor->failed ? 0 : count;
}

static bool read_column_index(Cursor *cursor, size_t count, Statistics *statistics, bool *all_null) {
    for (Thrift field = thrift_top(cursor); thrift_next(&field);) {
        bool is_used = field.id <= INDEX_MAXES || field.id == INDEX_NULLS || field.id == INDEX_NANS;
        Thrift item = thrift_list(&field);
        if (is_used && item.left != count)
            return false;
        for (size_t i = 0; thrift_next(&item); i++)
            switch (field.id) {
            case INDEX_NULL_PAGES: all_null[i] = thrift_boolean(&item); break;
            case INDEX_MINS: statistics[i].min = thrift_binary(&item); break;
            case INDEX_MAXES: statistics[i].max = thrift_binary(&item); break;
            case INDEX_NULLS: statistics[i].nulls = thrift_integer(&item); break;
            case INDEX_NANS: statistics[i].nans = thrift_integer(&item); break;
            default: break;
            }
    }
    return !cursor->failed;
}

size_t parquet_page_bounds(const ParquetFile *file, uint32_t group, uint32_t leaf, PageBounds **pages, Arena *arena) {
    const Chunk *chunk = &file->groups[group].chunks[leaf];
    if (!chunk->column_index.offset)
        return 0;
    Cursor offsets = read_extent(file, chunk->offset_index, arena),
           index = read_extent(file, chunk->column_index, arena);
    size_t count =
        offsets.failed || index.failed ? 0 : read_page_rows(&offsets, file->groups[group].rows, pages, arena);
    Statistics *statistics = ARENA_ARRAY(arena, Statistics, count);
    bool *all_null = ARENA_ZEROED(arena, bool, count);
    for (size_t i = 0; statistics && i < count; i++)
        statistics[i] = (Statistics){.nulls = -1, .nans = -1};
    if (!count || !statistics || !all_null || !read_column_index(&index, count, statistics, all_null))
        return 0;
    for (size_t i = 0; i < count; i++) {
        /* Some writers call a page null when they merely have no statistics for it; its count of nulls tells. */
        bool is_null = all_null[i] && statistics[i].nulls == (*pages)[i].end_row - (*pages)[i].first_row;
        if (all_null[i])
            statistics[i] = (Statistics){.nulls = -1, .nans = -1};
        (*pages)[i].bounds = make_bounds(file, &file->leaves[leaf], &statistics[i], !is_null, arena);
    }
    return count;
}

/* False if the stored form is not simply the value's own. */
static bool stored_form(const ParquetFile *file, const Leaf *leaf, const Value *value, uint8_t *room, Slice *stored) {
    const Element *element = leaf->element;
    *stored = (Slice){room, element_width(element)};
    if (element->physical >= PHYSICAL_BYTES) {
        *stored = value->text;
        return kind_is_text(leaf->type.kind) && element->logical != LOGICAL_UUID;
    }
    if (element->physical == PHYSICAL_FLOAT)
        memcpy(room, &(float){(float)value->real}, sizeof(float));
    else
        memcpy(room, &value->integer, 8);
    /* Zero and NaN each have several forms. */
    if (kind_is_real(value->kind))
        return value->real != 0 && !isnan(value->real);
    return (element->physical == PHYSICAL_INT32 || element->physical == PHYSICAL_INT64) &&
           !(file->julian_dates && kind_is_moment(value->kind));
}

bool parquet_may_contain(const ParquetFile *file, uint32_t group, uint32_t leaf, const Value *value) {
    int64_t offset = file->groups[group].chunks[leaf].bloom_offset, size = 0;
    uint8_t room[8], header[64];
    Slice stored;
    Error ignored;
    if (!bloom_hash || offset <= 0 || offset >= file->data_end ||
        !stored_form(file, &file->leaves[leaf], value, room, &stored))
        return true;
    Cursor cursor = cursor_over((Slice){header, MIN(sizeof header, (size_t)(file->data_end - offset))});
    bool is_usual = file_read_at(file->descriptor, header, cursor_left(&cursor), (uint64_t)offset, &ignored);
    for (Thrift field = thrift_top(&cursor); is_usual && thrift_next(&field);) {
        if (field.id == BLOOM_SIZE)
            size = thrift_integer(&field);
        else if (field.id <= BLOOM_COMPRESSION)
            is_usual = thrift_union_member(&field) == BLOOM_ONLY_MEMBER;
    }
    offset += cursor.at - header;
    uint64_t hash = bloom_hash(stored);
    uint32_t block[BLOOM_BLOCK_SIZE / 4];
    if (!is_usual || cursor.failed || size <= 0 || size % BLOOM_BLOCK_SIZE || size > file->data_end - offset ||
        !file_read_at(file->descriptor, block, sizeof block,
                      (uint64_t)offset + bloom_block_offset(hash, (uint64_t)size), &ignored))
        return true;
    for (int word = 0; word < (int)COUNT_OF(block); word++)
        if (!(block[word] & bloom_bit(hash, word)))
            return false;
    return true;
}
