#include "parquet/shred.h"

#include "base/text.h"
#include "tuple/tagged.h"
#include "tuple/value_text.h"

bool shred_misfit(const Branch *branch, const Value *value, Error *error) {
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
    for (; cursor_left(&items); unplaced += tagged_take(&items).kind != KIND_NULL)
        tagged_take(&items);
    for (const Branch *child = branch->children; child < branch->children + branch->type.child_count; child++) {
        Value member = {0};
        const uint8_t *start = items.at;
        for (bool searching = value->text.size; searching;) {
            items = cursor_left(&items) ? items : cursor_over(value->text);
            Slice name = tagged_take(&items).text;
            Value item = tagged_take(&items);
            bool found = slice_equal(name, child->type.name);
            member = found ? item : member;
            searching = !found && items.at != start;
        }
        unplaced -= member.kind != KIND_NULL;
        if (!shred(shredder, child, &member, repetition))
            return false;
    }
    return !unplaced || shred_misfit(branch, value, shredder->error);
}

static bool shred(const Shredder *shredder, const Branch *branch, const Value *value, uint32_t repetition) {
    if (!value->kind)
        return branch->is_required ? shred_misfit(branch, value, shredder->error)
                                   : shred_nothing(shredder, branch, repetition, branch->definition - 1);
    if (!branch->children)
        return shredder->take(shredder->context, branch, value, repetition, branch->definition, shredder->error);
    if (value->kind != branch->type.kind)
        return shred_misfit(branch, value, shredder->error);
    if (value->kind == KIND_STRUCT)
        return shred_struct(shredder, branch, value, repetition);
    for (Cursor items = cursor_over(value->text); cursor_left(&items); repetition = branch->repetition + 1)
        for (uint32_t i = 0; i < branch->type.child_count; i++) {
            Value item = tagged_take(&items);
            if (!shred(shredder, &branch->children[i], &item, repetition))
                return false;
        }
    return value->text.size || shred_nothing(shredder, branch, repetition, branch->definition);
}

bool shred_row(const Shredder *shredder, const Branch *column, const Value *value) {
    return shred(shredder, column, value, 0);
}
