/* The pieces that web servers' log formats share: their time stamp and their escapes. */
#ifndef SPLITLINES_LOG_TEXT_H
#define SPLITLINES_LOG_TEXT_H

#include "splitlines/parser.h"

/* 04/Mar/2021:10:00:00 +0000 */
enum { WEB_TIME_SIZE = 26 };

/* The last date and zone that were read, which the next line nearly always shares. Zero-initialise it. */
typedef struct {
    uint64_t date, zone;
    uint32_t year;
    int64_t midnight;
} WebDay;

bool web_day_read(WebDay *day, const uint8_t *text);

/* The seconds in HH:MM:SS, or -1. */
static inline int32_t log_clock_seconds(const uint8_t *text) {
    const uint64_t colons = UINT64_C(0x0000ff0000ff0000), ones = UINT64_MAX / 255;
    uint64_t digits = load64(text) ^ load64("00:00:00");
    uint64_t pairs = digits * 10 + (digits >> 8);
    unsigned hours = pairs & 0xff, minutes = pairs >> 24 & 0xff, seconds = pairs >> 48 & 0xff;
    if ((digits & colons) | ((digits | (digits + ones * 6)) & ones * 0xf0) || hours > 23 || minutes > 59 ||
        seconds > 59U + (minutes == 59))
        return -1;
    return (int32_t)(hours * 3600 + minutes * 60 + seconds);
}

/* Reads WEB_TIME_SIZE bytes as seconds since 1970. */
static inline bool web_time_read(WebDay *day, const uint8_t *text, int64_t *seconds) {
    bool known =
        day->date == load64(text) && day->year == load32(text + 8) && day->zone == load64(text + 18) >> 16 && day->date;
    int32_t clock = log_clock_seconds(text + 12);
    if (UNLIKELY(!known && !web_day_read(day, text)))
        return false;
    *seconds = day->midnight + clock;
    return clock >= 0;
}

/* Undoes \", \\, \n, \xNN and the like. */
uint8_t *log_unescape(uint8_t *to, Slice value);
/* Does so for the selected rows that need it. */
void log_unescape_spans(Parser *parser, Span *spans);

#endif
