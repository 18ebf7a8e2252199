/* The codecs whose libraries a build may lack. Their files are recognised either way. */
#include "codec/optional.h"

#include "codec/cutter.h"

static Magic zstd_magic(Slice head) {
    /* A file that starts with a skippable frame is taken for zstd: pzstd writes those. */
    Magic skippable = MAGIC_NO;
    if (head.size && head.data[0] >> 4 == 5)
        skippable = magic_compare(slice_from(head, 1), "\x2a\x4d\x18", 3);
    Magic frame = magic_compare(head, "\x28\xb5\x2f\xfd", 4);
    return MAX(frame, skippable);
}

static Magic lz4_magic(Slice head) { return magic_compare(head, "\x04\x22\x4d\x18", 4); }

const Codec codec_zstd = {"zstd", ".zst", "libzstd-dev", zstd_magic, &zstd_decoding, &zstd_encoding, &zstd_cutting};
const Codec codec_lz4 = {"lz4", ".lz4", "liblz4-dev and libxxhash-dev", lz4_magic, &lz4_decoding, &lz4_encoding, NULL};
const Codec codec_hadoop_snappy = {"hadoop-snappy",         ".snappy", "libsnappy-dev", NULL, &hadoop_snappy_decoding,
                                   &hadoop_snappy_encoding, NULL};
const Codec codec_hadoop_lz4 = {
    "hadoop-lz4", ".lz4", "liblz4-dev and libxxhash-dev", NULL, &hadoop_lz4_decoding, &hadoop_lz4_encoding, NULL};
const Codec codec_raw_snappy = {"snappy", "", "libsnappy-dev", NULL, &raw_snappy_decoding, &hadoop_snappy_encoding,
                                NULL};
const Codec codec_raw_lz4 = {"lz4", "", "liblz4-dev and libxxhash-dev", NULL, &raw_lz4_decoding, &hadoop_lz4_encoding,
                             NULL};
const Codec codec_brotli = {"brotli", "", "libbrotli-dev", NULL, &brotli_decoding, NULL, NULL};
