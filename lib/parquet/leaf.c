#include "parquet/leaf.h"

#include "base/cpu.h"
#include "parquet/convert.h"

#include <inttypes.h>

enum { SLACK = 16, SKIP_STEP = 1024, UNCOUNTED_HEADER = 100 };

static void rewind_chunk(LeafReader *reader) {
    reader->position = reader->left = 0;
    reader->next_page = reader->chunk->bytes.offset;
    reader->previous.size = 0;
}

void leaf_start(LeafReader *reader, const ParquetFile *file, uint32_t group, uint32_t leaf, PageReader *pages) {
    reader->file = file;
    reader->leaf = &file->leaves[leaf];
    reader->chunk = &file->groups[group].chunks[leaf];
    reader->pages = pages;
    reader->dictionary_page.body.offset = 0;
    reader->dictionary.identity = 0;
    rewind_chunk(reader);
}

void leaf_free(LeafReader *reader) {
    Buffer *buffers[] = {&reader->dictionary_bytes, &reader->bytes,         &reader->transcoded,   &reader->previous,
                         &reader->gathered,         &reader->old_levels[0], &reader->old_levels[1]};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    arena_free(&reader->dictionary_arena);
}

static bool damaged(const LeafReader *reader, const char *what, Error *error) {
    return error_set(error, "offset %" PRId64 ": %s", reader->page.body.offset, what);
}

/* Makes sure that a data page with entries left is at hand, if only by its header. */
static bool find_page(LeafReader *reader, Error *error) {
    const Chunk *chunk = reader->chunk;
    PageHeader *page = &reader->page;
    /* Before version 1.2.9, parquet-mr left the dictionary's header out of the size, so only the start is bounded. */
    int64_t end = chunk->bytes.offset + chunk->bytes.size + (reader->file->is_old_parquet_mr ? UNCOUNTED_HEADER : 0);
    while (!reader->left) {
        if (reader->next_page >= end)
            return error_set(error, "its pages end after %" PRId64 " of its %" PRId64 " values", reader->position,
                             chunk->values);
        if (!page_read_header(reader->pages, reader->file, reader->next_page, page, error))
            return false;
        reader->next_page = page->body.offset + page->body.size;
        reader->loaded = false;
        if (page->type == PAGE_DICTIONARY && reader->dictionary_page.body.offset &&
            reader->dictionary_page.body.offset != page->body.offset)
            return damaged(reader, "it has a second dictionary", error);
        if (page->type == PAGE_DICTIONARY)
            reader->dictionary_page = *page;
        if (page->type != PAGE_DATA && page->type != PAGE_DATA_V2)
            continue;
        if (page->values > chunk->values - reader->position)
            return damaged(reader, "its pages have more values than the footer says", error);
        reader->left = page->values;
    }
    return true;
}

static bool load_dictionary(LeafReader *reader, Error *error) {
    const PageHeader *page = &reader->dictionary_page;
    Arena *arena = &reader->dictionary_arena;
    if (reader->dictionary.identity)
        return true;
    if (!page->body.offset || (page->encoding != ENCODING_PLAIN && page->encoding != ENCODING_PLAIN_DICTIONARY))
        return damaged(reader, "a page needs a dictionary, and there is none", error);
    if (!page_read_body(reader->pages, reader->file, reader->chunk->packing, page, &reader->dictionary_bytes, error))
        return false;
    Cursor values = cursor_over(buffer_slice(&reader->dictionary_bytes));
    const uint8_t *base = values.at;
    uint32_t count = (uint32_t)page->values;
    bool is_boolean = reader->leaf->element->physical == PHYSICAL_BOOLEAN;
    if (count / (is_boolean ? 8 : 1) > cursor_left(&values))
        return damaged(reader, "the dictionary is damaged", error);
    arena_reset(arena);
    int64_t *words = ARENA_ARRAY(arena, int64_t, count + 1);
    uint32_t *all = ARENA_ARRAY(arena, uint32_t, count);
    if (!words || !all)
        return error_memory(error);
    words[0] = 0;
    for (uint32_t i = 0; i < count; i++) {
        all[i] = i;
        if (is_boolean)
            words[i] = (int64_t)bits_at(base, i, 1);
    }
    if (!is_boolean)
        plain_read(reader->leaf->element, &values, base, words, count);
    if (values.failed)
        return damaged(reader, "the dictionary is damaged", error);
    if (!convert_words(reader->file, reader->leaf, words, base, NULL, (Selection){all, count},
                       &reader->dictionary.values, arena, error))
        return false;
    reader->dictionary.count = count;
    reader->dictionary.identity = dictionary_new_identity();
    return true;
}

bool leaf_dictionary(LeafReader *reader, const Dictionary **dictionary, Error *error) {
    *dictionary = NULL;
    if (!reader->position && reader->chunk->values && !find_page(reader, error))
        return false;
    if (reader->dictionary_page.body.offset)
        *dictionary = &reader->dictionary;
    return !*dictionary || load_dictionary(reader, error);
}

/* The oldest encoding of levels has the high bit first. It is repacked. */
static Slice repack_levels(Cursor *page, size_t count, unsigned width, Buffer *out) {
    Slice stored = cursor_take(page, (count * width + 7) / 8);
    out->size = 0;
    buffer_append_varint(out, (count + 7) / 8 * 2 + 1);
    size_t start = out->size;
    buffer_append_repeated(out, 0, stored.size);
    for (size_t bit = 0; !out->failed && !page->failed && bit < count * width; bit++) {
        size_t to = bit - bit % width + (width - 1 - bit % width);
        out->data[start + to / 8] |= (uint8_t)((stored.data[bit / 8] >> (7 - bit % 8) & 1) << to % 8);
    }
    return buffer_slice(out);
}

static Hybrid take_levels(LeafReader *reader, Cursor *page, unsigned most, bool are_definitions) {
    const PageHeader *header = &reader->page;
    Encoding encoding = are_definitions ? header->definition_encoding : header->repetition_encoding;
    Slice bytes = {page->at, 0};
    if (header->type == PAGE_DATA_V2)
        bytes = cursor_take(page, (Uint128)(are_definitions ? header->definition_size : header->repetition_size));
    else if (most && encoding == ENCODING_BIT_PACKED)
        bytes = repack_levels(page, (size_t)header->values, bits_needed(most), &reader->old_levels[are_definitions]);
    else if (most)
        bytes = cursor_take(page, encoding == ENCODING_RLE ? cursor_number(page, 4) : SIZE_MAX);
    return (Hybrid){.cursor = cursor_over(bytes), .width = bits_needed(most)};
}

static bool start_values(LeafReader *reader, Cursor page, Error *error) {
    const Element *element = reader->leaf->element;
    Encoding encoding = reader->page.encoding;
    reader->coded = encoding == ENCODING_PLAIN_DICTIONARY || encoding == ENCODING_RLE_DICTIONARY;
    reader->plain = page;
    reader->base = page.at;
    if (reader->coded) {
        /* A page of nothing but nulls may have no values at all. */
        unsigned width = cursor_left(&page) ? cursor_byte(&page) : 0;
        reader->codes = (Hybrid){.cursor = page, .width = width};
        return width <= 32 ? load_dictionary(reader, error) : damaged(reader, "a page's values are damaged", error);
    }
    if (element->physical == PHYSICAL_BOOLEAN && (encoding == ENCODING_RLE || encoding == ENCODING_PLAIN)) {
        reader->codes = encoding == ENCODING_RLE
                            ? (Hybrid){.cursor = cursor_over(cursor_take(&page, cursor_number(&page, 4))), .width = 1}
                            : (Hybrid){.cursor = {page.end, page.end, false},
                                       .width = 1,
                                       .packed = page.at,
                                       .left = 8 * cursor_left(&page)};
        return true;
    }
    if (encoding == ENCODING_PLAIN)
        return true;
    if (!page_transcode(element, encoding, slice_between(page.at, page.end), (size_t)reader->page.values,
                        &reader->transcoded, &reader->previous, error))
        return error_place(error, "offset %" PRId64, reader->page.body.offset);
    reader->plain = cursor_over(buffer_slice(&reader->transcoded));
    reader->base = reader->plain.at;
    return true;
}

static bool load_page(LeafReader *reader, Error *error) {
    if (!find_page(reader, error))
        return false;
    if (reader->loaded)
        return true;
    if (!page_read_body(reader->pages, reader->file, reader->chunk->packing, &reader->page, &reader->bytes, error))
        return false;
    Cursor page = cursor_over(buffer_slice(&reader->bytes));
    reader->repetitions = take_levels(reader, &page, reader->leaf->max_repetition, false);
    reader->definitions = take_levels(reader, &page, reader->leaf->max_definition, true);
    reader->loaded =
        page.failed ? damaged(reader, "a page's levels are damaged", error) : start_values(reader, page, error);
    return reader->loaded;
}

ALWAYS_INLINE uint32_t largest_body(const uint32_t *numbers, size_t count) {
    uint32_t most = 0;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, numbers[i]);
    return most;
}
CPU_CLONES(uint32_t, largest, (const uint32_t *numbers, size_t count), (numbers, count))

static bool read_levels(Hybrid *hybrid, unsigned most, uint32_t *levels, size_t count) {
    if (!most)
        memset(levels, 0, count * sizeof *levels);
    return !most || (hybrid_read(hybrid, levels, count) && largest(levels, count) <= most);
}

/* Reads a dictionary's codes, or booleans. `codes` may be NULL, to skip. */
static inline bool read_codes(LeafReader *reader, uint32_t *codes, size_t count) {
    uint32_t limit = reader->coded ? reader->dictionary.count : 2;
    return hybrid_read(&reader->codes, codes, count) && (!codes || !count || largest(codes, count) < limit);
}

/* Where a stretch of a page's entries is decoded to. Arrays have SLACK to spare. */
typedef struct {
    uint32_t *definitions, *codes;
    int64_t *words;
    uint8_t *nulls;
    bool needs_levels, has_nulls;
} Target;

/* Moves the values, which were read close together, out to their entries' places. */
ALWAYS_INLINE void spread(void *values, size_t width, size_t present, size_t count, const uint8_t *nulls) {
    while (present < count) {
        count--;
        present -= !nulls[count];
        uint64_t value = 0;
        memcpy(&value, (uint8_t *)values + present * width, width);
        value = nulls[count] ? 0 : value;
        memcpy((uint8_t *)values + count * width, &value, width);
    }
}

/* Decodes `count` entries of the loaded page to place `at` of the target; without `words` it only passes over them. */
static bool decode(LeafReader *reader, Target *target, size_t at, size_t count, Error *error) {
    const Leaf *leaf = reader->leaf;
    size_t present = count;
    uint8_t *nulls = target->nulls + at;
    reader->position += (int64_t)count;
    reader->left -= (int64_t)count;
    if (target->needs_levels ||
        (leaf->max_definition && !hybrid_skip_run_of(&reader->definitions, leaf->max_definition, count))) {
        if (!read_levels(&reader->definitions, leaf->max_definition, target->definitions, count))
            return damaged(reader, "a page's levels are damaged", error);
        const uint32_t *levels = target->definitions, full = leaf->max_definition;
        for (size_t i = 0; i < count; i++)
            present -= nulls[i] = levels[i] != full;
        target->has_nulls |= present < count;
    }
    bool keeps = target->words, by_number = reader->coded || leaf->element->physical == PHYSICAL_BOOLEAN;
    uint32_t *codes = keeps ? target->codes + at : NULL;
    int64_t *words = keeps ? target->words + at : NULL;
    if (!by_number)
        plain_read(leaf->element, &reader->plain, reader->base, words, present);
    if (by_number ? !read_codes(reader, codes, present) : reader->plain.failed)
        return damaged(reader, "a page's values are damaged", error);
    for (size_t i = 0; keeps && by_number && !reader->coded && i < present; i++)
        words[i] = codes[i];
    if (keeps && reader->coded)
        spread(codes, sizeof *codes, present, count, nulls);
    else if (keeps)
        spread(words, sizeof *words, present, count, nulls);
    return true;
}

bool leaf_seek(LeafReader *reader, int64_t position, Error *error) {
    uint32_t levels[SKIP_STEP + SLACK];
    uint8_t nulls[SKIP_STEP];
    if (position < reader->position)
        rewind_chunk(reader);
    while (reader->position < position) {
        if (!find_page(reader, error))
            return false;
        int64_t distance = position - reader->position;
        /* A page whose first value may lean on the page before cannot be passed over unread. */
        if (distance >= reader->left &&
            !(reader->page.encoding == ENCODING_DELTA_BYTES && reader->file->is_old_parquet_mr)) {
            reader->position += reader->left;
            reader->left = 0;
        } else if (!load_page(reader, error) || !decode(reader, &(Target){.definitions = levels, .nulls = nulls}, 0,
                                                        (size_t)MIN(MIN(distance, reader->left), SKIP_STEP), error)) {
            return false;
        }
    }
    return true;
}

static bool make_target(Target *target, size_t count, Arena *arena, Error *error) {
    *target = (Target){ARENA_ARRAY(arena, uint32_t, count + SLACK), ARENA_ARRAY(arena, uint32_t, count + SLACK),
                       ARENA_ARRAY(arena, int64_t, count), .nulls = arena_zeroed(arena, count)};
    return (target->definitions && target->codes && target->words && target->nulls) || error_memory(error);
}

static bool make_vector(const LeafReader *reader, const Target *target, bool coded, const uint8_t *base, Selection rows,
                        Vector *vector, Arena *arena, Error *error) {
    const uint8_t *nulls = target->has_nulls ? target->nulls : NULL;
    if (reader->leaf->type.kind == KIND_NULL || (coded && !reader->dictionary.count))
        *vector = vector_null(false);
    else if (coded)
        *vector =
            (Vector){.layout = LAYOUT_CODES, .nulls = nulls, .codes = target->codes, .dictionary = &reader->dictionary};
    else
        return convert_words(reader->file, reader->leaf, target->words, base, nulls, rows, vector, arena, error);
    return true;
}

/* Copies what the spans point at, before the next page takes its place. */
static bool keep_text(LeafReader *reader, int64_t *words, Selection rows, Error *error) {
    for (uint32_t i = 0; i < rows.count; i++) {
        Span *span = (Span *)&words[rows.rows[i]];
        size_t start = reader->gathered.size;
        buffer_append(&reader->gathered, reader->base + span->start, span->size);
        span->start = (uint32_t)start;
    }
    return buffer_check(&reader->gathered, error) &&
           (reader->gathered.size <= UINT32_MAX || error_set(error, "its values are too large"));
}

/* Replaces `plain`, which has the rows that no dictionary page held, by all the rows. */
static bool join_coded(const LeafReader *reader, const Target *target, const uint8_t *is_coded, Selection rows,
                       Vector *plain, Arena *arena, Error *error) {
    Vector coded;
    Value *values = ARENA_ARRAY(arena, Value, rows.count);
    make_vector(reader, target, true, NULL, rows, &coded, arena, error);
    for (uint32_t i = 0; values && i < rows.count; i++)
        values[i] = vector_get(is_coded[i] ? &coded : plain, rows.rows[i]);
    return (values && vector_from_values(plain, values, rows, arena)) || error_memory(error);
}

static Selection rows_before(Selection rows, int64_t end) {
    uint32_t low = selection_extent(rows) <= end ? rows.count : 0;
    for (uint32_t high = rows.count; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (rows.rows[middle] < end)
            low = middle + 1;
        else
            high = middle;
    }
    return (Selection){rows.rows, low};
}

bool leaf_read_rows(LeafReader *reader, int64_t first, Selection rows, Vector *vector, Arena *arena, Error *error) {
    Target target;
    Physical physical = reader->leaf->element->physical;
    uint8_t *is_coded = arena_allocate(arena, rows.count);
    uint32_t *plain_rows = ARENA_ARRAY(arena, uint32_t, rows.count), plain_count = 0;
    if (!make_target(&target, selection_extent(rows), arena, error) || !is_coded || !plain_rows)
        return error_memory(error);
    reader->gathered.size = 0;
    for (Selection rest = rows, part; rest.count; rest = (Selection){rest.rows + part.count, rest.count - part.count}) {
        uint32_t start = rest.rows[0];
        if (!leaf_seek(reader, first + start, error) || !load_page(reader, error))
            return false;
        part = rows_before(rest, start + reader->left);
        if (!decode(reader, &target, start, selection_extent(part) - start, error))
            return false;
        if (part.count == rows.count)
            return make_vector(reader, &target, reader->coded, reader->base, rows, vector, arena, error);
        memset(is_coded + (rest.rows - rows.rows), reader->coded, part.count);
        if (reader->coded)
            continue;
        memcpy(plain_rows + plain_count, part.rows, part.count * sizeof *plain_rows);
        plain_count += part.count;
        if ((physical >= PHYSICAL_BYTES || physical == PHYSICAL_INT96) && !keep_text(reader, target.words, part, error))
            return false;
    }
    return make_vector(reader, &target, !plain_count, buffer_slice(&reader->gathered).data,
                       (Selection){plain_rows, plain_count}, vector, arena, error) &&
           (!plain_count || plain_count == rows.count ||
            join_coded(reader, &target, is_coded, rows, vector, arena, error));
}

bool leaf_read_entries(LeafReader *reader, uint32_t most, Entries *entries, Arena *arena, Error *error) {
    Target target;
    entries->count = 0;
    if (reader->position == reader->chunk->values)
        return true;
    if (!load_page(reader, error) || !make_target(&target, most, arena, error))
        return false;
    target.needs_levels = true;
    *entries = (Entries){(uint32_t)MIN(most, reader->left), ARENA_ARRAY(arena, uint32_t, most + SLACK),
                         .definitions = target.definitions};
    if (!entries->repetitions)
        return error_memory(error);
    if (!read_levels(&reader->repetitions, reader->leaf->max_repetition, entries->repetitions, entries->count))
        return damaged(reader, "a page's levels are damaged", error);
    return decode(reader, &target, 0, entries->count, error) &&
           make_vector(reader, &target, reader->coded, reader->base, selection_all(entries->count), &entries->values,
                       arena, error);
}
