#include "common/describe.h"

#include "base/text.h"

void describe_schema(Buffer *out, const Schema *schema) {
    size_t widest = 0;
    Buffer type = {0};
    for (uint32_t i = 0; i < schema->count; i++)
        widest = MAX(widest, MIN(schema->fields[i].name.size, (size_t)40));
    for (uint32_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        buffer_append_string(out, "  ");
        text_append_visible(out, field->name);
        buffer_append_repeated(out, ' ', 2 + widest - MIN(widest, field->name.size));
        type.size = 0;
        type_append_name(&type, field);
        text_append_visible(out, buffer_slice(&type));
        buffer_append_string(out, i == schema->time_column ? " (the time column)\n" : "\n");
    }
    if (schema->open)
        buffer_append_string(out, "  (more columns may appear)\n");
    out->failed |= type.failed;
    buffer_free(&type);
}

bool describe_print(const Buffer *text, const Tool *tool, Error *error) {
    OutputFile file;
    if (!buffer_check(text, error) || !output_file_open(&file, tool->output, error))
        return false;
    bool printed = output_file_write(&file, buffer_slice(text), error) && output_file_commit(&file, error);
    output_file_abandon(&file);
    return printed;
}
