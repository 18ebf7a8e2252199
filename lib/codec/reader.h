/* Compressed files as sources of their plain bytes. */
#ifndef CODEC_READER_H
#define CODEC_READER_H

#include "codec/codec.h"

/*
 * Stacks a decoder on `below`, which it takes, even on failure. It reads member after member to the end.
 * Trailing zeros are dropped; other trailing bytes set the source's `ignored_from`.
 */
Source *codec_reader_stack(Source *below, const Codec *codec, Error *error);

/* Opens `path`, and decompresses it by `*codec`, which is NULL if it is plain. Errors name no file. */
Source *codec_reader_open(const char *path, const Interrupt *interrupt, const Codec **codec, Error *error);

#endif
