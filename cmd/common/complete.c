#include "common/complete.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool is_spelling(const Option *option, Slice word) {
    if (slice_starts_with(word, slice_of("--")))
        return slice_equal(slice_from(word, 2), slice_of(option->name));
    return word.size == 2 && word.data[0] == '-' && word.data[1] == (uint8_t)option->letter;
}

static const Option *find_option(const Command *command, Slice word) {
    for (const Option *option = command->options; option->name; option++)
        if (option->type != OPTION_HEADING && is_spelling(option, word))
            return option;
    return NULL;
}

/* Offers `current` with its part from `start` on completed as `name`. */
static void offer(const char *current, const char *start, const char *name, const char *help) {
    if (strncmp(name, start, strlen(start)) == 0)
        printf("%.*s%s%s%s\n", (int)(start - current), current, name, help ? "\t" : "", help ? help : "");
}

static void offer_options(const Command *command, const char *current) {
    char name[64];
    for (const Option *option = command->options; option->name; option++)
        if (option->type != OPTION_HEADING && snprintf(name, sizeof name, "--%s", option->name) > 0)
            offer(current, current, name, option->help);
    offer(current, current, "--help", "show the options");
    offer(current, current, "--version", "show the version");
}

/* Any other would need quotes for the shell, and more for the tool. */
static bool is_plain_name(const char *name) {
    while (is_letter((uint8_t)*name) || is_digit((uint8_t)*name) || (uint8_t)*name >= 0x80 ||
           (*name && strchr("_@.-", *name)))
        name++;
    return !*name;
}

/* The columns are the first run of indented lines, with two spaces before each type. */
static void offer_described(FILE *description, const char *current, const char *start) {
    bool has_begun = false, has_ended = false;
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, description) > 0;) {
        char *type = strncmp(line, "  ", 2) == 0 ? strstr(line + 2, "  ") : NULL;
        has_ended |= has_begun && !type;
        has_begun |= type != NULL;
        if (!type || has_ended)
            continue;
        type[strcspn(type, "\n")] = *type = 0;
        if (is_plain_name(line + 2))
            offer(current, start, line + 2, type + 1 + strspn(type + 1, " "));
    }
    free(line);
}

static bool offer_columns_from(const char *tool, const char *path, const char *current, const char *start) {
    int ends[2], status = 1;
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0 || posix_spawn_file_actions_init(&actions) != 0)
        return false;
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    const char *arguments[] = {tool, "--describe", "--", path, NULL};
    bool spawned = posix_spawnp(&child, tool, &actions, NULL, (char *const *)arguments, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *description = fdopen(ends[0], "r");
    if (description) {
        offer_described(description, current, start);
        fclose(description);
    }
    return spawned && waitpid(child, &status, 0) == child && status == 0;
}

/* Of the first file on the line, even if an earlier tool of the pipeline reads it. */
static void offer_columns(const char *current, const char *value, char *const *words) {
    const char *start = value + strlen(value);
    while (start > value && !strchr(" ,(=<>+*/", start[-1]))
        start--;
    for (; *words && words[1]; words++) {
        struct stat status;
        bool is_output = strcmp(words[0], "-o") == 0 || strcmp(words[0], "--output") == 0 ||
                         strcmp(words[0], "--state") == 0 || strcmp(words[0], "|") == 0;
        if (!is_output && stat(words[1], &status) == 0 && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)) &&
            (offer_columns_from("colscan", words[1], current, start) ||
             offer_columns_from("splitlines", words[1], current, start)))
            return;
    }
}

static bool takes_columns(const Option *option) {
    return strcmp(option->argument, "COLUMN") == 0 || strcmp(option->argument, "LIST") == 0 ||
           strcmp(option->argument, "EXPR") == 0;
}

bool complete_print(const Command *command, const char *previous, const char *current, char *const *words) {
    const char *equals = strncmp(current, "--", 2) == 0 ? strchr(current, '=') : NULL,
               *value = equals ? equals + 1 : current;
    const Option *option = find_option(command, equals ? (Slice){(const uint8_t *)current, (size_t)(equals - current)}
                                                       : slice_of(previous));
    if (!option || !option->argument || (option->type == OPTION_OPTIONAL && !equals)) {
        if (*current == '-')
            offer_options(command, current);
        return *current == '-';
    }
    for (int i = 0; option->choice && option->choice(i); i++)
        offer(current, value, option->choice(i), NULL);
    if (takes_columns(option))
        offer_columns(current, value, words);
    return option->type != OPTION_FILE;
}
