/* From a file's schema elements to tuple types, with the rules for the older layouts of lists and maps. */
#include "base/text.h"
#include "parquet/file.h"

enum { MAX_DEPTH = TYPE_MAX_DEPTH, MAX_FIXED_SIZE = 64 * 1024 * 1024, MAX_DECIMAL_DIGITS = 254, MAX_PATH_SIZE = 200 };

typedef struct {
    ParquetFile *file;
    const Element *next, *end;
    Buffer path;
    Error *error;
} Builder;

typedef struct {
    uint8_t definition, repetition;
} Levels;

static bool take_tree(Builder *builder, Element *element, int depth) {
    if (builder->next == builder->end)
        return error_set(builder->error, "the Parquet schema is damaged");
    *element = *builder->next++;
    if (element->child_count < 0 || element->child_count > builder->end - builder->next ||
        element->physical > PHYSICAL_NONE || (depth && element->repetition > REPETITION_REPEATED))
        return error_set(builder->error, "the Parquet schema is damaged");
    if (depth > MAX_DEPTH || element->child_count > SCHEMA_MAX_COLUMNS)
        return error_set(builder->error, "the Parquet schema is past the limits of %d levels and %d columns", MAX_DEPTH,
                         SCHEMA_MAX_COLUMNS);
    element->children = ARENA_ARRAY(&builder->file->arena, Element, (size_t)element->child_count);
    for (int64_t i = 0; element->children && i < element->child_count; i++)
        if (!take_tree(builder, &element->children[i], depth + 1))
            return false;
    return element->children || error_memory(builder->error);
}

static Kind integer_kind(const Element *element) {
    bool narrow = element->physical == PHYSICAL_INT32;
    if (element->logical == LOGICAL_DATE && narrow)
        return KIND_DATE;
    if (element->logical == LOGICAL_TIME)
        return KIND_TIME;
    if (element->logical == LOGICAL_TIMESTAMP)
        return element->is_local ? KIND_LOCAL_TIMESTAMP : KIND_TIMESTAMP;
    if (element->is_unsigned)
        return narrow ? KIND_LONG : KIND_BIGINTEGER;
    return narrow ? KIND_INT : KIND_LONG;
}

static Kind bytes_kind(const Element *element) {
    bool fixed = element->physical == PHYSICAL_FIXED;
    if (element->logical == LOGICAL_FLOAT16 && fixed && element->fixed_size == 2)
        return KIND_FLOAT;
    bool is_text =
        element->logical == LOGICAL_STRING || element->logical == LOGICAL_ENUM || element->logical == LOGICAL_JSON;
    return is_text || (element->logical == LOGICAL_UUID && fixed && element->fixed_size == 16) ? KIND_STRING
                                                                                               : KIND_BYTES;
}

static Kind leaf_kind(const Element *element) {
    switch (element->physical) {
    case PHYSICAL_BOOLEAN: return KIND_BOOLEAN;
    case PHYSICAL_INT96: return KIND_TIMESTAMP;
    case PHYSICAL_FLOAT: return KIND_FLOAT;
    case PHYSICAL_DOUBLE: return KIND_DOUBLE;
    case PHYSICAL_INT32:
    case PHYSICAL_INT64: return element->logical == LOGICAL_DECIMAL ? KIND_DECIMAL : integer_kind(element);
    default: return element->logical == LOGICAL_DECIMAL ? KIND_DECIMAL : bytes_kind(element);
    }
}

static bool leaf_type(const Element *element, Field *type) {
    Kind kind = leaf_kind(element);
    int64_t scale = kind_has_scale(kind) ? element->scale : 0;
    if (element->physical == PHYSICAL_INT96)
        scale = TIME_MAX_SCALE;
    *type = (Field){.kind = element->logical == LOGICAL_NULL ? KIND_NULL : kind, .scale = (uint8_t)scale};
    if (kind == KIND_DECIMAL)
        type->precision =
            element->precision >= scale && element->precision <= MAX_DECIMAL_DIGITS ? (uint8_t)element->precision : 0;
    return scale >= 0 && scale <= (kind == KIND_DECIMAL ? MAX_DECIMAL_DIGITS : TIME_MAX_SCALE) &&
           (element->physical != PHYSICAL_FIXED || (element->fixed_size > 0 && element->fixed_size <= MAX_FIXED_SIZE));
}

static bool build_leaf(Builder *builder, const Element *element, Levels levels, Node *node) {
    ParquetFile *file = builder->file;
    Slice path = buffer_slice(&builder->path);
    if (!leaf_type(element, &node->type))
        return error_set(builder->error, "column '%s' has a type that is not valid", text_excerpt(path).text);
    /* Long names at great depth must not multiply. */
    path.size = MIN(path.size, (size_t)MAX_PATH_SIZE);
    path.data = arena_copy(&file->arena, path.data, path.size);
    file->leaves[file->leaf_count++] = (Leaf){element, path, node->type, levels.definition, levels.repetition, 0};
    return path.data || error_memory(builder->error);
}

static bool build_field(Builder *builder, const Element *element, Levels levels, Node *node);
static bool build_value(Builder *builder, const Element *element, Levels levels, Node *node);

/* `as_values`: the elements' own repetition is counted in the levels already. */
static bool build_children(Builder *builder, Kind kind, const Element *elements, size_t count, bool as_values,
                           Levels levels, Node *node) {
    Field *fields = ARENA_ARRAY(&builder->file->arena, Field, count);
    node->children = ARENA_ZEROED(&builder->file->arena, Node, count);
    if (!fields || !node->children)
        return error_memory(builder->error);
    for (size_t i = 0; i < count; i++) {
        if (!(as_values ? build_value : build_field)(builder, &elements[i], levels, &node->children[i]))
            return false;
        fields[i] = node->children[i].type;
        fields[i].name = kind == KIND_STRUCT ? elements[i].name : slice_of(parquet_item_name(kind == KIND_MAP, i));
    }
    node->type = (Field){.kind = kind, .child_count = (uint32_t)count, .children = fields};
    return true;
}

static Levels enter_items(Levels levels, Node *node) {
    node->item_definition = ++levels.definition;
    node->item_repetition = ++levels.repetition;
    return levels;
}

/* Whether a list's repeated child only wraps the element, as in the standard layout. */
static bool is_wrapper(const Element *list, const Element *repeated) {
    bool named_as_tuple = repeated->name.size == list->name.size + 6 && slice_starts_with(repeated->name, list->name) &&
                          slice_equal(slice_from(repeated->name, list->name.size), slice_of("_tuple"));
    return repeated->child_count == 1 && repeated->children[0].repetition != REPETITION_REPEATED && !named_as_tuple &&
           !slice_equal(repeated->name, slice_of("array"));
}

/* The element as a value that is there, whatever its own repetition. */
static bool build_value(Builder *builder, const Element *element, Levels levels, Node *node) {
    const Element *inner =
        element->child_count == 1 && element->children[0].repetition == REPETITION_REPEATED ? element->children : NULL;
    bool is_map = element->logical == LOGICAL_MAP && inner && inner->child_count == 2;
    /* A map without values is read as the list of its keys. */
    bool is_list =
        inner && (element->logical == LOGICAL_LIST || (element->logical == LOGICAL_MAP && inner->child_count == 1));
    bool unwraps = is_map || (is_list && is_wrapper(element, inner)), built;
    *node = (Node){.definition = levels.definition, .first_leaf = builder->file->leaf_count};
    if (!element->child_count && element->physical != PHYSICAL_NONE)
        built = build_leaf(builder, element, levels, node);
    else if (is_map || is_list)
        built = build_children(builder, is_map ? KIND_MAP : KIND_LIST, unwraps ? inner->children : inner, 1 + is_map,
                               !unwraps, enter_items(levels, node), node);
    else
        built =
            build_children(builder, KIND_STRUCT, element->children, (size_t)element->child_count, false, levels, node);
    node->leaf_count = builder->file->leaf_count - node->first_leaf;
    return built;
}

static bool build_field(Builder *builder, const Element *element, Levels levels, Node *node) {
    size_t outer = builder->path.size;
    buffer_append_string(&builder->path, outer ? "." : "");
    buffer_append_slice(&builder->path, element->name);
    bool built;
    if (element->repetition == REPETITION_REPEATED) {
        *node = (Node){.definition = levels.definition, .first_leaf = builder->file->leaf_count};
        built = build_children(builder, KIND_LIST, element, 1, true, enter_items(levels, node), node);
        node->leaf_count = builder->file->leaf_count - node->first_leaf;
    } else {
        levels.definition += element->repetition == REPETITION_OPTIONAL;
        built = build_value(builder, element, levels, node);
    }
    builder->path.size = outer;
    return built;
}

static uint32_t find_time_column(const Schema *schema) {
    uint32_t found = NO_COLUMN, count = 0;
    for (uint32_t i = 0; i < schema->count; i++)
        if (kind_is_timestamp(schema->fields[i].kind)) {
            found = i;
            count++;
        }
    return count == 1 ? found : NO_COLUMN;
}

bool parquet_build_schema(ParquetFile *file, const Element *elements, size_t count, Error *error) {
    Builder builder = {file, elements, count ? elements + count : elements, .error = error};
    Element root;
    Node all;
    file->leaves = ARENA_ARRAY(&file->arena, Leaf, count);
    bool built =
        (file->leaves || error_memory(error)) && take_tree(&builder, &root, 0) &&
        build_children(&builder, KIND_STRUCT, root.children, (size_t)root.child_count, false, (Levels){0}, &all);
    buffer_free(&builder.path);
    if (!built)
        return false;
    file->columns = all.children;
    for (uint32_t i = 0; i < all.type.child_count; i++)
        file->columns[i].is_column = true;
    file->schema = (Schema){.fields = all.type.children, .count = all.type.child_count};
    file->schema.time_column = find_time_column(&file->schema);
    return schema_make_names_unique((Field *)all.type.children, all.type.child_count, &file->arena) ||
           error_memory(error);
}
