#include "common/options.h"

#include "base/buffer.h"
#include "common/complete.h"
#include "tuple/schema.h"

#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_OPTIONS = 64,
    OPERAND_CODE = 1, /* from getopt_long, as the letters start with a dash */
    FIRST_CODE = 256, /* plus a long option's place in the table */
    HELP_CODE = 'h',
    VERSION_CODE = FIRST_CODE - 1,
    TABLE_CODE = FIRST_CODE - 2,
    HELP_COLUMN = 28
};

typedef struct {
    const Command *command;
    struct option longs[MAX_OPTIONS];
    char shorts[3 * MAX_OPTIONS];
    bool seen[MAX_OPTIONS];
    uint8_t *settings;
    size_t argument_count;
    Arena *arena;
    Error *error;
} Parser;

static bool takes_value(const Option *option) { return option->type != OPTION_FLAG; }

static void append_choices(Buffer *out, const Option *option, const char *separator) {
    for (int i = 0; option->choice && option->choice(i); i++)
        buffer_printf(out, "%s%s", i ? separator : "", option->choice(i));
}

static void append_option_help(Buffer *out, const Option *option) {
    size_t start = out->size;
    if (option->type == OPTION_DIGITS)
        buffer_printf(out, "  -1..-9, ");
    else
        buffer_printf(out, option->letter ? "  -%c, " : "      ", option->letter);
    buffer_printf(out, "--%s", option->name);
    if (option->argument)
        buffer_printf(out, option->type == OPTION_OPTIONAL ? "[=%s]" : " %s", option->argument);
    buffer_printf(out, "%*s%s\n", (int)MAX(HELP_COLUMN - (ptrdiff_t)(out->size - start), 1), "", option->help);
    if (option->choice) {
        buffer_printf(out, "%*s", HELP_COLUMN, "");
        append_choices(out, option, " ");
        buffer_append_byte(out, '\n');
    }
}

static void append_help(Buffer *out, const Command *command) {
    buffer_printf(out, "%s: %s\n\n%s\nUsage: %s %s\n", command->name, command->summary, command->examples,
                  command->name, command->synopsis);
    for (const Option *option = command->options; option->name; option++)
        if (option->type == OPTION_HEADING)
            buffer_printf(out, "\n%s\n", option->name);
        else
            append_option_help(out, option);
    append_option_help(out, &(Option){.name = "help", .letter = 'h', .help = "show this"});
    append_option_help(out, &(Option){.name = "version", .help = "show the version and the libraries in this build"});
    buffer_printf(out, "\nSee %s(1) and tuplekit(7).\n", command->name);
}

/* For checking the manual: letter, name, the kind of value, choices and help, between colons. */
static void append_table(Buffer *out, const Command *command) {
    for (const Option *option = command->options; option->name; option++) {
        if (option->type == OPTION_HEADING)
            continue;
        buffer_printf(out, "%.1s:%s:%s:", &option->letter, option->name,
                      option->argument && option->type != OPTION_OPTIONAL ? option->argument : "");
        append_choices(out, option, " ");
        buffer_printf(out, ":%s\n", option->help);
    }
    buffer_printf(out, "h:help:::show the options\n:version:::show the version\n");
}

static _Noreturn void inform(const Command *command, int code) {
    Buffer out = {0};
    if (code == VERSION_CODE)
        buffer_printf(&out, "%s (tuplekit) %s\nlibraries: %s\n", command->name, TUPLEKIT_VERSION, TUPLEKIT_LIBRARIES);
    else if (code == HELP_CODE)
        append_help(&out, command);
    else
        append_table(&out, command);
    bool printed = !out.failed && fputs(buffer_string(&out), stdout) >= 0 && fflush(stdout) == 0;
    buffer_free(&out);
    exit(printed ? EXIT_SUCCESS : EXIT_FAILURE);
}

static void build_tables(Parser *parser) {
    struct option *next = parser->longs;
    char *letters = stpcpy(parser->shorts, "-:h");
    for (const Option *option = parser->command->options; option->name; option++) {
        if (option->type == OPTION_HEADING)
            continue;
        int value = takes_value(option) ? required_argument : no_argument;
        if (option->type == OPTION_OPTIONAL)
            value = optional_argument;
        *next++ = (struct option){option->name, value, NULL, FIRST_CODE + (int)(option - parser->command->options)};
        if (option->type == OPTION_DIGITS)
            letters = stpcpy(letters, "0123456789");
        else if (option->letter)
            letters += sprintf(letters, "%c%s", option->letter, takes_value(option) ? ":" : "");
    }
    *next++ = (struct option){"help", no_argument, NULL, HELP_CODE};
    *next++ = (struct option){"version", no_argument, NULL, VERSION_CODE};
    *next = (struct option){"list-options", no_argument, NULL, TABLE_CODE};
}

static const Option *find_option(const Parser *parser, int code) {
    if (code >= FIRST_CODE)
        return &parser->command->options[code - FIRST_CODE];
    const Option *option = parser->command->options;
    while (option->name && option->letter != code && !(option->type == OPTION_DIGITS && isdigit(code)))
        option++;
    return option;
}

static const char *parse_digits(const char *text, uint64_t *number) {
    const char *at = text;
    for (*number = 0; isdigit((unsigned char)*at); at++)
        if (__builtin_mul_overflow(*number, 10, number) || __builtin_add_overflow(*number, *at - '0', number))
            return NULL;
    return at > text ? at : NULL;
}

bool options_parse_count(const char *text, uint64_t *count) {
    const char *rest = parse_digits(text, count);
    return rest && !*rest;
}

static bool parse_size(const char *text, uint64_t *size) {
    static const char units[] = "kmgt";
    const char *rest = parse_digits(text, size);
    const char *unit = rest && *rest ? strchr(units, tolower((unsigned char)*rest)) : NULL;
    if (!unit)
        return rest && !*rest;
    Slice tail = slice_of(rest + 1);
    return (!tail.size || slice_is_word(tail, "b") || slice_is_word(tail, "ib")) &&
           !__builtin_mul_overflow(*size, UINT64_C(1024) << 10 * (unit - units), size);
}

static bool store_choice(Parser *parser, const Option *option, const char *value, int *index) {
    for (int i = 0; option->choice(i); i++)
        if (slice_is_word(slice_of(value), option->choice(i))) {
            *index = i;
            return true;
        }
    Buffer choices = {0};
    append_choices(&choices, option, ", ");
    (void)error_usage(parser->error, "--%s: '%s' is not one of %s", option->name, value, buffer_string(&choices));
    buffer_free(&choices);
    return false;
}

static bool add_text(Parser *parser, Texts *texts, const char *text) {
    if (!texts->items)
        texts->items = ARENA_ARRAY(parser->arena, const char *, parser->argument_count);
    if (texts->items)
        texts->items[texts->count++] = text;
    return texts->items || error_memory(parser->error);
}

static bool extend_list(Parser *parser, const char **list, const char *value) {
    char *joined = arena_allocate(parser->arena, strlen(*list) + strlen(value) + 3);
    if (joined)
        sprintf(joined, "%s, %s", *list, value);
    *list = joined;
    return joined || error_memory(parser->error);
}

static bool store(Parser *parser, const Option *option, const char *value) {
    void *member = parser->settings + option->offset;
    bool *seen = &parser->seen[option - parser->command->options], repeated = *seen;
    uint64_t number;
    *seen = true;
    switch (option->type) {
    case OPTION_FLAG: *(bool *)member = true; return true;
    case OPTION_MANY: return add_text(parser, member, value);
    case OPTION_CHOICE: return store_choice(parser, option, value, member);
    case OPTION_SIZE:
        return parse_size(value, member) ||
               error_usage(parser->error, "--%s: '%s' is not a size such as 500K, 64M or 2G", option->name, value);
    case OPTION_COUNT:
    case OPTION_DIGITS:
        if (!options_parse_count(value, &number))
            return error_usage(parser->error, "--%s: '%s' is not a whole number", option->name, value);
        if (option->type == OPTION_COUNT)
            *(uint64_t *)member = number;
        else
            *(int *)member = (int)MIN(number, 999);
        return true;
    default:
        if (repeated && option->type == OPTION_LIST)
            return extend_list(parser, member, value);
        *(const char **)member = value;
        return !repeated || error_usage(parser->error, "--%s is given twice", option->name);
    }
}

static bool explain_unknown(const Parser *parser, const char *argument) {
    const char *name = parser->command->name;
    if (optopt >= FIRST_CODE)
        return error_usage(parser->error, "--%s takes no value", find_option(parser, optopt)->name);
    if (strncmp(argument, "--", 2) != 0 || (optopt && optopt < TABLE_CODE))
        return error_usage(parser->error, "unknown option -%c; try '%s --help'", optopt, name);
    Suggestion suggestion = {.wanted = {(const uint8_t *)argument + 2, strcspn(argument + 2, "=")}};
    for (const struct option *option = parser->longs; option->name; option++)
        suggestion_consider(&suggestion, slice_of(option->name));
    if (suggestion.best.size)
        return error_usage(parser->error, "unknown option %s; did you mean --%.*s?", argument,
                           SLICE_ARGS(suggestion.best));
    return error_usage(parser->error, "unknown or ambiguous option %s; try '%s --help'", argument, name);
}

static bool take_option(Parser *parser, int code, const char *argument, bool continues_number) {
    if (code == HELP_CODE || code == VERSION_CODE || code == TABLE_CODE)
        inform(parser->command, code);
    if (code == '?')
        return explain_unknown(parser, argument);
    const Option *option = find_option(parser, code == ':' ? optopt : code);
    if (code == ':')
        return error_usage(parser->error, "--%s needs a value: %s", option->name, option->argument);
    if (code >= FIRST_CODE || !isdigit(code))
        return store(parser, option, optarg ? optarg : "");
    int *number = (int *)(parser->settings + option->offset);
    *number = (continues_number ? MIN(*number, 99) * 10 : 0) + code - '0';
    return true;
}

bool options_parse(const Command *command, int argc, char **argv, void *settings, Texts *operands, Arena *arena,
                   Error *error) {
    Parser parser = {
        .command = command, .settings = settings, .argument_count = (size_t)argc + 1, .arena = arena, .error = error};
    if (argc > 3 && strcmp(argv[1], "--complete") == 0)
        exit(complete_print(command, argv[2], argv[3], argv + 4) ? EXIT_SUCCESS : EXIT_FAILURE);
    build_tables(&parser);
    *operands = (Texts){0};
    bool in_number = false;
    for (int code, index = optind; (code = getopt_long(argc, argv, parser.shorts, parser.longs, NULL)) != -1;
         index = optind) {
        bool taken = code == OPERAND_CODE ? add_text(&parser, operands, optarg)
                                          : take_option(&parser, code, argv[index], in_number);
        if (!taken)
            return false;
        in_number = code >= '0' && code <= '9' && optind == index;
    }
    for (; optind < argc; optind++)
        if (!add_text(&parser, operands, argv[optind]))
            return false;
    return operands->count || add_text(&parser, operands, "-");
}

bool options_unescape(const char *text, Slice *bytes, Arena *arena, Error *error) {
    static const char letters[] = "tnr0\\", meanings[] = "\t\n\r\0\\";
    uint8_t *to = arena_allocate(arena, strlen(text));
    if (!to)
        return error_memory(error);
    bytes->data = to;
    while (*text) {
        const char *letter = text[0] == '\\' && text[1] ? strchr(letters, text[1]) : NULL;
        if (text[0] == '\\' && text[1] == 'x' && hex_value(text[2]) >= 0 && hex_value(text[3]) >= 0) {
            *to++ = (uint8_t)(hex_value(text[2]) << 4 | hex_value(text[3]));
            text += 4;
        } else {
            *to++ = (uint8_t)(letter ? meanings[letter - letters] : *text);
            text += letter ? 2 : 1;
        }
    }
    bytes->size = (size_t)(to - bytes->data);
    return true;
}
