#include "stats/settings/option.h"

#include "stats/settings/quantity.h"
#include "stats/text/paragraph.h"
#include "stats/text/signals.h"

#include <signal.h>

static int index_of(const char *text, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (same_word(text, words[i]))
            return i;
    return -1;
}

static const char *set_flag(const char *text, bool *field)
{
    static const char *const no_then_yes[] = {"0",    "1",   "no", "yes", "false",
                                              "true", "off", "on", NULL};
    int index = index_of(text, no_then_yes);
    if (index < 0)
        return "is neither 1 nor 0";
    *field = index % 2;
    return NULL;
}

static const char *set_choice(const struct option_row *option, const char *text, int *field)
{
    int index = index_of(text, option->choices);
    if (index < 0)
        return "is not one of";
    *field = index;
    return NULL;
}

static const char *set_number(const struct option_row *option, const char *text, int64_t *field)
{
    int64_t value;
    const char *cause = (option->kind == OPTION_SIZE ? size_parse : count_parse)(text, &value);
    if (cause)
        return cause;
    if (value < option->least)
        return "is too small";
    *field = value;
    return NULL;
}

/* Returns 0 for an unknown name. */
static int64_t signal_named(const char *text)
{
    for (int signal = 1; signal <= LAST_SIGNAL; signal++) {
        char name[sizeof "SIGRTMIN+NN"];
        struct writer out = writer_to_text(name, sizeof name);
        write_signal(&out, signal);
        if (same_word(text, name) || same_word(text, name + sizeof "SIG" - 1))
            return signal;
    }
    return 0;
}

static const char *set_signal(const char *text, int *field)
{
    /* These cannot be caught, report a fault, or are needed by jobs and children. */
    static const int reserved[] = {SIGILL,  SIGTRAP, SIGABRT, SIGBUS,  SIGFPE,  SIGKILL,
                                   SIGSEGV, SIGPIPE, SIGCHLD, SIGCONT, SIGSTOP, SIGTSTP,
                                   SIGTTIN, SIGTTOU, SIGXFSZ, SIGSYS};
    int64_t number;
    if (count_parse(text, &number))
        number = signal_named(text);
    if (!is_signal(number) && !same_word(text, "none"))
        return "is not a signal: try USR2, RTMIN+1 or none";
    for (size_t i = 0; i < COUNT_OF(reserved); i++)
        if (number == reserved[i])
            return "cannot ask for a snapshot: try USR2, RTMIN+1 or none";
    *field = (int)number;
    return NULL;
}

static const char *add_repeat(const char *text, struct repeated_text *field)
{
    if (field->count == MAX_REPEATS)
        return "is one value too many";
    field->rows[field->count++] = text;
    return NULL;
}

static const char *set_field(const struct option_row *option, const char *text, void *field)
{
    if (!*text)
        return "is empty";
    switch (option->kind) {
    case OPTION_FLAG:
        return set_flag(text, field);
    case OPTION_REPEATED:
        return add_repeat(text, field);
    case OPTION_CHOICE:
        return set_choice(option, text, field);
    case OPTION_COUNT:
    case OPTION_SIZE:
        return set_number(option, text, field);
    case OPTION_SIGNAL:
        return set_signal(text, field);
    case OPTION_TEXT:
        break;
    }
    *(const char **)field = text;
    return NULL;
}

void options_reset(const struct option_row *table, void *target)
{
    for (const struct option_row *option = table; option->name; option++)
        if (option->initial)
            set_field(option, option->initial, (char *)target + option->field);
}

bool option_set(const struct option_row *option, const char *source, const char *text, void *target,
                char problem[PROBLEM_BYTES])
{
    const char *cause = set_field(option, text, (char *)target + option->field);
    if (!cause)
        return true;
    struct writer out = writer_to_text(problem, PROBLEM_BYTES);
    write_format(&out, "%s: '", source);
    write_clipped(&out, text, SCREEN_COLUMNS);
    write_format(&out, "' %s", cause);
    for (size_t i = 0; option->kind == OPTION_CHOICE && *text && option->choices[i]; i++)
        write_format(&out, i == 0 ? " %s" : ", %s", option->choices[i]);
    return false;
}
