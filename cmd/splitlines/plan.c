#include "splitlines/plan.h"

#include "base/text.h"
#include "splitlines/format.h"
#include "splitlines/times.h"
#include "tuple/demand.h"

#include <stdlib.h>

static const Field meta_fields[] = {
    {FIELD_NAME("_raw"), .kind = KIND_STRING},      {FIELD_NAME("_file"), .kind = KIND_STRING},
    {FIELD_NAME("_offset"), .kind = KIND_LONG},     {FIELD_NAME("_line"), .kind = KIND_LONG},
    {FIELD_NAME("_unparsed"), .kind = KIND_STRING},
};

static const Schema meta_schema = {.fields = meta_fields, .count = META_UNPARSED - META_RAW};

static const Field time_type = {FIELD_NAME("time"), .kind = KIND_TIMESTAMP, .scale = SCALE_VARIES};

static void ask_about(Plan *plan, uint32_t place) {
    const Schema *output = plan->output.schema;
    plan->unread[place] = !demand_includes(plan->reader, output->fields[place].name, place == output->time_column);
}

static bool add_output(Plan *plan, uint32_t origin, Error *error) {
    const Schema *inputs = plan->inputs.schema;
    bool is_meta = origin >= META_RAW;
    Field field = is_meta ? meta_fields[origin - META_RAW] : inputs->fields[origin];
    if (!is_meta && plan->uses[origin].declared) {
        field = *plan->uses[origin].declared;
        field.name = inputs->fields[origin].name;
    }
    uint32_t place = names_find(&plan->output.exact, field.name);
    if (place != NO_COLUMN)
        return plan->origins[place] == origin ||
               error_usage(error, "the input has a column '%s' of its own", text_excerpt(field.name).text);
    if (!schema_union_append(&plan->output, &field, origin == plan->view.time_column, error))
        return false;
    place = plan->output.schema->count - 1;
    plan->origins[place] = origin;
    if (plan->unread)
        ask_about(plan, place);
    if (!is_meta)
        plan->uses[origin].output = place;
    /* These come before the threads start. A late key must not write here, as the reading thread takes no lock. */
    if (origin == META_LINE)
        plan->needs.lines = true;
    if (origin == META_OFFSET)
        plan->needs.offsets = true;
    return true;
}

static void find_declarations(Plan *plan) {
    const Schema *inputs = plan->inputs.schema;
    const Schema declared = {.fields = plan->settings->declared.children,
                             .count = plan->settings->declared.child_count};
    for (uint32_t i = plan->planned; i < inputs->count; i++) {
        uint32_t found = schema_find(&declared, inputs->fields[i].name);
        bool mutual = found != NO_COLUMN && schema_find(inputs, declared.fields[found].name) == i;
        plan->uses[i] = (ColumnUse){mutual ? &declared.fields[found] : NULL, NO_COLUMN};
        if (plan->view.time_column == NO_COLUMN && i == inputs->time_column)
            plan->view.time_column = i;
        if (i == plan->view.time_column && (plan->settings->time || plan->settings->time_format))
            plan->uses[i].declared = &time_type;
    }
}

static void publish(Plan *plan) {
    plan->planned = plan->inputs.schema->count;
    plan->view = (PlanView){plan->inputs.schema,
                            plan->output.schema,
                            plan->uses,
                            plan->origins,
                            plan->unread,
                            plan->view.time_column,
                            plan->settings->slices || plan->settings->indexes || plan->settings->follows};
}

static bool add_outputs_from(Plan *plan, uint32_t first, Error *error) {
    for (uint32_t i = first; i < plan->inputs.schema->count; i++)
        if (!add_output(plan, i, error))
            return false;
    return true;
}

static bool plan_new_columns(Plan *plan, Error *error) {
    find_declarations(plan);
    if (plan->takes_all && !add_outputs_from(plan, plan->planned, error))
        return false;
    publish(plan);
    return true;
}

static bool add_input(Plan *plan, Input *input, Error *error) {
    const char *name = source_display_name(input->path);
    if (plan->format && input->format != plan->format && !(input->format->has_header && plan->format->has_header))
        return error_usage(error, "%s looks like %s, but %s like %s; choose one format with -f", name,
                           input->format->name, plan->model_name, plan->format->name);
    if (!plan->format) {
        plan->format = input->format;
        plan->model_name = arena_copy(&plan->arena, name, strlen(name));
    }
    input->places = ARENA_ARRAY(&input->arena, uint32_t, input->schema.count);
    if (!input->places || !plan->model_name)
        return error_memory(error);
    /* Once reading has begun, keys become columns only as the records show them, in order. */
    if (plan->uses && input->schema.open)
        return true;
    if (!schema_union_add(&plan->inputs, &input->schema, input->places, error))
        return error_place(error, "%s", name);
    return !plan->uses || plan_new_columns(plan, error);
}

bool plan_add_input(Plan *plan, Input *input, Error *error) {
    pthread_mutex_lock(&plan->lock);
    bool added = add_input(plan, input, error);
    pthread_mutex_unlock(&plan->lock);
    return added;
}

/* Where there is nothing to read, nothing says that a column is missing: the schema is left open. */
bool plan_add_empty_input(Plan *plan, const Input *input, Error *error) {
    Schema unknown = {.time_column = NO_COLUMN, .open = true};
    bool has_columns =
        input && (plan->settings->format != FORMAT_UNSET || input->format != &format_lines) && input->schema.count;
    return schema_union_add(&plan->inputs, has_columns ? &input->schema : &unknown, NULL, error);
}

PlanView plan_view(Plan *plan) {
    pthread_mutex_lock(&plan->lock);
    PlanView view = plan->view;
    pthread_mutex_unlock(&plan->lock);
    return view;
}

/* An open schema may yet show the column, so it is made now. */
static bool require_column(Plan *plan, Slice name, uint32_t *place, Error *error) {
    const Schema *inputs = plan->inputs.schema;
    *place = schema_find(inputs, name);
    if (*place != NO_COLUMN)
        return true;
    if (!inputs->open)
        return schema_explain_missing(inputs, name, error);
    *place = inputs->count;
    buffer_append_number(&plan->promised, *place, sizeof *place);
    return schema_union_append(&plan->inputs, &(Field){.name = name, .kind = KIND_ANY}, false, error);
}

/* Sets origins[i] for each name in -c: NO_COLUMN for a star. */
static bool resolve_columns(Plan *plan, Buffer *origins, Error *error) {
    Slice list = slice_of(plan->settings->columns ? plan->settings->columns : "*"), name;
    for (;; list = slice_from(list, 1)) {
        bool star = slice_starts_with(slice_trim(list), slice_of("*"));
        if (!type_parse_name(&list, ",", &name, &plan->arena, error))
            return false;
        uint32_t origin = NO_COLUMN, meta = schema_find(&meta_schema, name);
        if (meta != NO_COLUMN && schema_find(plan->inputs.schema, name) == NO_COLUMN)
            origin = META_RAW + meta;
        else if (!(star && name.size == 1) && !require_column(plan, name, &origin, error))
            return false;
        buffer_append_number(origins, origin, sizeof origin);
        if (!list.size || list.data[0] != ',')
            return list.size ? error_usage(error, "expected ',' at %s", text_excerpt(list).text)
                             : buffer_check(origins, error);
    }
}

static bool choose_outputs(Plan *plan, const Buffer *origins, Error *error) {
    const Schema *inputs = plan->inputs.schema;
    find_declarations(plan);
    BUFFER_EACH (const uint32_t, origin, origins)
        plan->takes_all |= *origin == NO_COLUMN;
    Schema empty = {
        .time_column = NO_COLUMN, .open = inputs->open && plan->takes_all, .followed = plan->settings->follows};
    bool chosen = schema_union_add(&plan->output, &empty, NULL, error);
    BUFFER_EACH (const uint32_t, origin, origins)
        chosen = chosen && (*origin == NO_COLUMN ? add_outputs_from(plan, 0, error) : add_output(plan, *origin, error));
    return chosen && (plan->settings->bad != BAD_KEEP || add_output(plan, META_UNPARSED, error));
}

bool plan_start(Plan *plan, Error *error) {
    const Field *declared = &plan->settings->declared;
    /* Sized for the most columns there can be, so that they never move; untouched memory costs nothing. */
    plan->uses = malloc(SCHEMA_MAX_COLUMNS * sizeof *plan->uses);
    plan->origins = malloc(SCHEMA_MAX_COLUMNS * sizeof *plan->origins);
    if (!plan->uses || !plan->origins)
        return error_memory(error);
    for (uint32_t i = 0, place; i < declared->child_count; i++)
        if (!require_column(plan, declared->children[i].name, &place, error))
            return error_place(error, "--schema");
    plan->view.time_column = NO_COLUMN;
    if (plan->settings->time && !require_column(plan, slice_of(plan->settings->time), &plan->view.time_column, error))
        return error_place(error, "--time");
    const Schema *inputs = plan->inputs.schema;
    if ((plan->settings->time_format || plan->settings->slices) && !plan->settings->time &&
        inputs->time_column == NO_COLUMN && !inputs->open && inputs->count)
        return error_usage(error, "%s needs --time, to name the column",
                           plan->settings->slices ? "--since or --until" : "--time-format");
    Buffer origins = {0};
    bool started =
        (resolve_columns(plan, &origins, error) || error_place(error, "-c")) && choose_outputs(plan, &origins, error);
    buffer_free(&origins);
    publish(plan);
    return started;
}

void plan_ask_reader(Plan *plan, int pipe) {
    if (plan->unread || !demand_is_known(pipe))
        return;
    plan->reader = pipe;
    plan->view.unread = plan->unread = calloc(SCHEMA_MAX_COLUMNS, sizeof *plan->unread);
    for (uint32_t i = 0; plan->unread && i < plan->output.schema->count; i++)
        ask_about(plan, i);
}

/* The place among the promised columns of the one that has this name in any case, or SIZE_MAX. */
static size_t find_promised(const Plan *plan, Slice name, bool exactly) {
    for (size_t i = 0; i < BUFFER_COUNT(&plan->promised, uint32_t); i++) {
        Slice promised = plan->inputs.schema->fields[BUFFER_ITEMS(&plan->promised, uint32_t)[i]].name;
        if (exactly ? slice_equal(promised, name) : slice_equal_ignoring_case(promised, name))
            return i;
    }
    return SIZE_MAX;
}

static bool may_become_time(const Plan *plan, Slice name) {
    return plan->view.time_column == NO_COLUMN && times_is_time_name(name);
}

bool plan_find_key(const Plan *plan, Slice name, uint32_t *column) {
    *column = names_find(&plan->aliases, name);
    if (*column != NO_COLUMN)
        return true;
    *column = names_find(&plan->inputs.exact, name);
    if (*column == NO_COLUMN)
        return !plan->takes_all && find_promised(plan, name, false) == SIZE_MAX && !may_become_time(plan, name);
    /* A name that another spelling has taken is no longer this key's. */
    BUFFER_EACH (const uint32_t, taken, &plan->aliased)
        if (*taken == *column)
            return false;
    return find_promised(plan, name, true) == SIZE_MAX;
}

static uint32_t take_promised(Plan *plan, size_t place) {
    uint32_t *promised = BUFFER_ITEMS(&plan->promised, uint32_t), column = promised[place];
    promised[place] = promised[BUFFER_COUNT(&plan->promised, uint32_t) - 1];
    plan->promised.size -= sizeof column;
    return column;
}

static bool add_alias(Plan *plan, Slice name, uint32_t column, Error *error) {
    name.data = arena_copy(&plan->arena, name.data, name.size);
    buffer_append_number(&plan->aliased, column, sizeof column);
    return (name.data && !plan->aliased.failed && names_set(&plan->aliases, name, column)) || error_memory(error);
}

bool plan_add_key(Plan *plan, Slice name, uint32_t *column, Error *error) {
    if (plan_find_key(plan, name, column))
        return true;
    size_t promise = find_promised(plan, name, *column != NO_COLUMN);
    if (promise == SIZE_MAX && *column != NO_COLUMN)
        return error_set(error, "the key '%s' comes in two letter cases; name each as it is spelled, or use colscan -c",
                         text_excerpt(name).text);
    if (promise != SIZE_MAX) {
        bool is_alias = *column == NO_COLUMN;
        *column = take_promised(plan, promise);
        return !is_alias || add_alias(plan, name, *column, error);
    }
    *column = plan->inputs.schema->count;
    return (*column < MAX_KEYS || explain_many_keys(error)) &&
           schema_union_append(&plan->inputs, &(Field){.name = name, .kind = KIND_ANY}, may_become_time(plan, name),
                               error) &&
           plan_new_columns(plan, error);
}

void plan_warn_unseen(const Plan *plan) {
    if (!plan->settings->tool.stats.rows_written)
        return;
    BUFFER_EACH (const uint32_t, column, &plan->promised)
        report_message("warning: no record had the key '%s'",
                       text_excerpt(plan->inputs.schema->fields[*column].name).text);
}

void plan_free(Plan *plan) {
    buffer_free(&plan->promised);
    buffer_free(&plan->aliased);
    names_free(&plan->aliases);
    free(plan->unread);
    free(plan->uses);
    free(plan->origins);
    schema_union_free(&plan->inputs);
    schema_union_free(&plan->output);
    arena_free(&plan->arena);
}
