#include "common/split.h"

#include <sys/stat.h>
#include <unistd.h>

/* A missing number keeps its default. */
static bool parse_pair(const char *text, char separator, uint64_t *first, uint64_t *second) {
    char before[32] = "";
    const char *middle = strchr(text, separator);
    if (!middle || middle - text >= (ptrdiff_t)sizeof before)
        return false;
    memcpy(before, text, (size_t)(middle - text));
    return (!*before || options_parse_count(before, first)) && (!middle[1] || options_parse_count(middle + 1, second));
}

static bool find_size(const char *path, uint64_t *size, Error *error) {
    struct stat status;
    if ((strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &status) : stat(path, &status)) != 0)
        return error_system(error, "%s", source_display_name(path));
    *size = (uint64_t)status.st_size;
    return S_ISREG(status.st_mode) ||
           error_usage(error, "%s: --split and --range need a regular file, whose size is known",
                       source_display_name(path));
}

static bool choose_whole_range(const Tool *tool, size_t count, uint64_t total, ByteRange *whole, Error *error) {
    uint64_t part = 0, parts = 0;
    *whole = WHOLE_FILE;
    if (tool->range && (tool->split || count != 1))
        return error_usage(error, "--range takes one file, and no --split");
    if (tool->range)
        return (parse_pair(tool->range, ':', &whole->start, &whole->end) && whole->start <= whole->end) ||
               error_usage(error, "--range: '%s' is not START:END, two byte offsets in order", tool->range);
    if (!parse_pair(tool->split, '/', &part, &parts) || part < 1 || part > parts)
        return error_usage(error, "--split: '%s' is not K/N, with K from 1 to N", tool->split);
    *whole = (ByteRange){(uint64_t)((Uint128)total * (part - 1) / parts), (uint64_t)((Uint128)total * part / parts)};
    return true;
}

ByteRange *split_ranges(Tool *tool, const char *const *paths, size_t count, Error *error) {
    ByteRange *ranges = ARENA_ARRAY(&tool->arena, ByteRange, count), whole;
    bool splits = tool->split || tool->range, sized = ranges || error_memory(error);
    uint64_t total = 0;
    for (size_t i = 0; sized && i < count; i++) {
        ranges[i] = WHOLE_FILE;
        sized = !splits || find_size(paths[i], &ranges[i].end, error);
        total += ranges[i].end;
    }
    if (!sized || !splits)
        return sized ? ranges : NULL;
    if (!choose_whole_range(tool, count, total, &whole, error))
        return NULL;
    for (uint64_t i = 0, start = 0, size; i < count; i++, start += size) {
        size = ranges[i].end;
        ranges[i] =
            (ByteRange){MIN(whole.start - MIN(whole.start, start), size), MIN(whole.end - MIN(whole.end, start), size)};
        /* A log may have grown since. An empty file goes to every part, where it does no harm or is reported. */
        if (!size || (ranges[i].end == size && ranges[i].start < size))
            ranges[i].end = UINT64_MAX;
    }
    return ranges;
}
