/* A source that converts another's character set to UTF-8. */
#include "splitlines/adapters.h"

#include <errno.h>
#include <iconv.h>
#include <inttypes.h>

typedef struct {
    Source source;
    iconv_t converter;
    const char *encoding;
    Buffer converted; /* iconv writes whole characters only, and a reader may ask for less */
    size_t converted_used;
} RecodeSource;

static Step convert(RecodeSource *recode, Deadline deadline, Error *error) {
    Source *below = recode->source.below;
    recode->converted.size = recode->converted_used = 0;
    for (size_t wanted = 1; recode->converted.size == 0;) {
        Slice input;
        Step step = source_peek(below, wanted, deadline, &input, error);
        if (step == STEP_END && input.size)
            return step_from(error_set(error, "ends inside a %s character", recode->encoding));
        if (step != STEP_OK)
            return step;
        size_t left = input.size, room = 4 * input.size + 16;
        char *from = (char *)input.data, *to = (char *)buffer_reserve(&recode->converted, room);
        if (!to)
            return step_from(error_memory(error));
        bool invalid = iconv(recode->converter, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
        source_skip(below, input.size - left);
        buffer_end_at(&recode->converted, (uint8_t *)to);
        if (invalid && recode->converted.size == 0)
            return step_from(error_set(error, "offset %" PRIu64 ": not valid %s; check --encoding", below->position,
                                       recode->encoding));
        wanted = left + 1;
    }
    return STEP_OK;
}

static Step fill_recoded(Source *source, uint8_t *to, size_t room, size_t *size, Deadline deadline, Error *error) {
    RecodeSource *recode = (RecodeSource *)source;
    Step step = recode->converted_used < recode->converted.size ? STEP_OK : convert(recode, deadline, error);
    if (step != STEP_OK)
        return step;
    *size = slice_give(buffer_slice(&recode->converted), &recode->converted_used, to, room);
    return STEP_OK;
}

static void release_recoded(Source *source) {
    RecodeSource *recode = (RecodeSource *)source;
    iconv_close(recode->converter);
    buffer_free(&recode->converted);
}

Source *recode_stack(Source *below, const char *encoding, Error *error) {
    RecodeSource *recode = source_create(sizeof *recode, below, error);
    if (!recode)
        return NULL;
    recode->converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)recode->converter == -1) {
        (void)error_usage(error, "unknown encoding '%s'; 'iconv -l' lists them", encoding);
        source_close(&recode->source);
        return NULL;
    }
    recode->encoding = encoding;
    recode->source.fill = fill_recoded;
    recode->source.release = release_recoded;
    return &recode->source;
}
