/* splitlines: text in, tuples out. */
#include "base/text.h"
#include "common/describe.h"
#include "splitlines/format.h"
#include "splitlines/run.h"

/* Where there is nothing to read, nothing says that a column is missing: the schema is left open. */
static bool add_empty_input(Plan *plan, const Input *input, Error *error) {
    Schema unknown = {.time_column = NO_COLUMN, .open = true};
    bool has_columns =
        (plan->settings->format != FORMAT_UNSET || input->format != &format_lines) && input->schema.count;
    return schema_union_add(&plan->inputs, has_columns ? &input->schema : &unknown, NULL, error);
}

static void describe_input(Buffer *out, const Input *input) {
    text_append_visible(out, slice_of(source_display_name(input->path)));
    buffer_printf(out, ": %s", input->is_empty ? "empty" : input->format->name);
    if (input->format->has_header && !input->is_empty)
        buffer_printf(out, ", separator '%s', data from line %u", text_excerpt((Slice){input->marked.data, 1}).text,
                      (unsigned)input->next_line);
    if (input->codec)
        buffer_printf(out, ", %s", input->codec->name);
    buffer_append_byte(out, '\n');
}

/* They are records among lines, but say nothing against another format. */
static bool has_blank_lines(const Input *input) {
    return input->is_empty && input->format == &format_lines && input->head.size;
}

/* Looks at each input's start before any row is written, to know all the columns and refuse a mix of formats. */
static bool survey(Settings *settings, Input *inputs, Plan *plan, Buffer *description, Error *error) {
    const Texts *paths = &settings->tool.operands;
    for (size_t i = 0; i < paths->count; i++) {
        Input *input = &inputs[i];
        *input = (Input){.path = paths->items[i]};
        if (plan->format && !settings->describe && !file_opens_early(input->path))
            continue;
        if (!input_open(input, settings, input->path, error))
            return false;
        if (settings->describe)
            describe_input(description, input);
        bool is_first = !plan->format;
        if (!input->is_empty && !plan_add_input(plan, input, error))
            return false;
        if ((input->is_empty && !has_blank_lines(input)) ||
            (!input->is_empty && !is_first && file_is_regular(input->path)))
            input_close(input);
    }
    for (Input *input = inputs; input < inputs + paths->count; input++)
        if (input->source && has_blank_lines(input) && (!plan->format || plan->format == &format_lines)) {
            input->is_empty = false;
            if (!plan_add_input(plan, input, error))
                return false;
        }
    return (plan->format || add_empty_input(plan, &inputs[0], error)) && plan_start(plan, error);
}

static bool split(Settings *settings, Plan *plan, Sink *sink, Error *error) {
    Tool *tool = &settings->tool;
    Input *inputs = ARENA_ZEROED(&tool->arena, Input, tool->operands.count);
    if (!inputs)
        return error_memory(error);
    Buffer description = {0};
    bool done = survey(settings, inputs, plan, &description, error);
    if (done && settings->describe) {
        describe_schema(&description, plan->view.output);
        done = describe_print(&description, tool, error);
    } else if (done) {
        done = sink_open(sink, tool, &settings->output, error) && run_inputs(settings, inputs, plan, sink, error);
    }
    for (size_t i = 0; i < tool->operands.count; i++)
        input_free(&inputs[i]);
    buffer_free(&description);
    return done;
}

int main(int argc, char **argv) {
    static Settings settings;
    static Sink sink;
    Plan plan = {.settings = &settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    Error error;
    bool done = settings_read(&settings, argc, argv, &error) && split(&settings, &plan, &sink, &error);
    if (settings.describe)
        settings.output.format = OUTPUT_TEXT;
    sink_close(&sink, &settings.tool, &settings.output, done ? NULL : &error);
    plan_free(&plan);
    settings_free(&settings);
    return tool_finish(&settings.tool);
}
