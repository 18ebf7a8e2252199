#include "codec/optional.h"

const DecoderSteps zstd_decoding = {0};
const EncoderSteps zstd_encoding = {0};
