/* A failure's kind and message. The caller owns the Error; a function that returns false has filled it. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdbool.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

typedef enum {
    ERROR_FAILED,   /* bad input or a failed system call */
    ERROR_USAGE,    /* the request itself is wrong */
    ERROR_CANCELED, /* nobody wants the result any more: not worth a message */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    char message[1020];
} Error;

/* What one step of a reader or a loop came to. */
typedef enum { STEP_OK, STEP_END, STEP_IDLE, STEP_FAILED } Step;

void error_format(Error *error, ErrorKind kind, const char *format, ...) PRINTF_LIKE(3);
/* Appends the text of errno. */
void error_format_system(Error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts "place: " before the message. */
void error_format_place(Error *error, const char *format, ...) PRINTF_LIKE(2);

/* Takes a call that fills an Error, so that `return error_set(...)` is visibly false to analysers. */
#define error_set(error, ...) (error_format(error, ERROR_FAILED, __VA_ARGS__), error_false())
#define error_usage(error, ...) (error_format(error, ERROR_USAGE, __VA_ARGS__), error_false())
#define error_system(error, ...) (error_format_system(error, __VA_ARGS__), error_false())
#define error_place(error, ...) (error_format_place(error, __VA_ARGS__), error_false())
#define error_memory(error) error_set(error, "out of memory")
#define error_canceled(error) (error_format(error, ERROR_CANCELED, "canceled"), error_false())

static inline bool error_false(void) { return false; }

static inline Step step_from(bool succeeded) { return succeeded ? STEP_OK : STEP_FAILED; }

#endif
