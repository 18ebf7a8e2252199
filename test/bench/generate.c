/* Writes a day of seeded web traffic: `generate access|csv|jsonl|logfmt|syslog|log4j ROWS [SEED]`. */
#include "base/time_format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { START = 1772323200 /* 2026-03-01 */ };

typedef struct {
    uint64_t id, user, bytes, latency;
    int64_t time;
    int status;
    const char *method;
    char client[20], path[80], agent[120];
} Request;

static uint64_t mix(uint64_t value) {
    value = (value ^ value >> 31) * UINT64_C(0x9e3779b97f4a7c15);
    value = (value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return value ^ value >> 32;
}

static uint64_t state;

static uint64_t below(uint64_t limit) { return mix(++state) % limit; }

/* Small numbers are far likelier, as popular pages are. */
static uint64_t skewed(uint64_t limit) { return below(below(below(limit) + 1) + 1); }

static Request make_request(uint64_t row, uint64_t rows) {
    static const char *const words[] = {"api", "users", "orders", "static", "img", "search", "cart", "login"};
    static const char *const methods[] = {"GET", "GET", "GET", "GET", "GET", "GET", "POST", "PUT"};
    static const int odd_statuses[] = {304, 304, 304, 301, 404, 404, 403, 500, 500, 503};
    Request request = {.id = row, .time = START + (int64_t)(row * SECONDS_PER_DAY / rows + below(3))};
    request.user = below(1000000);
    request.bytes = 200 + skewed(90000);
    request.latency = 100 + skewed(40000);
    request.status = below(5) ? 200 : odd_statuses[below(COUNT_OF(odd_statuses))];
    request.method = methods[below(COUNT_OF(methods))];
    uint64_t client = mix(skewed(100000) + 1), page = skewed(20000), agent = skewed(300);
    snprintf(request.client, sizeof request.client, "10.%d.%d.%d", (uint8_t)client, (uint8_t)(client >> 8),
             (uint8_t)(client >> 16));
    snprintf(request.path, sizeof request.path, "/%s/%s/%" PRIu64 "%s", words[page % 8], words[page / 8 % 8], page,
             page % 3 ? "" : "?page=2");
    snprintf(request.agent, sizeof request.agent,
             agent % 5
                 ? "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/%d.0 Safari/537.36"
                 : "curl/8.%d.0",
             (int)agent);
    return request;
}

static const char *spell_time(Buffer *text, const char *format, int64_t time) {
    text->size = 0;
    time_format_write(text, slice_of(format), time, 0, 0);
    return buffer_string(text);
}

static bool print_request(const char *format, const Request *r, Buffer *time) {
    const char *level = r->status >= 500 ? "ERROR" : r->status >= 400 ? "WARN" : "INFO";
    int whole = (int)(r->latency / 100), hundredths = (int)(r->latency % 100);
    if (strcmp(format, "access") == 0)
        return printf("%s - - [%s +0000] \"%s %s HTTP/1.1\" %d %" PRIu64 " \"https://example.org/\" \"%s\"\n",
                      r->client, spell_time(time, "%d/%b/%Y:%T", r->time), r->method, r->path, r->status, r->bytes,
                      r->agent) > 0;
    if (strcmp(format, "syslog") == 0)
        return printf("%s web%d app%d[%d]: %s %s %d from %s\n", spell_time(time, "%b %e %T", r->time),
                      (int)(r->user % 9), r->status % 7, (int)(r->user % 30000), r->method, r->path, r->status,
                      r->client) > 0;
    if (strcmp(format, "log4j") == 0)
        return printf("%s,%03d %s [main] shop.Web: %s %s%s\n", spell_time(time, "%F %T", r->time), (int)(r->id % 1000),
                      level, r->method, r->path,
                      r->status == 503 ? "\njava.io.IOException: timed out\n\tat shop.Web.serve(Web.java:12)" : "") > 0;
#define FIELDS \
    r->id, spell_time(time, "%FT%TZ", r->time), level, r->client, r->user, r->method, r->path, r->status, r->bytes, \
        whole, hundredths, r->agent
    if (strcmp(format, "csv") == 0)
        return printf("%" PRIu64 ",%s,%s,%s,%" PRIu64 ",%s,%s,%d,%" PRIu64 ",%d.%02d,\"%s\"\n", FIELDS) > 0;
    if (strcmp(format, "logfmt") == 0)
        return printf("id=%" PRIu64 " time=%s level=%s client=%s user=%" PRIu64
                      " method=%s path=%s status=%d bytes=%" PRIu64 " latency=%d.%02d agent=\"%s\"\n",
                      FIELDS) > 0;
    return strcmp(format, "jsonl") == 0 &&
           printf("{\"id\":%" PRIu64 ",\"time\":\"%s\",\"level\":\"%s\",\"client\":\"%s\",\"user\":%" PRIu64
                  ",\"method\":\"%s\",\"path\":\"%s\","
                  "\"status\":%d,\"bytes\":%" PRIu64 ",\"latency\":%d.%02d,\"agent\":\"%s\"}\n",
                  FIELDS) > 0;
}

int main(int argc, char **argv) {
    uint64_t rows = argc > 2 ? strtoull(argv[2], NULL, 10) : 0;
    state = mix(argc > 3 ? strtoull(argv[3], NULL, 10) : 1);
    Buffer time = {0};
    bool printed = rows > 0;
    if (printed && strcmp(argv[1], "csv") == 0)
        puts("id,time,level,client,user,method,path,status,bytes,latency,agent");
    for (uint64_t row = 0; printed && row < rows; row++) {
        Request request = make_request(row, rows);
        printed = print_request(argv[1], &request, &time);
    }
    buffer_free(&time);
    if (printed && fflush(stdout) == 0)
        return 0;
    fputs("usage: generate access|csv|jsonl|logfmt|syslog|log4j ROWS [SEED]\n", stderr);
    return 2;
}
