/*
 * Finds the separators outside quotes, 64 bytes at a time: a prefix XOR of the quote bits marks what is
 * inside. That is wrong where a quote is not part of sound quoting, so each word is verified, and such a quote
 * is taken out of the bitmap before going on.
 */
#include "base/bits.h"
#include "base/scan.h"
#include "splitlines/csv.h"

typedef struct {
    const CsvDialect *dialect;
    const LineRule *rule;
    Slice text;
    const uint64_t *delimiters, *ends;
    uint64_t *quotes, *separators;
    uint64_t doubled;
} Scan;

static void clear_bit(uint64_t *bitmap, size_t at) { bitmap[at / 64] &= ~(UINT64_C(1) << at % 64); }

static bool is_blank(const Scan *scan, size_t at) {
    return scan->dialect->trims && scan->text.data[at] == ' ' && scan->dialect->marked[0] != ' ';
}

/* For the cases that the bitmaps do not show: after a longer terminator, or after blanks. */
static bool starts_field(const Scan *scan, size_t at) {
    while (at && is_blank(scan, at - 1))
        at--;
    if (!at || scan_test(scan->delimiters, at - 1) || scan_test(scan->ends, at - 1))
        return true;
    size_t size = scan->rule->ends == ENDS_CUSTOM ? scan->rule->separator.size : 2;
    return at >= size && scan_test(scan->ends, at - size) &&
           line_terminator_size(scan->rule, scan->text, at - size) == size;
}

static bool ends_field(const Scan *scan, size_t at) {
    while (at < scan->text.size && is_blank(scan, at))
        at++;
    return at >= scan->text.size || scan_test(scan->delimiters, at) || scan_test(scan->ends, at);
}

typedef enum { SOUND, STRAY_QUOTE, BAD_CLOSE } Oddity;

/* Looks at the suspects in order, and stops at the first that really is odd. */
static Oddity find_oddity(const Scan *scan, size_t word, uint64_t openings, uint64_t closings, size_t *at) {
    for (uint64_t bits = openings | closings; bits; bits &= bits - 1) {
        *at = word * 64 + (size_t)__builtin_ctzll(bits);
        bool follows_closing = closings >> *at % 64 & 1;
        if (follows_closing && !ends_field(scan, *at))
            return BAD_CLOSE;
        if (!follows_closing && !starts_field(scan, *at))
            return STRAY_QUOTE;
    }
    return SOUND;
}

/* The top bit of each says how the last word ended. */
typedef struct {
    uint64_t inside, closing, separator;
} Carry;

typedef struct {
    Carry carry;
    uint64_t separators, doubled, odd_openings, odd_closings;
} Word;

ALWAYS_INLINE Word read_word(CpuLevel level, uint64_t quotes, uint64_t either, Carry last) {
    uint64_t started_inside = (uint64_t)((int64_t)last.inside >> 63); /* all ones, or none */
    uint64_t inside = bits_prefix_xor(level, quotes) ^ started_inside, closing = quotes & ~inside;
    uint64_t after_closing = closing << 1 | last.closing >> 63, after_separator = either << 1 | last.separator >> 63;
    return (Word){.carry = {inside, closing, either},
                  .separators = either & ~inside,
                  .doubled = after_closing & quotes,
                  .odd_openings = quotes & inside & ~(after_separator | after_closing),
                  .odd_closings = after_closing & ~(either | quotes)};
}

/* Takes words for as long as none has a suspect quote, and returns the first that it did not take. */
ALWAYS_INLINE size_t scan_plain_words_body(CpuLevel level, Scan *scan, size_t word, Carry *shared) {
    const size_t words = scan->text.size / 64 + 1;
    const uint64_t *restrict quotes = scan->quotes, *restrict delimiters = scan->delimiters,
                             *restrict ends = scan->ends;
    uint64_t *restrict separators = scan->separators, doubled = 0;
    Carry carry = *shared;
    for (; word < words; word++) {
        Word read = read_word(level, quotes[word], delimiters[word] | ends[word], carry);
        if (UNLIKELY(read.odd_openings | read.odd_closings))
            break;
        separators[word] = read.separators;
        doubled |= read.doubled;
        carry = read.carry;
    }
    scan->doubled |= doubled;
    *shared = carry;
    return word;
}
CPU_CLONES_BY_LEVEL(size_t, scan_plain_words, (Scan * scan, size_t word, Carry *carry), (scan, word, carry))

/* Scans from the start of a field. Returns where a quoted field turned out malformed or unfinished, or SIZE_MAX. */
static size_t scan_from(Scan *scan, size_t from) {
    Carry carry = {0};
    uint64_t valid = UINT64_MAX << from % 64;
    for (size_t word = from / 64, at = 0; word <= scan->text.size / 64;) {
        Word read =
            read_word(CPU_PORTABLE, scan->quotes[word] & valid, scan->delimiters[word] | scan->ends[word], carry);
        Oddity oddity = find_oddity(scan, word, read.odd_openings, read.odd_closings, &at);
        if (oddity == STRAY_QUOTE) {
            clear_bit(scan->quotes, at);
            continue;
        }
        scan->separators[word] = (~valid ? scan->separators[word] & ~valid : 0) | (read.separators & valid);
        scan->doubled |= read.doubled;
        if (oddity == BAD_CLOSE)
            return at;
        carry = read.carry;
        valid = UINT64_MAX;
        word = scan_plain_words(scan, word + 1, &carry);
    }
    return carry.inside >> 63 ? scan->text.size : SIZE_MAX;
}

/* Returns whether every line end is a record's end. */
ALWAYS_INLINE bool rank_separators_body(const Scan *scan, uint64_t *restrict record_ends, uint32_t *restrict ranks) {
    const uint64_t *separators = scan->separators, *ends = scan->ends;
    size_t words = scan->text.size / 64 + 1;
    uint64_t quoted_ends = 0;
    for (size_t word = 0; word < words; word++) {
        record_ends[word] = separators[word] & ends[word];
        quoted_ends |= ~separators[word] & ends[word];
    }
    uint32_t rank = ranks[0] = 0;
#pragma GCC unroll 4
    for (size_t word = 0; word < words; word++)
        ranks[word + 1] = rank += (uint32_t)__builtin_popcountll(separators[word]);
    return !quoted_ends;
}
CPU_CLONES(bool, rank_separators, (const Scan *scan, uint64_t *record_ends, uint32_t *ranks),
           (scan, record_ends, ranks))

/* The opening quote of the field that reaches `at`. */
static size_t find_opening(const Scan *scan, size_t at) {
    size_t word = at / 64;
    uint64_t bits = scan->separators[word] & ((UINT64_C(1) << at % 64) - 1);
    while (!bits && word)
        bits = scan->separators[--word];
    return scan_next(scan->quotes, bits ? word * 64 + 64 - (size_t)__builtin_clzll(bits) : 0, at);
}

/* A malformed field spoils only the line that it starts on: the scan goes on as if that had no more quotes. */
static void resolve_quotes(Scan *scan, const Parser *parser, CsvIndex *index) {
    size_t patience = MAX(parser->input->settings->max_line, (uint64_t)DEFAULT_MAX_LINE), size = scan->text.size;
    for (size_t from = 0, at; (at = scan_from(scan, from)) != SIZE_MAX;) {
        from = find_opening(scan, at);
        index->ends_inside = at == size && !parser->is_last && size - from <= patience;
        if (index->ends_inside)
            return;
        size_t stop = scan->dialect->forgives_quotes ? from + 1 : scan_next(scan->ends, from, size);
        for (size_t quote = from; quote < stop; quote = scan_next(scan->quotes, quote + 1, stop))
            clear_bit(scan->quotes, quote);
        if (!scan->dialect->forgives_quotes)
            buffer_append_number(&index->broken, from, sizeof(uint32_t));
    }
}

static void release_index(void *state) {
    CsvIndex *index = state;
    buffer_free(&index->bitmaps);
    buffer_free(&index->broken);
}

bool csv_index(Parser *parser, Error *error) {
    CsvIndex *index = parser_state(parser, sizeof *index, release_index, error);
    if (!index)
        return false;
    size_t words = scan_words(parser->text.size);
    uint64_t *bitmaps = (void *)buffer_reserve(&index->bitmaps, 3 * words * sizeof *bitmaps);
    if (!bitmaps)
        return error_memory(error);
    const LineMarks *marks = &parser->marks;
    Scan scan = {.dialect = parser->input->detail,
                 .rule = &parser->input->rule,
                 .text = parser->text,
                 .delimiters = marks->others[0],
                 .ends = marks->ends,
                 .quotes = marks->others[1],
                 .separators = bitmaps};
    uint64_t *record_ends = bitmaps + words;
    uint32_t *ranks = (uint32_t *)(bitmaps + 2 * words);
    index->separators = scan.separators;
    index->ranks = ranks;
    scan.separators[words - 1] = 0;
    if (!parser->input->is_quoted)
        memset(scan.quotes, 0, words * sizeof *scan.quotes);
    index->broken.size = index->next_broken = index->next_rank = 0;
    index->ends_inside = false;
    resolve_quotes(&scan, parser, index);
    parser->ends_are_lines = rank_separators(&scan, record_ends, ranks);
    index->has_doubled_quotes = scan.doubled;
    buffer_append_number(&index->broken, UINT32_MAX, sizeof(uint32_t));
    return buffer_check(&index->broken, error) && parser_list(parser, record_ends, &parser->ends, error);
}

/* Whether the last odd run of quotes before `end`, within sight, looks like one that opens a field. */
static bool seems_inside_quotes(const Input *input, Slice text, size_t *end) {
    enum { SIGHT = 32 * 1024 };
    size_t floor = *end - MIN(*end, (size_t)SIGHT), at = *end;
    for (const uint8_t *quote; (quote = memrchr(text.data + floor, '"', at - floor));) {
        size_t after = (size_t)(quote + 1 - text.data);
        for (at = after; at > floor && text.data[at - 1] == '"';)
            at--;
        if ((after - at) % 2 == 0)
            continue;
        *end = at;
        uint8_t separator = input->marked.data[0], before = at ? text.data[at - 1] : '\n', next = text.data[after];
        return (before == separator || before == '\n') && next != separator && next != '\n' && next != '\r';
    }
    return false;
}

size_t csv_prefer_cut(const Input *input, Slice lines) {
    enum { MOST_TRIES = 8 };
    size_t cut = lines.size;
    for (int tries = 0; tries < MOST_TRIES && input->is_quoted; tries++) {
        size_t opening = cut;
        if (!seems_inside_quotes(input, lines, &opening))
            break;
        cut = line_last_boundary(&input->rule, (Slice){lines.data, opening + 1}, 0);
    }
    return cut ? cut : lines.size;
}
