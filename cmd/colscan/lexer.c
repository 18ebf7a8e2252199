#include "colscan/lexer.h"

#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

void lexer_fail(Lexer *lexer, const uint8_t *at, const char *format, ...) {
    enum { BEFORE = 50, AFTER = 28 };
    if (lexer->failed)
        return;
    char cause[600];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    size_t offset = (size_t)(at - lexer->all.data), start = offset - MIN(offset, (size_t)BEFORE);
    Excerpt before = text_excerpt((Slice){lexer->all.data + start, offset - start});
    int column = 0;
    for (const char *byte = before.text; *byte; byte++)
        column += (*byte & 0xc0) != 0x80;
    (void)error_usage(lexer->error, "%s\n  %s%s\n  %*s^", cause, before.text,
                      text_excerpt((Slice){at, MIN(lexer->all.size - offset, (size_t)AFTER)}).text, column, "");
    lexer->failed = true;
    lexer->token.kind = TOKEN_END;
}

void lexer_fail_for_memory(Lexer *lexer) {
    lexer->failed = lexer->failed || !error_memory(lexer->error);
    lexer->token.kind = TOKEN_END;
}

static bool is_word_byte(uint8_t byte) {
    return is_letter(byte) || is_digit(byte) || byte == '_' || byte == '@' || byte == '$' || byte >= 0x80;
}

/* The text ends in a NUL, which stops each of these. */

static const uint8_t *skip_number(const uint8_t *at) {
    at += strspn((const char *)at, "0123456789");
    if (*at == '.')
        at += 1 + strspn((const char *)at + 1, "0123456789");
    size_t sign = ascii_lower(*at) == 'e' && (at[1] == '+' || at[1] == '-');
    if (ascii_lower(*at) == 'e' && is_digit(at[1 + sign]))
        at += 1 + sign + strspn((const char *)at + 1 + sign, "0123456789");
    return at;
}

static const uint8_t *skip_quoted(const uint8_t *at) {
    uint8_t quote = *at;
    while (at && *at == quote) {
        at = (const uint8_t *)strchr((const char *)at + 1, quote);
        at = at ? at + 1 : NULL;
    }
    return at;
}

static const uint8_t *skip_symbol(const uint8_t *at) {
    static const char pairs[][3] = {"<=", ">=", "<>", "!=", "==", "||", "::", "//", "&&"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        if (strncmp((const char *)at, pairs[i], 2) == 0)
            return at + 2;
    return at + (*at != 0);
}

static void set_text(Lexer *lexer) {
    Token *token = &lexer->token;
    size_t quoted = token->kind == TOKEN_NAME || token->kind == TOKEN_STRING;
    uint8_t *copy = arena_allocate(lexer->arena, token->source.size + 1);
    if (!copy) {
        lexer_fail_for_memory(lexer);
        return;
    }
    token->text = (Slice){copy, 0};
    for (size_t i = quoted; i + quoted < token->source.size; i++) {
        copy[token->text.size++] = token->source.data[i];
        i += quoted && token->source.data[i] == token->source.data[0];
    }
}

void lexer_resume(Lexer *lexer, const uint8_t *at) {
    if (lexer->failed)
        return;
    lexer->previous_end = at;
    at += strspn((const char *)at, " \t\r\n");
    const uint8_t *end = at;
    TokenKind kind = *at ? TOKEN_SYMBOL : TOKEN_END;
    if (is_digit(*at) || (*at == '.' && is_digit(at[1]))) {
        kind = TOKEN_NUMBER;
        end = skip_number(at);
    } else if (is_word_byte(*at)) {
        for (kind = TOKEN_WORD; is_word_byte(*end);)
            end++;
    } else if (*at == '\'' || *at == '"') {
        kind = *at == '"' ? TOKEN_NAME : TOKEN_STRING;
        end = skip_quoted(at);
    } else {
        end = skip_symbol(at);
    }
    lexer->token = (Token){kind, slice_between(at, end ? end : at), {at, 0}};
    if (end)
        set_text(lexer);
    else
        lexer_fail(lexer, at, "this quote is never closed");
}

void lexer_advance(Lexer *lexer) { lexer_resume(lexer, lexer->token.source.data + lexer->token.source.size); }

void lexer_start(Lexer *lexer, const char *text, Arena *arena, Error *error) {
    *lexer = (Lexer){.all = slice_of(text), .arena = arena, .error = error};
    lexer_resume(lexer, lexer->all.data);
}

bool lexer_sees(const Lexer *lexer, const char *word) {
    return (lexer->token.kind == TOKEN_WORD || lexer->token.kind == TOKEN_SYMBOL) &&
           slice_is_word(lexer->token.source, word);
}

bool lexer_takes(Lexer *lexer, const char *word) {
    bool seen = lexer_sees(lexer, word);
    if (seen)
        lexer_advance(lexer);
    return seen;
}

void lexer_expect(Lexer *lexer, const char *word) {
    if (!lexer_takes(lexer, word))
        lexer_fail(lexer, lexer->token.source.data, "expected '%s'", word);
}
