/*
 * Times candidate layouts for a batch of text fields through a real pipe: `layouts FILE.csv`.
 * A writer finds the fields of each block and sends them; a reader checks the CRC and passes over
 * the offsets. Quotes are ignored, since only the volume matters.
 */
#include "base/crc32c.h"
#include "base/file.h"
#include "base/scan.h"
#include "base/source.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BLOCK = 256 * 1024, COLUMNS = 12, RUNS = 7 };

typedef enum { BLOCK_SPANS, BLOCK_ENDS, COLUMN_LENGTHS } Candidate;

static const char *const names[] = {"block + 32-bit start and end", "block + 16-bit field ends",
                                    "columns + 8-bit lengths"};

static uint8_t block[BLOCK + PADDING], frame[12 * BLOCK];
static uint32_t ends[1 + BLOCK + SCAN_SLACK] = {UINT32_MAX};

static uint8_t *encode(Candidate candidate, size_t size, size_t rows, uint8_t *out) {
    if (candidate != COLUMN_LENGTHS)
        out = mempcpy(out, block, size);
    for (size_t column = 0; column < COLUMNS; column++) {
        const uint32_t *field = ends + column;
        if (candidate == BLOCK_SPANS) {
            for (size_t row = 0; row < rows; row++, field += COLUMNS, out += 8)
                store64(out, (field[0] + 1) | (uint64_t)field[1] << 32);
        } else if (candidate == BLOCK_ENDS) {
            for (size_t row = 0; row < rows; row++, field += COLUMNS, out += 2)
                store16(out, (uint16_t)(field[1] - ends[row * COLUMNS]));
        } else {
            uint8_t *lengths = out;
            out += rows;
            for (size_t row = 0; row < rows; row++, field += COLUMNS) {
                lengths[row] = (uint8_t)(field[1] - field[0] - 1);
                out = copy_padded(out, block + (uint32_t)(field[0] + 1), lengths[row]);
            }
        }
    }
    return out;
}

static void write_frames(Candidate candidate, int input, int output) {
    static uint64_t commas[BLOCK / 64 + 2], newlines[BLOCK / 64 + 2];
    Error error;
    for (ssize_t size; (size = read(input, block, BLOCK)) > 0;) {
        scan_kernels()->mark((Slice){block, (size_t)size}, (const uint8_t *)",\n", 2, (uint64_t *[]){commas, newlines});
        for (size_t word = 0; word < COUNT_OF(commas); word++)
            commas[word] |= newlines[word];
        size_t rows = scan_kernels()->list(commas, scan_words((size_t)size), 0, ends + 1) / COLUMNS;
        Slice payload = slice_between(frame + 12, encode(candidate, (size_t)size, rows, frame + 12));
        store32(frame, (uint32_t)payload.size);
        store32(frame + 4, crc32c(payload));
        store32(frame + 8, (uint32_t)rows);
        if (!file_write_temporary(output, (Slice){frame, payload.size + 12}, &error))
            exit(1);
    }
}

static bool read_all(int input, uint8_t *to, size_t size) {
    for (ssize_t got; size; size -= (size_t)got, to += got) {
        got = read(input, to, size);
        if (got <= 0)
            return false;
    }
    return true;
}

/* Returns the bytes that came through. */
static size_t read_frames(Candidate candidate, int input) {
    static const size_t bytes_per_field[] = {8, 2, 1};
    size_t total = 0;
    for (uint32_t header[3]; read_all(input, (uint8_t *)header, sizeof header);) {
        if (!read_all(input, frame, header[0]) || crc32c((Slice){frame, header[0]}) != header[1])
            exit(1);
        /* Stands for the bounds check: one pass over every offset or length. */
        size_t index_size = bytes_per_field[candidate] * COLUMNS * header[2];
        volatile uint32_t checked = crc32c((Slice){frame + header[0] - index_size, index_size});
        (void)checked;
        total += header[0];
    }
    return total;
}

static int compare_times(const void *a, const void *b) { return COMPARE(*(const Deadline *)a, *(const Deadline *)b); }

int main(int argc, char **argv) {
    Deadline times[COUNT_OF(names)][RUNS];
    size_t sizes[COUNT_OF(names)];
    for (int run = 0; run < RUNS; run++)
        for (Candidate candidate = 0; candidate < COUNT_OF(names); candidate++) {
            int input = argc == 2 ? open(argv[1], O_RDONLY | O_CLOEXEC) : -1, ends_of_pipe[2];
            if (input < 0 || pipe(ends_of_pipe) != 0)
                return fputs("usage: layouts FILE.csv\n", stderr), 2;
            file_widen_pipe(ends_of_pipe[1]);
            Deadline start = deadline_in(0);
            if (fork() == 0) {
                write_frames(candidate, input, ends_of_pipe[1]);
                _exit(0);
            }
            close(ends_of_pipe[1]);
            sizes[candidate] = read_frames(candidate, ends_of_pipe[0]);
            wait(NULL);
            times[candidate][run] = deadline_in(0) - start;
            close(ends_of_pipe[0]);
            close(input);
        }
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        qsort(times[i], RUNS, sizeof(Deadline), compare_times);
        printf("%-30s %4zu MB %4d ms (median of %d)\n", names[i], sizes[i] / 1000000, (int)times[i][RUNS / 2], RUNS);
    }
    return 0;
}
