#include "common/report.h"

#include "base/source.h"
#include "base/text.h"
#include "common/progress.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static const char *tool_name = "";
static Status worst;
static char worst_message[sizeof(Error) + 32];

void report_start(const char *tool) {
    tool_name = tool;
    worst = STATUS_DONE;
}

static void print(const char *message) {
    Buffer line = {0};
    progress_clear();
    buffer_printf(&line, "%s: ", tool_name);
    /* A message's own further lines are indented, which tells them from a line end in a file's name. */
    for (const char *next; (next = strstr(message, "\n  ")); message = next + 1) {
        text_append_visible(&line, (Slice){(const uint8_t *)message, (size_t)(next - message)});
        buffer_append_byte(&line, '\n');
    }
    text_append_visible(&line, slice_of(message));
    buffer_append_byte(&line, '\n');
    fputs(line.failed ? "out of memory\n" : buffer_string(&line), stderr);
    buffer_free(&line);
}

void report_message(const char *format, ...) {
    char message[2 * sizeof(Error)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    print(message);
}

void report_status(Status status, Slice message) {
    if (status_worse(worst, status) != status || status == STATUS_DONE)
        return;
    worst = status;
    snprintf(worst_message, sizeof worst_message, "%.*s", SLICE_ARGS(message));
}

void report_problem(Status status, const char *format, ...) {
    char message[sizeof worst_message];
    size_t prefix = (size_t)snprintf(message, sizeof message, "%s: ", tool_name);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message + prefix, sizeof message - prefix, format, arguments);
    va_end(arguments);
    print(message + prefix);
    report_status(status, slice_of(message));
}

void report_error(const Error *error) {
    if (error->kind != ERROR_CANCELED)
        report_problem(error->kind == ERROR_USAGE ? STATUS_USAGE : STATUS_FAILED, "%s", error->message);
}

void report_ignored_bytes(const char *path, uint64_t ignored_from) {
    if (ignored_from)
        report_problem(STATUS_PARTIAL,
                       "%s: offset %" PRIu64 ": the bytes from here on are not compressed data, and were left out",
                       source_display_name(path), ignored_from);
}

Notice report_notice(void) { return (Notice){worst, NO_TIME, slice_of(worst_message)}; }
