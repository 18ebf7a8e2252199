#include "colscan/summary.h"

enum { COLUMN, TYPE, VALUES, NULLS, DISTINCT, MINIMUM, MAXIMUM, MEAN, PROFILE_WIDTH };
enum { POSITION_SLOT, VALUES_SLOT, DISTINCT_SLOT, MINIMUM_SLOT, MAXIMUM_SLOT, MEAN_SLOT, NUMBERS_SLOT, SLOT_COUNT };

/* Two aggregates use the cast, so it is made once, as the column `n`. */
static const char measures[] =
    "count(v), approx_count_distinct(v), min(v), max(v), avg(n), count(n), try_cast(v as double)";

static const Field slot_types[SLOT_COUNT] = {
    {.kind = KIND_LONG}, {.kind = KIND_LONG},   {.kind = KIND_LONG}, {.kind = KIND_ANY},
    {.kind = KIND_ANY},  {.kind = KIND_DOUBLE}, {.kind = KIND_LONG},
};

static const Field profile_fields[PROFILE_WIDTH] = {
    {FIELD_NAME("column"), .kind = KIND_STRING},
    {FIELD_NAME("type"), .kind = KIND_STRING},
    {FIELD_NAME("count"), .kind = KIND_LONG},
    {FIELD_NAME("nulls"), .kind = KIND_LONG},
    {FIELD_NAME("approx_distinct"), .kind = KIND_LONG},
    {FIELD_NAME("min"), .kind = KIND_ANY},
    {FIELD_NAME("max"), .kind = KIND_ANY},
    {FIELD_NAME("avg"), .kind = KIND_DOUBLE},
};

static const Schema profile_schema = {profile_fields, PROFILE_WIDTH, NO_COLUMN, .version = 1};
static const Field value_fields[] = {{FIELD_NAME("v"), .kind = KIND_ANY}, {FIELD_NAME("n"), .kind = KIND_DOUBLE}};
static const Schema value_schema = {value_fields, COUNT_OF(value_fields), .time_column = NO_COLUMN};

bool summary_open(Summary *summary, Settings *settings, Error *error) {
    Arena *arena = &settings->tool.arena;
    summary->program = program_start(settings->tool.zone, NULL, arena);
    Expr **aggregates = ARENA_ARRAY(arena, Expr *, SLOT_COUNT);
    Items items;
    if (!aggregates || !expr_parse_items(measures, false, &items, arena, error))
        return error_memory(error);
    summary->cast = items.items[--items.count].expr;
    if (!program_prepare(&summary->program, summary->cast, error))
        return false;
    for (uint32_t i = 0; i < items.count; i++) {
        aggregates[i] = items.items[i].expr;
        if (!program_prepare(&summary->program, aggregates[i]->args[0], error))
            return false;
    }
    return (program_bind(&summary->program, &value_schema, NULL, &summary->binding, arena) || error_memory(error)) &&
           grouping_open(&summary->grouping, slot_types, 1, aggregates, items.count, settings->tool.threads,
                         settings->memory, error);
}

bool summary_add(Summary *summary, unsigned worker, const Batch *batch, Evaluator *evaluator) {
    Vector columns[COUNT_OF(value_fields)];
    Batch one = {.schema = &value_schema, .columns = columns, .rows = batch->rows, .selection = batch->selection};
    const FieldColumns fields = evaluator->fields; /* which are for the query's program */
    evaluator->fields = (FieldColumns){0};
    evaluator->binding = &summary->binding;
    evaluator->batch = &one;
    summary->rows += batch->selection.count;
    ArenaMark mark = arena_mark(evaluator->arena);
    bool added = true;
    for (uint32_t i = 0; added && i < batch->schema->count; i++, arena_rewind(evaluator->arena, mark)) {
        Vector position;
        Value number = value_long(i);
        columns[0] = batch->columns[i];
        added = evaluate(evaluator, summary->cast, one.selection, &columns[1]) &&
                evaluator_check(evaluator, vector_constant(&position, &number, evaluator->arena)) &&
                grouping_add_rows(&summary->grouping, worker, evaluator, &position, 0);
    }
    evaluator->batch = NULL;
    evaluator->fields = fields;
    return added;
}

typedef struct {
    const Schema *schema;
    Value *values; /* by profile column, then by position */
    Arena *arena;
    pthread_mutex_t lock; /* over the arena */
} Profile;

static bool keep_measures(const Profile *profile, const Vector *slots, uint32_t rows) {
    static const size_t columns[] = {[VALUES_SLOT] = VALUES,
                                     [DISTINCT_SLOT] = DISTINCT,
                                     [MINIMUM_SLOT] = MINIMUM,
                                     [MAXIMUM_SLOT] = MAXIMUM,
                                     [MEAN_SLOT] = MEAN};
    for (uint32_t row = 0; row < rows; row++) {
        size_t position = (size_t)vector_get(&slots[POSITION_SLOT], row).integer, count = profile->schema->count;
        for (size_t slot = VALUES_SLOT; slot <= MEAN_SLOT; slot++) {
            Value value = vector_get(&slots[slot], row);
            if (value_has_text(&value) &&
                !(value.text.data = arena_copy(profile->arena, value.text.data, value.text.size)))
                return false;
            /* A mean of only some of the values would mislead. */
            if (slot == MEAN_SLOT &&
                vector_get(&slots[NUMBERS_SLOT], row).integer != vector_get(&slots[VALUES_SLOT], row).integer)
                continue;
            profile->values[columns[slot] * count + position] = value;
        }
    }
    return true;
}

static Step take_measures(void *context, unsigned worker, Evaluator *evaluator, bool ordered) {
    (void)worker, (void)ordered;
    Profile *profile = context;
    pthread_mutex_lock(&profile->lock);
    bool kept = keep_measures(profile, evaluator->slots, evaluator->batch->rows);
    pthread_mutex_unlock(&profile->lock);
    return step_from(evaluator_check(evaluator, kept));
}

bool summary_write(Summary *summary, const Schema *schema, Sink *sink, Job *job, Evaluator *evaluator) {
    size_t count = schema->count;
    Profile profile = {schema, ARENA_ZEROED(summary->program.arena, Value, PROFILE_WIDTH * count),
                       summary->program.arena, PTHREAD_MUTEX_INITIALIZER};
    if (!evaluator_check(evaluator, profile.values) ||
        !grouping_finish(
            &summary->grouping,
            &(GroupOutput){&summary->program, .types = slot_types, .context = &profile, .take = take_measures},
            evaluator->error))
        return false;
    for (size_t i = 0; i < count; i++) {
        Value *values = profile.values + i;
        values[COLUMN * count] = value_text(KIND_STRING, schema->fields[i].name);
        evaluator->text.size = 0;
        type_append_name(&evaluator->text, &schema->fields[i]);
        values[VALUES * count].kind = values[DISTINCT * count].kind = KIND_LONG;
        values[NULLS * count] = value_long((int64_t)(summary->rows - values[VALUES * count].integer));
        if (!evaluator_take_text(evaluator, &values[TYPE * count]))
            return false;
    }
    Batch batch;
    if (!batch_from_values(&batch, &profile_schema, profile.values, count, schema->count, evaluator->arena))
        return error_memory(evaluator->error);
    return sink_declare(sink, &profile_schema, evaluator->error) &&
           sink_put(sink, job, &batch, evaluator->error) != STEP_FAILED;
}

void summary_close(Summary *summary) {
    grouping_close(&summary->grouping);
    program_free(&summary->program);
}
