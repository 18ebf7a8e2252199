#include "check.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static _Atomic uint64_t random_state;
static const char *running;

void check_fail(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    printf("# %s failed at %s:%d: ", running, file, line);
    vprintf(format, arguments);
    puts("");
    va_end(arguments);
    fflush(stdout);
    _Exit(1);
}

void check_text(const char *file, int line, Slice text, const char *expected) {
    if (!slice_equal(text, slice_of(expected)))
        check_fail(file, line, "got '%s', expected '%s'", text_excerpt(text).text, expected);
}

uint64_t random_word(void) {
    const uint64_t step = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t value = atomic_fetch_add(&random_state, step) + step;
    value = (value ^ value >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    value = (value ^ value >> 27) * UINT64_C(0x94d049bb133111eb);
    return value ^ value >> 31;
}

size_t random_below(size_t limit) { return limit ? random_word() % limit : 0; }

void random_text(Buffer *out, size_t size, Slice alphabet) {
    buffer_reserve(out, size);
    for (size_t i = 0; i < size; i++)
        buffer_append_byte(out, alphabet.size ? alphabet.data[random_below(alphabet.size)] : (uint8_t)random_word());
}

typedef struct {
    Source source;
    Slice rest;
    size_t most;
} PieceSource;

static Step give_piece(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    (void)deadline, (void)error;
    PieceSource *pieces = (PieceSource *)source;
    size_t piece = 1 + random_below(pieces->most);
    *size = MIN(MIN(room, piece), pieces->rest.size);
    memcpy(to, pieces->rest.data, *size);
    pieces->rest = slice_from(pieces->rest, *size);
    return *size ? STEP_OK : STEP_END;
}

Source *source_in_pieces(Slice bytes, size_t most) {
    Error error;
    PieceSource *pieces = source_create(sizeof *pieces, NULL, &error);
    CHECK_OK(pieces);
    pieces->source.fill = give_piece;
    pieces->rest = bytes;
    pieces->most = most;
    return &pieces->source;
}

Step read_whole(Source *source, Buffer *out, Error *error) {
    Step step = STEP_OK;
    for (size_t size = 0; step == STEP_OK; out->size += size) {
        size_t room = 1 + random_below(random_below(2) ? 70000 : 300);
        step = source_read(source, buffer_reserve(out, room), room, &size, DEADLINE_NEVER, error);
    }
    return step;
}

int main(void) {
    for (const Test *test = tests; test->name; test++) {
        running = test->name;
        random_state = 1;
        test->run();
        printf("ok - %s\n", test->name);
    }
    return 0;
}
