/* A text format. Adding one takes a file that defines it and a row in format.c. */
#ifndef SPLITLINES_FORMAT_H
#define SPLITLINES_FORMAT_H

#include "splitlines/glance.h"

struct Format {
    const char *name;
    const char *endings[3];
    /* It is recognised by content; blank lines and leading NULs mean nothing; a lone CR is data. */
    bool is_log;
    bool has_header; /* so that its files may differ in their columns */
    /* Sets the input's columns and whatever else the steps below need, and consumes any header. */
    bool (*start)(Input *input, Error *error);
    /* Both NULL if a line is a record. The first prepares for a text, the second adds its next records. */
    bool (*index)(Parser *parser, Error *error);
    bool (*find_records)(Parser *parser, Error *error);
    /* Fills the wanted fields of the selected records, and rejects the bad ones whatever is wanted. */
    bool (*split)(Parser *parser, Error *error);
    /* May be NULL. Reads the records' times and nothing else. */
    void (*glance)(Glance *glance, Sight sight);
    /* May be NULL. If not, the lines that do not start a record join the one before. */
    bool (*starts_record)(Slice line);
    /* May be NULL. See LineReader. */
    size_t (*prefer_cut)(const Input *input, Slice lines);
};

extern const Format format_lines, format_csv, format_tsv, format_jsonl, format_logfmt, format_access, format_syslog,
    format_log4j, format_error, format_pig, format_regex, format_custom;

/* For an option's choices. */
const char *format_name(int index);

/* NULL if -f does not know it. */
const Format *format_find(Slice name);
bool format_has_ending(const char *path);
/* As the options or the name say, or NULL. */
const Format *format_stated(const Input *input);
/* Sets and starts the input's format: as asked, else by its name, else by its first lines. */
bool format_choose(Input *input, Error *error);

#endif
