#include "parquet/layout.h"

static bool repeats(const Branch *branch) { return branch->children && branch->type.kind != KIND_STRUCT; }

static const char *repeated_name(const Branch *branch) { return branch->type.kind == KIND_MAP ? "key_value" : "list"; }

/* Parquet has no empty group, so a struct without fields is a leaf of JSON. */
static bool build(FileLayout *layout, Branch *branch, const Schema *pinned) {
    uint32_t count = branch->type.child_count;
    branch->first_leaf = (uint32_t)layout_leaf_count(layout);
    if (count || !branch->parent)
        branch->children = ARENA_ZEROED(&layout->arena, Branch, count + 1);
    else
        buffer_append(&layout->leaves, (const void *)&branch, sizeof(Branch *));
    for (uint32_t i = 0; i < count; i++) {
        if (!branch->children)
            return false;
        bool pins = pinned && i < pinned->count && pinned->fields[i].kind != KIND_NULL;
        bool is_key = branch->type.kind == KIND_MAP && i == 0;
        Branch *child = &branch->children[i];
        *child = (Branch){.type = pins ? pinned->fields[i] : branch->type.children[i],
                          .definition = branch->definition + repeats(branch) + !is_key,
                          .repetition = branch->repetition + repeats(branch),
                          .is_required = is_key,
                          .is_pinned = pins || branch->is_pinned,
                          .parent = branch};
        if (repeats(branch))
            child->type.name = slice_of(parquet_item_name(branch->type.kind == KIND_MAP, i));
        if (is_key && child->type.kind == KIND_NULL)
            child->type.kind = KIND_STRING;
        if (!build(layout, child, NULL))
            return false;
    }
    branch->end_leaf = (uint32_t)layout_leaf_count(layout);
    return !layout->leaves.failed;
}

bool layout_build(FileLayout *layout, const Schema *schema, const Schema *pinned, Error *error) {
    *layout = (FileLayout){.root.type = {FIELD_NAME("schema"), .kind = KIND_STRUCT, .child_count = schema->count,
                                         .children = schema->fields}};
    return build(layout, &layout->root, pinned) || error_memory(error);
}

void layout_free(FileLayout *layout) {
    buffer_free(&layout->leaves);
    arena_free(&layout->arena);
}

static int time_unit(const Field *type) {
    return MAX((type->scale + DIGITS_PER_TIME_UNIT - 1) / DIGITS_PER_TIME_UNIT, UNIT_MILLIS);
}

/* The older annotation knows neither nanoseconds nor times without a zone. */
static int converted_type(const Field *type) {
    switch (type->kind) {
    case KIND_DECIMAL: return CONVERTED_DECIMAL;
    case KIND_DATE: return CONVERTED_DATE;
    case KIND_STRING: return CONVERTED_UTF8;
    case KIND_JSON: return CONVERTED_JSON;
    case KIND_LIST: return CONVERTED_LIST;
    case KIND_MAP: return CONVERTED_MAP;
    case KIND_TIMESTAMP:
        return time_unit(type) == UNIT_NANOS ? CONVERTED_NONE
                                             : CONVERTED_TIMESTAMP_MILLIS + time_unit(type) - UNIT_MILLIS;
    default: return CONVERTED_NONE;
    }
}

static void append_annotations(ThriftWriter *element, const Field *type) {
    static const Logical logicals[KIND_COUNT] = {
        [KIND_NULL] = LOGICAL_NULL,           [KIND_DECIMAL] = LOGICAL_DECIMAL,
        [KIND_DATE] = LOGICAL_DATE,           [KIND_TIME] = LOGICAL_TIME,
        [KIND_TIMESTAMP] = LOGICAL_TIMESTAMP, [KIND_LOCAL_TIMESTAMP] = LOGICAL_TIMESTAMP,
        [KIND_STRING] = LOGICAL_STRING,       [KIND_JSON] = LOGICAL_JSON,
        [KIND_LIST] = LOGICAL_LIST,           [KIND_MAP] = LOGICAL_MAP,
    };
    Logical logical = logicals[type->kind];
    if (!logical)
        return;
    if (converted_type(type) != CONVERTED_NONE)
        thrift_put_integer(element, ELEMENT_CONVERTED, THRIFT_I32, converted_type(type));
    if (logical == LOGICAL_DECIMAL) {
        thrift_put_integer(element, ELEMENT_SCALE, THRIFT_I32, type->scale);
        thrift_put_integer(element, ELEMENT_PRECISION, THRIFT_I32, type->precision);
    }
    ThriftWriter choice = thrift_put_struct(element, ELEMENT_LOGICAL);
    ThriftWriter details = thrift_put_struct(&choice, (int)logical);
    if (logical == LOGICAL_DECIMAL) {
        thrift_put_integer(&details, DECIMAL_TYPE_SCALE, THRIFT_I32, type->scale);
        thrift_put_integer(&details, DECIMAL_TYPE_PRECISION, THRIFT_I32, type->precision);
    } else if (logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) {
        thrift_put_boolean(&details, TIME_TYPE_IS_UTC, type->kind == KIND_TIMESTAMP);
        thrift_put_member(&details, TIME_TYPE_UNIT, time_unit(type));
    }
    thrift_end(&details);
    thrift_end(&choice);
}

static void append_elements(Buffer *out, const Branch *branch) {
    ThriftWriter element = {out, 0};
    if (!branch->children)
        thrift_put_integer(&element, ELEMENT_PHYSICAL, THRIFT_I32, typing_physical(&branch->type));
    if (!branch->children && typing_physical(&branch->type) == PHYSICAL_FIXED)
        thrift_put_integer(&element, ELEMENT_FIXED_SIZE, THRIFT_I32, (int64_t)typing_fixed_size(&branch->type));
    if (branch->parent)
        thrift_put_integer(&element, ELEMENT_REPETITION, THRIFT_I32,
                           branch->is_required ? REPETITION_REQUIRED : REPETITION_OPTIONAL);
    thrift_put_binary(&element, ELEMENT_NAME, branch->type.name);
    if (branch->children)
        thrift_put_integer(&element, ELEMENT_CHILD_COUNT, THRIFT_I32, repeats(branch) ? 1 : branch->type.child_count);
    append_annotations(&element, &branch->type);
    thrift_end(&element);
    if (repeats(branch)) {
        element.id = 0;
        thrift_put_integer(&element, ELEMENT_REPETITION, THRIFT_I32, REPETITION_REPEATED);
        thrift_put_binary(&element, ELEMENT_NAME, slice_of(repeated_name(branch)));
        thrift_put_integer(&element, ELEMENT_CHILD_COUNT, THRIFT_I32, branch->type.child_count);
        thrift_end(&element);
    }
    for (uint32_t i = 0; branch->children && i < branch->type.child_count; i++)
        append_elements(out, &branch->children[i]);
}

static size_t count_elements(const Branch *branch) {
    size_t count = 1 + (size_t)repeats(branch);
    for (uint32_t i = 0; branch->children && i < branch->type.child_count; i++)
        count += count_elements(&branch->children[i]);
    return count;
}

void layout_append_schema(ThriftWriter *footer, int id, const FileLayout *layout) {
    thrift_put_list(footer, id, THRIFT_STRUCT, count_elements(&layout->root));
    append_elements(footer->out, &layout->root);
}

static void append_names(Buffer *out, const Branch *branch) {
    if (!branch->parent)
        return;
    append_names(out, branch->parent);
    buffer_append_text(out, branch->type.name);
    if (repeats(branch))
        buffer_append_text(out, slice_of(repeated_name(branch)));
}

void layout_append_path(ThriftWriter *metadata, int id, const Branch *leaf) {
    size_t count = leaf->repetition;
    for (const Branch *branch = leaf; branch->parent; branch = branch->parent)
        count++;
    thrift_put_list(metadata, id, THRIFT_BINARY, count);
    append_names(metadata->out, leaf);
}
