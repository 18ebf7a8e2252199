#include "codec/optional.h"

const DecoderSteps brotli_decoding = {0};
