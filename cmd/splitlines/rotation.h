/* The files that hold a log's lines at one moment: the one that is named, and those that it was rotated into. */
#ifndef SPLITLINES_ROTATION_H
#define SPLITLINES_ROTATION_H

#include "base/buffer.h"
#include "common/options.h"

/* What logrotate's renamecopy adds to the name of the file that it is copying. */
#define IN_TRANSIT ".tmp"

/* Inode numbers are used again, but hardly with the same time of birth. That is 0 where it is not kept. */
typedef struct {
    uint64_t inode;
    int64_t born;
} FileId;

static inline bool file_id_equal(FileId a, FileId b) { return a.inode == b.inode && a.born == b.born; }

typedef struct {
    const char *path;    /* absolute, without links */
    const char *shown;   /* as the user would name it */
    const char *live;    /* the path that its lines were written under; its own if it is not rotated */
    const char *operand; /* that led to it, made absolute */
    uint32_t rank;       /* of the log among the operands */
    FileId id;
    uint64_t size;
    int64_t modified; /* in nanoseconds */
    bool is_named;    /* by an operand */
    bool is_rotated;
    bool is_hinted;  /* only its inode ties it to the log, and that may have gone to another file */
    bool is_missing; /* a named file that does not exist */
} LogFile;

/* A file that was last seen elsewhere than the operands may now lead. */
typedef struct {
    const char *path, *operand;
    uint64_t inode;
} LogHint;

/* Zero-initialise it. */
typedef struct {
    LogFile *files; /* log by log, each from its oldest file on */
    size_t count;
    Buffer operands; /* const char *: as the files give them, but also those that fit none */
    Buffer watched;  /* const char *: the paths that show any change to all this */
    Buffer room;
    Arena arena;
} Listing;

/* An operand that does not exist may be a pattern, as in glob(7). */
bool rotation_list(Listing *listing, Texts operands, const LogHint *hints, size_t hint_count, Error *error);
/* Whether the same files have the same names and, if `with_sizes`, the rotated ones the same sizes. */
bool rotation_is_unchanged(const Listing *before, const Listing *after, bool with_sizes);
void rotation_free(Listing *listing);

/* Sets the file's id, size and time. Follows links. */
bool rotation_examine(int folder, const char *path, LogFile *file);
/* A descriptor for the very file that was listed, or -1. ERROR_CANCELED: it has moved on. */
int rotation_open(const LogFile *file, Error *error);

#endif
