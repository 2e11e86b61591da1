/* An option is one row of data. Its parsing, help, manual entry and completion follow from it. */
#pragma once

#include "stats/text/writer.h"

enum { MAX_REPEATS = 64, PROBLEM_BYTES = 512 };

/* The values of an option that may be given several times. */
struct repeated_text {
    const char *rows[MAX_REPEATS];
    size_t count;
};

/* Each kind, with the type of its field. */
enum option_kind {
    OPTION_FLAG,     /* bool */
    OPTION_TEXT,     /* const char *, pointing into the text that was parsed */
    OPTION_REPEATED, /* struct repeated_text */
    OPTION_CHOICE,   /* int: an index into `choices` */
    OPTION_COUNT,    /* int64_t */
    OPTION_SIZE,     /* int64_t, in bytes */
    OPTION_SIGNAL,   /* int: one that can ask for a snapshot, or 0 for "none" */
};

/* A table of these ends with an empty row. */
struct option_row {
    const char *name; /* "on-limit" */
    char letter;      /* of its short form, or 0 */
    enum option_kind kind;
    size_t field;               /* an offset into the table's struct */
    const char *value_name;     /* "FILE"; a flag and a choice need none */
    const char *const *choices; /* ends with NULL */
    const char *initial;        /* the default as one would type it; NULL leaves the field zero */
    int64_t least;              /* for a count or a size */
    const char *help;           /* sentences; the default is added to them */
};

/* In a row, sets the kind and the choices. */
#define CHOICES(...)                                        \
    .kind = OPTION_CHOICE, .choices = (const char *const[]) \
    {                                                       \
        __VA_ARGS__, NULL                                   \
    }

/* Gives the fields of `target` their defaults. */
void options_reset(const struct option_row *table, void *target);

/* Sets one field from text. `source` is where the user gave it, such as "--limit". A refusal leaves
 * the field alone, and writes "SOURCE: 'TEXT' is ..." to `problem`, escaped. */
bool option_set(const struct option_row *option, const char *source, const char *text, void *target,
                char problem[PROBLEM_BYTES]);
