/* Looking ahead for the schemas of the streams in a source. */
#include "base/file.h"
#include "tuple/reader.h"

#include <sys/stat.h>

enum { LOOK_AHEAD = 1024 * 1024, INSIDE_MILLISECONDS = 5, BETWEEN_MILLISECONDS = 70 };

typedef struct {
    SchemaUnion *all;
    Arena scratch;
    Buffer bytes;
    bool conflict; /* the only failure that the survey reports */
    Error *error;
} Survey;

static bool add_schema(Survey *survey, const FrameHeader *header, const uint8_t *payload) {
    Schema schema;
    uint32_t first;
    Error ignored;
    arena_reset(&survey->scratch);
    if (!frame_check_payload(header, payload, &ignored) ||
        !frame_parse_schema((Slice){payload, header->size}, &schema, &first, &survey->scratch, &ignored))
        return false;
    survey->conflict = !first && !schema_union_add(survey->all, &schema, NULL, survey->error);
    return !survey->conflict;
}

/* Passes over the frames that may come before a stream's first schema. */
static bool survey_stored_stream(Survey *survey, int file, uint64_t at) {
    Error ignored;
    for (FrameHeader header;; at += FRAME_HEADER_SIZE + header.size) {
        uint8_t bytes[FRAME_HEADER_SIZE];
        if (!file_read_at(file, bytes, sizeof bytes, at, &ignored) || !frame_parse_header(bytes, &header, &ignored))
            return false;
        if (header.kind == FRAME_END || header.kind == FRAME_BATCH)
            return true;
        if (header.kind != FRAME_SCHEMA)
            continue;
        uint8_t *payload = buffer_reserve(&survey->bytes, header.size);
        return payload && file_read_at(file, payload, header.size, at + sizeof bytes, &ignored) &&
               add_schema(survey, &header, payload);
    }
}

/* Each stream ends with its own length, so a file's streams are found from the back without reading them. */
static bool survey_file(Survey *survey, int file) {
    struct stat status;
    Error ignored;
    Buffer starts = {0};
    bool sound = fstat(file, &status) == 0;
    for (uint64_t end = sound ? (uint64_t)status.st_size : 0, size = 0; sound && end; end -= size) {
        sound = end >= 8 && file_read_at(file, &size, 8, end - 8, &ignored) && size >= FRAME_HEADER_SIZE && size <= end;
        buffer_append_number(&starts, end - size, 8);
    }
    sound &= !starts.failed;
    for (size_t i = BUFFER_COUNT(&starts, uint64_t); sound && i-- > 0;)
        sound = survey_stored_stream(survey, file, BUFFER_ITEMS(&starts, uint64_t)[i]);
    buffer_free(&starts);
    return sound;
}

/* Returns whether the source ended, or the stream in progress is a live one, which is taken to be the last. */
static bool survey_ahead(Survey *survey, Source *source) {
    Error ignored;
    Deadline first_seen = DEADLINE_NEVER;
    bool live = false, between = false;
    FrameHeader header;
    for (size_t at = 0; at < LOOK_AHEAD; at += FRAME_HEADER_SIZE + header.size) {
        Slice bytes;
        int patience = live && !between ? INSIDE_MILLISECONDS : BETWEEN_MILLISECONDS;
        Deadline deadline = first_seen == DEADLINE_NEVER ? DEADLINE_NEVER : first_seen + patience;
        Step step = source_peek(source, at + FRAME_HEADER_SIZE, deadline, &bytes, &ignored);
        if (step != STEP_OK || !frame_parse_header(bytes.data + at, &header, &ignored))
            return step == STEP_END || (live && !between);
        between = header.kind == FRAME_END;
        if (header.kind == FRAME_BATCH && (header.size > LOOK_AHEAD || (live && at + header.size > LOOK_AHEAD / 8)))
            return live;
        if (header.kind != FRAME_BEGIN && header.kind != FRAME_SCHEMA)
            continue;
        if (source_peek(source, at + FRAME_HEADER_SIZE + header.size, DEADLINE_NEVER, &bytes, &ignored) != STEP_OK)
            return false;
        const uint8_t *payload = bytes.data + at + FRAME_HEADER_SIZE;
        if (header.kind == FRAME_BEGIN)
            live = payload[0] & BEGIN_LIVE;
        else if (!add_schema(survey, &header, payload))
            return false;
        if (header.kind == FRAME_SCHEMA && first_seen == DEADLINE_NEVER)
            first_seen = deadline_in(0);
    }
    return live;
}

bool tuple_survey(Source *source, SchemaUnion *all, bool *settled, Error *error) {
    Survey survey = {.all = all, .error = error};
    if (source->file < 0 || (!survey_file(&survey, source->file) && !survey.conflict))
        *settled &= survey_ahead(&survey, source);
    arena_free(&survey.scratch);
    buffer_free(&survey.bytes);
    return !survey.conflict;
}
