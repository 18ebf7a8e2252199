#include "colscan/operands.h"

#include "base/text.h"
#include "common/progress.h"
#include "common/split.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_FOLDER_DEPTH = 32 };

static bool is_folder(const char *path) {
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Writers leave markers and checksums beside the data: _SUCCESS, .part.crc, _temporary. */
static int is_data(const struct dirent *entry) {
    const char *name = entry->d_name;
    return name[0] != '.' && (name[0] != '_' || strchr(name, '=')) && !file_name_ends_with(slice_of(name), "_$folder$");
}

static int by_name(const struct dirent **a, const struct dirent **b) { return strcmp((*a)->d_name, (*b)->d_name); }

static bool list_path(const char *path, int depth, Buffer *paths, Arena *arena, Error *error) {
    if (!is_folder(path)) {
        buffer_append(paths, (const void *)&path, sizeof path);
        return buffer_check(paths, error);
    }
    if (depth == MAX_FOLDER_DEPTH)
        return error_set(error, "%s: folders are nested more than %d deep", path, MAX_FOLDER_DEPTH);
    struct dirent **entries;
    int count = scandir(path, &entries, is_data, by_name);
    if (count < 0)
        return error_system(error, "%s", path);
    bool listed = true;
    for (int i = 0; i < count; i++) {
        char *child = arena_allocate(arena, strlen(path) + strlen(entries[i]->d_name) + 2);
        if (child)
            sprintf(child, "%s%s%s", path, path[strlen(path) - 1] == '/' ? "" : "/", entries[i]->d_name);
        listed = listed && (child ? list_path(child, depth + 1, paths, arena, error) : error_memory(error));
        free(entries[i]);
    }
    free((void *)entries);
    return listed;
}

static bool list_paths(Tool *tool, Buffer *paths, Error *error) {
    for (size_t i = 0, before = 0; i < tool->operands.count; i++, before = paths->size) {
        if (!list_path(tool->operands.items[i], 0, paths, &tool->arena, error))
            return false;
        if (paths->size == before)
            return error_set(error, "%s: the folder has no data files", tool->operands.items[i]);
    }
    return true;
}

static bool choose_files(Operands *operands, const char *const *paths, size_t count, Error *error) {
    Tool *tool = &operands->settings->tool;
    PartitionFilter filter;
    const ByteRange *ranges = split_ranges(tool, paths, count, error);
    operands->items = ARENA_ZEROED(&tool->arena, StreamOperand, count);
    operands->details = ARENA_ZEROED(&tool->arena, OperandDetail, count);
    bool chosen = partition_filter_open(&filter, operands->settings, error) && ranges &&
                  ((operands->items && operands->details) || error_memory(error));
    for (size_t i = 0; chosen && i < count; i++) {
        OperandDetail detail = {0};
        chosen = partition_from_path(paths[i], &detail.partition, &tool->arena) || error_memory(error);
        bool ruled_out = chosen && partition_is_ruled_out(&filter, &detail.partition);
        tool->stats.blocks_skipped += ruled_out;
        /* If nothing is left, one file still shows the columns. */
        if (ruled_out && (operands->count || i + 1 < count))
            continue;
        operands->items[operands->count] =
            (StreamOperand){.path = paths[i], .range = ruled_out ? (ByteRange){0} : ranges[i]};
        operands->details[operands->count++] = detail;
    }
    partition_filter_close(&filter);
    if (chosen)
        progress_start(tool, paths, ranges, count);
    return chosen;
}

bool operands_list(Operands *operands, Error *error) {
    Settings *settings = operands->settings;
    Buffer paths = {0};
    operands->int96_zone = settings->int96_zone ? zone_open(settings->int96_zone, error) : NULL;
    bool listed = (operands->int96_zone || !settings->int96_zone) && list_paths(&settings->tool, &paths, error) &&
                  choose_files(operands, BUFFER_ITEMS(&paths, const char *), BUFFER_COUNT(&paths, const char *), error);
    buffer_free(&paths);
    return listed;
}

/* The footer comes last, so a Parquet file that cannot be read from the back is copied first. */
static bool spool(Source *source, int *descriptor, Error *error) {
    *descriptor = file_temporary(error);
    source->peek_size = MIB;
    Step step = step_from(*descriptor >= 0);
    for (Slice bytes; step == STEP_OK && (step = source_peek(source, 1, DEADLINE_NEVER, &bytes, error)) == STEP_OK;
         source_skip(source, bytes.size))
        step = step_from(file_write_temporary(*descriptor, bytes, error));
    return step == STEP_END;
}

static bool place_columns(Operands *operands, ParquetInput *input, Error *error) {
    const Schema *own = &input->file.schema;
    Arena *arena = &input->file.arena;
    Field *fields = ARENA_ARRAY(arena, Field, own->count + input->partition.count);
    Value *values = ARENA_ARRAY(arena, Value, input->partition.count);
    uint32_t *places = ARENA_ARRAY(arena, uint32_t, own->count + input->partition.count);
    if (!fields || !values || !places)
        return error_memory(error);
    Schema schema = *own;
    schema.fields = memcpy(fields, own->fields, own->count * sizeof *fields);
    /* A column in the file wins over a folder's name, and an outer folder over an inner one. */
    for (uint32_t i = 0; i < input->partition.count; i++)
        if (schema_find(&schema, input->partition.fields[i].name) == NO_COLUMN) {
            values[schema.count - own->count] = input->partition.values[i];
            fields[schema.count++] = input->partition.fields[i];
        }
    input->partition = (Partition){fields + own->count, values, schema.count - own->count};
    if (!schema_union_add(operands->streams->all, &schema, places, error))
        return false;
    input->schema = operands->streams->all->schema;
    input->sources = ARENA_ARRAY(arena, uint32_t, input->schema->count);
    if (!input->sources)
        return error_memory(error);
    memset(input->sources, 0xff, input->schema->count * sizeof *input->sources);
    for (uint32_t i = 0; i < schema.count; i++)
        input->sources[places[i]] = i;
    return true;
}

static int open_descriptor(const char *path, const OperandDetail *detail) {
    if (detail->spooled > 0)
        return detail->spooled;
    return strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
}

bool operands_open_parquet(Operands *operands, size_t index, ParquetInput *input, Error *error) {
    const OperandDetail *detail = &operands->details[index];
    const char *path = operands->items[index].path;
    *input = (ParquetInput){.operand = &operands->items[index], .partition = detail->partition};
    bool is_kept = !index && operands->has_first_file;
    int descriptor = is_kept ? operands->first_file.descriptor : open_descriptor(path, detail);
    if (descriptor < 0)
        return error_system(error, "%s", path);
    input->owns_descriptor = descriptor != STDIN_FILENO && descriptor != detail->spooled;
    if (is_kept) {
        input->file = operands->first_file;
        operands->has_first_file = false;
    }
    /* Each split needs the columns of every file, but the row groups only of its own. */
    bool is_others = range_is_empty(input->operand->range) && !operands->settings->describe;
    bool opened = (is_kept || (is_others ? parquet_open_schema : parquet_open)(&input->file, descriptor, error)) &&
                  place_columns(operands, input, error);
    input->file.int96_zone = operands->int96_zone;
    return opened || error_place(error, "%s", source_display_name(path));
}

bool parquet_input_constant(const ParquetInput *input, uint32_t column, Value *value) {
    if (parquet_input_node(input, column))
        return false;
    if (column == FILE_COLUMN)
        *value = value_text(KIND_STRING, slice_of(input->operand->path));
    else if (column != NO_COLUMN && input->sources[column] != NO_COLUMN)
        *value = input->partition.values[input->sources[column] - input->file.schema.count];
    else
        *value = value_null(false);
    return true;
}

const Node *parquet_input_node(const ParquetInput *input, uint32_t column) {
    if (column >= input->schema->count)
        return column < FILE_COLUMN ? input->fields[column - input->schema->count] : NULL;
    return input->sources[column] < input->file.schema.count ? &input->file.columns[input->sources[column]] : NULL;
}

void parquet_input_close(ParquetInput *input) {
    if (input->owns_descriptor)
        close(input->file.descriptor);
    parquet_close(&input->file);
    input->owns_descriptor = false;
}

static bool has_same_columns(const Schema *a, const Schema *b) {
    return type_equal(&(Field){.kind = KIND_STRUCT, .child_count = a->count, .children = a->fields},
                      &(Field){.kind = KIND_STRUCT, .child_count = b->count, .children = b->fields});
}

static bool survey_parquet(Operands *operands, size_t index, Buffer *description, Error *error) {
    StreamOperand *operand = &operands->items[index];
    const char *name = source_display_name(operand->path);
    const Schema *before = operands->streams->all->schema;
    operands->details[index].is_parquet = true;
    if (operand->source->file < 0 && !spool(operand->source, &operands->details[index].spooled, error))
        return error_place(error, "%s", name);
    source_close(operand->source);
    operand->source = NULL;
    ParquetInput input;
    bool opened = operands_open_parquet(operands, index, &input, error);
    if (opened && description) {
        text_append_visible(description, slice_of(name));
        buffer_append_string(description, ": ");
        parquet_describe(&input.file, description);
    }
    /* A partition's columns follow the file's own. */
    if (opened && before && operands->settings->check &&
        !(before->count == input.file.schema.count + input.partition.count && before == input.schema &&
          has_same_columns(&input.file.schema, &(Schema){.fields = before->fields, .count = input.file.schema.count})))
        opened = error_set(error, "%s: its schema differs from that of %s; --describe shows each", name,
                           source_display_name(operands->items[0].path));
    if (opened && !index && input.owns_descriptor) {
        operands->first_file = input.file;
        operands->has_first_file = true;
    } else {
        parquet_input_close(&input);
    }
    return opened;
}

bool operands_survey(Operands *operands, Buffer *description, Error *error) {
    Streams *streams = operands->streams;
    for (size_t i = 0; i < operands->count; i++) {
        StreamOperand *operand = &operands->items[i];
        const Schema *before = streams->all->schema;
        if (i && !file_opens_early(operand->path)) {
            streams->unsettled = true;
            continue;
        }
        if (!stream_open(streams, operand, error))
            return false;
        bool is_parquet = source_starts_with(operand->source, slice_of(PARQUET_MAGIC)) ||
                          source_starts_with(operand->source, slice_of(PARQUET_ENCRYPTED_MAGIC));
        if (!is_parquet && file_name_ends_with(slice_of(operand->path), ".parquet") &&
            !source_starts_with(operand->source, slice_of(FRAME_MAGIC)))
            return error_set(error, "%s: not a Parquet file: it is empty, or its start is damaged", operand->path);
        if (!(is_parquet ? survey_parquet(operands, i, description, error) : stream_survey(streams, operand, error)))
            return false;
        if (operands->settings->check && before && !has_same_columns(before, streams->all->schema))
            return error_set(error, "%s: its schema differs from that of %s", source_display_name(operand->path),
                             source_display_name(operands->items[0].path));
    }
    return true;
}

void operands_free(Operands *operands) {
    for (size_t i = 0; i < operands->count; i++) {
        source_close(operands->items[i].source);
        if (operands->details[i].spooled > 0)
            close(operands->details[i].spooled);
    }
    if (operands->has_first_file)
        parquet_input_close(&(ParquetInput){operands->first_file, .owns_descriptor = true});
    zone_close(operands->int96_zone);
}
