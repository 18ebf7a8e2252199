#include "tuple/schema.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

uint32_t schema_find(const Schema *schema, Slice name) {
    uint32_t found = NO_COLUMN, matches = 0;
    for (uint32_t i = 0; i < schema->count; i++) {
        if (!slice_equal_ignoring_case(schema->fields[i].name, name))
            continue;
        if (slice_equal(schema->fields[i].name, name))
            return i;
        found = i;
        matches++;
    }
    return matches == 1 ? found : NO_COLUMN;
}

void suggestion_consider(Suggestion *suggestion, Slice candidate) {
    enum { LONGEST = 48 };
    Slice wanted = suggestion->wanted;
    if (wanted.size > LONGEST || candidate.size > LONGEST)
        return;
    /* Edit distance, where swapping two neighbours counts as one edit. */
    unsigned cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= wanted.size; i++)
        for (size_t j = 0; j <= candidate.size; j++) {
            if (!i || !j) {
                cost[i][j] = (unsigned)(i + j);
                continue;
            }
            bool same = ascii_lower(wanted.data[i - 1]) == ascii_lower(candidate.data[j - 1]);
            cost[i][j] = MIN(cost[i - 1][j - 1] + !same, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && wanted.data[i - 1] == candidate.data[j - 2] &&
                wanted.data[i - 2] == candidate.data[j - 1])
                cost[i][j] = MIN(cost[i][j], cost[i - 2][j - 2] + 1);
        }
    unsigned distance = cost[wanted.size][candidate.size];
    if (distance <= (wanted.size + 1) / 3 && (!suggestion->best.size || distance < suggestion->distance))
        *suggestion = (Suggestion){wanted, candidate, distance};
}

bool schema_explain_missing(const Schema *schema, Slice name, Error *error) {
    Suggestion suggestion = {.wanted = name};
    Buffer text = {0};
    for (uint32_t i = 0; i < schema->count; i++)
        suggestion_consider(&suggestion, schema->fields[i].name);
    buffer_printf(&text, "no column '%s'", text_excerpt(name).text);
    if (suggestion.best.size)
        buffer_printf(&text, " (did you mean '%s'?)", text_excerpt(suggestion.best).text);
    uint32_t listed = 0;
    for (; listed < schema->count && text.size < 640; listed++)
        buffer_printf(&text, "%s %s", listed ? "," : "; the columns are",
                      text_excerpt(schema->fields[listed].name).text);
    if (listed < schema->count)
        buffer_printf(&text, " and %u more", schema->count - listed);
    (void)error_usage(error, "%s", buffer_string(&text));
    buffer_free(&text);
    return false;
}

/* Suffix 1 is not written. `room` has 32 bytes more than the base. */
static Slice spell_name(char *room, Slice base, uint32_t column, uint32_t suffix) {
    char *end = base.size ? mempcpy(room, base.data, base.size) : room + sprintf(room, "c%u", column + 1);
    if (suffix > 1)
        end += sprintf(end, "_%u", suffix);
    return (Slice){(uint8_t *)room, (size_t)(end - room)};
}

bool schema_make_names_unique(Field *fields, uint32_t count, Arena *arena) {
    Names next_suffix = {0}, first = {0};
    bool made = true;
    for (uint32_t i = count; made && i-- > 0;)
        made = names_set(&first, fields[i].name, i);
    for (uint32_t i = 0; made && i < count; i++) {
        Slice base = fields[i].name;
        if (base.size && names_find(&first, base) == i)
            continue;
        char *room = arena_allocate(arena, base.size + 32);
        if (!room) {
            made = false;
            break;
        }
        uint32_t suffix = base.size ? names_find(&next_suffix, base) : 1;
        if (suffix == NAME_MISSING)
            suffix = 2;
        do
            fields[i].name = spell_name(room, base, i, suffix++);
        while (names_find(&first, fields[i].name) != NAME_MISSING);
        made = names_set(&first, fields[i].name, i) && names_set(&next_suffix, base, suffix);
    }
    names_free(&next_suffix);
    names_free(&first);
    return made;
}

/* Earlier versions keep the old array, so it is replaced and never changed in place. */
static bool copy_fields(SchemaUnion *all, uint32_t count, uint32_t capacity) {
    Field *fields = ARENA_ARRAY(&all->arena, Field, capacity);
    if (!fields)
        return false;
    if (count)
        memcpy(fields, all->fields, count * sizeof *fields);
    all->fields = fields;
    all->capacity = capacity;
    return true;
}

static bool append_column(SchemaUnion *all, Schema *next, const Field *field, Error *error) {
    uint32_t place = next->count;
    if (place == SCHEMA_MAX_COLUMNS)
        return error_set(error, "more than %d columns, which is the limit", SCHEMA_MAX_COLUMNS);
    if ((place == all->capacity && !copy_fields(all, place, MAX(2 * place, 16U))) ||
        !type_copy(&all->fields[place], field, &all->arena) ||
        !names_set(&all->exact, all->fields[place].name, place) ||
        !names_set(&all->folded, all->fields[place].name, place))
        return error_memory(error);
    next->count++;
    return true;
}

static bool explain_conflict(const Field *known, const Field *field, Error *error) {
    Buffer text = {0};
    type_append_name(&text, field);
    buffer_append_string(&text, " here but ");
    type_append_name(&text, known);
    (void)error_set(error,
                    "column '%s' is %s in an earlier input, and no type holds both without loss; give them one type "
                    "with --schema or cast",
                    text_excerpt(field->name).text, buffer_string(&text));
    buffer_free(&text);
    return false;
}

static bool widen_column(SchemaUnion *all, const Schema *next, uint32_t place, const Field *field, Error *error) {
    Field wider = all->fields[place];
    bool possible;
    ArenaMark mark = arena_mark(&all->arena);
    if (!type_widen(&wider, field, &all->arena, &possible))
        return error_memory(error);
    if (!possible)
        return explain_conflict(&all->fields[place], field, error);
    if (type_equal(&wider, &all->fields[place])) {
        arena_rewind(&all->arena, mark);
        return true;
    }
    if (all->schema && all->fields == all->schema->fields && !copy_fields(all, next->count, all->capacity))
        return error_memory(error);
    all->fields[place] = wider;
    return true;
}

/* Exact names claim their columns first. In closed schemas the rest may then match ignoring case. */
static void match_names(const SchemaUnion *all, const Schema *schema, uint32_t *places, bool *claimed) {
    for (int pass = 0; pass < (schema->open ? 1 : 2); pass++)
        for (uint32_t i = 0; i < schema->count; i++) {
            if (pass && places[i] != NO_COLUMN)
                continue;
            uint32_t place = names_find(pass ? &all->folded : &all->exact, schema->fields[i].name);
            places[i] = place != NO_COLUMN && !claimed[place] ? place : NO_COLUMN;
            if (place != NO_COLUMN)
                claimed[place] = true;
        }
}

static bool add_columns(SchemaUnion *all, Schema *next, const Schema *schema, uint32_t *places, Error *error) {
    for (uint32_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        if (places[i] != NO_COLUMN) {
            if (!widen_column(all, next, places[i], field, error))
                return false;
            continue;
        }
        if (names_find(&all->exact, field->name) != NO_COLUMN)
            return error_set(error, "two columns are named '%s'", text_excerpt(field->name).text);
        places[i] = next->count;
        if (!append_column(all, next, field, error))
            return false;
    }
    return true;
}

static bool publish(SchemaUnion *all, Schema *next, Error *error) {
    const Schema *last = all->schema;
    next->fields = all->fields;
    if (last && last->fields == next->fields && last->count == next->count && last->open == next->open &&
        last->followed == next->followed && last->time_column == next->time_column)
        return true;
    next->version++;
    const Schema *copy = arena_copy(&all->arena, next, sizeof *next);
    all->schema = copy ? copy : last;
    return copy || error_memory(error);
}

bool schema_union_add(SchemaUnion *all, const Schema *schema, uint32_t *places, Error *error) {
    Schema next = all->schema ? *all->schema : (Schema){.time_column = NO_COLUMN};
    if (!all->schema)
        next.note = (Slice){arena_copy(&all->arena, schema->note.data, schema->note.size), schema->note.size};
    uint32_t *scratch = calloc(1, schema->count * sizeof *scratch + next.count + 1);
    places = places ? places : scratch;
    all->folded.ignores_case = true;
    bool added = (scratch && next.note.data) || error_memory(error);
    if (added && !slice_equal(next.note, schema->note))
        added = error_set(error, "holds %s%s, but an earlier input holds %s%s",
                          schema->note.size ? "partial aggregates for " : "plain rows", text_excerpt(schema->note).text,
                          next.note.size ? "partial aggregates for " : "plain rows", text_excerpt(next.note).text);
    if (added) {
        match_names(all, schema, places, (bool *)(scratch + schema->count));
        added = add_columns(all, &next, schema, places, error);
    }
    if (added && next.time_column == NO_COLUMN && schema->time_column != NO_COLUMN)
        next.time_column = places[schema->time_column];
    free(scratch);
    next.open |= schema->open;
    next.followed |= schema->followed;
    return added && publish(all, &next, error);
}

bool schema_union_append(SchemaUnion *all, const Field *field, bool is_time, Error *error) {
    Schema next = *all->schema;
    if (is_time && next.time_column == NO_COLUMN)
        next.time_column = next.count;
    return append_column(all, &next, field, error) && publish(all, &next, error);
}

void schema_union_free(SchemaUnion *all) {
    names_free(&all->exact);
    names_free(&all->folded);
    arena_free(&all->arena);
    *all = (SchemaUnion){0};
}
