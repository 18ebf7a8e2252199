#include "splitlines/log_format.h"

#include "base/file.h"
#include "base/text.h"

#include <stdio.h>
#include <strings.h>

/* What the access format also has goes by its name there, so that the same queries work. */
static const struct {
    const char *variable;  /* nginx's; NULL for none */
    const char *directive; /* Apache's */
    const char *column;
    PartKind kind;
} known[] = {
    {"remote_addr", "h", "client", PART_TEXT},
    {NULL, "a", "client", PART_TEXT},
    {NULL, "l", "ident", PART_TEXT},
    {"remote_user", "u", "user", PART_TEXT},
    {"time_local", "t", "time", PART_TIME},
    {"time_iso8601", NULL, "time", PART_TIME},
    {"msec", "{sec}t", "time", PART_EPOCH},
    {"request", "r", "method", PART_REQUEST},
    {"request_method", "m", "method", PART_TEXT},
    {"request_uri", "U", "path", PART_TEXT},
    {"server_protocol", "H", "protocol", PART_TEXT},
    {"status", "s", "status", PART_COUNT},
    {"body_bytes_sent", "b", "bytes", PART_COUNT},
    {NULL, "B", "bytes", PART_COUNT},
    {NULL, "O", "bytes", PART_COUNT},
    {"http_referer", "{referer}i", "referer", PART_TEXT},
    {"http_user_agent", "{user-agent}i", "agent", PART_TEXT},
    {NULL, "v", "vhost", PART_TEXT},
    {NULL, "V", "vhost", PART_TEXT},
    {"http_x_forwarded_for", "{x-forwarded-for}i", "http_x_forwarded_for", PART_LIST},
    {NULL, "p", "port", PART_TEXT},
    {NULL, "P", "pid", PART_TEXT},
    {NULL, "D", "microseconds", PART_TEXT},
    {NULL, "T", "seconds", PART_TEXT},
    {NULL, "{ms}T", "milliseconds", PART_TEXT},
    {NULL, "{us}T", "microseconds", PART_TEXT},
    {NULL, "I", "bytes_received", PART_TEXT},
    {NULL, "q", "query", PART_TEXT},
    {NULL, "f", "filename", PART_TEXT},
    {NULL, "k", "keepalives", PART_TEXT},
    {NULL, "X", "connection", PART_TEXT},
    {NULL, "A", "server_address", PART_TEXT},
    {NULL, "L", "log_id", PART_TEXT},
    {NULL, "R", "handler", PART_TEXT},
    {NULL, "S", "bytes_transferred", PART_TEXT},
};

typedef struct {
    LogFormat *format;
    Field *fields;
    char *text; /* where the next literal byte goes */
    Slice *literal;
    Arena *arena;
    Error *error;
} Compiler;

/* Takes the strings out of a whole directive, or of several quoted pieces. Anything else is the format itself. */
static const char *unquote(const char *pasted, bool *escapes_as_json, Arena *arena) {
    pasted += strspn(pasted, " \t\n");
    bool is_directive = strncmp(pasted, "log_format", 10) == 0 || strncasecmp(pasted, "LogFormat", 9) == 0 ||
                        pasted[0] == '\'' || (pasted[0] == '"' && strstr(pasted, "\\\""));
    char *start = arena_allocate(arena, strlen(pasted) + 1), *to = start, quote = 0;
    *escapes_as_json = is_directive && strstr(pasted, "escape=json");
    for (; start && *pasted; pasted++) {
        bool is_escape = pasted[0] == '\\' && pasted[1] && strchr("\"'\\t", pasted[1]);
        if (quote && *pasted == quote) {
            quote = 0;
        } else if (is_directive && !quote) {
            if (*pasted == '"' || *pasted == '\'')
                quote = *pasted;
        } else if (is_escape) {
            pasted++;
            *to++ = (char)(*pasted == 't' ? '\t' : *pasted);
        } else {
            *to++ = *pasted;
        }
    }
    if (start)
        *to = 0;
    return start;
}

static void add_literal(Compiler *compiler, char byte) {
    *compiler->text++ = byte;
    compiler->literal->size++;
}

static void add_field(Compiler *compiler, Slice name, Kind kind) {
    Schema *schema = &compiler->format->schema;
    if (kind == KIND_TIMESTAMP)
        schema->time_column = schema->count;
    compiler->fields[schema->count++] =
        (Field){.name = name, .kind = kind, .scale = kind == KIND_TIMESTAMP ? SCALE_VARIES : 0};
}

static Kind kind_of_part(PartKind kind, bool is_string) {
    if (kind == PART_COUNT)
        return KIND_LONG;
    if (kind == PART_TIME || kind == PART_EPOCH)
        return KIND_TIMESTAMP;
    return is_string ? KIND_STRING : KIND_UNTYPED;
}

static bool add_part(Compiler *compiler, Slice name, PartKind kind, bool is_string) {
    LogFormat *format = compiler->format;
    /* A query string announces itself, so it may follow a path directly. */
    if (format->count && !compiler->literal->size)
        return (slice_is_word(name, "query") || slice_is_word(name, "is_args") || slice_is_word(name, "args")) ||
               error_usage(compiler->error,
                           "nothing stands between '%s' and the field before it, so they cannot be told apart",
                           text_excerpt(name).text);
    if ((kind == PART_TIME || kind == PART_EPOCH) && format->schema.time_column != NO_COLUMN)
        kind = PART_TEXT;
    LogPart *part = &format->parts[format->count++];
    *part = (LogPart){kind, format->schema.count, {(const uint8_t *)compiler->text, 0}};
    compiler->literal = &part->after;
    add_field(compiler, name, kind_of_part(kind, is_string));
    if (kind == PART_REQUEST) {
        add_field(compiler, slice_of("path"), KIND_STRING);
        add_field(compiler, slice_of("protocol"), KIND_STRING);
    }
    return true;
}

static PartKind kind_of_variable(Slice name) {
    if (!slice_starts_with(name, slice_of("upstream_")))
        return PART_TEXT;
    bool adds_up = file_name_ends_with(name, "_time") || file_name_ends_with(name, "_length") ||
                   slice_starts_with(name, slice_of("upstream_bytes"));
    return adds_up ? PART_ATTEMPTS : PART_LIST;
}

static bool add_variable(Compiler *compiler, const char **text) {
    size_t braced = (*text)[1] == '{';
    Slice name = {(const uint8_t *)*text + 1 + braced, 0};
    while (is_letter(name.data[name.size]) || is_digit(name.data[name.size]) || name.data[name.size] == '_')
        name.size++;
    if (!name.size || (braced && name.data[name.size] != '}'))
        return error_usage(compiler->error, "expected a variable's name at %s", *text);
    *text += 1 + name.size + 2 * braced;
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (known[i].variable && slice_is_word(name, known[i].variable))
            return add_part(compiler, slice_of(known[i].column), known[i].kind, true);
    return add_part(compiler, name, kind_of_variable(name), false);
}

static bool add_directive(Compiler *compiler, const char **text) {
    const char *start = *text + 1 + strspn(*text + 1, "<>!,0123456789"),
               *letter = *start == '{' && strchr(start, '}') ? strchr(start, '}') + 1 : start;
    char *name = arena_allocate(compiler->arena, (size_t)(letter - start) + 8);
    if (!name)
        return error_memory(compiler->error);
    Slice directive = {(const uint8_t *)start, (size_t)(letter - start) + 1};
    *text = letter + (*letter != 0);
    for (size_t i = 0; *letter && i < COUNT_OF(known); i++) {
        if (!known[i].directive || !slice_is_word(directive, known[i].directive) ||
            known[i].directive[directive.size - 1] != *letter)
            continue;
        bool is_bracketed = known[i].kind == PART_TIME;
        if (is_bracketed)
            add_literal(compiler, '[');
        bool is_number = strchr("pPDTIkS", *letter);
        bool added = add_part(compiler, slice_of(known[i].column), known[i].kind, !is_number);
        if (is_bracketed)
            add_literal(compiler, ']');
        return added;
    }
    if (letter == start || !*letter || *letter == 't')
        return error_usage(compiler->error, "%%%.*s is not supported; use --regex with --time-format",
                           (int)(*text - start), start);
    size_t size = (size_t)sprintf(name, "%s%.*s", *letter == 'i' ? "http_" : "", (int)(letter - start - 2), start + 1);
    for (size_t i = 0; i < size; i++)
        name[i] = (char)(name[i] == '-' ? '_' : ascii_lower((uint8_t)name[i]));
    return add_part(compiler, slice_of(name), PART_TEXT, false);
}

static bool add_all(Compiler *compiler, const char *text) {
    bool is_nginx = strchr(text, '$'), added = true;
    while (added && *text) {
        if (is_nginx && *text == '$') {
            added = add_variable(compiler, &text);
        } else if (is_nginx || *text != '%') {
            add_literal(compiler, *text++);
        } else if (text[1] == '%') {
            add_literal(compiler, '%');
            text += 2;
        } else {
            added = add_directive(compiler, &text);
        }
    }
    return added;
}

static bool compile(LogFormat *format, const char *pasted, Arena *arena, Error *error) {
    /* A request makes three fields. */
    size_t most = 3 * strlen(pasted) + 1;
    Compiler compiler = {format, ARENA_ARRAY(arena, Field, most), arena_allocate(arena, most), &format->before, arena,
                         error};
    const char *text = unquote(pasted, &format->escapes_as_json, arena);
    format->parts = ARENA_ARRAY(arena, LogPart, most);
    if (!text || !format->parts || !compiler.fields || !compiler.text)
        return error_memory(error);
    format->before.data = (const uint8_t *)compiler.text;
    format->schema = (Schema){.fields = compiler.fields, .time_column = NO_COLUMN};
    if (!add_all(&compiler, text))
        return false;
    if (!format->count)
        return error_usage(
            error, "it has no $variable or %%directive; put it in single quotes, so that the shell leaves them");
    return schema_make_names_unique(compiler.fields, format->schema.count, arena) || error_memory(error);
}

const LogFormat *log_format_compile(const char *pasted, Arena *arena, Error *error) {
    LogFormat *format = ARENA_ZEROED(arena, LogFormat, 1);
    bool compiled = format ? compile(format, pasted, arena, error) : error_memory(error);
    return compiled ? format : NULL;
}
