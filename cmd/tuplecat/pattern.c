#include "tuplecat/pattern.h"

#include "base/hash.h"
#include "base/text.h"
#include "tuple/value_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

typedef struct {
    Slice text, name; /* the text comes first; the name may be empty */
    uint32_t column;
    bool is_partition;
} Part;

static bool is_partition(const char *pattern, const char *brace, Slice name) {
    if ((size_t)(brace - pattern) <= name.size)
        return false;
    const char *key = brace - 1 - name.size;
    return brace[-1] == '=' && (key == pattern || key[-1] == '/') && memcmp(key, name.data, name.size) == 0 &&
           name.data[name.size + 1] == '/';
}

static void add_part(Pattern *pattern, Part part) { buffer_append(&pattern->parts, &part, sizeof part); }

bool pattern_parse(Pattern *pattern, const char *text, Error *error) {
    snprintf(pattern->unique, sizeof pattern->unique, "%010lld-%016" PRIx64, (long long)time(NULL),
             hash_word((uint64_t)getpid()));
    const char *at = text;
    for (const char *brace; (brace = strchr(at, '{'));) {
        const char *end = strchr(brace, '}');
        if (!end || end == brace + 1)
            return error_usage(error, "--route: a { needs a column's name and a }, as in 'out/{status}.csv'");
        Slice before = {(const uint8_t *)at, (size_t)(brace - at)};
        Slice name = {(const uint8_t *)brace + 1, (size_t)(end - brace - 1)};
        if (slice_equal(name, slice_of("unique"))) {
            add_part(pattern, (Part){.text = before});
            add_part(pattern, (Part){.text = slice_of(pattern->unique)});
        } else {
            add_part(pattern, (Part){before, name, NO_COLUMN, is_partition(text, brace, name)});
        }
        at = end + 1;
    }
    add_part(pattern, (Part){.text = slice_of(at)});
    return buffer_check(&pattern->parts, error);
}

bool pattern_bind(Pattern *pattern, const Schema *schema, Error *error) {
    BUFFER_EACH (Part, part, &pattern->parts)
        if (part->name.size)
            part->column = schema_find(schema, part->name);
    return schema->open || pattern_check_columns(pattern, schema, error);
}

bool pattern_check_columns(const Pattern *pattern, const Schema *schema, Error *error) {
    BUFFER_EACH (Part, part, &pattern->parts)
        if (part->name.size && part->column == NO_COLUMN)
            return schema_explain_missing(schema, part->name, error) || error_place(error, "--route");
    return true;
}

bool pattern_has_partition(const Pattern *pattern, uint32_t column) {
    BUFFER_EACH (Part, part, &pattern->parts)
        if (part->is_partition && part->column == column)
            return true;
    return false;
}

/* No value makes a slash, a hidden name or an empty one, so none climbs out of its folder. */
static void append_encoded(Pattern *pattern, const Value *value, const Zone *zone) {
    Buffer *path = &pattern->path;
    pattern->text.size = 0;
    value_append_text(&pattern->text, value, &(TextContext){.zone = zone});
    Slice text = buffer_slice(&pattern->text);
    bool follows_key = path->size && path->data[path->size - 1] == '=';
    if (!value->kind || (!text.size && !follows_key))
        buffer_append_string(path, "__HIVE_DEFAULT_PARTITION__");
    uint8_t *to = buffer_reserve(path, 3 * text.size);
    if (!to)
        return;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t byte = text.data[i];
        if (is_letter(byte) || is_digit(byte) || byte == '_' || byte == '-' || (byte == '.' && i > 0)) {
            *to++ = byte;
        } else {
            *to++ = '%';
            to = text_put_hex(to, byte);
        }
    }
    buffer_end_at(path, to);
}

bool pattern_expand(Pattern *pattern, const Batch *batch, uint32_t row, const Zone *zone, Slice *path, Error *error) {
    pattern->path.size = 0;
    BUFFER_EACH (Part, part, &pattern->parts) {
        buffer_append_slice(&pattern->path, part->text);
        if (!part->name.size)
            continue;
        Value value = part->column == NO_COLUMN ? (Value){0} : vector_get(&batch->columns[part->column], row);
        append_encoded(pattern, &value, zone);
    }
    *path = buffer_slice(&pattern->path);
    return buffer_check(&pattern->path, error) && buffer_check(&pattern->text, error);
}

void pattern_free(Pattern *pattern) {
    buffer_free(&pattern->parts);
    buffer_free(&pattern->path);
    buffer_free(&pattern->text);
}
