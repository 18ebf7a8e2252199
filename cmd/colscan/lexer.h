/* The words of an expression. */
#ifndef COLSCAN_LEXER_H
#define COLSCAN_LEXER_H

#include "base/arena.h"
#include "base/error.h"

typedef enum { TOKEN_END, TOKEN_WORD, TOKEN_NAME, TOKEN_STRING, TOKEN_NUMBER, TOKEN_SYMBOL } TokenKind;

typedef struct {
    TokenKind kind;
    Slice source;
    Slice text; /* without quotes, and padded */
} Token;

/* After a failure it gives only TOKEN_END, and keeps the first error. */
typedef struct {
    Slice all;
    Token token;
    const uint8_t *previous_end;
    bool failed;
    Arena *arena;
    Error *error;
} Lexer;

void lexer_start(Lexer *lexer, const char *text, Arena *arena, Error *error);
void lexer_advance(Lexer *lexer);
/* Carries on at `at`, after something else has read up to there. */
void lexer_resume(Lexer *lexer, const uint8_t *at);

/* Whether the token is this keyword or symbol. */
bool lexer_sees(const Lexer *lexer, const char *word);
bool lexer_takes(Lexer *lexer, const char *word);
void lexer_expect(Lexer *lexer, const char *word);

/* Fails with a message that points at `at`. */
void lexer_fail(Lexer *lexer, const uint8_t *at, const char *format, ...) PRINTF_LIKE(3);
void lexer_fail_for_memory(Lexer *lexer);

#endif
