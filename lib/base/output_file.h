/* Output files that appear whole or not at all. */
#ifndef BASE_OUTPUT_FILE_H
#define BASE_OUTPUT_FILE_H

#include "base/file.h"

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

#endif
