/* The JSON form of stats/profile/profile.h, as data. The writer and the reader both walk it, so a
 * new field is one row of schema.c.
 */
#pragma once

#include "stats/profile/metrics.h"

#define PROFILE_FORMAT "heaptally-profile"
enum { PROFILE_VERSION = 1 };

/* No amount is larger, nor is the sum of one field's amounts over all that is read together. So
 * reports can add and subtract a few such sums without overflow. */
#define MAX_AMOUNT (INT64_C(1) << 61)

enum field_kind {
    FIELD_AMOUNT,  /* int64_t within the field's range, which reports may add up */
    FIELD_NUMBER,  /* int64_t within its range, never added up: an id, a bound, a point in time */
    FIELD_FLAG,    /* bool */
    FIELD_TEXT,    /* const char * */
    FIELD_CHOICE,  /* int, written as a word */
    FIELD_TEXTS,   /* LIST(const char *) */
    FIELD_FLAT,    /* a struct whose members join those of the row */
    FIELD_METRICS, /* the same, with `members` by metric, for those that have a place in totals */
    FIELD_OBJECT,  /* a struct */
    FIELD_SECTION, /* a struct that begins with `bool measured`, and is left out without it */
    FIELD_LIST,    /* a LIST of structs */
};

/* A table of these ends with an empty row. */
struct field {
    const char *key;
    enum field_kind kind;
    bool required;
    bool is_rare; /* a text that is left out when it is empty */
    size_t offset;
    int64_t least; /* a number whose range starts at -1 has that value when its key is missing */
    int64_t most;
    const char *const *choices; /* ends with NULL */
    const struct field *members;
    size_t row_bytes;
};

/* The layout of every LIST. */
typedef LIST(char) any_list;

/* Every member of struct process but `sites`, whose JSON has another shape. */
extern const struct field process_fields[];

/* Rows for the struct that the macro ROW names. */
#define FIELD(member, of_kind, ...)                                    \
    {                                                                  \
#member, of_kind, .offset = offsetof(ROW, member), __VA_ARGS__ \
    }
#define AMOUNT(member) FIELD(member, FIELD_AMOUNT, .most = MAX_AMOUNT)
#define BALANCE(member) FIELD(member, FIELD_AMOUNT, .least = -MAX_AMOUNT, .most = MAX_AMOUNT)
#define NUMBER(member, from, to) FIELD(member, FIELD_NUMBER, .least = (from), .most = (to))
#define TIME(member) NUMBER(member, 0, MAX_AMOUNT)
#define BOUND(member) NUMBER(member, 0, INT64_MAX)
#define FLAG(member) FIELD(member, FIELD_FLAG, .required = false)
#define TEXT(member) FIELD(member, FIELD_TEXT, .required = false)
#define RARE_TEXT(member) FIELD(member, FIELD_TEXT, .is_rare = true)
#define TEXTS(member) FIELD(member, FIELD_TEXTS, .row_bytes = sizeof(const char *))
#define CHOICE(member, words) FIELD(member, FIELD_CHOICE, .choices = (words))
#define FLAT(member, fields) FIELD(member, FIELD_FLAT, .members = (fields))
#define OBJECT(member, fields) FIELD(member, FIELD_OBJECT, .members = (fields))
#define SECTION(member, fields) FIELD(member, FIELD_SECTION, .members = (fields))
#define ROWS(member, fields) \
    FIELD(member, FIELD_LIST, .members = (fields), .row_bytes = sizeof *((ROW *)0)->member.rows)

/* The words for enum pause_call. */
extern const char *const pause_call_names[];
