/*
 * Files may begin alike, so several can fit one mark. Any choice among those gives the same lines, as long as
 * each mark is used once and a copy is not taken for a file of its own.
 */
#include "splitlines/lineage.h"

#include "base/names.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { TRIES_FOR_SIZES = 8, MOST_TRIES = 500, PAUSE_MICROSECONDS = 4000 };

typedef struct {
    Lineage *lineage;
    const Mark *marks;
    size_t count;
    Heir **own;    /* by mark: the file that it was, if that still begins as it did */
    bool *is_lost; /* by mark: no file continues it so far */
    Names ids, paths;
    Error *error;
    bool failed; /* ERROR_CANCELED: a file moved meanwhile */
} Tracer;

static void fail_for_memory(Tracer *tracer) {
    (void)error_memory(tracer->error);
    tracer->failed = true;
}

static int open_file(Tracer *tracer, const Heir *heir) {
    int descriptor = tracer->failed ? -1 : rotation_open(heir->file, tracer->error);
    tracer->failed = descriptor < 0;
    return descriptor;
}

Source *lineage_decode(int descriptor, const Codec *codec, const Decompression *how, Error *error) {
    lseek(descriptor, 0, SEEK_SET);
    Source *source = source_from_descriptor(descriptor, how->interrupt, error);
    return source ? codec_reader_stack(source, codec, how, error) : NULL;
}

/* Of the text's first `size` bytes, or of all if it has fewer. Gives up early on another head than `like`'s. */
static Print print_text(Tracer *tracer, const Heir *heir, uint64_t size, const Print *like) {
    Print print = {0};
    Error damage; /* is for the file's reader to report */
    int descriptor = open_file(tracer, heir);
    if (descriptor >= 0 && !heir->codec) {
        print_take(descriptor, size, &print);
        close(descriptor);
    }
    if (descriptor < 0 || !heir->codec)
        return print;
    Growing *text = growing_create(tracer->error);
    Source *decoded = text ? lineage_decode(descriptor, heir->codec, &(Decompression){.threads = 1}, &damage) : NULL;
    tracer->failed = !text;
    if (!decoded)
        close(descriptor);
    Step step = step_from(decoded && growing_move(text, descriptor, decoded, &damage));
    uint8_t bytes[16 * PRINT_SPAN];
    for (size_t got; step == STEP_OK && print.size < size && (print.size < PRINT_SPAN || print.head == like->head);
         print = growing_print(text))
        step = source_read(&text->source, bytes, MIN(sizeof bytes, size - print.size), &got, DEADLINE_NEVER, &damage);
    source_close(text ? &text->source : NULL);
    return step == STEP_FAILED || (step == STEP_OK && print.size < size) ? (Print){0} : print;
}

static bool looks_untouched(const Mark *mark, const LogFile *file) {
    return mark->was_calm && file_id_equal(mark->id, file->id) && mark->modified == file->modified &&
           mark->print.size == file->size;
}

static bool continues(Tracer *tracer, const Mark *mark, const Heir *heir) {
    const LogFile *file = heir->file;
    /* Small archives may well be alike, but then their times differ. */
    if (mark->is_compressed)
        return heir->codec && print_equal(mark->print, heir->print) &&
               (file_id_equal(mark->id, file->id) || mark->modified == file->modified || file->size > PRINT_SPAN);
    if (heir->codec && !mark->print.size)
        return false;
    return !mark->print.size || looks_untouched(mark, file) ||
           print_equal(mark->print, print_text(tracer, heir, mark->print.size, &mark->print));
}

static void find_codec(Tracer *tracer, Heir *heir, const Mark *mark) {
    if (mark && !mark->is_compressed && looks_untouched(mark, heir->file))
        return;
    int descriptor = open_file(tracer, heir);
    Source *source = descriptor < 0 ? NULL : source_from_descriptor(descriptor, NULL, tracer->error);
    if (descriptor >= 0 && !(source && codec_detect(source, heir->file->path, &heir->codec, tracer->error)))
        tracer->failed = !error_place(tracer->error, "%s", heir->file->shown);
    if (heir->codec)
        print_take(descriptor, heir->file->size, &heir->print);
    source_close(source);
    if (descriptor >= 0)
        close(descriptor);
}

static Heir *find_by_path(const Tracer *tracer, Slice path) {
    uint32_t place = names_find(&tracer->paths, path);
    return place == NAME_MISSING ? NULL : &tracer->lineage->heirs[place];
}

static Slice id_bytes(const FileId *id) { return (Slice){(const uint8_t *)id, sizeof *id}; }

static void claim(Tracer *tracer, size_t mark, Heir *heir) {
    heir->mark = &tracer->marks[mark];
    tracer->is_lost[mark] = false;
}

/* A file that is no longer written under the live name cannot have been truncated, so it keeps its own mark. */
static void match_by_id(Tracer *tracer) {
    const Listing *listing = &tracer->lineage->listing;
    for (size_t i = 0; i < tracer->count; i++) {
        tracer->is_lost[i] = true;
        if (!names_set(&tracer->ids, id_bytes(&tracer->marks[i].id), (uint32_t)i))
            fail_for_memory(tracer);
    }
    for (size_t i = 0; i < listing->count; i++) {
        const LogFile *file = &listing->files[i];
        Heir *heir = &tracer->lineage->heirs[i];
        *heir = (Heir){file, .is_passed_over = file->is_missing || (file->is_rotated && !file->size)};
        if (!file->is_missing && !names_set(&tracer->paths, slice_of(file->path), (uint32_t)i))
            fail_for_memory(tracer);
        uint32_t place = heir->is_passed_over ? NAME_MISSING : names_find(&tracer->ids, id_bytes(&file->id));
        const Mark *mark = place == NAME_MISSING ? NULL : &tracer->marks[place];
        heir->is_passed_over |= file->is_hinted && !mark;
        if (!heir->is_passed_over)
            find_codec(tracer, heir, mark);
        if (!mark || tracer->own[place] || !continues(tracer, mark, heir))
            continue;
        tracer->own[place] = heir;
        if (mark->is_compressed || (file->is_rotated && !mark->is_copy))
            claim(tracer, place, heir);
    }
}

/* The live file must be older than the copy; else it was made by a rotation, and merely begins alike. */
static void check_for_copy(Tracer *tracer, Heir *heir) {
    Heir *live = find_by_path(tracer, slice_of(heir->file->live));
    if (!live || live->codec)
        return;
    const LogFile *file = live->file;
    if (names_find(&tracer->ids, id_bytes(&file->id)) == NAME_MISSING &&
        (heir->codec || !file->id.born || heir->file->modified <= file->id.born))
        return;
    Print head = print_text(tracer, live, MIN(file->size, (uint64_t)PRINT_SPAN), NULL);
    Print print = print_text(tracer, heir, heir->codec ? UINT64_MAX : heir->file->size, &head);
    if (print.size && print_equal(print, print_text(tracer, live, print.size, NULL))) {
        heir->original = live;
        heir->print = print;
    }
}

static bool is_in_transit(Tracer *tracer, const Heir *heir) {
    char path[PATH_MAX + sizeof IN_TRANSIT];
    snprintf(path, sizeof path, "%s" IN_TRANSIT, heir->file->live);
    const Heir *source = find_by_path(tracer, slice_of(path));
    return source && source != heir && !heir->codec && !source->codec &&
           print_equal(print_text(tracer, heir, heir->file->size, NULL),
                       print_text(tracer, source, heir->file->size, NULL));
}

static void find_copies(Tracer *tracer) {
    for (size_t i = 0; i < tracer->lineage->listing.count; i++) {
        Heir *heir = &tracer->lineage->heirs[i];
        Slice plain = codec_strip_ending(heir->file->path);
        if (heir->mark || heir->is_passed_over || !heir->file->is_rotated)
            continue;
        heir->is_passed_over =
            (plain.size < strlen(heir->file->path) && find_by_path(tracer, plain)) || is_in_transit(tracer, heir);
        if (!heir->is_passed_over)
            check_for_copy(tracer, heir);
    }
}

static bool is_free(const Heir *heir) { return !heir->mark && !heir->original && !heir->is_passed_over; }

static void match_by_content(Tracer *tracer, size_t place, bool among_rotated) {
    const Mark *mark = &tracer->marks[place];
    for (size_t i = 0; mark->print.size && tracer->is_lost[place] && i < tracer->lineage->listing.count; i++) {
        Heir *heir = &tracer->lineage->heirs[i];
        if (is_free(heir) &&
            among_rotated == (heir->file->is_rotated && strcmp(heir->file->operand, mark->operand) == 0) &&
            continues(tracer, mark, heir))
            claim(tracer, place, heir);
    }
}

/* The longer a print, the fewer files fit it. */
static int compare_marks(const void *first, const void *second) {
    const Mark *a = *(const Mark *const *)first, *b = *(const Mark *const *)second;
    if (a->print.size != b->print.size)
        return COMPARE(b->print.size, a->print.size);
    return a->is_copy != b->is_copy ? COMPARE(a->is_copy, b->is_copy) : COMPARE(a, b);
}

/* After copy-and-truncate the live file may begin as it did, so its rotated files come first. */
static void match_the_rest(Tracer *tracer, const Mark **order) {
    for (size_t i = 0; i < tracer->count; i++)
        order[i] = &tracer->marks[i];
    qsort((void *)order, tracer->count, sizeof(Mark *), compare_marks);
    for (size_t i = 0; i < tracer->count; i++) {
        size_t place = (size_t)(order[i] - tracer->marks);
        Heir *own = tracer->own[place];
        if (own && own->original)
            continue;
        match_by_content(tracer, place, true);
        if (tracer->is_lost[place] && own && is_free(own))
            claim(tracer, place, own);
    }
    for (size_t i = 0; i < tracer->count; i++)
        if (!order[i]->is_copy &&
            (!order[i]->is_rotated || order[i]->print.size > PRINT_SPAN || order[i]->is_compressed))
            match_by_content(tracer, (size_t)(order[i] - tracer->marks), false);
}

static bool trace_once(Lineage *lineage, const Mark *marks, size_t count, Error *error) {
    Arena *arena = &lineage->listing.arena;
    Tracer tracer = {lineage, marks, count, ARENA_ZEROED(arena, Heir *, count), .error = error};
    const Mark **order = ARENA_ARRAY(arena, const Mark *, count);
    lineage->heirs = ARENA_ARRAY(arena, Heir, lineage->listing.count);
    tracer.is_lost = ARENA_ARRAY(arena, bool, count);
    if (!tracer.own || !order || !lineage->heirs || !tracer.is_lost)
        return error_memory(error);
    match_by_id(&tracer);
    find_copies(&tracer);
    match_the_rest(&tracer, order);
    names_free(&tracer.ids);
    names_free(&tracer.paths);
    return !tracer.failed;
}

bool lineage_trace(Lineage *lineage, Texts operands, const Mark *marks, size_t count, Error *error) {
    Listing after = {0};
    LogHint *hints = calloc(count + 1, sizeof *hints);
    for (size_t i = 0; hints && i < count; i++)
        hints[i] = (LogHint){marks[i].path, marks[i].operand, marks[i].id.inode};
    Step step = hints ? STEP_IDLE : step_from(error_memory(error));
    for (int tries = 0; step == STEP_IDLE; tries++) {
        if (tries)
            usleep(PAUSE_MICROSECONDS);
        if (tries == MOST_TRIES)
            step = step_from(error_set(error, "%s: its files keep being renamed", operands.items[0]));
        else if (!rotation_list(&lineage->listing, operands, hints, count, error) ||
                 !trace_once(lineage, marks, count, error) || !rotation_list(&after, operands, hints, count, error))
            step = error->kind == ERROR_CANCELED ? STEP_IDLE : STEP_FAILED;
        else if (rotation_is_unchanged(&lineage->listing, &after, tries < TRIES_FOR_SIZES))
            step = STEP_OK;
    }
    rotation_free(&after);
    free(hints);
    return step == STEP_OK;
}

void lineage_free(Lineage *lineage) { rotation_free(&lineage->listing); }
