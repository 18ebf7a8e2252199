#include "common/progress.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { DELAY_MILLISECONDS = 1000, TICK_MILLISECONDS = 200, MOST_SECONDS_LEFT = 100 * 3600 - 1 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t stopping;
    pthread_t thread;
    const Tool *tool; /* NULL unless it runs */
    uint64_t total;   /* 0 if unknown */
    Deadline started, hidden_until;
    bool is_shown, stops;
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .stopping = PTHREAD_COND_INITIALIZER};

/* The tools of a pipeline share a process group and a terminal, and agree through record locks on that. */
typedef enum { DRAWS_LINE, SHOWS_ROWS } Role;

static struct flock lock_for(Role role) {
    return (struct flock){.l_type = F_WRLCK, .l_start = 2 * (off_t)getpgrp() + role, .l_len = 1};
}

static bool claim(Role role) {
    struct flock lock = lock_for(role);
    return fcntl(STDERR_FILENO, F_SETLK, &lock) == 0;
}

static bool another_has(Role role) {
    struct flock lock = lock_for(role);
    return fcntl(STDERR_FILENO, F_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static void erase(void) {
    if ((progress.is_shown && !another_has(SHOWS_ROWS)) || (another_has(DRAWS_LINE) && !progress.stops))
        fputs("\r\033[K", stderr);
    progress.is_shown = false;
}

static const char *spell_size(char *text, size_t room, double bytes) {
    const char *unit = "kMGT";
    for (bytes /= 1000; bytes >= 1000 && unit[1]; unit++)
        bytes /= 1000;
    snprintf(text, room, "%.*f %cB", bytes < 100 ? 1 : 0, bytes, *unit);
    return text;
}

static void draw(Deadline now) {
    const Tool *tool = progress.tool;
    uint64_t done = tool->interrupt.bytes_read + tool->stats.bytes_covered;
    double seconds = (double)(now - progress.started) / 1000;
    char line[120], size[16], rate[16];
    int length =
        snprintf(line, sizeof line, "%s: %s read, %s/s", tool->name, spell_size(size, sizeof size, (double)done),
                 spell_size(rate, sizeof rate, (double)done / seconds));
    if (done && done < progress.total) {
        unsigned left = (unsigned)MIN(seconds * (double)(progress.total - done) / (double)done + 1, MOST_SECONDS_LEFT);
        length += snprintf(line + length, sizeof line - (size_t)length, ", %u%%, %u:%02u left",
                           (unsigned)(100.0 * (double)done / (double)progress.total), left / 60, left % 60);
    }
    struct winsize screen = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &screen);
    /* The cursor goes back to the line's start, where any other text will begin. */
    fprintf(stderr, "\r%.*s\033[K\r", screen.ws_col ? MIN(length, screen.ws_col - 1) : length, line);
    progress.is_shown = true;
}

static void *run(void *unused) {
    pthread_mutex_lock(&progress.lock);
    while (!progress.stops) {
        struct timespec until;
        clock_gettime(CLOCK_REALTIME, &until);
        until.tv_nsec += TICK_MILLISECONDS * 1000000L;
        until = (struct timespec){until.tv_sec + until.tv_nsec / 1000000000, until.tv_nsec % 1000000000};
        pthread_cond_timedwait(&progress.stopping, &progress.lock, &until);
        /* Rows on the screen are progress enough, and a job in the background must not disturb the prompt. */
        Deadline now = deadline_in(0);
        if (!progress.stops && now >= progress.hidden_until && tcgetpgrp(STDERR_FILENO) == getpgrp() &&
            !another_has(SHOWS_ROWS) && claim(DRAWS_LINE))
            draw(now);
    }
    erase();
    pthread_mutex_unlock(&progress.lock);
    return unused;
}

/* False, with the total unchanged, unless all are regular files. */
static bool add_up_sizes(const char *const *paths, const ByteRange *ranges, size_t count, uint64_t *total) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        struct stat status;
        if (!file_status(paths[i], &status) || !S_ISREG(status.st_mode))
            return false;
        uint64_t size = (uint64_t)status.st_size;
        sum += MIN(ranges[i].end, size) - MIN(ranges[i].start, size);
    }
    *total = sum;
    return true;
}

void progress_start(Tool *tool, const char *const *paths, const ByteRange *ranges, size_t count) {
    const char *terminal = getenv("TERM");
    if (!isatty(STDERR_FILENO) || !terminal || strcmp(terminal, "dumb") == 0)
        return;
    bool is_known = add_up_sizes(paths, ranges, count, &progress.total);
    progress.started = deadline_in(0);
    /* A tool that knows how much there is to read gets the first chance. */
    progress.hidden_until = progress.started + DELAY_MILLISECONDS + (is_known ? 0 : 2 * TICK_MILLISECONDS);
    progress.tool = tool;
    if (pthread_create(&progress.thread, NULL, run, NULL) != 0)
        progress.tool = NULL;
}

void progress_clear(void) {
    if (!isatty(STDERR_FILENO))
        return;
    pthread_mutex_lock(&progress.lock);
    erase();
    progress.hidden_until = deadline_in(DELAY_MILLISECONDS);
    pthread_mutex_unlock(&progress.lock);
}

void progress_stop(void) {
    if (!progress.tool)
        return;
    pthread_mutex_lock(&progress.lock);
    progress.stops = true;
    pthread_cond_signal(&progress.stopping);
    pthread_mutex_unlock(&progress.lock);
    pthread_join(progress.thread, NULL);
    progress.tool = NULL;
}

void progress_make_way(void) {
    static bool made;
    if (made || !isatty(STDERR_FILENO))
        return;
    made = true;
    progress_stop();
    claim(SHOWS_ROWS);
    progress.stops = false;
    erase();
}
