/* tcompress: bytes or tuples, compressed and back. */
#include "base/text.h"
#include "codec/writer.h"
#include "common/progress.h"
#include "common/split.h"
#include "tcompress/checker.h"
#include "tcompress/plain.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_SIZE = 256 * 1024 };

/* One output, and the operands that go into it. */
typedef struct {
    Settings *settings;
    const char *const *paths;
    const ByteRange *ranges;
    size_t count;
    struct stat *before; /* of each, to tell whether it changed */
    const char *target;  /* NULL: standard output, or nowhere for -t and -l */
    char name[PATH_MAX];
    OutputFile file;
} Task;

/* A block that another thread decoded is written from where it lies, but for the start that fetches it. */
static bool copy(Source *plain, OutputFile *file, Error *error) {
    for (Slice lent = {0}, bytes;;) {
        plain->peek_size = lent.size ? 1 : COPY_SIZE;
        Step step = source_peek(plain, 1, DEADLINE_NEVER, &bytes, error);
        if (step != STEP_OK || (file && !output_file_write(file, bytes, error)))
            return step == STEP_END;
        source_skip(plain, bytes.size);
        lent = source_borrow(plain);
        if (file && !output_file_write(file, lent, error))
            return false;
    }
}

static bool name_target(Task *task, const PlainSource *plain, Error *error) {
    const Settings *settings = task->settings;
    const char *path = task->paths[0];
    Slice stem = plain->codec ? codec_strip_ending(path) : slice_of(path);
    bool is_tar = plain->codec && (file_name_ends_with(stem, ".tgz") || file_name_ends_with(stem, ".tbz") ||
                                   file_name_ends_with(stem, ".txz"));
    if (is_tar)
        stem.size -= strlen(".tgz");
    if (!S_ISREG(task->before[0].st_mode))
        return error_set(error, "%s: is not a regular file; use -c or -o", path);
    if (!settings->codec && (stem.size == strlen(path) || !stem.size || stem.data[stem.size - 1] == '/'))
        return error_set(error, "%s: has no codec's ending to take off; use -c or -o", path);
    if (settings->codec && !plain->codec && codec_for_path(path) && !settings->forces)
        return error_set(error, "%s: already has a codec's ending; -C recodes it, and -f compresses it again", path);
    if (snprintf(task->name, sizeof task->name, "%.*s%s%s", SLICE_ARGS(stem), is_tar ? ".tar" : "",
                 settings->codec ? settings->codec->ending : "") >= PATH_MAX)
        return error_set(error, "%s: %s", path, strerror(ENAMETOOLONG));
    task->target = task->name;
    struct stat existing;
    return settings->forces || lstat(task->target, &existing) != 0 ||
           error_set(error, "%s: already exists; -f replaces it", task->target);
}

static bool is_unchanged(const char *path, const struct stat *before) {
    struct stat now;
    return stat(path, &now) == 0 && now.st_ino == before->st_ino && now.st_dev == before->st_dev &&
           now.st_size == before->st_size && memcmp(&now.st_mtim, &before->st_mtim, sizeof now.st_mtim) == 0;
}

static bool is_same_file(const char *path, const struct stat *other) {
    struct stat status;
    return path && stat(path, &status) == 0 && status.st_ino == other->st_ino && status.st_dev == other->st_dev;
}

/* Replacing a file by its own recoding removes it just as --rm does. */
static bool check_replacement(const Task *task, const PlainSource *plain, Error *error) {
    for (size_t i = 0; i < task->count; i++)
        if (is_same_file(task->target, &task->before[i]) &&
            (plain->has_junk || !is_unchanged(task->paths[i], &task->before[i])))
            return error_set(error, "%s: not replaced, as the new file would lack some of its bytes", task->target);
    return true;
}

static void remove_sources(const Task *task, const PlainSource *plain) {
    struct stat written;
    bool is_durable = task->file.target[0] && stat(task->target, &written) == 0;
    for (size_t i = 0; i < task->count; i++) {
        const char *path = task->paths[i];
        if (!file_is_regular(path) || (is_durable && is_same_file(path, &written)))
            continue;
        Status status = plain->has_junk ? STATUS_PARTIAL : STATUS_FAILED;
        if (!is_durable)
            report_problem(status, "%s: not removed, as the output is not a regular file", path);
        else if (plain->has_junk)
            report_problem(status, "%s: not removed, as some of its bytes were left out", path);
        else if (!is_unchanged(path, &task->before[i]))
            report_problem(status, "%s: not removed, as it changed while it was read", path);
        else if (unlink(path) != 0)
            report_problem(STATUS_FAILED, "%s: cannot remove: %s", path, strerror(errno));
    }
}

static bool fill_output(Task *task, PlainSource *plain, Error *error) {
    Settings *settings = task->settings;
    if (isatty(task->file.descriptor)) {
        progress_make_way();
        if ((settings->codec || plain->all_tuples) && !settings->forces)
            return error_usage(error, "will not write binary data to a terminal; redirect it, or use -f");
    }
    if (!settings->codec)
        return copy(&plain->source, &task->file, error);
    uint64_t left_of_frame = 0;
    Compression compression = {
        .codec = settings->codec,
        .level = settings->level == UNSET ? 0 : settings->level,
        .threads = settings->tool.threads,
        .cut = plain->all_tuples ? checker_cut_at_frame : NULL,
        .cut_context = &left_of_frame,
        .interrupt = &settings->tool.interrupt,
    };
    return codec_compress(&compression, &plain->source, &task->file, error);
}

static bool write_output(Task *task, PlainSource *plain, Error *error) {
    if (!output_file_open(&task->file, task->target, error))
        return false;
    tool_guard_output(&task->file);
    task->file.model = task->target == task->name ? &task->before[0] : NULL;
    bool written = fill_output(task, plain, error);
    /* A tuple stream whose producer failed is no result to keep. */
    if (written && task->settings->tool.output && status_is_failure(report_notice().status))
        written = error_canceled(error);
    if (task->target) {
        written = written && check_replacement(task, plain, error) && output_file_commit(&task->file, error);
        output_file_abandon(&task->file);
    }
    tool_guard_output(NULL);
    return written;
}

static void print_listing(const Task *task, const PlainSource *plain) {
    static bool has_header;
    Buffer name = {0};
    uint64_t size = plain->source.position;
    progress_clear();
    if (!has_header && !task->settings->quiet)
        printf("%-13s %14s %14s %7s %8s %-10s %s\n", "codec", "compressed", "uncompressed", "ratio", "blocks",
               "splittable", "name");
    has_header = true;
    text_append_visible(&name, slice_of(task->paths[0]));
    printf("%-13s %14" PRIu64 " %14" PRIu64 " %7.2f %8" PRIu64 " %-10s %s\n",
           plain->codec ? plain->codec->name : "none", plain->stored_size, size,
           plain->stored_size ? (double)size / (double)plain->stored_size : 0, plain->blocks,
           plain->is_splittable || !plain->codec ? "yes" : "no", buffer_string(&name));
    buffer_free(&name);
}

static bool look(const Task *task, PlainSource *plain, Error *error) {
    if (!copy(&plain->source, NULL, error))
        return false;
    if (task->settings->lists)
        print_listing(task, plain);
    else if (task->settings->verbose)
        report_message("%s: %" PRIu64 " bytes are sound, and hold %" PRIu64, source_display_name(task->paths[0]),
                       plain->stored_size, plain->source.position);
    return true;
}

static bool convert(Task *task, PlainSource *plain, Error *error) {
    const Settings *settings = task->settings;
    task->target = settings->tool.output;
    bool needs_name = !task->target && !settings->to_stdout && strcmp(task->paths[0], "-") != 0;
    if ((needs_name && !name_target(task, plain, error)) || !write_output(task, plain, error))
        return false;
    if (settings->verbose)
        report_message("%s: %" PRIu64 " bytes became %" PRIu64 "%s%s", source_display_name(task->paths[0]),
                       plain->stored_size, task->file.size, task->target ? " in " : "",
                       task->target ? task->target : "");
    if (settings->removes && task->target)
        remove_sources(task, plain);
    return true;
}

static bool run_task(Task *task, Error *error) {
    Settings *settings = task->settings;
    bool is_stdin = strcmp(task->paths[0], "-") == 0;
    for (size_t i = 0; i < task->count; i++)
        if (strcmp(task->paths[i], "-") != 0 && stat(task->paths[i], &task->before[i]) != 0)
            return error_system(error, "%s", task->paths[i]);
    if (is_stdin && !settings->forces && isatty(STDIN_FILENO) && (settings->decompresses || isatty(STDOUT_FILENO)))
        return error_usage(error, "no input: name a file, or pipe one in; try --help");
    PlainSource *plain = plain_open(settings, task->paths, task->ranges, task->count, error);
    if (!plain)
        return false;
    bool done = settings->only_looks ? look(task, plain, error) : convert(task, plain, error);
    source_close(&plain->source);
    return done;
}

/* As in gzip, one operand's failure does not stop the others. */
static bool run(Settings *settings, Error *error) {
    Tool *tool = &settings->tool;
    const ByteRange *ranges = split_ranges(tool, tool->operands.items, tool->operands.count, error);
    struct stat *before = ARENA_ZEROED(&tool->arena, struct stat, tool->operands.count);
    if (!ranges || !before)
        return ranges && error_memory(error);
    if (!settings->quiet)
        progress_start(tool, tool->operands.items, ranges, tool->operands.count);
    size_t step = tool->output || tool->split ? tool->operands.count : 1;
    for (size_t i = 0; i < tool->operands.count; i += step) {
        if (run_task(&(Task){settings, tool->operands.items + i, ranges + i, step, before + i, .target = NULL}, error))
            continue;
        if (error->kind != ERROR_FAILED)
            return false;
        report_error(error);
        interrupt_clear(&tool->interrupt);
    }
    return (fflush(stdout) == 0 && close(STDOUT_FILENO) == 0) || errno == EPIPE ||
           error_system(error, "standard output: cannot write");
}

int main(int argc, char **argv) {
    Settings settings = {0};
    Error error;
    if (!settings_read(&settings, argc, argv, &error) || !run(&settings, &error))
        report_error(&error);
    return tool_finish(&settings.tool);
}
