#include "stats/settings/lsan_options.h"

#include <string.h>

#define SEPARATORS " ,:\n\t\r"

struct word {
    const char *start;
    size_t length;
};

#define FLAG(name)                                 \
    {                                              \
#name, offsetof(struct lsan_options, name) \
    }

static const struct {
    const char *name;
    size_t offset;
} flags[] = {
    FLAG(detect_leaks), FLAG(leak_check_at_exit), FLAG(use_globals),      FLAG(use_stacks),
    FLAG(use_tls),      FLAG(use_registers),      FLAG(use_root_regions), FLAG(use_unaligned),
};

static bool is(struct word word, const char *text)
{
    return strlen(text) == word.length && memcmp(word.start, text, word.length) == 0;
}

static bool set_flag(bool *flag, struct word value)
{
    bool is_on = is(value, "1") || is(value, "yes") || is(value, "true");
    if (!is_on && !is(value, "0") && !is(value, "no") && !is(value, "false"))
        return false;
    *flag = is_on;
    return true;
}

static bool set(struct lsan_options *options, struct word name, struct word value)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (is(name, flags[i].name))
            return set_flag((bool *)options + flags[i].offset, value);
    if (!is(name, "suppressions"))
        return true;
    if (value.length >= sizeof options->suppressions)
        return false;
    memcpy(options->suppressions, value.start, value.length);
    options->suppressions[value.length] = '\0';
    return true;
}

void lsan_options_reset(struct lsan_options *options)
{
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *((bool *)options + flags[i].offset) = true;
    options->suppressions[0] = '\0';
}

bool lsan_options_parse(struct lsan_options *options, const char *text)
{
    while (text && *(text += strspn(text, SEPARATORS))) {
        struct word name = {text, strcspn(text, "=" SEPARATORS)};
        text += name.length;
        if (*text++ != '=')
            return false;
        const char quote[] = {*text, '\0'};
        bool is_quoted = *quote == '"' || *quote == '\'';
        text += is_quoted;
        struct word value = {text, strcspn(text, is_quoted ? quote : SEPARATORS)};
        text += value.length;
        if ((is_quoted && !*text++) || !set(options, name, value))
            return false;
    }
    return true;
}
