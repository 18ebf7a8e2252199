#include "codec/optional.h"

const DecoderSteps hadoop_snappy_decoding = {0}, raw_snappy_decoding = {0};
const EncoderSteps hadoop_snappy_encoding = {0};
