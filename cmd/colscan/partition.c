#include "colscan/partition.h"

#include "base/text.h"
#include "colscan/prune.h"

static bool decode(const char *start, const char *end, Slice *text, Arena *arena) {
    uint8_t *room = arena_allocate(arena, (size_t)(end - start));
    if (room)
        *text = slice_between(
            room, text_percent_decode(room, slice_between((const uint8_t *)start, (const uint8_t *)end), false));
    return room;
}

bool partition_from_path(const char *path, Partition *partition, Arena *arena) {
    size_t most = 0;
    for (const char *at = path; (at = strchr(at, '=')); at++)
        most++;
    *partition = (Partition){ARENA_ZEROED(arena, Field, most), ARENA_ZEROED(arena, Value, most), 0};
    for (const char *end; partition->fields && partition->values && (end = strchr(path, '/')); path = end + 1) {
        const char *equals = memchr(path, '=', (size_t)(end - path));
        if (!equals || equals == path)
            continue;
        Field *field = &partition->fields[partition->count];
        Value *value = &partition->values[partition->count++];
        if (!decode(path, equals, &field->name, arena) || !decode(equals + 1, end, &value->text, arena))
            return false;
        field->kind = value->kind = KIND_UNTYPED;
        if (slice_equal(slice_between((const uint8_t *)equals + 1, (const uint8_t *)end),
                        slice_of("__HIVE_DEFAULT_PARTITION__")))
            *value = (Value){0};
    }
    return partition->fields && partition->values;
}

bool partition_filter_open(PartitionFilter *filter, Settings *settings, Error *error) {
    *filter =
        (PartitionFilter){.program = program_start(settings->tool.zone, settings->output.zone, &settings->tool.arena)};
    if (!query_parse_conditions(&settings->where, "-w", &filter->where, &settings->tool.arena, error))
        return false;
    /* Whatever is wrong with it is reported when the whole query is prepared. */
    if (filter->where && (expr_find(filter->where, EXPR_AGGREGATE) || expr_find(filter->where, EXPR_UNNEST) ||
                          !program_prepare(&filter->program, filter->where, &(Error){0})))
        filter->where = NULL;
    return true;
}

static void find_facts(const void *context, uint32_t column, ColumnFacts *facts) {
    if (column < FILE_COLUMN)
        *facts = (ColumnFacts){.is_constant = true, .constant = ((const Partition *)context)->values[column]};
}

bool partition_is_ruled_out(PartitionFilter *filter, const Partition *partition) {
    Binding binding;
    Schema schema = {.fields = partition->fields, .count = partition->count, .time_column = NO_COLUMN};
    arena_reset(&filter->scratch);
    if (!filter->where || !partition->count ||
        !program_bind(&filter->program, &schema, NULL, &binding, &filter->scratch))
        return false;
    Evaluator evaluator = {
        .program = &filter->program, .binding = &binding, .arena = &filter->scratch, .error = &(Error){0}};
    bool possible = prune_may_be_true(&evaluator, filter->where, find_facts, partition);
    evaluator_free(&evaluator);
    return !possible;
}

void partition_filter_close(PartitionFilter *filter) {
    program_free(&filter->program);
    arena_free(&filter->scratch);
}
