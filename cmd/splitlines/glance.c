#include "splitlines/glance.h"

#include "base/scan.h"

void glance_free(Glance *glance) {
    buffer_free(&glance->needle);
    buffer_free(&glance->marks);
    buffer_free(&glance->places);
}

/* Marks where the needle's first two bytes and a late one fit. NULL if memory is short. */
static const uint64_t *mark_likely(Buffer *marks, Slice text, Slice needle) {
    size_t words = scan_words(text.size), late = MIN(needle.size - 1, (size_t)63);
    uint64_t *firsts = (void *)buffer_reserve(marks, 3 * words * sizeof *firsts);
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
const uint32_t *glance_find_key(Glance *glance, Sight sight, const char *before, const char *after) {
    static const uint32_t nowhere = UINT32_MAX;
    if (!glance->needle.size)
        buffer_printf(&glance->needle, "%s%.*s%s", before, SLICE_ARGS(glance->key), after);
    const Slice needle = buffer_slice(&glance->needle);
    if (!sight.selection.count || needle.size != strlen(before) + glance->key.size + strlen(after) || needle.size < 2)
        return &nowhere;
    Span first = sight.records[sight.selection.rows[0]];
    Span last = sight.records[sight.selection.rows[sight.selection.count - 1]];
    Slice text = {sight.text + first.start, last.start + last.size - first.start};
    const uint64_t *likely = mark_likely(&glance->marks, text, needle);
    size_t most = likely ? scan_kernels()->count(likely, text.size) : 0, found = 0;
    uint32_t *places = (void *)buffer_reserve(&glance->places, (most + 1 + SCAN_SLACK) * sizeof *places);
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
