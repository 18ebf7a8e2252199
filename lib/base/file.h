/* Plain reads and writes, and questions about pipes and paths. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include "base/bytes.h"
#include "base/error.h"

#include <limits.h>
#include <sys/stat.h>

/* Writes all of them. False leaves the cause in errno. */
bool file_write(int descriptor, Slice bytes);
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
