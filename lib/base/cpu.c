#include "base/cpu.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static CpuLevel level;
static bool has_avx512;

__attribute__((constructor)) static void detect_level(void) {
    const char *wanted = getenv("TUPLEKIT_CPU");
    if (wanted && strcmp(wanted, "portable") == 0)
        return;
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul"))
        level = CPU_AVX2;
    has_avx512 = level == CPU_AVX2 && !(wanted && strcmp(wanted, "avx2") == 0) && __builtin_cpu_supports("avx512bw") &&
                 __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vpopcntdq");
#elif defined(__aarch64__)
    level = CPU_NEON;
#endif
}

CpuLevel cpu_level(void) { return level; }

bool cpu_has_avx512(void) { return has_avx512; }

static bool read_line(const char *path, const char *prefix, char *line, int size) {
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    if (file)
        fclose(file);
    return found;
}

/* A setting of the form "AMOUNT [PER]", rounded up. 0 if it is missing, or "max". */
static uint64_t read_limit(const char *group, const char *setting) {
    char path[2 * PATH_MAX], line[64], *rest;
    snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group, setting);
    if (!read_line(path, "", line, sizeof line))
        return 0;
    uint64_t amount = strtoull(line, &rest, 10);
    uint64_t per = strtoull(rest, NULL, 10);
    return per ? (amount + per - 1) / per : amount;
}

/* The least of `limit` and a setting in this process's cgroup and those above it. */
static uint64_t apply_cgroups(const char *setting, uint64_t limit) {
    char line[PATH_MAX] = "", *group = line + strlen("0::");
    if (!read_line("/proc/self/cgroup", "0::", line, sizeof line))
        memcpy(group, "/", sizeof "/");
    for (char *end = group + strcspn(group, "\n"); end; end = strrchr(group, '/')) {
        *end = 0;
        uint64_t amount = read_limit(group, setting);
        if (amount && amount < limit)
            limit = amount;
    }
    return limit;
}

unsigned cpu_count(void) {
    cpu_set_t set;
    long count = sched_getaffinity(0, sizeof set, &set) == 0 ? CPU_COUNT(&set) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 1 ? (unsigned)apply_cgroups("cpu.max", (uint64_t)count) : 1;
}

uint64_t cpu_memory(void) {
    uint64_t size = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    /* The second is where version 1 of cgroups shows a container its limit. */
    return apply_cgroups("memory/memory.limit_in_bytes", apply_cgroups("memory.max", size));
}

int64_t cpu_microseconds(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

void cpu_make_way(void) {
    enum { LONG_WAIT = 2000, PAUSE_PER_WAIT = 8 };
    static _Atomic int64_t paused_until;
    int64_t start = cpu_microseconds(CLOCK_MONOTONIC);
    if (start < paused_until)
        return;
    sched_yield();
    int64_t wait = cpu_microseconds(CLOCK_MONOTONIC) - start;
    if (wait > LONG_WAIT)
        paused_until = start + PAUSE_PER_WAIT * wait;
}
