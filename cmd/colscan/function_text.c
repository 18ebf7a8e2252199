/* Functions of text, URLs among it. Positions count characters, from 1. */
#include "base/scan.h"
#include "base/text.h"
#include "colscan/function.h"

static bool give(Value *result, Slice text) {
    *result = value_text(KIND_STRING, text);
    return true;
}

static const uint8_t *find(Slice text, Slice needle) { return scan_kernels()->find(text, needle); }

static bool change_case(Call *call, Value *result) {
    Slice text = call->args[0].text;
    return evaluator_check(call->evaluator, text_in_case(&text, call->variant, call->evaluator->arena)) &&
           give(result, text);
}

/* Passes over up to `*count` characters, and leaves how many there were. */
static Slice skip_characters(Slice text, int64_t *count) {
    int64_t done = 0;
    while (done < *count && text.size) {
        size_t plain = text_ascii_size((Slice){text.data, MIN(text.size, (size_t)(*count - done))});
        text = slice_from(text, plain ? plain : text_character_size(text));
        done += plain ? (int64_t)plain : 1;
    }
    *count = done;
    return text;
}

static int64_t count_characters(Slice text) {
    int64_t count = INT32_MAX;
    skip_characters(text, &count);
    return count;
}

static bool length(Call *call, Value *result) {
    Value *value = &call->args[0], item;
    if (value->kind != KIND_LIST && !(value->kind == KIND_JSON && slice_starts_with(value->text, slice_of("[")))) {
        if (!coerce_text(call->evaluator, value))
            return false;
        *result = value_long(value->kind == KIND_BYTES ? (int64_t)value->text.size : count_characters(value->text));
        return true;
    }
    ListItems items;
    Step step = step_from(list_items(call->evaluator, call->expr->args[0], value, &items));
    for (*result = value_long(0); step == STEP_OK && (step = list_next(call->evaluator, &items, &item)) == STEP_OK;)
        result->integer++;
    return step == STEP_END;
}

/* A negative start counts from the end, and a negative length goes backwards. */
static bool substring(Call *call, Value *result) {
    Slice text = call->args[0].text;
    Int128 from = call->args[1].integer, count = call->expr->count > 2 ? call->args[2].integer : INT32_MAX;
    from = from < 0 ? count_characters(text) + from : from - 1;
    Int128 start = MAX(MIN(from, from + count), 0), end = MAX(MAX(from, from + count), 0);
    text = skip_characters(text, &(int64_t){(int64_t)MIN(start, INT32_MAX)});
    return give(result,
                slice_between(text.data, skip_characters(text, &(int64_t){(int64_t)MIN(end - start, INT32_MAX)}).data));
}

enum { LEFT = 1, RIGHT = 2 };

static bool trim(Call *call, Value *result) {
    Slice text = call->args[0].text, set = call->expr->count > 1 ? call->args[1].text : slice_of(" ");
    for (size_t size; call->variant & LEFT && text.size; text = slice_from(text, size)) {
        size = text_character_size(text);
        if (!memmem(set.data, set.size, text.data, size))
            break;
    }
    for (size_t start; call->variant & RIGHT && text.size; text.size = start) {
        for (start = text.size - 1; start && text.size - start < 4 && (text.data[start] & 0xc0) == 0x80;)
            start--;
        if (!memmem(set.data, set.size, text.data + start, text.size - start))
            break;
    }
    return give(result, text);
}

static bool replace(Call *call, Value *result) {
    Slice text = call->args[0].text, old = call->args[1].text;
    Buffer *out = &call->evaluator->text;
    out->size = 0;
    for (const uint8_t *found; old.size && (found = find(text, old));
         text = slice_between(found + old.size, text.data + text.size)) {
        buffer_append_slice(out, slice_between(text.data, found));
        buffer_append_slice(out, call->args[2].text);
    }
    buffer_append_slice(out, text);
    return evaluator_take_text(call->evaluator, result);
}

static bool concatenate(Call *call, Value *result) {
    call->evaluator->text.size = 0;
    for (uint32_t i = 0; i < call->expr->count; i++)
        if (call->args[i].kind)
            buffer_append_slice(&call->evaluator->text, call->args[i].text);
    return evaluator_take_text(call->evaluator, result);
}

/* Takes the next part off `text`. False if it was the last. An empty separator parts every character. */
static bool take_part(Slice *text, Slice separator, Slice *part) {
    const uint8_t *end = text->data + text->size;
    const uint8_t *found = separator.size ? find(*text, separator)
                           : text->size   ? text->data + text_character_size(*text)
                                          : end;
    bool more = found && (separator.size || found < end);
    *part = slice_between(text->data, more ? found : end);
    *text = slice_between(more ? found + separator.size : end, end);
    return more;
}

static bool split_part(Call *call, Value *result) {
    Slice text = call->args[0].text, separator = call->args[1].text, part;
    Int128 index = call->args[2].integer;
    if (index < 0) {
        index += 2;
        for (Slice rest = text; take_part(&rest, separator, &part);)
            index++;
    }
    for (bool more = true; more && index > 0; index--) {
        more = take_part(&text, separator, &part);
        if (index == 1)
            return give(result, part);
    }
    return give(result, (Slice){text.data, 0});
}

enum { STARTS, ENDS, CONTAINS };

static bool has_part(Call *call, Value *result) {
    Slice text = call->args[0].text, part = call->args[1].text;
    if (call->variant == ENDS)
        text = slice_from(text, text.size - MIN(text.size, part.size));
    *result = value_boolean(call->variant == CONTAINS ? find(text, part) != NULL : slice_starts_with(text, part));
    return true;
}

static size_t span_before(Slice text, const char *stops) {
    size_t size = 0;
    while (size < text.size && text.data[size] != (uint8_t)stops[0] && text.data[size] != (uint8_t)stops[1])
        size++;
    return size;
}

static bool url_path(Call *call, Value *result) {
    Slice url = call->args[0].text;
    url.size = span_before(url, "?#");
    size_t slash = span_before(url, "//");
    if (slash && url.data[slash - 1] == ':' && slice_starts_with(slice_from(url, slash), slice_of("//"))) {
        url = slice_from(url, slash + 2);
        url = slice_from(url, span_before(url, "//"));
    }
    return give(result, url);
}

static bool decode_url(Evaluator *evaluator, Slice *text, bool plus_is_space) {
    uint8_t *start = evaluator_allocate(evaluator, text->size);
    if (start)
        *text = slice_between(start, text_percent_decode(start, *text, plus_is_space));
    return start;
}

static bool url_decode(Call *call, Value *result) {
    return decode_url(call->evaluator, &call->args[0].text, false) && give(result, call->args[0].text);
}

static bool url_param(Call *call, Value *result) {
    Slice url = call->args[0].text, pair;
    url.size = span_before(url, "##");
    size_t mark = span_before(url, "??");
    Slice query = slice_from(url, MIN(mark + 1, url.size));
    for (bool more = mark < url.size; more;) {
        more = take_part(&query, slice_of("&"), &pair);
        Slice name = {pair.data, span_before(pair, "==")}, value = slice_from(pair, MIN(name.size + 1, pair.size));
        if (!decode_url(call->evaluator, &name, true))
            return false;
        if (slice_equal(name, call->args[1].text))
            return decode_url(call->evaluator, &value, true) && give(result, value);
    }
    return true;
}

const Function text_functions[] = {
    {"lower", 1, 1, "s", change_case, KIND_STRING, .variant = false},
    {"upper", 1, 1, "s", change_case, KIND_STRING, .variant = true},
    {"length", 1, 1, "*", length, .result = KIND_LONG},
    {"substr", 2, 3, "si", substring, .result = KIND_STRING},
    {"substring", 2, 3, "si", substring, .result = KIND_STRING},
    {"trim", 1, 2, "s", trim, KIND_STRING, .variant = LEFT | RIGHT},
    {"ltrim", 1, 2, "s", trim, KIND_STRING, .variant = LEFT},
    {"rtrim", 1, 2, "s", trim, KIND_STRING, .variant = RIGHT},
    {"replace", 3, 3, "s", replace, .result = KIND_STRING},
    {"concat", 1, FUNCTION_MAX_ARGUMENTS, "s", concatenate, KIND_STRING, .sees_nulls = true},
    {"||", 2, 2, "s", concatenate, .result = KIND_STRING},
    {"split_part", 3, 3, "ssi", split_part, .result = KIND_STRING},
    {"starts_with", 2, 2, "s", has_part, KIND_BOOLEAN, .variant = STARTS},
    {"ends_with", 2, 2, "s", has_part, KIND_BOOLEAN, .variant = ENDS},
    {"contains", 2, 2, "s", has_part, KIND_BOOLEAN, .variant = CONTAINS},
    {"url_path", 1, 1, "s", url_path, .result = KIND_STRING},
    {"url_param", 2, 2, "s", url_param, .result = KIND_STRING},
    {"url_decode", 1, 1, "s", url_decode, .result = KIND_STRING},
    {0},
};
