#include "tuplecat/route.h"

#include "base/hash.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { MOST_HELD = 16 * 1024 * 1024, FRAME_BYTES = 256 * 1024, MOST_TARGETS = 1000000 };

typedef struct {
    Slice text, name; /* the text comes first; the name may be empty */
    uint32_t column;
    bool is_partition; /* a whole folder of the form name={name} */
} Part;

typedef struct {
    const char *path, *hidden;
    Buffer held; /* tagged values, row after row */
    Buffer runs;
} Target;

static bool is_partition(const char *pattern, const char *brace, Slice name) {
    if ((size_t)(brace - pattern) <= name.size)
        return false;
    const char *key = brace - 1 - name.size;
    return brace[-1] == '=' && (key == pattern || key[-1] == '/') && memcmp(key, name.data, name.size) == 0 &&
           name.data[name.size + 1] == '/';
}

bool router_open(Router *router, Error *error) {
    char unique[40];
    snprintf(unique, sizeof unique, "%010lld-%016" PRIx64, (long long)time(NULL), hash_word((uint64_t)getpid()));
    for (const char *at = router->pattern; *at;) {
        const char *brace = strchrnul(at, '{'), *end = strchrnul(brace, '}');
        if (*brace && (!*end || end == brace + 1))
            return error_usage(error, "--route: a { needs a column's name and a }, as in 'out/{status}.csv'");
        Part part = {{(const uint8_t *)at, (size_t)(brace - at)},
                     {(const uint8_t *)brace + 1, *brace ? (size_t)(end - brace - 1) : 0},
                     NO_COLUMN,
                     false};
        if (slice_equal(part.name, slice_of("unique"))) {
            buffer_append(&router->parts, &(Part){.text = part.text}, sizeof part);
            part = (Part){.text = {arena_copy(&router->arena, unique, strlen(unique)), strlen(unique)}};
            router->parts.failed |= !part.text.data;
        }
        part.is_partition = part.name.size && is_partition(router->pattern, brace, part.name);
        buffer_append(&router->parts, &part, sizeof part);
        at = *end ? end + 1 : end;
    }
    const SinkOptions *options = router->options;
    router->format = output_format_choose(options->format, router->pattern);
    return output_format_check_path(router->format, router->pattern, error) && buffer_check(&router->parts, error) &&
           (router->format != OUTPUT_PARQUET ||
            parquet_writer_open(&router->parquet, &router->spool,
                                &(ParquetOptions){options->pinned, options->bloom, router->tool->threads}, error));
}

static bool spool_some(Router *router, Target *target, Cursor *held, Error *error) {
    const Schema *schema = router->output;
    Arena *arena = &router->scratch;
    arena_reset(arena);
    uint32_t most = (uint32_t)MIN(batch_row_limit(schema->count), cursor_left(held)), rows = 0;
    Value *values = ARENA_ARRAY(arena, Value, (size_t)most * schema->count);
    if (!values)
        return error_memory(error);
    for (const uint8_t *start = held->at; rows < most && cursor_left(held) && held->at - start < FRAME_BYTES; rows++)
        for (size_t i = 0; i < schema->count; i++)
            values[i * most + rows] = value_decode(held);
    Batch batch;
    if (!batch_from_values(&batch, schema, values, most, rows, arena))
        return error_memory(error);
    router->frames.size = 0;
    return frame_append_batch(&router->frames, &batch, arena, error) &&
           spool_add(&router->spool, &target->runs, router->spool.placement, buffer_slice(&router->frames), rows,
                     error);
}

static bool spool_held(Router *router, Error *error) {
    if (!router->held)
        return true;
    router->held = 0;
    BUFFER_EACH (Target, target, &router->targets) {
        for (Cursor held = cursor_over(buffer_slice(&target->held)); cursor_left(&held);)
            if (!spool_some(router, target, &held, error))
                return false;
        buffer_free(&target->held);
    }
    return true;
}

/* Parquet's readers take a partition's column from the folder, and some refuse a file that has it too. */
static bool declare(void *context, const Schema *input, Error *error) {
    Router *router = context;
    if (input == router->input)
        return true;
    if (!spool_held(router, error))
        return false;
    BUFFER_EACH (Part, part, &router->parts) {
        part->column = part->name.size ? schema_find(input, part->name) : NO_COLUMN;
        if (part->name.size && part->column == NO_COLUMN && !input->open)
            return schema_explain_missing(input, part->name, error) || error_place(error, "--route");
    }
    Schema *output = ARENA_ARRAY(&router->arena, Schema, 1);
    Field *fields = ARENA_ARRAY(&router->arena, Field, input->count);
    router->kept = ARENA_ARRAY(&router->arena, uint32_t, input->count);
    if (!output || !fields || !router->kept)
        return error_memory(error);
    *output = (Schema){fields, 0, NO_COLUMN, input->open, false, input->note, input->version};
    for (uint32_t i = 0; i < input->count; i++) {
        bool in_folder = false;
        BUFFER_EACH (Part, part, &router->parts) {
            in_folder |= part->is_partition && part->column == i;
        }
        if (in_folder && router->format == OUTPUT_PARQUET && (output->count || i + 1 < input->count))
            continue;
        output->time_column = i == input->time_column ? output->count : output->time_column;
        router->kept[output->count] = i;
        fields[output->count++] = input->fields[i];
    }
    router->input = input;
    router->output = output;
    return spool_declare(&router->spool, output, error);
}

/* No value makes a slash, a hidden name or an empty one, so none climbs out of its folder. */
static void append_encoded(Router *router, const Value *value) {
    Buffer *path = &router->path;
    router->text.size = 0;
    value_append_text(&router->text, value, &(TextContext){.zone = router->options->zone});
    Slice text = buffer_slice(&router->text);
    if (!value->kind || (!text.size && !(path->size && path->data[path->size - 1] == '=')))
        buffer_append_string(path, "__HIVE_DEFAULT_PARTITION__");
    uint8_t *to = buffer_reserve(path, 3 * text.size);
    for (size_t i = 0; to && i < text.size; i++) {
        uint8_t byte = text.data[i];
        bool is_plain = is_letter(byte) || is_digit(byte) || byte == '_' || byte == '-' || (byte == '.' && i);
        *to++ = is_plain ? byte : '%';
        to = is_plain ? to : text_put_hex(to, byte);
    }
    if (to)
        buffer_end_at(path, to);
}

static Target *find_target(Router *router, const Batch *batch, uint32_t row, Error *error) {
    router->path.size = 0;
    BUFFER_EACH (Part, part, &router->parts) {
        buffer_append_slice(&router->path, part->text);
        Value value =
            part->name.size && part->column != NO_COLUMN ? vector_get(&batch->columns[part->column], row) : (Value){0};
        if (part->name.size)
            append_encoded(router, &value);
    }
    Slice path = buffer_slice(&router->path);
    uint32_t number = names_find(&router->by_path, path), count = (uint32_t)BUFFER_COUNT(&router->targets, Target);
    bool found = buffer_check(&router->path, error) && buffer_check(&router->text, error);
    if (found && number == NAME_MISSING) {
        struct stat status;
        Target target = {.path = arena_copy(&router->arena, path.data, path.size)};
        buffer_append(&router->targets, &target, sizeof target);
        number = count;
        if (!target.path || router->targets.failed || !names_set(&router->by_path, slice_of(target.path), number))
            found = error_memory(error);
        else if (count == MOST_TARGETS)
            found = error_set(error, "--route names more than %d files", MOST_TARGETS);
        else if (!router->force && lstat(target.path, &status) == 0)
            found = error_set(error, "%s exists; use --force to replace it, or {unique} in the name", target.path);
    }
    return found ? BUFFER_ITEMS(&router->targets, Target) + number : NULL;
}

static Step take(void *context, Job *job, Batch *batch, const Origin *origin, Error *error) {
    (void)origin;
    Router *router = context;
    if (!pool_wait_turn(&job->pool, error) || !declare(router, batch->schema, error))
        return STEP_FAILED;
    for (uint32_t row = 0; row < batch->rows && router->rows < router->options->limit; row++, router->rows++) {
        Target *target = find_target(router, batch, row, error);
        if (!target)
            return STEP_FAILED;
        size_t before = target->held.size;
        for (uint32_t i = 0; i < router->output->count; i++) {
            Value value = vector_get(&batch->columns[router->kept[i]], row);
            value_encode(&target->held, &value);
        }
        router->held += target->held.size - before;
        if (!buffer_check(&target->held, error) || (router->held > MOST_HELD && !spool_held(router, error)))
            return STEP_FAILED;
    }
    return router->rows < router->options->limit ? STEP_OK : STEP_END;
}

static Step ignore_heartbeat(void *context, Job *job, int64_t microseconds, Error *error) {
    (void)context, (void)job, (void)microseconds, (void)error;
    return STEP_OK;
}

Consumer router_consumer(Router *router) { return (Consumer){router, NULL, take, declare, ignore_heartbeat}; }

/* Also makes the folders. The hidden name keeps the ending, which picks format and codec. */
static bool choose_hidden_name(Router *router, Target *target, Error *error) {
    const char *slash = strrchr(target->path, '/'), *base = slash ? slash + 1 : target->path;
    router->path.size = 0;
    buffer_printf(&router->path, "%.*s.%08x-%s", (int)(base - target->path), target->path,
                  (uint32_t)hash_word((uint64_t)getpid()), base);
    char *hidden = router->path.failed ? NULL : arena_copy(&router->arena, router->path.data, router->path.size);
    if (!hidden)
        return error_memory(error);
    for (char *at = hidden; (at = strchr(at + 1, '/')); *at = '/') {
        *at = 0;
        if (mkdir(hidden, 0777) != 0 && errno != EEXIST)
            return error_system(error, "%s: cannot make the folder", hidden);
    }
    target->hidden = hidden;
    return true;
}

static bool write_parquet(ParquetWriter *writer, const Target *target, Error *error) {
    OutputFile file;
    if (!output_file_open(&file, target->hidden, error))
        return false;
    if (parquet_writer_write(writer, &target->runs, &file, error))
        return output_file_commit(&file, error);
    output_file_abandon(&file);
    return false;
}

static bool write_other(Router *router, const Target *target, Error *error) {
    static Sink sink;
    Tool tool = {.output = target->hidden, .threads = target->runs.size > sizeof(SpoolRun) ? router->tool->threads : 1};
    bool written = sink_open(&sink, &tool, router->options, error) &&
                   sink_declare(&sink, router->spool.all.schema, error) &&
                   sink_replay(&sink, &router->spool, &target->runs, tool.threads, error);
    sink_close(&sink, &tool, router->options, written ? NULL : error);
    return !status_is_failure(report_notice().status) || error_canceled(error);
}

static bool reveal(const Router *router, Target *target, Error *error) {
    struct stat old;
    bool renamed = !router->force && renameat2(AT_FDCWD, target->hidden, AT_FDCWD, target->path, RENAME_NOREPLACE) == 0;
    /* EINVAL: the filesystem cannot refuse to replace, and the earlier look must do. */
    if (!renamed && (router->force || errno == EINVAL))
        renamed = (stat(target->path, &old) != 0 || chmod(target->hidden, old.st_mode & 0777) == 0) &&
                  rename(target->hidden, target->path) == 0;
    target->hidden = renamed ? NULL : target->hidden;
    return renamed || error_system(error, "%s: cannot write", target->path);
}

bool router_finish(Router *router, Error *error) {
    bool is_parquet = router->format == OUTPUT_PARQUET, done = spool_held(router, error);
    BUFFER_EACH (Part, part, &router->parts) {
        if (done && router->rows && part->name.size && part->column == NO_COLUMN)
            done = schema_explain_missing(router->input, part->name, error) || error_place(error, "--route");
    }
    router->frames.size = 0;
    BUFFER_EACH (Target, target, &router->targets) {
        buffer_append_slice(&router->frames, buffer_slice(&target->runs));
    }
    done = done && buffer_check(&router->frames, error) &&
           (!is_parquet || parquet_writer_settle(&router->parquet, &router->frames, error));
    /* A signal waits for the file in hand, so that the hidden ones can be removed. */
    bool was_asked = tool_is_asked_to_end();
    tool_end_gently(0);
    BUFFER_EACH (Target, target, &router->targets) {
        if (!was_asked && tool_is_asked_to_end()) {
            router_close(router);
            tool_give_in();
        }
        done = done && choose_hidden_name(router, target, error) &&
               (is_parquet ? write_parquet(&router->parquet, target, error) : write_other(router, target, error));
    }
    BUFFER_EACH (Target, target, &router->targets) {
        done = done && reveal(router, target, error);
    }
    if (done && router->parquet.invalid_text)
        sink_warn_of_invalid_text();
    router->tool->stats.rows_written = done ? router->rows : 0;
    return done;
}

void router_close(Router *router) {
    BUFFER_EACH (Target, target, &router->targets) {
        if (target->hidden)
            unlink(target->hidden);
        buffer_free(&target->held);
        buffer_free(&target->runs);
    }
    Buffer *buffers[] = {&router->parts, &router->targets, &router->path, &router->text, &router->frames};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    names_free(&router->by_path);
    parquet_writer_close(&router->parquet);
    spool_close(&router->spool);
    arena_free(&router->arena);
    arena_free(&router->scratch);
}
