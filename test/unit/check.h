/* What the unit tests share. A test file defines `tests`; main is here, and prints TAP. */
#ifndef TEST_CHECK_H
#define TEST_CHECK_H

#include "base/source.h"

typedef struct {
    const char *name;
    void (*run)(void);
} Test;

/* Ends with an empty entry. */
extern const Test tests[];

#define TEST(function) \
    { #function, function }

_Noreturn void check_fail(const char *file, int line, const char *format, ...) PRINTF_LIKE(3);

#define CHECK(condition) ((condition) ? (void)0 : check_fail(__FILE__, __LINE__, "%s", #condition))
/* For a call that fills `error`. */
#define CHECK_OK(call) ((call) ? (void)0 : check_fail(__FILE__, __LINE__, "%s: %s", #call, error.message))
#define CHECK_TEXT(slice, expected) check_text(__FILE__, __LINE__, slice, expected)
void check_text(const char *file, int line, Slice text, const char *expected);

/* Seeded afresh for each test. */
uint64_t random_word(void);
size_t random_below(size_t limit);
/* Appends `size` bytes drawn from the alphabet. */
void random_text(Buffer *out, size_t size, Slice alphabet);

/* Gives `bytes`, which it borrows, in random pieces of at most `most`. */
Source *source_in_pieces(Slice bytes, size_t most);
/* Appends all of it, and returns how it ended. */
Step read_whole(Source *source, Buffer *out, Error *error);

#endif
