/* One table per command drives its parsing and its --help. */
#ifndef COMMON_OPTIONS_H
#define COMMON_OPTIONS_H

#include "base/arena.h"
#include "base/error.h"

/* What an option's member in the command's settings is. A member keeps its value unless the option is given. */
typedef enum {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char *; may be given once */
    OPTION_FILE,     /* the same, for a file's name */
    OPTION_OPTIONAL, /* the same, and "" if given without =VALUE */
    OPTION_LIST,     /* const char *; repeats are joined by commas */
    OPTION_MANY,     /* Texts */
    OPTION_COUNT,    /* uint64_t */
    OPTION_SIZE,     /* uint64_t, from 64K, 256M, 1G */
    OPTION_CHOICE,   /* int: the index among the choices */
    OPTION_DIGITS,   /* int: -1 to -9 as gzip takes them; -19 is nineteen */
    OPTION_HEADING,
} OptionType;

typedef struct {
    const char **items;
    size_t count;
} Texts;

typedef struct {
    const char *name; /* NULL ends the table */
    char letter;
    OptionType type;
    size_t offset;
    const char *argument, *help;
    const char *(*choice)(int index); /* NULL past the last */
} Option;

typedef struct {
    const char *name, *synopsis, *summary, *examples;
    const Option *options;
} Command;

/*
 * Fills `settings` and `operands` ("-" if there are none), from `arena` and argv. For --help and --version it
 * prints and exits.
 */
bool options_parse(const Command *command, int argc, char **argv, void *settings, Texts *operands, Arena *arena,
                   Error *error);

bool options_parse_count(const char *text, uint64_t *count);
/* Reads \t, \n, \r, \0, \\ and \xNN in an option's value. */
bool options_unescape(const char *text, Slice *bytes, Arena *arena, Error *error);

#endif
