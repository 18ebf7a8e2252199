/*
 * libFuzzer targets. Each runs a whole tool on one input, so that whatever a parser lets through also meets the code
 * after it. FUZZ_TARGET picks the target; it runs in a folder that run.sh has prepared.
 */
#include "base/buffer.h"
#include "base/crc32c.h"
#include "tuple/frame.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int tool_main(int argc, char **argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { MOST_WORDS = 16, MOST_WAYS = 16 };

typedef struct {
    const char *name;
    const char *file;            /* that gets the input */
    void (*mend)(Buffer *bytes); /* may be NULL: makes checksums right, so that they stop nothing */
    /* Command lines, of which the input's first byte picks one. The word TEXT stands for the input's first line. */
    const char *ways[MOST_WAYS];
} Target;

static void mend_frames(Buffer *bytes) {
    for (size_t at = 0, size; at + FRAME_HEADER_SIZE <= bytes->size; at += FRAME_HEADER_SIZE + size) {
        uint8_t *header = bytes->data + at;
        size = load32(header + 4);
        if (size > bytes->size - at - FRAME_HEADER_SIZE)
            return;
        Buffer frame = {0};
        size_t begun = frame_begin(&frame);
        buffer_append(&frame, header + FRAME_HEADER_SIZE, size);
        if (frame_end(&frame, begun, (FrameKind)header[12], &(Error){0}))
            memcpy(header, frame.data, FRAME_HEADER_SIZE);
        buffer_free(&frame);
    }
}

static void mend_last_crc(Buffer *bytes) {
    if (bytes->size >= 4)
        store32(bytes->data + bytes->size - 4, crc32c((Slice){bytes->data, bytes->size - 4}));
}

/* The checksum covers the tables, whose sizes the trailer has. */
static void mend_index(Buffer *bytes) {
    enum { TRAILER = 88, BLOCK = 40, RESTART = 32 };
    const uint8_t *counts = bytes->size >= TRAILER ? bytes->data + bytes->size - TRAILER + 40 : NULL;
    uint64_t size = counts ? load64(counts) * BLOCK + load64(counts + 8) * RESTART + load64(counts + 16) + TRAILER : 0;
    if (size >= TRAILER && size <= bytes->size)
        mend_last_crc(&(Buffer){.data = bytes->data + bytes->size - size, .size = size});
}

static const Target targets[] = {
    {"tuples",
     "in",
     mend_frames,
     {"in -o out.jsonl", "in -o out.parquet", "in -o out.csv", "in --summary -o out.txt", "in --split 2/2 -o out.tup",
      "in -s 1 -o out.tsv",
      "in --merge -g k -a sum(n),median(n),list(n),stddev(n),min(k),approx_count_distinct(n) -o out.txt"}},
    {"parquet",
     "in",
     NULL,
     {"in -n 20000 -o out.jsonl", "in --describe -o out.txt", "in -w id>2 -n 20000 -o out.csv",
      "in -w k='a' -n 20000 -o out.tup"}},
    {"csv",
     "in",
     NULL,
     {"-f csv in -o out.jsonl", "-f tsv --unescape in -o out.csv", "-f csv --decimal-comma --null NA in -o out.parquet",
      "-f csv --no-header --bad keep -c *,_line in -o out.tsv", "-f csv --split 2/3 in -o out.tup",
      "-f pig --schema a:int,b:list<long>,c:map<string,double>,d:struct<x:int> in -o out.jsonl"}},
    {"json",
     "in",
     NULL,
     {"-f jsonl in -o out.jsonl", "-f jsonl in -o out.parquet", "-f jsonl -c id,k --since 2026-01-01 in -o out.csv",
      "-f jsonl --schema n:decimal(9,2),l:list<int>,j:struct<x:list<double>> in -o out.parquet",
      "--unwrap docker in -o out.txt"}},
    {"logs",
     "in",
     NULL,
     {"in -o out.jsonl", "-f access in -o out.jsonl", "-f syslog in -o out.jsonl", "-f log4j in -o out.jsonl",
      "-f error in -o out.jsonl", "-f logfmt in -o out.jsonl", "--unwrap cri in -o out.txt",
      "--since 2026-03-01T12:00 --sorted in -o out.txt", "--log-format TEXT --skip 1 in -o out.jsonl"}},
    {"times",
     "in",
     NULL,
     {"-f lines --time line --tz +05:30 in -o out.jsonl",
      "-f lines --time line --time-format TEXT --skip 1 in -o out.jsonl",
      "-f lines --time line --time-format epoch_ms --since 1970-01-01 in -o out.parquet",
      "--since TEXT small.log -o out.txt", "--sorted --until TEXT small.log -o out.txt",
      "-f csv --schema a:date,b:time,c:timestamp in -o out.parquet"}},
    {"expressions",
     "in",
     NULL,
     {"rows.tup -c TEXT -o out.jsonl", "rows.tup -w TEXT -o out.jsonl", "rows.tup -g k -a TEXT -o out.jsonl",
      "rows.parquet -w TEXT -o out.jsonl", "rows.tup -g TEXT -o out.parquet", "rows.tup -s TEXT -o out.csv"}},
    {"blocks",
     "in",
     NULL,
     {"-t in", "-l in", "-d --split 2/3 in -o out.txt", "-d --split 1/2 in -o out.txt",
      "-d --range 40: in -o out.txt"}},
    {"state", "state", mend_last_crc, {"--state state small.log -o out.txt", "--state state --commit"}},
    {"index", "index", mend_index, {"--since 2026-03-01T10:00Z --until 2026-03-01T14:00Z indexed.log.gz -o out.txt"}},
};

static const Target *find_target(void) {
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < COUNT_OF(targets); i++)
        if (strcmp(name, targets[i].name) == 0)
            return &targets[i];
    abort();
}

/* Truncating to nothing first would make some filesystems write to disk. */
static void save(const char *path, Slice bytes) {
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0 || write(file, bytes.data, bytes.size) != (ssize_t)bytes.size ||
        ftruncate(file, (off_t)bytes.size) != 0 || close(file) != 0)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const Target *target = find_target();
    if (!size)
        return 0;
    Buffer input = {0}, line = {0}, text = {0};
    buffer_append(&input, data + 1, size - 1);
    const uint8_t *feed = memchr(data + 1, '\n', size - 1);
    buffer_append(&text, data + 1, feed ? (size_t)(feed - data - 1) : size - 1);
    if (target->mend)
        target->mend(&input);
    save(target->file, buffer_slice(&input));

    size_t ways = 1;
    while (target->ways[ways])
        ways++;
    buffer_printf(&line, "tool -j1 %s", target->ways[data[0] % ways]);
    char *words[MOST_WORDS + 1] = {0}, *rest;
    int count = 0;
    for (char *word = strtok_r((char *)buffer_string(&line), " ", &rest); word; word = strtok_r(NULL, " ", &rest))
        words[count++] = strcmp(word, "TEXT") == 0 ? (char *)buffer_string(&text) : word;
    setenv("TUPLEKIT_CHUNK_SIZE", data[0] & 0x80 ? "70" : "8000", 1);
    int output = dup(STDOUT_FILENO);
    optind = 0;
    if (tool_main(count, words) > STATUS_ALERT)
        abort();
    dup2(output, STDOUT_FILENO);
    close(output);
    buffer_free(&input);
    buffer_free(&line);
    buffer_free(&text);
    return 0;
}
