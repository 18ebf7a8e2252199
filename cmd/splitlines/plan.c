#include "splitlines/plan.h"

#include "base/text.h"
#include "splitlines/format.h"
#include "tuple/demand.h"

#include <stdlib.h>

static const Field meta_fields[] = {
    {FIELD_NAME("_raw"), .kind = KIND_STRING},      {FIELD_NAME("_file"), .kind = KIND_STRING},
    {FIELD_NAME("_offset"), .kind = KIND_LONG},     {FIELD_NAME("_line"), .kind = KIND_LONG},
    {FIELD_NAME("_unparsed"), .kind = KIND_STRING},
};

static const Schema meta_schema = {.fields = meta_fields, .count = META_UNPARSED - META_RAW};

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
    if (!schema_union_append(&plan->output, &field, origin == inputs->time_column, error))
        return false;
    place = plan->output.schema->count - 1;
    plan->origins[place] = origin;
    if (!is_meta)
        plan->uses[origin].output = place;
    plan->needs.lines |= origin == META_LINE;
    plan->needs.offsets |= origin == META_OFFSET;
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
    }
}

static void publish(Plan *plan) {
    plan->planned = plan->inputs.schema->count;
    plan->view = (PlanView){plan->inputs.schema, plan->output.schema, plan->uses, plan->origins, plan->view.unread};
}

static bool add_outputs_from(Plan *plan, uint32_t first, Error *error) {
    for (uint32_t i = first; i < plan->inputs.schema->count; i++)
        if (!add_output(plan, i, error))
            return false;
    return true;
}

bool plan_add_input(Plan *plan, Input *input, Error *error) {
    const char *name = source_display_name(input->path);
    if (plan->format && input->format != plan->format && !(input->format->has_header && plan->format->has_header))
        return error_usage(error, "%s looks like %s, but %s like %s; choose one format with -f", name,
                           input->format->name, plan->model_name, plan->format->name);
    if (!plan->format) {
        plan->format = input->format;
        plan->model_name = name;
    }
    input->places = ARENA_ARRAY(&input->arena, uint32_t, input->schema.count);
    if (!input->places)
        return error_memory(error);
    if (!schema_union_add(&plan->inputs, &input->schema, input->places, error))
        return error_place(error, "%s", name);
    if (!plan->uses)
        return true;
    find_declarations(plan);
    if (plan->takes_all && !add_outputs_from(plan, plan->planned, error))
        return false;
    publish(plan);
    return true;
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
    for (size_t i = 0; i < BUFFER_COUNT(origins, uint32_t); i++)
        plan->takes_all |= BUFFER_ITEMS(origins, uint32_t)[i] == NO_COLUMN;
    Schema empty = {.time_column = NO_COLUMN, .open = inputs->open && plan->takes_all};
    bool chosen = schema_union_add(&plan->output, &empty, NULL, error);
    for (size_t i = 0; chosen && i < BUFFER_COUNT(origins, uint32_t); i++) {
        uint32_t origin = BUFFER_ITEMS(origins, uint32_t)[i];
        chosen = origin == NO_COLUMN ? add_outputs_from(plan, 0, error) : add_output(plan, origin, error);
    }
    return chosen && (plan->settings->bad != BAD_KEEP || add_output(plan, META_UNPARSED, error));
}

bool plan_start(Plan *plan, Error *error) {
    const Field *declared = &plan->settings->declared;
    /* Sized for the most columns there can be, so that they never move; untouched memory costs nothing. */
    plan->uses = calloc(SCHEMA_MAX_COLUMNS, sizeof *plan->uses);
    plan->origins = calloc(SCHEMA_MAX_COLUMNS, sizeof *plan->origins);
    if (!plan->uses || !plan->origins)
        return error_memory(error);
    for (uint32_t i = 0, place; i < declared->child_count; i++)
        if (!require_column(plan, declared->children[i].name, &place, error))
            return error_place(error, "--schema");
    Buffer origins = {0};
    bool started =
        (resolve_columns(plan, &origins, error) || error_place(error, "-c")) && choose_outputs(plan, &origins, error);
    buffer_free(&origins);
    publish(plan);
    return started;
}

void plan_ask_reader(Plan *plan, int pipe) {
    const Schema *output = plan->view.output;
    if (plan->view.unread || !demand_is_known(pipe))
        return;
    bool *unread = calloc(SCHEMA_MAX_COLUMNS, sizeof *unread);
    for (uint32_t i = 0; unread && i < output->count; i++)
        unread[i] = !demand_includes(pipe, output->fields[i].name, i == output->time_column);
    plan->view.unread = unread;
}

void plan_free(Plan *plan) {
    free((void *)plan->view.unread);
    free(plan->uses);
    free(plan->origins);
    schema_union_free(&plan->inputs);
    schema_union_free(&plan->output);
    arena_free(&plan->arena);
}
