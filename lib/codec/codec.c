/* The registry. */
#include "codec/codec.h"

#include "base/file.h"

const Codec *const codecs[] = {
    &codec_gzip,    &codec_bzip2,         &codec_xz,         &codec_zstd, &codec_lz4,
    &codec_deflate, &codec_hadoop_snappy, &codec_hadoop_lz4, NULL,
};

/* Formats that would otherwise be read as lines of noise. */
static const struct {
    const char *magic, *advice;
} foreign[] = {
    {"PK\3\4", "is a zip archive; take a file out with 'unzip -p'"},
    {"PK\5\6", "is an empty zip archive"},
    {"7z\xbc\xaf\x27\x1c", "is a 7-Zip archive; take a file out with '7z e -so'"},
    {"\x1f\x9d", "is in the old compress (.Z) format; read it with 'gzip -dc'"},
    {"\x02\x21\x4c\x18", "is in LZ4's legacy format; read it with 'lz4 -dc'"},
    {"\x89LZO", "is in lzop's format; read it with 'lzop -dc'"},
};

const Codec *codec_for_path(const char *path) {
    const Codec *const *codec = codecs;
    while (*codec && !file_name_ends_with(slice_of(path), (*codec)->ending))
        codec++;
    return *codec;
}

Slice codec_strip_ending(const char *path) {
    const Codec *codec = codec_for_path(path);
    return (Slice){(const uint8_t *)path, strlen(path) - (codec ? strlen(codec->ending) : 0)};
}

bool codec_check_built(const Codec *codec, Error *error) {
    return codec->decoding->run ||
           error_set(error, "this build has no %s support; install %s and build again", codec->name, codec->package);
}

Magic magic_compare(Slice head, const char *magic, size_t size) {
    if (memcmp(head.data, magic, MIN(head.size, size)) != 0)
        return MAGIC_NO;
    return head.size < size ? MAGIC_PARTIAL : MAGIC_YES;
}

Magic codec_match(const Codec *codec, Source *source, Deadline deadline) {
    Error reported_later;
    Magic match = MAGIC_PARTIAL;
    Slice head = {0};
    while (match == MAGIC_PARTIAL && source_peek(source, head.size + 1, deadline, &head, &reported_later) == STEP_OK)
        match = codec->magic(head);
    return match;
}

/* A few bytes that begin a magic number are a cut file, unless they could as well be a short text. */
static bool is_cut_magic(const Codec *codec, const char *path, Slice head) {
    bool printable = true;
    for (size_t i = 0; i < head.size; i++)
        printable &= head.data[i] >= ' ' && head.data[i] < 0x7f;
    return !printable || codec == codec_for_path(path);
}

bool codec_detect(Source *source, const char *path, const Codec **codec, Error *error) {
    Slice head;
    *codec = NULL;
    Step step = source_peek(source, 1, DEADLINE_NEVER, &head, error);
    if (step != STEP_OK)
        return step == STEP_END;
    for (const Codec *const *each = codecs; *each && !*codec; each++) {
        Magic match = (*each)->magic ? codec_match(*each, source, DEADLINE_NEVER) : MAGIC_NO;
        source_peek(source, 1, DEADLINE_NEVER, &head, error);
        if (match == MAGIC_YES || (match == MAGIC_PARTIAL && is_cut_magic(*each, path, head)))
            *codec = *each;
    }
    for (size_t i = 0; !*codec && i < COUNT_OF(foreign); i++)
        if (source_starts_with(source, slice_of(foreign[i].magic)))
            return error_set(error, "%s", foreign[i].advice);
    for (const Codec *const *each = codecs; *each && !*codec; each++)
        if (!(*each)->magic && file_name_ends_with(slice_of(path), (*each)->ending))
            *codec = *each;
    return true;
}
