#include "base/cpu.h"

#include <limits.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static CpuLevel level;

__attribute__((constructor)) static void detect_level(void) {
    const char *wanted = getenv("TUPLEKIT_CPU");
    if (wanted && strcmp(wanted, "portable") == 0)
        return;
#if defined(__x86_64__)
    __builtin_cpu_init();
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("pclmul"))
        level = CPU_AVX2;
#elif defined(__aarch64__)
    level = CPU_NEON;
#endif
}

CpuLevel cpu_level(void) { return level; }

static bool read_line(const char *path, const char *prefix, char *line, int size) {
    FILE *file = fopen(path, "re");
    bool found = false;
    while (file && !found && fgets(line, size, file))
        found = strncmp(line, prefix, strlen(prefix)) == 0;
    if (file)
        fclose(file);
    return found;
}

/* The least of `limit` and a setting, "AMOUNT [PER]", in this process's cgroup and those above it. */
static uint64_t apply_cgroups(const char *setting, uint64_t limit) {
    char group[PATH_MAX] = "", path[2 * PATH_MAX], line[64];
    if (!read_line("/proc/self/cgroup", "0::", group, sizeof group))
        memcpy(group, "0::/", 5);
    for (char *end = group + strcspn(group, "\n"), *rest; end; end = strrchr(group, '/')) {
        *end = 0;
        snprintf(path, sizeof path, "/sys/fs/cgroup%s/%s", group + 3, setting);
        uint64_t amount = read_line(path, "", line, sizeof line) ? strtoull(line, &rest, 10) : 0;
        uint64_t per = amount ? strtoull(rest, NULL, 10) : 0;
        amount = per ? (amount + per - 1) / per : amount;
        limit = amount && amount < limit ? amount : limit;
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
