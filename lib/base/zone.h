/* Time zones. The C library knows the rules; a Zone remembers its answers by day, for any number of threads. */
#ifndef BASE_ZONE_H
#define BASE_ZONE_H

#include "base/error.h"

#include <stdint.h>

/* Everywhere, a NULL zone is UTC. */
typedef struct Zone Zone;

/* `name` is Area/City, UTC, an offset such as +05:30, or NULL or "local" for the local zone. Borrows it. */
Zone *zone_open(const char *name, Error *error);
void zone_close(Zone *zone);

/* Seconds east of UTC at an instant. */
int32_t zone_offset(const Zone *zone, int64_t instant);
/* In a repeated hour the earlier instant wins; a time in a skipped hour moves forward by the gap. */
int64_t zone_to_instant(const Zone *zone, int64_t wall_clock);

#endif
