/* Output files that appear whole or not at all, temporary files, and questions about pipes and paths. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/bytes.h"
#include "base/error.h"

#include <limits.h>
#include <sys/stat.h>

typedef struct {
    int descriptor;
    uint64_t size;                 /* written so far */
    const struct stat *model;      /* if set, whose owner, mode and times it takes instead of a replaced file's */
    const char *name;              /* for messages; borrowed */
    char target[PATH_MAX];         /* where the file goes on commit; empty if it is written in place */
    char temporary[PATH_MAX + 32]; /* its name until then, where the filesystem has no unnamed files */
} OutputFile;

/* NULL or "-" is standard output. Devices and FIFOs are written in place. */
bool output_file_open(OutputFile *file, const char *path, Error *error);
/* Writes in place, at the end of a file that it makes if need be. */
bool output_file_append(OutputFile *file, const char *path, Error *error);
/* A closed pipe is ERROR_CANCELED. */
bool output_file_write(OutputFile *file, Slice bytes, Error *error);
/* Each closes the file. */
bool output_file_commit(OutputFile *file, Error *error);
void output_file_abandon(OutputFile *file);

/* A file without a name in TMPDIR, or -1. */
int file_temporary(Error *error);
bool file_write_temporary(int descriptor, Slice bytes, Error *error);
/* Fails if the file ends early. */
bool file_read_at(int descriptor, void *to, size_t size, uint64_t offset, Error *error);

/* Asks for a larger pipe buffer; a refusal only costs speed. */
void file_widen_pipe(int descriptor);
bool file_is_pipe(int descriptor);
/* Waits until all that was written to the pipe has been read. False if its reader has gone without that. */
bool file_wait_until_read(int pipe);
/* As stat, but "-" is standard input. False leaves the cause in errno. */
bool file_status(const char *path, struct stat *status);
/* Whether it is "-" or a name such as /dev/fd/3. */
bool file_is_inherited(const char *path);
bool file_is_regular(const char *path);
/* Whether opening `path` ahead of its turn cannot stall its writer, as it could with a named FIFO. */
bool file_opens_early(const char *path);
/* Compares ignoring case. */
bool file_name_ends_with(Slice name, const char *ending);

#endif
