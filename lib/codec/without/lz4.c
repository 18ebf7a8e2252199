#include "codec/optional.h"

const DecoderSteps lz4_decoding = {0}, hadoop_lz4_decoding = {0}, raw_lz4_decoding = {0};
const EncoderSteps lz4_encoding = {0}, hadoop_lz4_encoding = {0};
