/* The codecs whose libraries a build may lack. Their files are recognised either way. */
#include "codec/optional.h"

#include "codec/cutter.h"

static const char lz4_packages[] = "liblz4-dev and libxxhash-dev";

static Magic zstd_magic(Slice head) {
    /* A file that starts with a skippable frame is taken for zstd: pzstd writes those. */
    Magic skippable = MAGIC_NO;
    if (head.size && head.data[0] >> 4 == 5)
        skippable = magic_compare(slice_from(head, 1), "\x2a\x4d\x18", 3);
    Magic frame = magic_compare(head, "\x28\xb5\x2f\xfd", 4);
    return MAX(frame, skippable);
}

static Magic lz4_magic(Slice head) { return magic_compare(head, "\x04\x22\x4d\x18", 4); }

const Codec codec_zstd = {
    .name = "zstd",
    .ending = ".zst",
    .package = "libzstd-dev",
    .magic = zstd_magic,
    .decoding = &zstd_decoding,
    .encoding = &zstd_encoding,
    .cutting = &zstd_cutting,
};

const Codec codec_lz4 = {
    .name = "lz4",
    .ending = ".lz4",
    .package = lz4_packages,
    .magic = lz4_magic,
    .decoding = &lz4_decoding,
    .encoding = &lz4_encoding,
};

const Codec codec_hadoop_snappy = {
    .name = "hadoop-snappy",
    .ending = ".snappy",
    .package = "libsnappy-dev",
    .decoding = &hadoop_snappy_decoding,
    .encoding = &hadoop_snappy_encoding,
};

const Codec codec_hadoop_lz4 = {
    .name = "hadoop-lz4",
    .ending = ".lz4",
    .package = lz4_packages,
    .decoding = &hadoop_lz4_decoding,
    .encoding = &hadoop_lz4_encoding,
};

const Codec codec_raw_snappy = {
    .name = "snappy",
    .ending = "",
    .package = "libsnappy-dev",
    .decoding = &raw_snappy_decoding,
    .encoding = &hadoop_snappy_encoding,
};

const Codec codec_raw_lz4 = {
    .name = "lz4",
    .ending = "",
    .package = lz4_packages,
    .decoding = &raw_lz4_decoding,
    .encoding = &hadoop_lz4_encoding,
};

const Codec codec_brotli = {
    .name = "brotli",
    .ending = "",
    .package = "libbrotli-dev",
    .decoding = &brotli_decoding,
};
