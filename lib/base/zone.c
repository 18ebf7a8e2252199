#include "base/zone.h"

#include "base/calendar.h"

#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Days outside the years 1 to 9999 take the offset of the nearest day inside. */
enum { FIRST_DAY = -719163, DAY_COUNT = 3652061 };
/* A day's three fields share a word. BIAS keeps its offsets above 0, so that 0 is a day not yet studied. */
enum { FIELD_BITS = 20, FIELD_MASK = (1 << FIELD_BITS) - 1, BIAS = 1 << 19 };

struct Zone {
    const char *name; /* NULL: the local zone */
    int32_t fixed_offset;
    /* For each day: its first offset, its last, and the second at which one gives way to the other. */
    _Atomic uint64_t *days;
};

static bool has_rules(const char *name) {
    const char *folder = getenv("TZDIR");
    char path[PATH_MAX], magic[4] = "";
    snprintf(path, sizeof path, "%s/%s", folder && *folder ? folder : "/usr/share/zoneinfo", name);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = fread(magic, sizeof magic, 1, file) == 1 && memcmp(magic, "TZif", sizeof magic) == 0;
    fclose(file);
    return found;
}

Zone *zone_open(const char *name, Error *error) {
    int32_t offset = 0;
    if (name && slice_is_word(slice_of(name), "local"))
        name = NULL;
    const char *local = getenv("TZ");
    bool fixed = name ? calendar_parse_offset(slice_of(name), &offset) : local && strcmp(local, "UTC") == 0;
    /* The C library would quietly take an unknown zone for UTC. */
    if (name && !fixed && !has_rules(name)) {
        (void)error_usage(error,
                          "unknown time zone '%s'; use a name from the tzdata package such as Europe/Paris, "
                          "UTC, or an offset such as +05:30",
                          name);
        return NULL;
    }
    Zone *zone = malloc(sizeof *zone);
    if (zone)
        *zone = (Zone){name, offset, fixed ? NULL : calloc(DAY_COUNT, sizeof *zone->days)};
    if (zone && (fixed || zone->days))
        return zone;
    free(zone);
    (void)error_memory(error);
    return NULL;
}

void zone_close(Zone *zone) {
    if (zone)
        free((void *)zone->days);
    free(zone);
}

static uint64_t ask_library(int64_t instant) {
    struct tm parts = {0};
    localtime_r(&(time_t){instant}, &parts);
    return (uint64_t)(parts.tm_gmtoff + BIAS);
}

/* The C library has one zone at a time, named by TZ. Call with the lock held. */
static void select_zone(const char *name) {
    static const char *local, *selected;
    static bool started;
    if (!started)
        local = getenv("TZ");
    if (started && name == selected)
        return;
    if (name || local)
        setenv("TZ", name ? name : local, 1);
    else
        unsetenv("TZ");
    tzset();
    started = true;
    selected = name;
}

static uint64_t study_day(const Zone *zone, int64_t start) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    select_zone(zone->name);
    int64_t low = 0, high = SECONDS_PER_DAY - 1;
    uint64_t first = ask_library(start), last = ask_library(start + high);
    while (first != last && high - low > 1) {
        int64_t middle = (low + high) / 2;
        if (ask_library(start + middle) == first)
            low = middle;
        else
            high = middle;
    }
    pthread_mutex_unlock(&lock);
    return first | last << FIELD_BITS | (uint64_t)high << 2 * FIELD_BITS;
}

int32_t zone_offset(const Zone *zone, int64_t instant) {
    if (!zone || !zone->days)
        return zone ? zone->fixed_offset : 0;
    int64_t day = floor_divide(instant, SECONDS_PER_DAY);
    day = MIN(MAX(day, FIRST_DAY), FIRST_DAY + DAY_COUNT - 1);
    uint64_t entry = atomic_load_explicit(&zone->days[day - FIRST_DAY], memory_order_relaxed);
    if (!entry) {
        entry = study_day(zone, day * SECONDS_PER_DAY);
        atomic_store_explicit(&zone->days[day - FIRST_DAY], entry, memory_order_relaxed);
    }
    bool changed = instant >= day * SECONDS_PER_DAY + (int64_t)(entry >> 2 * FIELD_BITS);
    return (int32_t)((changed ? entry >> FIELD_BITS : entry) & FIELD_MASK) - BIAS;
}

int64_t zone_to_instant(const Zone *zone, int64_t wall_clock) {
    int32_t before = zone_offset(zone, wall_clock - SECONDS_PER_DAY);
    int32_t after = zone_offset(zone, wall_clock + SECONDS_PER_DAY);
    bool later = before != after && zone_offset(zone, wall_clock - before) != before &&
                 zone_offset(zone, wall_clock - after) == after;
    return wall_clock - (later ? after : before);
}
