/* The pieces that web servers' log formats share: their time stamp and their escapes. */
#ifndef SPLITLINES_LOG_TEXT_H
#define SPLITLINES_LOG_TEXT_H

#include "splitlines/parser.h"
#include "splitlines/times.h"

/* 04/Mar/2021:10:00:00 +0000 */
enum { WEB_TIME_SIZE = 26 };

/* The last date and zone that were read, which the next line nearly always shares. Zero-initialise it. */
typedef struct {
    uint64_t date, zone;
    uint32_t year;
    int64_t midnight;
} WebDay;

bool web_day_read(WebDay *day, const uint8_t *text);

/* Reads WEB_TIME_SIZE bytes as seconds since 1970. */
static inline bool web_time_read(WebDay *day, const uint8_t *text, int64_t *seconds) {
    bool known =
        day->date == load64(text) && day->year == load32(text + 8) && day->zone == load64(text + 18) >> 16 && day->date;
    int32_t clock = calendar_read_clock(text + 12);
    if (UNLIKELY(!known && !web_day_read(day, text)))
        return false;
    *seconds = day->midnight + clock;
    return clock >= 0;
}

/* Whether an odd number of backslashes, from `start` on, stands before `at`. */
static inline bool log_is_escaped(const uint8_t *start, const uint8_t *at) {
    const uint8_t *first = at;
    while (first > start && first[-1] == '\\')
        first--;
    return (at - first) % 2;
}

/* Method, path and protocol, given where the first space is. An odd request goes whole into the path. */
ALWAYS_INLINE void log_split_request(const uint8_t *text, size_t start, size_t space, size_t end, Span parts[3]) {
    bool regular = end >= space + 9 && is_letter(text[start]) && is_letter(text[space - 1]);
    size_t protocol = regular && load32(text + end - 9) == load32(" HTT") ? end - 8 : end - 6;
    regular = regular && protocol > space + 2 && load32(text + protocol - 1) == load32(" HTT") &&
              load16(text + protocol + 3) == load16("P/");
    parts[0] = regular ? span_between(start, space) : NULL_SPAN;
    parts[1] = regular ? span_between(space + 1, protocol - 1) : span_between(start, end);
    parts[2] = regular ? span_between(protocol, end) : NULL_SPAN;
}

/* Undoes \", \\, \n, \xNN and the like. */
uint8_t *log_unescape(uint8_t *to, Slice value);
/* Does so for the selected rows that need it. */
void log_unescape_spans(Parser *parser, Span *spans);

#endif
