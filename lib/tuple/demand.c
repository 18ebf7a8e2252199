#include "tuple/demand.h"

#include "base/crc32c.h"

#include <fcntl.h>

enum { COMPLETE_PLACE, TIME_PLACE, FIRST_NAME_PLACE, NAME_PREFIX = 256 };

static off_t place_of(Slice name) {
    uint8_t folded[NAME_PREFIX];
    size_t size = MIN(name.size, sizeof folded);
    for (size_t i = 0; i < size; i++)
        folded[i] = ascii_lower(name.data[i]);
    return FIRST_NAME_PLACE + (off_t)crc32c((Slice){folded, size});
}

static bool lock(int pipe, off_t place) {
    return fcntl(pipe, F_SETLK, &(struct flock){.l_type = F_RDLCK, .l_start = place, .l_len = 1}) == 0;
}

/* -1 if it cannot be told. */
static int is_locked(int pipe, off_t place) {
    struct flock probe = {.l_type = F_WRLCK, .l_start = place, .l_len = 1};
    return fcntl(pipe, F_GETLK, &probe) == 0 ? probe.l_type != F_UNLCK : -1;
}

void demand_publish(int pipe, const Slice *names, size_t count, bool time_too) {
    for (size_t i = 0; i < count; i++)
        if (!lock(pipe, place_of(names[i])))
            return;
    if (!time_too || lock(pipe, TIME_PLACE))
        lock(pipe, COMPLETE_PLACE);
}

bool demand_is_known(int pipe) { return is_locked(pipe, COMPLETE_PLACE) == 1; }

bool demand_includes(int pipe, Slice name, bool is_time) {
    return is_locked(pipe, place_of(name)) != 0 || (is_time && is_locked(pipe, TIME_PLACE) != 0);
}
