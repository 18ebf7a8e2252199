/* The one source of the shells' completions, which call `TOOL --complete PREVIOUS CURRENT WORD...`. */
#ifndef COMMON_COMPLETE_H
#define COMMON_COMPLETE_H

#include "common/options.h"

/*
 * Prints what `current` may become, a line each, with any help after a tab. `words` are all those of the command
 * line, up to a NULL. False if a file's name is wanted, which is the shell's to complete.
 */
bool complete_print(const Command *command, const char *previous, const char *current, char *const *words);

#endif
