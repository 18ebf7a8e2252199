#include "parquet/chunk_writer.h"

#include "base/hash.h"
#include "codec/flate.h"
#include "parquet/bits.h"
#include "parquet/bounds.h"

enum {
    FIRST_SLOTS = 16,
    ZSTD_LEVEL = 1,
    BLOOM_BITS = 11,
    LOOK_AHEAD = 64,
    SMALL_DICTIONARY = 16 * 1024,
    TRIAL_VALUES = 4096
};

typedef struct {
    uint32_t start, size;
    uint32_t page; /* the last that used it, plus one */
} Entry;

typedef struct {
    uint64_t offset, size, first_row, nulls;
    Extremes bounds;
} Page;

static bool packs(void) { return codec_zstd.encoding && codec_zstd.encoding->compress; }

void page_packer_free(PagePacker *packer) {
    if (packer->encoder.state)
        codec_zstd.encoding->release(&packer->encoder);
    buffer_free(&packer->packed.bytes);
    buffer_free(&packer->body);
}

enum { SCRATCH_BUFFERS = 7, ALL_BUFFERS = 11 };

static Buffer *buffer_of(ChunkWriter *chunk, size_t index) {
    Buffer *all[ALL_BUFFERS] = {&chunk->slots,  &chunk->entries,         &chunk->entry_bytes, &chunk->definitions,
                                &chunk->codes,  &chunk->repetitions,     &chunk->plain,       &chunk->pages,
                                &chunk->hashes, &chunk->dictionary_page, &chunk->data_pages};
    return all[index];
}

void chunk_swap_scratch(ChunkWriter *a, ChunkWriter *b) {
    for (size_t i = 0; i < SCRATCH_BUFFERS; i++) {
        Buffer held = *buffer_of(a, i);
        *buffer_of(a, i) = *buffer_of(b, i);
        *buffer_of(b, i) = held;
    }
}

void chunk_free(ChunkWriter *chunk) {
    for (size_t i = 0; i < ALL_BUFFERS; i++)
        buffer_free(buffer_of(chunk, i));
}

/* The slots start as many as the last chunk needed. */
void chunk_start(ChunkWriter *chunk, const Branch *leaf, uint32_t page_limit) {
    size_t slots_size = chunk->slots.size;
    for (size_t i = 0; i < ALL_BUFFERS; i++)
        buffer_of(chunk, i)->size = 0;
    buffer_append_repeated(&chunk->slots, 0, slots_size);
    chunk->leaf = leaf;
    chunk->physical = typing_physical(&leaf->type);
    chunk->uses_codes = chunk->physical != PHYSICAL_BOOLEAN;
    chunk->coded_pages = 0;
    chunk->page_limit = page_limit;
    chunk->rows = chunk->levels = chunk->nulls = chunk->plain_size = 0;
    chunk->extremes = (Extremes){0};
}

static inline void append_plain(Buffer *out, Physical physical, Slice plain) {
    uint8_t *to = buffer_reserve(out, 4 + plain.size);
    if (!to)
        return;
    store32(to, (uint32_t)plain.size);
    buffer_end_at(out, copy_padded(to + (physical == PHYSICAL_BYTES ? 4 : 0), plain.data, plain.size));
}

static bool grow_slots(ChunkWriter *chunk) {
    size_t old_count = BUFFER_COUNT(&chunk->slots, DictionarySlot), count = MAX(2 * old_count, (size_t)FIRST_SLOTS);
    if (!buffer_reserve(&chunk->slots, count * sizeof(DictionarySlot) * 2))
        return false;
    DictionarySlot *slots = BUFFER_ITEMS(&chunk->slots, DictionarySlot), *old = slots + count;
    memcpy(old, slots, chunk->slots.size);
    chunk->slots.size = count * sizeof *slots;
    memset(slots, 0, chunk->slots.size);
    for (size_t i = 0; i < old_count; i++) {
        size_t at = old[i].hash & (count - 1);
        while (old[i].number && slots[at].number)
            at = (at + 1) & (count - 1);
        if (old[i].number)
            slots[at] = old[i];
    }
    return true;
}

static void note_hash(ChunkWriter *chunk, Slice plain) {
    if (chunk->leaf->has_bloom)
        buffer_append_number(&chunk->hashes, bloom_hash(plain), 8);
}

/* Its top four bits are the size of a short value, which the word does not show. */
static inline uint32_t hash_plain(Slice plain) {
    return plain.size <= 8 ? (uint32_t)(hash_word(load_short(plain.data, plain.size)) >> 36 | plain.size << 28)
                           : (uint32_t)hash_padded(plain) | 0xf0000000;
}

static uint32_t add_entry(ChunkWriter *chunk, DictionarySlot *slot, Slice plain, uint32_t hash) {
    append_plain(&chunk->entry_bytes, chunk->physical, plain);
    Entry entry = {(uint32_t)(chunk->entry_bytes.size - plain.size), (uint32_t)plain.size, 0};
    buffer_append(&chunk->entries, &entry, sizeof entry);
    chunk->codes.failed |= chunk->entry_bytes.failed || chunk->entries.failed;
    if (!chunk->codes.failed)
        *slot = (DictionarySlot){hash, (uint32_t)BUFFER_COUNT(&chunk->entries, Entry),
                                 plain.size <= 8 ? load_short(plain.data, plain.size) : entry.start | plain.size << 32};
    note_hash(chunk, plain);
    return slot->number - 1;
}

/* The table must have room for one more. */
ALWAYS_INLINE uint32_t find_code(ChunkWriter *chunk, DictionarySlot *slots, size_t mask, Slice plain, uint32_t hash) {
    size_t at = hash & mask;
    for (; slots[at].number; at = (at + 1) & mask)
        if (slots[at].hash == hash &&
            (plain.size <= 8
                 ? slots[at].word == load_short(plain.data, plain.size)
                 : slots[at].word >> 32 == plain.size &&
                       equal_padded(chunk->entry_bytes.data + (uint32_t)slots[at].word, plain.data, plain.size)))
            return slots[at].number - 1;
    return add_entry(chunk, &slots[at], plain, hash);
}

static void add_plain(ChunkWriter *chunk, Slice plain) {
    chunk->page_values++;
    append_plain(&chunk->plain, chunk->physical, plain);
    extremes_note(&chunk->page_extremes, chunk->physical, plain);
    note_hash(chunk, plain);
}

static void add_coded(ChunkWriter *chunk, const Slice *plains, size_t count);

void chunk_add_value(ChunkWriter *chunk, Slice plain) {
    if (chunk->uses_codes)
        add_coded(chunk, &plain, 1);
    else
        add_plain(chunk, plain);
}

/* Each entry is compared once for a page, however often it is used. */
static void note_coded_extremes(ChunkWriter *chunk) {
    uint32_t page = (uint32_t)BUFFER_COUNT(&chunk->pages, Page) + 1;
    Entry *entries = BUFFER_ITEMS(&chunk->entries, Entry);
    for (size_t i = 0; i < BUFFER_COUNT(&chunk->codes, uint32_t); i++)
        entries[BUFFER_ITEMS(&chunk->codes, uint32_t)[i]].page = page;
    for (size_t i = 0; chunk->codes.size && i < BUFFER_COUNT(&chunk->entries, Entry); i++)
        if (entries[i].page == page)
            extremes_note(&chunk->page_extremes, chunk->physical,
                          (Slice){chunk->entry_bytes.data + entries[i].start, entries[i].size});
}

static bool append_page(ChunkWriter *chunk, PagePacker *packer, PageType type, Slice body, size_t count, Error *error) {
    Buffer *out = type == PAGE_DATA ? &chunk->data_pages : &chunk->dictionary_page;
    packer->encoder.level = ZSTD_LEVEL;
    packer->packed.bytes.size = 0;
    if (body.size > PARQUET_MAX_PAGE)
        return error_set(error, "a row needs a Parquet page over the limit of %d MiB", PARQUET_MAX_PAGE >> 20);
    if (packs() && !codec_zstd.encoding->compress(&packer->encoder, body, &packer->packed, error))
        return false;
    Slice stored = packs() ? buffer_slice(&packer->packed.bytes) : body;
    size_t start = out->size;
    ThriftWriter header = {out, 0};
    thrift_put_integer(&header, 1, THRIFT_I32, type);
    thrift_put_integer(&header, 2, THRIFT_I32, (int64_t)body.size);
    thrift_put_integer(&header, 3, THRIFT_I32, (int64_t)stored.size);
    thrift_put_integer(&header, 4, THRIFT_I32, (int32_t)flate_crc32(stored));
    ThriftWriter details = thrift_put_struct(&header, type == PAGE_DATA ? 5 : 7);
    thrift_put_integer(&details, 1, THRIFT_I32, (int64_t)count);
    thrift_put_integer(&details, 2, THRIFT_I32,
                       type == PAGE_DATA && chunk->codes.size ? ENCODING_RLE_DICTIONARY : ENCODING_PLAIN);
    for (int id = 3; type == PAGE_DATA && id <= 4; id++)
        thrift_put_integer(&details, id, THRIFT_I32, ENCODING_RLE);
    thrift_end(&details);
    thrift_end(&header);
    chunk->plain_size += out->size - start + body.size;
    buffer_append_slice(out, stored);
    return buffer_check(out, error);
}

static void append_levels(Buffer *out, const Buffer *levels, uint32_t most) {
    if (!most || !buffer_extend(out, 4))
        return;
    size_t start = out->size;
    hybrid_append(out, BUFFER_ITEMS(levels, uint32_t), BUFFER_COUNT(levels, uint32_t), bits_needed(most));
    store32(out->data + start - 4, (uint32_t)(out->size - start));
}

/* A dictionary of values that hardly repeat only costs space and time. */
static void drop_useless_dictionary(ChunkWriter *chunk) {
    const Entry *entries = BUFFER_ITEMS(&chunk->entries, Entry);
    size_t count = BUFFER_COUNT(&chunk->codes, uint32_t);
    if (chunk->coded_pages ||
        BUFFER_COUNT(&chunk->entries, Entry) <= (chunk->physical == PHYSICAL_BYTES ? count * 3 / 4 : count / 3))
        return;
    note_coded_extremes(chunk);
    for (size_t i = 0; i < count; i++) {
        Entry entry = entries[BUFFER_ITEMS(&chunk->codes, uint32_t)[i]];
        append_plain(&chunk->plain, chunk->physical, (Slice){chunk->entry_bytes.data + entry.start, entry.size});
    }
    chunk->uses_codes = false;
    chunk->codes.size = chunk->entries.size = 0;
}

static void append_values(Buffer *body, ChunkWriter *chunk) {
    if (chunk->codes.size) {
        unsigned width = MAX(bits_needed((uint32_t)BUFFER_COUNT(&chunk->entries, Entry) - 1), 1U);
        buffer_append_byte(body, (uint8_t)width);
        hybrid_append(body, BUFFER_ITEMS(&chunk->codes, uint32_t), BUFFER_COUNT(&chunk->codes, uint32_t), width);
    } else if (chunk->physical == PHYSICAL_BOOLEAN) {
        /* The product gathers the low bits of eight bytes in its top byte. */
        for (size_t at = 0; at < chunk->plain.size; at += 8)
            buffer_append_byte(
                body, load_short(chunk->plain.data + at, chunk->plain.size - at) * UINT64_C(0x0102040810204080) >> 56);
    } else {
        buffer_append_slice(body, buffer_slice(&chunk->plain));
    }
    chunk->coded_pages += chunk->codes.size > 0;
}

bool chunk_end_page(ChunkWriter *chunk, PagePacker *packer, Error *error) {
    Buffer *body = &packer->body;
    size_t levels = BUFFER_COUNT(&chunk->definitions, uint32_t);
    if (chunk->codes.failed || chunk->definitions.failed || chunk->repetitions.failed || chunk->hashes.failed)
        return error_memory(error);
    body->size = 0;
    drop_useless_dictionary(chunk);
    note_coded_extremes(chunk);
    append_levels(body, &chunk->repetitions, chunk->leaf->repetition);
    append_levels(body, &chunk->definitions, chunk->leaf->definition);
    append_values(body, chunk);
    Page page = {chunk->data_pages.size, 0, chunk->rows, levels - chunk->page_values, chunk->page_extremes};
    if (!buffer_check(&chunk->plain, error) || !buffer_check(body, error) ||
        !append_page(chunk, packer, PAGE_DATA, buffer_slice(body), levels, error))
        return false;
    page.size = chunk->data_pages.size - page.offset;
    buffer_append(&chunk->pages, &page, sizeof page);
    extremes_merge(&chunk->extremes, chunk->physical, &page.bounds);
    chunk->rows += chunk->page_rows;
    chunk->levels += levels;
    chunk->nulls += page.nulls;
    chunk->uses_codes &= chunk->entry_bytes.size < MIB;
    chunk->definitions.size = chunk->repetitions.size = chunk->codes.size = chunk->plain.size = 0;
    chunk->page_rows = chunk->page_values = 0;
    chunk->page_extremes = (Extremes){0};
    return buffer_check(&chunk->pages, error);
}

static void add_numbers(ChunkWriter *chunk, const Slice *plains, size_t count) {
    int64_t *to = (void *)buffer_reserve(&chunk->plain, 8 * count), *start = to, least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; to && i < count; i++) {
        if (!plains[i].data)
            continue;
        int64_t number = *to++ = (int64_t)load64(plains[i].data);
        least = MIN(least, number);
        most = MAX(most, number);
    }
    if (to == start)
        return;
    chunk->plain.size += 8 * (size_t)(to - start);
    chunk->page_values += (uint32_t)(to - start);
    extremes_note(&chunk->page_extremes, chunk->physical, (Slice){(const uint8_t *)&least, 8});
    extremes_note(&chunk->page_extremes, chunk->physical, (Slice){(const uint8_t *)&most, 8});
}

/* In steps, so that the slots and then the entries that a value needs are fetched while others are worked on. */
static void add_coded(ChunkWriter *chunk, const Slice *plains, size_t count) {
    uint32_t hashes[LOOK_AHEAD];
    while (3 * (BUFFER_COUNT(&chunk->entries, Entry) + count) > BUFFER_COUNT(&chunk->slots, DictionarySlot))
        if (!grow_slots(chunk))
            break;
    uint32_t *codes = (void *)buffer_reserve(&chunk->codes, 4 * count), *code = codes;
    chunk->codes.failed |= chunk->slots.failed;
    if (chunk->codes.failed)
        return;
    DictionarySlot *slots = BUFFER_ITEMS(&chunk->slots, DictionarySlot);
    size_t mask = BUFFER_COUNT(&chunk->slots, DictionarySlot) - 1;
    for (size_t i = 0; i < count; i++) {
        hashes[i] = plains[i].data ? hash_plain(plains[i]) : 0;
        __builtin_prefetch(slots + (hashes[i] & mask));
    }
    for (size_t i = 0; chunk->physical == PHYSICAL_BYTES && chunk->entry_bytes.size > SMALL_DICTIONARY && i < count;
         i++)
        __builtin_prefetch(chunk->entry_bytes.data +
                           MIN((uint32_t)slots[hashes[i] & mask].word, chunk->entry_bytes.size));
    for (size_t i = 0; i < count; i++)
        if (plains[i].data)
            *code++ = find_code(chunk, slots, mask, plains[i], hashes[i]);
    chunk->codes.size += 4 * (size_t)(code - codes);
    chunk->page_values += (uint32_t)(code - codes);
}

/* Takes as many of the rows as surely leave the page within its limits, and at least one. */
static size_t count_fitting(const ChunkWriter *chunk, const Slice *plains, size_t count) {
    size_t size = 0;
    count = MIN(MIN(count, (size_t)LOOK_AHEAD), chunk->page_limit - chunk->page_rows);
    for (size_t i = 0; chunk->physical == PHYSICAL_BYTES && i < count; i++)
        size += plains[i].size;
    return size < MIB ? count : 1;
}

bool chunk_add_rows(ChunkWriter *chunk, const Slice *plains, size_t count, PagePacker *packer, Error *error) {
    for (size_t size; count; count -= size, plains += size) {
        size = count_fitting(chunk, plains, count);
        uint32_t *definitions = buffer_extend(&chunk->definitions, 4 * size);
        for (size_t i = 0; definitions && i < size; i++)
            definitions[i] = plains[i].data != NULL;
        if (chunk->uses_codes)
            add_coded(chunk, plains, size);
        else if (chunk->physical == PHYSICAL_INT64 && !chunk->leaf->has_bloom)
            add_numbers(chunk, plains, size);
        else
            for (size_t i = 0; i < size; i++)
                if (plains[i].data)
                    add_plain(chunk, plains[i]);
        chunk->page_rows += (uint32_t)size - 1;
        if (chunk->uses_codes && chunk->page_values > TRIAL_VALUES && !chunk->codes.failed)
            drop_useless_dictionary(chunk);
        if (!chunk_end_row(chunk, packer, error))
            return false;
    }
    return true;
}

bool chunk_finish(ChunkWriter *chunk, PagePacker *packer, Error *error) {
    return (!chunk->page_rows || chunk_end_page(chunk, packer, error)) &&
           (!chunk->coded_pages || append_page(chunk, packer, PAGE_DICTIONARY, buffer_slice(&chunk->entry_bytes),
                                               BUFFER_COUNT(&chunk->entries, Entry), error));
}

static void append_bloom(Buffer *out, const ChunkWriter *chunk) {
    size_t size = BLOOM_BLOCK_SIZE, count = BUFFER_COUNT(&chunk->hashes, uint64_t);
    while (size * 8 < count * BLOOM_BITS)
        size *= 2;
    ThriftWriter header = {out, 0};
    thrift_put_integer(&header, 1, THRIFT_I32, (int64_t)size);
    for (int id = 2; id <= 4; id++)
        thrift_put_member(&header, id, 1);
    thrift_end(&header);
    buffer_append_repeated(out, 0, size);
    for (size_t i = 0; !out->failed && i < count; i++) {
        uint64_t hash = BUFFER_ITEMS(&chunk->hashes, uint64_t)[i];
        uint8_t *words = out->data + out->size - size + bloom_block_offset(hash, size);
        for (int word = 0; word < 8; word++, words += 4)
            store32(words, load32(words) | bloom_bit(hash, word));
    }
}

/* Appends nothing if a page with values has no bounds. */
static void append_column_index(Buffer *out, const ChunkWriter *chunk) {
    const Page *pages = BUFFER_ITEMS(&chunk->pages, Page);
    size_t count = BUFFER_COUNT(&chunk->pages, Page), start = out->size;
    bool bounded = !chunk->extremes.has_nan;
    ThriftWriter index = {out, 0};
    thrift_put_list(&index, 1, THRIFT_TRUE, count);
    for (size_t i = 0; i < count; i++)
        buffer_append_byte(out, pages[i].bounds.has_values ? THRIFT_FALSE : THRIFT_TRUE);
    for (int id = 2; id <= 3; id++) {
        thrift_put_list(&index, id, THRIFT_BINARY, count);
        for (size_t i = 0; i < count; i++) {
            Extremes bounds = pages[i].bounds;
            bounded &= !bounds.has_values || extremes_round(&bounds, chunk->physical);
            buffer_append_text(out, extreme_slice(id == 2 ? &bounds.min : &bounds.max));
        }
    }
    thrift_put_integer(&index, 4, THRIFT_I32, 0);
    thrift_put_list(&index, 5, THRIFT_I64, count);
    for (size_t i = 0; i < count; i++)
        buffer_append_varint(out, zigzag_encode(pages[i].nulls));
    thrift_end(&index);
    out->size = bounded ? out->size : start;
}

static void append_offset_index(Buffer *out, const ChunkWriter *chunk, uint64_t data_offset) {
    ThriftWriter index = {out, 0};
    thrift_put_list(&index, 1, THRIFT_STRUCT, BUFFER_COUNT(&chunk->pages, Page));
    for (size_t i = 0; i < BUFFER_COUNT(&chunk->pages, Page); i++) {
        const Page *page = BUFFER_ITEMS(&chunk->pages, Page) + i;
        ThriftWriter place = {out, 0};
        thrift_put_integer(&place, 1, THRIFT_I64, (int64_t)(data_offset + page->offset));
        thrift_put_integer(&place, 2, THRIFT_I32, (int64_t)page->size);
        thrift_put_integer(&place, 3, THRIFT_I64, (int64_t)page->first_row);
        thrift_end(&place);
    }
    thrift_end(&index);
}

static void append_statistics(ThriftWriter *metadata, const ChunkWriter *chunk) {
    ThriftWriter statistics = thrift_put_struct(metadata, 12);
    Extremes bounds = chunk->extremes;
    thrift_put_integer(&statistics, 3, THRIFT_I64, (int64_t)chunk->nulls);
    if (extremes_round(&bounds, chunk->physical)) {
        thrift_put_binary(&statistics, 5, extreme_slice(&bounds.max));
        thrift_put_binary(&statistics, 6, extreme_slice(&bounds.min));
        thrift_put_field(&statistics, 7, chunk->extremes.max.size > EXTREME_SIZE ? THRIFT_FALSE : THRIFT_TRUE);
        thrift_put_field(&statistics, 8, chunk->extremes.min.size > EXTREME_SIZE ? THRIFT_FALSE : THRIFT_TRUE);
        if (kind_is_real(chunk->leaf->type.kind))
            thrift_put_integer(&statistics, 9, THRIFT_I64, 0);
    }
    thrift_end(&statistics);
}

/* Tells readers whether the dictionary has every value, so that they may filter on it alone. */
static void append_page_counts(ThriftWriter *metadata, const ChunkWriter *chunk) {
    const int64_t kinds[][3] = {
        {PAGE_DICTIONARY, ENCODING_PLAIN, chunk->coded_pages > 0},
        {PAGE_DATA, ENCODING_RLE_DICTIONARY, chunk->coded_pages},
        {PAGE_DATA, ENCODING_PLAIN, (int64_t)BUFFER_COUNT(&chunk->pages, Page) - chunk->coded_pages}};
    thrift_put_list(metadata, 13, THRIFT_STRUCT, 2 * (size_t)kinds[0][2] + (kinds[2][2] > 0));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        ThriftWriter counts = {metadata->out, 0};
        for (int id = 1; kinds[i][2] && id <= 3; id++)
            thrift_put_integer(&counts, id, THRIFT_I32, kinds[i][id - 1]);
        if (kinds[i][2])
            thrift_end(&counts);
    }
}

static void put_extent(ThriftWriter *writer, int id, uint64_t start, uint64_t end) {
    if (end > start) {
        thrift_put_integer(writer, id, THRIFT_I64, (int64_t)start);
        thrift_put_integer(writer, id + 1, THRIFT_I32, (int64_t)(end - start));
    }
}

void chunk_describe(const ChunkWriter *chunk, uint64_t offset, Buffer *extras, uint64_t extras_offset, Buffer *footer) {
    uint64_t data_offset = offset + chunk->dictionary_page.size, bloom = extras_offset + extras->size;
    if (chunk->leaf->has_bloom)
        append_bloom(extras, chunk);
    uint64_t column_index = extras_offset + extras->size;
    append_column_index(extras, chunk);
    uint64_t offset_index = extras_offset + extras->size;
    append_offset_index(extras, chunk, data_offset);

    ThriftWriter column = {footer, 0};
    thrift_put_integer(&column, 2, THRIFT_I64, 0);
    ThriftWriter metadata = thrift_put_struct(&column, 3);
    thrift_put_integer(&metadata, 1, THRIFT_I32, chunk->physical);
    static const Encoding encodings[] = {ENCODING_PLAIN, ENCODING_RLE, ENCODING_RLE_DICTIONARY};
    size_t encoding_count = COUNT_OF(encodings) - !chunk->coded_pages;
    thrift_put_list(&metadata, 2, THRIFT_I32, encoding_count);
    for (size_t i = 0; i < encoding_count; i++)
        buffer_append_varint(footer, zigzag_encode(encodings[i]));
    layout_append_path(&metadata, 3, chunk->leaf);
    thrift_put_integer(&metadata, 4, THRIFT_I32, packs() ? PACKING_ZSTD : PACKING_NONE);
    thrift_put_integer(&metadata, 5, THRIFT_I64, (int64_t)chunk->levels);
    thrift_put_integer(&metadata, 6, THRIFT_I64, (int64_t)chunk->plain_size);
    thrift_put_integer(&metadata, 7, THRIFT_I64, (int64_t)(chunk->dictionary_page.size + chunk->data_pages.size));
    thrift_put_integer(&metadata, 9, THRIFT_I64, (int64_t)data_offset);
    if (chunk->coded_pages)
        thrift_put_integer(&metadata, 11, THRIFT_I64, (int64_t)offset);
    append_statistics(&metadata, chunk);
    append_page_counts(&metadata, chunk);
    put_extent(&metadata, 14, bloom, column_index);
    thrift_end(&metadata);
    put_extent(&column, 4, offset_index, extras_offset + extras->size);
    put_extent(&column, 6, column_index, offset_index);
    thrift_end(&column);
}
