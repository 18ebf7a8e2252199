#include "base/scan.h"
#include "check.h"
#include "line/reader.h"

static void note_line(Buffer *lines, uint64_t offset, Slice line, size_t longest) {
    buffer_append_varint(lines, offset);
    buffer_append_text(lines, (Slice){line.data, MIN(line.size, longest + 1)});
}

static size_t terminator_at(const LineRule *rule, Slice rest) {
    if (rule->ends == ENDS_CUSTOM)
        return slice_starts_with(rest, rule->separator) ? rule->separator.size : 0;
    if (slice_starts_with(rest, slice_of("\r\n")))
        return 2;
    return rest.data[0] == '\n' || (rest.data[0] == '\r' && rule->ends == ENDS_ANY);
}

static void split_plainly(const LineRule *rule, Slice text, size_t longest, Buffer *lines) {
    size_t start = 0;
    for (size_t at = 0, size; at < text.size; at += size ? size : 1) {
        size = terminator_at(rule, slice_from(text, at));
        if (size) {
            note_line(lines, start, (Slice){text.data + start, at - start}, longest);
            start = at + size;
        }
    }
    if (start < text.size)
        note_line(lines, start, slice_from(text, start), longest);
}

static void split_in_chunks(LineReader *reader, Buffer *lines) {
    Error error;
    LineChunk chunk = {0};
    LineMarks marks = {0};
    while (line_reader_next(reader, &chunk, DEADLINE_NEVER, &error) == STEP_OK) {
        Slice text = buffer_slice(&chunk.text);
        CHECK_OK(line_mark(&reader->rule, text, (Slice){0}, &marks, &error));
        for (size_t at = 0, end; at < text.size; at = end + line_terminator_size(&reader->rule, text, end)) {
            end = scan_next(marks.ends, at, text.size);
            note_line(lines, chunk.offset + at, (Slice){text.data + at, end - at}, reader->longest);
        }
    }
    buffer_free(&chunk.text);
    buffer_free(&marks.memory);
}

static void lines_do_not_depend_on_buffer_edges(void) {
    static const char *const separators[] = {"|", "<>", "++", "aab", "\r\n", "\n\n"};
    Buffer text = {0}, expected = {0}, lines = {0};
    for (int i = 0; i < 30000; i++) {
        LineRule rule = {(LineEnds)(i % 3), slice_of(separators[random_below(COUNT_OF(separators))])};
        text.size = expected.size = lines.size = 0;
        random_text(&text, random_below(i % 10 ? 40 : 400),
                    (Slice){(const uint8_t *)"\r\n\r\naab+|<>\0xxxxxxxxxxxxxxxxxxxxxxxx", 2 + random_below(34)});
        LineReader reader = {
            .source = source_in_pieces(buffer_slice(&text), 1 + random_below(90)),
            .rule = rule,
            .chunk_size = 1 + random_below(i % 2 ? 8 : 200),
            .longest = i % 4 ? 1000 : 1 + random_below(9),
        };
        split_plainly(&rule, buffer_slice(&text), reader.longest, &expected);
        split_in_chunks(&reader, &lines);
        CHECK(slice_equal(buffer_slice(&lines), buffer_slice(&expected)));
        line_reader_free(&reader);
        source_close(reader.source);
    }
    buffer_free(&text);
    buffer_free(&expected);
    buffer_free(&lines);
}

const Test tests[] = {TEST(lines_do_not_depend_on_buffer_edges), {0}};
