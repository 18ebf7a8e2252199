#include "parquet/chunk_writer.h"

#include "parquet/bits.h"
#include "parquet/bounds.h"

enum { TRIAL_VALUES = 8192 };

void raw_pages_free(RawPages *pages) {
    buffer_free(&pages->pages);
    buffer_free(&pages->bodies);
}

void chunk_abandon(ChunkWriter *chunk) {
    chunk_dictionary_free(&chunk->dictionary);
    buffer_free(&chunk->definitions);
    buffer_free(&chunk->repetitions);
    buffer_free(&chunk->values);
    buffer_free(&chunk->hashes);
    raw_pages_free(&chunk->made);
    chunk->uses_codes = false;
}

void chunk_start(ChunkWriter *chunk, const Branch *leaf) {
    chunk->leaf = leaf;
    chunk->physical = chunk->dictionary.physical = typing_physical(&leaf->type);
    chunk->uses_codes = chunk->physical != PHYSICAL_BOOLEAN;
    chunk->coded_pages = 0;
    chunk->hashes.size = 0;
    chunk->page = (WrittenPage){0};
}

/* A dictionary numbers its entries as they come, so a value is new where its code is the next. */
static void add_hashes(ChunkWriter *chunk, const Plains *values, const uint32_t *codes, uint32_t next_code) {
    for (size_t i = 0; i < values->count; i++) {
        if (codes && codes[i] != next_code)
            continue;
        buffer_append_number(&chunk->hashes, bloom_hash(plains_get(values, plain_word_size(chunk->physical), i)), 8);
        next_code++;
    }
}

static void add_values(ChunkWriter *chunk, const Plains *values) {
    uint32_t *codes = NULL, known = chunk->dictionary.count;
    size_t word_size = plain_word_size(chunk->physical);
    if (chunk->uses_codes) {
        codes = buffer_extend(&chunk->values, values->count * sizeof *codes);
        if (!codes ||
            !chunk_dictionary_encode(&chunk->dictionary, values, chunk->coded_pages, codes, &chunk->page.bounds)) {
            chunk->values.failed = true;
            return;
        }
    } else {
        if (word_size == 8)
            buffer_append(&chunk->values, values->words, 8 * values->count);
        for (size_t i = 0; word_size != 8 && i < values->count; i++)
            plain_append(&chunk->values, chunk->physical, plains_get(values, word_size, i));
        extremes_note_all(&chunk->page.bounds, chunk->physical, values, NULL, 0);
    }
    if (chunk->leaf->has_bloom)
        add_hashes(chunk, values, codes, known);
}

/* Ends a page whose body starts at its offset. */
static bool add_page(ChunkWriter *chunk, WrittenPage *page, Error *error) {
    size_t size = chunk->made.bodies.size - page->offset;
    if (size > PARQUET_MAX_PAGE)
        return error_set(error, "a row needs a Parquet page over the limit of %d MiB", PARQUET_MAX_PAGE >> 20);
    page->size = page->plain_size = (uint32_t)size;
    buffer_append(&chunk->made.pages, page, sizeof *page);
    return buffer_check(&chunk->made.bodies, error) && buffer_check(&chunk->made.pages, error);
}

static bool is_dictionary_full(const ChunkWriter *chunk) {
    return chunk->uses_codes && chunk_dictionary_memory(&chunk->dictionary) > chunk->limits.dictionary_memory;
}

static bool end_dictionary(ChunkWriter *chunk, Error *error) {
    WrittenPage page = {PAGE_DICTIONARY, ENCODING_PLAIN, .levels = chunk->dictionary.count,
                        .offset = chunk->made.bodies.size};
    chunk_dictionary_append(&chunk->dictionary, NULL, page.levels, &chunk->made.bodies);
    if (is_dictionary_full(chunk))
        chunk_dictionary_free(&chunk->dictionary);
    else
        chunk_dictionary_clear(&chunk->dictionary);
    chunk->uses_codes = false;
    return !page.levels || add_page(chunk, &page, error);
}

/*
 * A dictionary of values that hardly repeat only costs space and time. If many more are to come, a few repeats at the
 * start promise enough.
 */
static void drop_useless_dictionary(ChunkWriter *chunk, bool may_grow) {
    size_t count = BUFFER_COUNT(&chunk->values, uint32_t);
    size_t most = chunk->physical == PHYSICAL_BYTES ? count * 3 / 4 : count / 3;
    if (may_grow)
        most = count * 15 / 16;
    if (!chunk->uses_codes || chunk->coded_pages || chunk->dictionary.count <= most || chunk->values.failed)
        return;
    Buffer codes = chunk->values;
    chunk->values = (Buffer){0};
    chunk_dictionary_append(&chunk->dictionary, BUFFER_ITEMS(&codes, uint32_t), count, &chunk->values);
    chunk_dictionary_free(&chunk->dictionary);
    buffer_free(&codes);
    chunk->uses_codes = false;
}

static void append_levels(Buffer *out, const Buffer *levels, uint32_t count, uint32_t most) {
    if (!most || !buffer_extend(out, 4))
        return;
    size_t start = out->size;
    if (levels->size)
        hybrid_append(out, BUFFER_ITEMS(levels, uint32_t), count, bits_needed(most));
    else
        hybrid_append_run(out, most, count, bits_needed(most));
    store32(out->data + start - 4, (uint32_t)(out->size - start));
}

static Encoding append_values(Buffer *body, const ChunkWriter *chunk) {
    const Buffer *values = &chunk->values;
    if (chunk->uses_codes && values->size) {
        unsigned width = MAX(bits_needed(chunk->dictionary.count - 1), 1U);
        buffer_append_byte(body, (uint8_t)width);
        hybrid_append(body, BUFFER_ITEMS(values, uint32_t), BUFFER_COUNT(values, uint32_t), width);
        return ENCODING_RLE_DICTIONARY;
    }
    if (chunk->physical != PHYSICAL_BOOLEAN)
        buffer_append_slice(body, buffer_slice(values));
    /* The product gathers the low bits of eight bytes in its top byte. */
    for (size_t at = 0; chunk->physical == PHYSICAL_BOOLEAN && at < values->size; at += 8)
        buffer_append_byte(body, load_short(values->data + at, values->size - at) * UINT64_C(0x0102040810204080) >> 56);
    return ENCODING_PLAIN;
}

static bool end_page(ChunkWriter *chunk, bool is_last, Error *error) {
    WrittenPage *page = &chunk->page;
    Buffer *body = &chunk->made.bodies;
    drop_useless_dictionary(chunk, !is_last && !is_dictionary_full(chunk));
    if (chunk->values.failed || chunk->definitions.failed || chunk->repetitions.failed || chunk->hashes.failed)
        return error_memory(error);
    page->type = PAGE_DATA;
    page->offset = body->size;
    append_levels(body, &chunk->repetitions, page->levels, chunk->leaf->repetition);
    append_levels(body, &chunk->definitions, page->levels, chunk->leaf->definition);
    page->encoding = append_values(body, chunk);
    if (!add_page(chunk, page, error))
        return false;
    chunk->coded_pages += chunk->dictionary.count > 0;
    chunk->definitions.size = chunk->repetitions.size = chunk->values.size = 0;
    *page = (WrittenPage){0};
    return !is_dictionary_full(chunk) || end_dictionary(chunk, error);
}

static bool end_rows(ChunkWriter *chunk, uint32_t rows, Error *error) {
    chunk->page.rows += rows;
    if (chunk->page.levels - chunk->page.nulls > TRIAL_VALUES)
        drop_useless_dictionary(chunk, true);
    bool is_full = chunk->page.rows >= chunk->limits.page_rows || is_dictionary_full(chunk) ||
                   chunk->values.size + chunk->definitions.size >= chunk->limits.page_memory;
    return !is_full || end_page(chunk, false, error);
}

/* Returns how many are null. */
static uint32_t add_nulls(ChunkWriter *chunk, const uint8_t *nulls, uint32_t rows) {
    uint32_t count = 0, before = chunk->definitions.size ? 0 : chunk->page.levels;
    for (uint32_t i = 0; nulls && i < rows; i++)
        count += nulls[i] != 0;
    uint32_t *levels =
        count || chunk->definitions.size ? buffer_extend(&chunk->definitions, 4 * (size_t)(before + rows)) : NULL;
    for (uint32_t i = 0; levels && i < before + rows; i++)
        levels[i] = 1;
    for (uint32_t i = 0; levels && count && i < rows; i++)
        levels[before + i] = !nulls[i];
    chunk->page.levels += rows;
    chunk->page.nulls += count;
    return count;
}

/* Takes as many of the rows as leave the page near its limits, and at least one. */
static uint32_t count_fitting(const ChunkWriter *chunk, const Plains *values, uint32_t rows) {
    size_t size = 0;
    rows = MIN(MIN(rows, (uint32_t)DICTIONARY_STEP), chunk->limits.page_rows - chunk->page.rows);
    for (size_t i = 0; values->spans && i < MIN(rows, values->count); i++)
        size += values->spans[i].size;
    return size < MIB ? rows : 1;
}

bool chunk_add_rows(ChunkWriter *chunk, Plains values, const uint8_t *nulls, uint32_t rows, Error *error) {
    for (uint32_t done = 0, step; done < rows; done += step) {
        step = count_fitting(chunk, &values, rows - done);
        Plains taken = plains_take(&values, step - add_nulls(chunk, nulls ? nulls + done : NULL, step));
        if (taken.count)
            add_values(chunk, &taken);
        if (!end_rows(chunk, step, error))
            return false;
    }
    return true;
}

void chunk_add_part(ChunkWriter *chunk, const Plains *value, uint32_t repetition, uint32_t definition) {
    buffer_append_number(&chunk->definitions, definition, 4);
    if (chunk->leaf->repetition)
        buffer_append_number(&chunk->repetitions, repetition, 4);
    chunk->page.levels++;
    chunk->page.nulls += !value;
    if (value)
        add_values(chunk, value);
}

bool chunk_end_row(ChunkWriter *chunk, Error *error) { return end_rows(chunk, 1, error); }

bool chunk_finish(ChunkWriter *chunk, Error *error) {
    return (!chunk->page.rows || end_page(chunk, true, error)) && end_dictionary(chunk, error);
}
