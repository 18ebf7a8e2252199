/* Which of a listing's files continues each file that was read before, whatever it is now called. */
#ifndef SPLITLINES_LINEAGE_H
#define SPLITLINES_LINEAGE_H

#include "codec/reader.h"
#include "splitlines/growing.h"
#include "splitlines/rotation.h"

#define ALL_DONE UINT64_MAX

/* A file as it was last seen, and how far it has been read. */
typedef struct {
    const char *path, *operand;
    FileId id;
    int64_t modified;
    Print print;   /* of a compressed file's own bytes */
    uint64_t done; /* where in its text the next record starts, or ALL_DONE if it is never to be read */
    uint64_t line; /* of that record; 0 if it is not known */
    bool is_compressed, is_rotated;
    bool is_copy;                /* of the live file's start; `done` is that file's */
    bool has_rest;               /* some text after `done` was seen */
    bool was_calm;               /* it was seen long after its last change, so another would show in its time */
    const struct Format *format; /* a log format that it was found to be, or NULL */
    void *owner;                 /* the caller's own */
} Mark;

typedef struct Heir Heir;

/* What a listed file turned out to be. With neither a mark nor an original, it is new. */
struct Heir {
    const LogFile *file;
    const Codec *codec;
    const Mark *mark;
    Heir *original;      /* it is a copy of this live file's start, as during copy-and-truncate */
    Print print;         /* of such a copy's text, or of a compressed file's own bytes */
    bool is_passed_over; /* it is missing or empty, or is still being compressed */
};

typedef struct {
    Listing listing;
    Heir *heirs; /* by listed file */
} Lineage;

/* Lists the files and traces the marks, again until no rotation came between. Zero-initialise it at first. */
bool lineage_trace(Lineage *lineage, Texts operands, const Mark *marks, size_t count, Error *error);
void lineage_free(Lineage *lineage);

/* Decodes the descriptor's file from its start, and borrows it. */
Source *lineage_decode(int descriptor, const Codec *codec, const Decompression *how, Error *error);

#endif
