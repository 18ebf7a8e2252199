/* splitlines: text in, tuples out. */
#include "common/describe.h"
#include "splitlines/indexing.h"
#include "splitlines/operands.h"
#include "splitlines/run.h"
#include "splitlines/state.h"

#include <unistd.h>

typedef struct {
    Settings settings;
    Plan plan;
    Sink sink;
    Operands operands;
    Tail tail;
    State state;
} Splitlines;

static bool describe(Splitlines *app, Error *error) {
    Buffer text = {0};
    app->operands.description = &text;
    bool done = app->operands.feed.survey(&app->operands.feed, error);
    if (done)
        describe_schema(&text, app->plan.view.output);
    done = done && describe_print(&text, &app->settings.tool, error);
    buffer_free(&text);
    return done;
}

static bool split(Splitlines *app, Feed *feed, Error *error) {
    Settings *settings = &app->settings;
    return feed->survey(feed, error) && sink_open(&app->sink, &settings->tool, &settings->output, error) &&
           run_feed(feed, &app->sink, error);
}

static bool run_with_state(Splitlines *app, Error *error) {
    if (!state_open(&app->state, app->settings.state, error))
        return false;
    if (app->settings.commits)
        return state_commit(&app->state, error);
    return state_begin_run(&app->state, &app->tail, error) && split(app, &app->tail.feed, error) &&
           state_prepare_end(&app->state, &app->tail, error);
}

static bool run(Splitlines *app, Error *error) {
    Settings *settings = &app->settings;
    const Texts *paths = &settings->tool.operands;
    operands_open(&app->operands, settings, &app->plan, *paths);
    tail_open(&app->tail, settings, &app->plan);
    if (settings->describe)
        return describe(app, error);
    if (settings->indexes)
        return indexing_run(settings, error);
    if (settings->state)
        return run_with_state(app, error);
    /* A pipe is followed by reading it. */
    bool is_pipe = paths->count == 1 && !file_is_regular(paths->items[0]) &&
                   (strcmp(paths->items[0], "-") == 0 || access(paths->items[0], F_OK) == 0);
    if (settings->follows)
        tool_end_gently(is_pipe ? 1 : 0);
    return split(app, settings->follows && !is_pipe ? &app->tail.feed : &app->operands.feed, error);
}

/* A run can be committed only once its reader has taken all of it, and before that reader can see the end. */
static void close_output(Splitlines *app, const Error *failure) {
    Settings *settings = &app->settings;
    Error error;
    bool ends_run = !failure && settings->state && !settings->commits;
    int pipe = ends_run && !settings->tool.output && file_is_pipe(STDOUT_FILENO) ? dup(STDOUT_FILENO) : -1;
    if (settings->describe || settings->indexes || settings->commits)
        settings->output.format = OUTPUT_TEXT;
    bool is_whole = sink_close(&app->sink, &settings->tool, &settings->output, failure);
    if (ends_run && is_whole && (pipe < 0 || file_wait_until_read(pipe)) && !state_end_run(&app->state, &error))
        report_error(&error);
    state_close(&app->state);
}

int main(int argc, char **argv) {
    Splitlines app = {0};
    Error error;
    app.plan = PLAN_FOR(&app.settings);
    bool done = settings_read(&app.settings, argc, argv, &error) && run(&app, &error);
    tool_is_ending();
    close_output(&app, done ? NULL : &error);
    operands_close(&app.operands);
    tail_close(&app.tail);
    plan_free(&app.plan);
    settings_free(&app.settings);
    return tool_finish(&app.settings.tool);
}
