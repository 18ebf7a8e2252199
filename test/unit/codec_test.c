#include "check.h"
#include "codec/reader.h"
#include "codec/writer.h"

#include <unistd.h>

static void compress_into(const Codec *codec, Slice plain, Buffer *packed) {
    Error error;
    OutputFile file = {.descriptor = file_temporary(&error), .name = "the test's file"};
    Source *source = source_in_pieces(plain, 100000);
    CHECK_OK(codec_compress(&(Compression){.codec = codec, .level = 1, .threads = 3}, source, &file, &error));
    size_t size = (size_t)lseek(file.descriptor, 0, SEEK_CUR);
    CHECK_OK(file_read_at(file.descriptor, buffer_extend(packed, size), size, 0, &error));
    output_file_abandon(&file);
    source_close(source);
}

static Step decompress(const Codec *codec, Slice packed, size_t piece, Buffer *plain) {
    Error error;
    Source *source = codec_reader_stack(source_in_pieces(packed, piece), codec,
                                        &(Decompression){.threads = 1 + (unsigned)random_below(3)}, &error);
    CHECK_OK(source);
    plain->size = 0;
    Step step = read_whole(source, plain, &error);
    step = step == STEP_END && source->ignored_from ? STEP_IDLE : step;
    source_close(source);
    return step;
}

static void for_each_codec(void (*check)(const Codec *codec, Buffer *plain, Buffer *packed, Buffer *back)) {
    for (const Codec *const *codec = codecs; *codec; codec++) {
        Buffer plain = {0}, packed = {0}, back = {0};
        if (codec_check_built(*codec, &(Error){0}))
            check(*codec, &plain, &packed, &back);
        buffer_free(&plain);
        buffer_free(&packed);
        buffer_free(&back);
    }
}

static void check_round_trips(const Codec *codec, Buffer *plain, Buffer *packed, Buffer *back) {
    for (int i = 0; i < 24; i++) {
        plain->size = packed->size = 0;
        for (int file = 0; file <= i % 3; file++) {
            size_t start = plain->size;
            random_text(plain,
                        i == 0   ? 0
                        : i < 22 ? random_below(3000)
                                 : 300000,
                        i % 2 ? (Slice){0} : slice_of("aaaaaaab\n"));
            compress_into(codec, slice_from(buffer_slice(plain), start), packed);
        }
        CHECK(decompress(codec, buffer_slice(packed), i < 22 ? 1 + random_below(20) : 50000, back) == STEP_END);
        CHECK(slice_equal(buffer_slice(back), buffer_slice(plain)));
    }
}

static void joined_files_round_trip_in_any_pieces(void) { for_each_codec(check_round_trips); }

static void check_damage(const Codec *codec, Buffer *plain, Buffer *packed, Buffer *back) {
    random_text(plain, 400, slice_of("abc\n"));
    compress_into(codec, buffer_slice(plain), packed);
    for (size_t size = 1; size < packed->size; size++) {
        Step step = decompress(codec, (Slice){packed->data, size}, 64, back);
        /* Right after its first frame, a zstd file is a whole one. */
        CHECK(step == STEP_FAILED || (codec == &codec_zstd && slice_equal(buffer_slice(back), buffer_slice(plain))));
    }
    /* Those without magic have no checksum, or only Adler-32, which short data can fool. */
    bool has_checksum = codec->magic;
    for (size_t bit = 0; bit < 8 * packed->size; bit += 1 + random_below(3)) {
        packed->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
        Step step = decompress(codec, buffer_slice(packed), 1000, back);
        if (step == STEP_END && has_checksum && !slice_equal(buffer_slice(back), buffer_slice(plain)))
            check_fail(__FILE__, __LINE__, "%s: bit %zu of %zu bytes went unnoticed", codec->name, bit, packed->size);
        packed->data[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}

static void cuts_and_flipped_bits_are_noticed(void) { for_each_codec(check_damage); }

const Test tests[] = {TEST(joined_files_round_trip_in_any_pieces), TEST(cuts_and_flipped_bits_are_noticed), {0}};
