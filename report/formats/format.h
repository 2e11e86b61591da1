/* What `heaptally report` can make of a profile. A format is one function, format_NAME, in
 * report/formats/NAME.c. It need not check the writer: its caller does.
 */
#pragma once

#include "report/analysis/blame.h"
#include "report/analysis/processes.h"

struct format_options {
    const struct site_options *sites; /* how to rank, group and filter call sites */
    const char *source;               /* the one path that the profile was read from, or NULL */
};

/* Who it is for. Formats for sharing leave command-line arguments out, unless asked. */
enum audience { FOR_OWNER, FOR_SHARING, FOR_SHARING_BINARY };

#define FORMATS(X)               \
    X(text, FOR_OWNER)           \
    X(json, FOR_OWNER)           \
    X(html, FOR_SHARING)         \
    X(pprof, FOR_SHARING_BINARY) \
    X(massif, FOR_SHARING)       \
    X(folded, FOR_SHARING)       \
    X(trace, FOR_SHARING)        \
    X(prometheus, FOR_SHARING)

typedef void format_function(const struct profile *profile, const struct format_options *options,
                             struct writer *out);

#define DECLARE_FORMAT(name, audience) format_function format_##name;
FORMATS(DECLARE_FORMAT)

struct format {
    format_function *write;
    enum audience audience;
};

/* In the same order. The names end with NULL. */
extern const struct format formats[];
extern const char *const format_names[];

/* Cuts each command down to the program's name, for a profile that will be shared. */
void profile_hide_arguments(struct profile *profile);

/* A series with no labels, to go beside those of format_prometheus. The name gets their prefix. */
void prometheus_write_gauge(struct writer *out, const char *name, const char *help, int64_t value);

/* blame_new, for a format that is nothing but stacks: it warns if none were taken. */
struct blame *export_blame(const struct profile *profile, const struct format_options *options);
