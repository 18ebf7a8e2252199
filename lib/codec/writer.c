#include "codec/writer.h"

#include "base/pool.h"

#include <fcntl.h>
#include <unistd.h>

/* A job takes several small blocks, to be worth handing to a thread. */
enum { JOB_SIZE = 512 * 1024, JOB_MAX_BLOCKS = 32, IDLE_MILLISECONDS = 60 };

typedef struct {
    PoolJob job;
    Buffer plain;
    PackedBlock blocks[JOB_MAX_BLOCKS];
    size_t count;
} CompressJob;

typedef struct {
    const Compression *compression;
    const EncoderSteps *steps;
    size_t block_size;
    Source *source;
    OutputFile *file;
    bool flushes; /* a file that appears only when whole has no reader to flush for */
    Buffer carried, joined;
    Joiner joiner;
    Encoder encoders[POOL_MAX_THREADS];
} Compressor;

/* Settling for a line's end may not cost more than half the block. */
static size_t cut_at_line(Slice bytes) {
    const uint8_t *newline = memrchr(bytes.data + bytes.size / 2, '\n', bytes.size - bytes.size / 2);
    return newline ? (size_t)(newline + 1 - bytes.data) : bytes.size;
}

static Step fill_job(Compressor *compressor, Buffer *plain, Error *error) {
    size_t wanted = MAX(compressor->block_size, (size_t)JOB_SIZE);
    plain->size = 0;
    buffer_append_slice(plain, buffer_slice(&compressor->carried));
    if (!buffer_reserve(plain, wanted - plain->size) || compressor->carried.failed)
        return step_from(error_memory(error));
    Step step = STEP_OK;
    for (size_t size; step == STEP_OK && plain->size < wanted; plain->size += size) {
        Deadline deadline = plain->size && compressor->flushes ? deadline_in(IDLE_MILLISECONDS) : DEADLINE_NEVER;
        step = source_read(compressor->source, plain->data + plain->size, wanted - plain->size, &size, deadline, error);
    }
    return step;
}

static Step produce(void *context, void *slot, Error *error) {
    Compressor *compressor = context;
    const Compression *compression = compressor->compression;
    CompressJob *job = slot;
    Step step = fill_job(compressor, &job->plain, error);
    if (step == STEP_FAILED)
        return step;
    Slice rest = buffer_slice(&job->plain);
    size_t least = step == STEP_OK ? compressor->block_size : 1;
    for (job->count = 0; rest.size >= least && job->count < JOB_MAX_BLOCKS; job->count++) {
        Slice block = {rest.data, MIN(rest.size, compressor->block_size)};
        if (compression->cut)
            block.size = compression->cut(compression->cut_context, block);
        else if (block.size == compressor->block_size)
            block.size = cut_at_line(block);
        job->blocks[job->count].plain = block;
        rest = slice_from(rest, block.size);
    }
    compressor->carried.size = 0;
    buffer_append_slice(&compressor->carried, rest);
    return job->count ? STEP_OK : STEP_END;
}

static bool work(void *context, void *slot, Error *error) {
    Compressor *compressor = context;
    CompressJob *job = slot;
    for (PackedBlock *block = job->blocks; block < job->blocks + job->count; block++) {
        block->bytes.size = 0;
        if (!compressor->steps->compress(&compressor->encoders[job->job.worker], block->plain, block, error) ||
            !buffer_check(&block->bytes, error))
            return false;
    }
    return true;
}

static bool write_joined(Compressor *compressor, Error *error) {
    Slice bytes = buffer_slice(&compressor->joined);
    compressor->joined.size = 0;
    return buffer_check(&compressor->joined, error) && buffer_check(&compressor->joiner.table, error) &&
           output_file_write(compressor->file, bytes, error);
}

static Step consume(void *context, void *slot, Error *error) {
    Compressor *compressor = context;
    CompressJob *job = slot;
    for (size_t i = 0; i < job->count && !job->job.failed; i++, compressor->joiner.blocks++)
        compressor->steps->join(&compressor->joiner, &job->blocks[i], &compressor->joined);
    return step_from(write_joined(compressor, error));
}

static void release(void *slot) {
    CompressJob *job = slot;
    buffer_free(&job->plain);
    for (size_t i = 0; i < JOB_MAX_BLOCKS; i++)
        buffer_free(&job->blocks[i].bytes);
}

static void interrupt(void *context) {
    const Interrupt *interrupt = ((Compressor *)context)->compression->interrupt;
    if (interrupt)
        interrupt_raise(interrupt);
}

bool codec_compress(const Compression *compression, Source *plain, OutputFile *file, Error *error) {
    static const PoolSteps pool = {sizeof(CompressJob), produce, work, consume, release, .interrupt = interrupt};
    if (!codec_check_built(compression->codec, error))
        return false;
    const EncoderSteps *steps = compression->codec->encoding;
    int level = compression->level ? compression->level : steps->default_level;
    Compressor compressor = {
        .compression = compression,
        .steps = steps,
        .block_size = steps->block_size(level),
        .source = plain,
        .file = file,
        .flushes = !file->target[0],
        .joiner.level = level,
    };
    for (unsigned i = 0; i < compression->threads; i++)
        compressor.encoders[i].level = level;
    bool done = pool_run(&pool, &compressor, compression->threads, error);
    if (done) {
        steps->join(&compressor.joiner, NULL, &compressor.joined);
        done = write_joined(&compressor, error);
    }
    for (unsigned i = 0; i < compression->threads; i++)
        if (compressor.encoders[i].state)
            steps->release(&compressor.encoders[i]);
    buffer_free(&compressor.carried);
    buffer_free(&compressor.joined);
    buffer_free(&compressor.joiner.table);
    return done;
}

static bool run_writer(void *context, Error *error) {
    CodecWriter *writer = context;
    Source *plain = source_from_descriptor(writer->plain, &writer->interrupt, error);
    bool done = plain && codec_compress(&writer->compression, plain, writer->file, error);
    source_close(plain);
    close(writer->plain);
    return done;
}

bool codec_writer_open(CodecWriter *writer, const Compression *compression, OutputFile *file, Error *error) {
    int ends[2];
    *writer = (CodecWriter){.compression = *compression, .file = file};
    writer->compression.interrupt = &writer->interrupt;
    if (!codec_check_built(compression->codec, error) || !interrupt_open(&writer->interrupt, -1, error))
        return false;
    if (pipe2(ends, O_CLOEXEC) == 0) {
        writer->plain = ends[0];
        writer->input = (OutputFile){.descriptor = ends[1], .name = file->name};
        if (errand_try_start(&writer->errand, run_writer, writer))
            return true;
        close(ends[0]);
        close(ends[1]);
    }
    close(writer->interrupt.wake);
    return error_system(error, "%s: cannot start compressing", file->name);
}

bool codec_writer_close(CodecWriter *writer, Error *error) {
    output_file_abandon(&writer->input);
    bool done = errand_finish(&writer->errand, error);
    close(writer->interrupt.wake);
    return done;
}
