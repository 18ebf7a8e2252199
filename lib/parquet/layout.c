#include "parquet/layout.h"

#include "base/text.h"
#include "tuple/value_text.h"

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
            child->type.name = slice_of(is_key ? "key" : i ? "value" : "element");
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

bool layout_misfit(const Branch *branch, const Value *value, Error *error) {
    Buffer text = {0}, type = {0};
    value_append_json(&text, value, &(TextContext){0});
    type_append_name(&type, &branch->type);
    while (branch->parent->parent)
        branch = branch->parent;
    (void)error_set(error, "column '%s': Parquet's %s%s cannot hold %s", text_excerpt(branch->type.name).text,
                    text_excerpt(buffer_slice(&type)).text, branch->is_pinned ? ", which --schema-from asks for," : "",
                    text_excerpt(buffer_slice(&text)).text);
    buffer_free(&text);
    buffer_free(&type);
    return false;
}

static bool shred_nothing(const Shredder *shredder, const Branch *branch, uint32_t repetition, uint32_t definition) {
    for (uint32_t leaf = branch->first_leaf; leaf < branch->end_leaf; leaf++)
        if (!shredder->take(shredder->context, layout_leaf(shredder->layout, leaf), NULL, repetition, definition,
                            shredder->error))
            return false;
    return true;
}

static bool shred(const Shredder *shredder, const Branch *branch, const Value *value, uint32_t repetition);

/* Members usually come in the type's order, so each search starts where the last one ended. */
static bool shred_struct(const Shredder *shredder, const Branch *branch, const Value *value, uint32_t repetition) {
    Cursor items = cursor_over(value->text);
    size_t unplaced = 0;
    for (; cursor_left(&items); unplaced += value_decode(&items).kind != KIND_NULL)
        value_decode(&items);
    for (const Branch *child = branch->children; child < branch->children + branch->type.child_count; child++) {
        Value member = {0};
        const uint8_t *start = items.at;
        for (bool searching = value->text.size; searching;) {
            items = cursor_left(&items) ? items : cursor_over(value->text);
            Slice name = value_decode(&items).text;
            Value item = value_decode(&items);
            bool found = slice_equal(name, child->type.name);
            member = found ? item : member;
            searching = !found && items.at != start;
        }
        unplaced -= member.kind != KIND_NULL;
        if (!shred(shredder, child, &member, repetition))
            return false;
    }
    return !unplaced || layout_misfit(branch, value, shredder->error);
}

static bool shred(const Shredder *shredder, const Branch *branch, const Value *value, uint32_t repetition) {
    if (!value->kind)
        return branch->is_required ? layout_misfit(branch, value, shredder->error)
                                   : shred_nothing(shredder, branch, repetition, branch->definition - 1);
    if (!branch->children)
        return shredder->take(shredder->context, branch, value, repetition, branch->definition, shredder->error);
    if (value->kind != branch->type.kind)
        return layout_misfit(branch, value, shredder->error);
    if (value->kind == KIND_STRUCT)
        return shred_struct(shredder, branch, value, repetition);
    for (Cursor items = cursor_over(value->text); cursor_left(&items); repetition = branch->repetition + 1)
        for (uint32_t i = 0; i < branch->type.child_count; i++) {
            Value item = value_decode(&items);
            if (!shred(shredder, &branch->children[i], &item, repetition))
                return false;
        }
    return value->text.size || shred_nothing(shredder, branch, repetition, branch->definition);
}

bool layout_shred(const Shredder *shredder, const Branch *column, const Value *value) {
    return shred(shredder, column, value, 0);
}

static void append_annotations(ThriftWriter *element, const Field *type) {
    static const struct {
        Logical logical;
        int converted;
    } annotations[KIND_COUNT] = {
        [KIND_NULL] = {LOGICAL_NULL, -1},
        [KIND_DECIMAL] = {LOGICAL_DECIMAL, CONVERTED_DECIMAL},
        [KIND_DATE] = {LOGICAL_DATE, CONVERTED_DATE},
        [KIND_TIME] = {LOGICAL_TIME, -1},
        [KIND_TIMESTAMP] = {LOGICAL_TIMESTAMP, CONVERTED_TIMESTAMP_MILLIS},
        [KIND_LOCAL_TIMESTAMP] = {LOGICAL_TIMESTAMP, -1},
        [KIND_STRING] = {LOGICAL_STRING, CONVERTED_UTF8},
        [KIND_JSON] = {LOGICAL_JSON, CONVERTED_JSON},
        [KIND_LIST] = {LOGICAL_LIST, CONVERTED_LIST},
        [KIND_MAP] = {LOGICAL_MAP, CONVERTED_MAP},
    };
    Logical logical = annotations[type->kind].logical;
    int converted = annotations[type->kind].converted, unit = MAX((type->scale + 2) / 3, 1);
    if (!logical)
        return;
    if (type->kind == KIND_TIMESTAMP)
        converted = type->scale == TIME_MAX_SCALE ? -1 : converted + unit - 1;
    if (converted >= 0)
        thrift_put_integer(element, 6, THRIFT_I32, converted);
    if (logical == LOGICAL_DECIMAL) {
        thrift_put_integer(element, 7, THRIFT_I32, type->scale);
        thrift_put_integer(element, 8, THRIFT_I32, type->precision);
    }
    ThriftWriter choice = thrift_put_struct(element, 10), details = thrift_put_struct(&choice, (int)logical);
    if (logical == LOGICAL_DECIMAL) {
        thrift_put_integer(&details, 1, THRIFT_I32, type->scale);
        thrift_put_integer(&details, 2, THRIFT_I32, type->precision);
    } else if (logical == LOGICAL_TIME || logical == LOGICAL_TIMESTAMP) {
        thrift_put_field(&details, 1, type->kind == KIND_TIMESTAMP ? THRIFT_TRUE : THRIFT_FALSE);
        thrift_put_member(&details, 2, unit);
    }
    thrift_end(&details);
    thrift_end(&choice);
}

static void append_elements(Buffer *out, const Branch *branch) {
    ThriftWriter element = {out, 0};
    if (!branch->children)
        thrift_put_integer(&element, 1, THRIFT_I32, typing_physical(&branch->type));
    if (!branch->children && typing_physical(&branch->type) == PHYSICAL_FIXED)
        thrift_put_integer(&element, 2, THRIFT_I32, (int64_t)typing_fixed_size(&branch->type));
    if (branch->parent)
        thrift_put_integer(&element, 3, THRIFT_I32, branch->is_required ? REPETITION_REQUIRED : REPETITION_OPTIONAL);
    thrift_put_binary(&element, 4, branch->type.name);
    if (branch->children)
        thrift_put_integer(&element, 5, THRIFT_I32, repeats(branch) ? 1 : branch->type.child_count);
    append_annotations(&element, &branch->type);
    thrift_end(&element);
    if (repeats(branch)) {
        element.id = 0;
        thrift_put_integer(&element, 3, THRIFT_I32, REPETITION_REPEATED);
        thrift_put_binary(&element, 4, slice_of(repeated_name(branch)));
        thrift_put_integer(&element, 5, THRIFT_I32, branch->type.child_count);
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
