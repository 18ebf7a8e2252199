#include "common/tool.h"

#include "base/cpu.h"
#include "base/pool.h"
#include "common/progress.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

static const OutputFile *_Atomic guarded;

static _Atomic bool ends_gently;
static _Atomic unsigned patience;
static _Atomic int asking_signal;
static _Atomic Deadline asked_at;

/* timeout(1) signals both the process and its group, which is one request and not a second. */
enum { ECHO_MILLISECONDS = 250 };

static void end_at_once(int number) {
    const OutputFile *file = guarded;
    if (file && file->temporary[0])
        unlink(file->temporary);
    signal(number, SIG_DFL);
    raise(number);
}

static void end_by_signal(int number) {
    Deadline first = 0, now = deadline_in(0);
    if (ends_gently && number != SIGQUIT && number != SIGALRM) {
        if (atomic_compare_exchange_strong(&asked_at, &first, now)) {
            asking_signal = number;
            alarm(patience);
        }
        if (!first || now < first + ECHO_MILLISECONDS)
            return;
    }
    end_at_once(number == SIGALRM && asking_signal ? asking_signal : number);
}

void tool_end_gently(unsigned seconds) {
    patience = seconds;
    ends_gently = true;
}

bool tool_is_asked_to_end(void) { return asking_signal; }

void tool_give_in(void) { end_at_once(asking_signal); }

void tool_is_ending(void) {
    patience = 0;
    if (asking_signal)
        alarm(0);
}

void tool_guard_output(const OutputFile *file) { guarded = file; }

static void handle_signals(void) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGALRM};
    /* These two come back as errors from write. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaction(fatal[i], &(struct sigaction){.sa_handler = end_by_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

/* A closed standard descriptor would be taken by the next file opened. This keeps it failing instead. */
static void occupy_standard_descriptors(void) {
    for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

bool tool_start(Tool *tool, const Command *command, int argc, char **argv, Error *error) {
    report_start(tool->name = command->name);
    occupy_standard_descriptors();
    handle_signals();
    tool->jobs = UINT64_MAX;
    if (!options_parse(command, argc, argv, tool, &tool->operands, &tool->arena, error))
        return false;
    if (tool->jobs != UINT64_MAX && (tool->jobs < 1 || tool->jobs > POOL_MAX_THREADS))
        return error_usage(error, "--jobs takes 1 to %d", POOL_MAX_THREADS);
    unsigned threads = tool->jobs == UINT64_MAX ? cpu_count() : (unsigned)tool->jobs;
    tool->threads = MIN(threads, (unsigned)POOL_MAX_THREADS);
    tool->output_is_dash = tool->output && strcmp(tool->output, "-") == 0;
    if (tool->output_is_dash)
        tool->output = NULL;
    struct stat status;
    bool piped = !tool->output && fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode);
    tool->decompression = (Decompression){.interrupt = &tool->interrupt, .threads = tool->threads};
    tool->zone = zone_open(tool->zone_name, error);
    return tool->zone && interrupt_open(&tool->interrupt, piped ? STDOUT_FILENO : -1, error);
}

int tool_finish(Tool *tool) {
    const Stats *stats = &tool->stats;
    progress_stop();
    if (tool->shows_stats && report_notice().status != STATUS_USAGE)
        report_message("read %" PRIu64 " rows, %" PRIu64 " bytes, %" PRIu64 " blocks; skipped %" PRIu64
                       " bytes, %" PRIu64 " blocks; wrote %" PRIu64 " rows",
                       (uint64_t)stats->rows_read, (uint64_t)stats->bytes_read, (uint64_t)stats->blocks_read,
                       (uint64_t)stats->bytes_skipped, (uint64_t)stats->blocks_skipped, (uint64_t)stats->rows_written);
    if (tool->interrupt.wake > 0)
        close(tool->interrupt.wake);
    zone_close(tool->zone);
    arena_free(&tool->arena);
    return (int)report_notice().status;
}
