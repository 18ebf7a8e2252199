#include "common/split.h"

#include <sys/stat.h>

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
    if (!file_status(path, &status))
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

/* The part of `whole` that lies in a file of `size` bytes, which begins at `start` among the files. */
static ByteRange range_in_file(ByteRange whole, uint64_t start, uint64_t size) {
    ByteRange range = {MIN(whole.start - MIN(whole.start, start), size), MIN(whole.end - MIN(whole.end, start), size)};
    /* A log may have grown since. An empty file goes to every part, where it does no harm or is reported. */
    if (!size || (range.end == size && range.start < size))
        range.end = UINT64_MAX;
    return range;
}

static bool narrow_ranges(const Tool *tool, const char *const *paths, ByteRange *ranges, size_t count, Error *error) {
    uint64_t total = 0, start = 0;
    for (size_t i = 0; i < count; i++) {
        if (!find_size(paths[i], &ranges[i].end, error))
            return false;
        total += ranges[i].end;
    }
    ByteRange whole;
    if (!choose_whole_range(tool, count, total, &whole, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        uint64_t size = ranges[i].end;
        ranges[i] = range_in_file(whole, start, size);
        start += size;
    }
    return true;
}

ByteRange *split_ranges(Tool *tool, const char *const *paths, size_t count, Error *error) {
    ByteRange *ranges = ARENA_ARRAY(&tool->arena, ByteRange, count);
    if (!ranges) {
        (void)error_memory(error);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        ranges[i] = WHOLE_FILE;
    if ((tool->split || tool->range) && !narrow_ranges(tool, paths, ranges, count, error))
        return NULL;
    return ranges;
}
