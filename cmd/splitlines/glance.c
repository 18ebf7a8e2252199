#include "splitlines/glance.h"

#include "base/scan.h"

/* Marks where the needle's first two bytes and a late one fit. NULL if memory is short. */
static const uint64_t *mark_likely(Arena *arena, Slice text, Slice needle) {
    size_t words = scan_words(text.size), late = MIN(needle.size - 1, (size_t)63);
    uint64_t *firsts = ARENA_ARRAY(arena, uint64_t, 3 * words);
    if (!firsts)
        return NULL;
    uint64_t *seconds = firsts + words, *lates = seconds + words;
    scan_kernels()->mark(text, (const uint8_t[]){needle.data[0], needle.data[1], needle.data[late]}, 3,
                         (uint64_t *[]){firsts, seconds, lates});
    for (size_t word = 0; word + 1 < words; word++)
        firsts[word] &=
            (seconds[word] >> 1 | seconds[word + 1] << 63) & (lates[word] >> late | lates[word + 1] << (64 - late));
    return firsts;
}

/* If memory is short it finds nothing, which leaves the records to the parser. */
const uint32_t *glance_find_key(const Glance *glance, Sight sight, const char *before, const char *after) {
    static const uint32_t nowhere = UINT32_MAX;
    const Slice key = glance->key;
    uint8_t *bytes = arena_allocate(glance->arena, strlen(before) + key.size + strlen(after));
    if (!bytes || !key.size || !sight.selection.count)
        return &nowhere;
    uint8_t *after_key = mempcpy(mempcpy(bytes, before, strlen(before)), key.data, key.size);
    const Slice needle = slice_between(bytes, mempcpy(after_key, after, strlen(after)));
    Span first = sight.records[sight.selection.rows[0]];
    Span last = sight.records[sight.selection.rows[sight.selection.count - 1]];
    Slice text = {sight.text + first.start, last.start + last.size - first.start};
    const uint64_t *likely = mark_likely(glance->arena, text, needle);
    size_t most = likely ? scan_kernels()->count(likely, text.size) : 0, found = 0;
    uint32_t *places = ARENA_ARRAY(glance->arena, uint32_t, most + 1 + SCAN_SLACK);
    if (!likely || !places)
        return &nowhere;
    scan_kernels()->list(likely, text.size / 64 + 1, first.start, places);
    for (size_t i = 0; i < most; i++) {
        size_t at = places[found] = places[i];
        bool ends_longer_key = at > first.start && (is_letter(sight.text[at - 1]) || sight.text[at - 1] == '_');
        found += !ends_longer_key && at + needle.size <= first.start + text.size &&
                 equal_padded(sight.text + at, needle.data, needle.size);
    }
    places[found] = UINT32_MAX;
    return places;
}
