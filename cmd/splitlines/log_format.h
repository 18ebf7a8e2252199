/* A pasted nginx log_format or Apache LogFormat, as a list of fields and the text between them. */
#ifndef SPLITLINES_LOG_FORMAT_H
#define SPLITLINES_LOG_FORMAT_H

#include "tuple/schema.h"

typedef enum {
    PART_TEXT,
    PART_COUNT, /* digits or a dash */
    PART_TIME,  /* as in an access log, or ISO 8601 */
    PART_EPOCH,
    PART_REQUEST,  /* three fields: method, path and protocol */
    PART_LIST,     /* text that may hold ", " or " : " */
    PART_ATTEMPTS, /* such a list of numbers, which are added up */
} PartKind;

typedef struct {
    PartKind kind;
    uint32_t field;
    Slice after; /* the text that follows it */
} LogPart;

typedef struct LogFormat {
    Slice before;
    LogPart *parts;
    size_t count;
    Schema schema;
    bool escapes_as_json;
} LogFormat;

/* From the arena. Failures are usage errors. */
const LogFormat *log_format_compile(const char *pasted, Arena *arena, Error *error);

#endif
