/* Compressing a source in blocks, on all threads. */
#ifndef CODEC_WRITER_H
#define CODEC_WRITER_H

#include "base/errand.h"
#include "base/output_file.h"
#include "codec/codec.h"

/* Where a block that starts with `bytes` had best end: after 1 to bytes.size of them. Called in order. */
typedef size_t BlockCutter(void *context, Slice bytes);

typedef struct {
    const Codec *codec;
    int level; /* 0: the codec's default */
    unsigned threads;
    BlockCutter *cut; /* NULL: at a line's end */
    void *cut_context;
    const Interrupt *interrupt; /* the source's, or NULL */
} Compression;

/* Writes a whole compressed file. Errors from the source name no file. */
bool codec_compress(const Compression *compression, Source *plain, OutputFile *file, Error *error);

/* For callers that push their bytes: what is written to `input` is compressed on other threads. */
typedef struct {
    OutputFile input;
    Compression compression;
    OutputFile *file;
    Interrupt interrupt;
    int plain;
    Errand errand;
} CodecWriter;

/* Borrows `file` until codec_writer_close. */
bool codec_writer_open(CodecWriter *writer, const Compression *compression, OutputFile *file, Error *error);
/* Also gives the real cause of a write to `input` that was canceled. */
bool codec_writer_close(CodecWriter *writer, Error *error);

#endif
