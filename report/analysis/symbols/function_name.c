#include "report/analysis/symbols/function_name.h"

#include "stats/basics.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <stdlib.h>

enum { LONGEST_KEPT_ARGUMENTS = 24, RUST_HASH_DIGITS = 16 };

#define DIGITS "0123456789"

char *function_demangle(const char *symbol)
{
    g_autofree char *unversioned = g_strndup(symbol, strcspn(symbol, "@"));
    char *demangled = cplus_demangle(unversioned, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    /* GLib frees with free(). */
    return demangled ? demangled : g_steal_pointer(&unversioned);
}

static bool is_word_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

/* Returns what follows the bracket that closes the one at `text`, or the end. Angle brackets do not
 * count inside others, where they may be operators. */
static const char *after_brackets(const char *text)
{
    int angles = 0;
    int others = 0;
    do {
        if (strchr("([{", *text))
            others++;
        else if (strchr(")]}", *text))
            others--;
        else if (g_str_has_prefix(text, "->"))
            text++;
        else if (others == 0)
            angles += (*text == '<') - (*text == '>');
        text++;
    } while (*text && (angles > 0 || others > 0));
    return text;
}

/* Rust writes `<Type as Trait>::method`. The type owns the method, unless it is generic or built
 * in. Returns the same name as `Owner::method`. */
static char *with_rust_owner(const char *function)
{
    const char *rest = after_brackets(function);
    const char *type = function + 1;
    const char *end = type;
    while (end < rest - 1 && !g_str_has_prefix(end, " as "))
        end = strchr("<([", *end) ? after_brackets(end) : end + 1;
    if (end < rest - 1 && type[strcspn(type, ":<[(& ")] != ':') {
        type = end + strlen(" as ");
        end = rest - 1;
    }
    return g_strdup_printf("%.*s%s", (int)larger(end - type, 0), type, rest);
}

/* Returns how much of `text` says nothing that a reader needs. */
static size_t noise_length(const char *text)
{
    static const char *const noises[] = {"(anonymous namespace)::", "__cxx11::", "__1::"};
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        if (g_str_has_prefix(text, noises[i]))
            return strlen(noises[i]);
    if (g_str_has_prefix(text, "::h") && strspn(text + 3, DIGITS "abcdef") == RUST_HASH_DIGITS)
        return strlen("::h") + RUST_HASH_DIGITS;
    /* Rust's `function::<Type>` */
    return g_str_has_prefix(text, "::<") ? strlen("::") : 0;
}

static size_t operator_sign_length(const char *text)
{
    if (g_str_has_prefix(text, "()") || g_str_has_prefix(text, "[]"))
        return 2;
    if (*text == ' ') /* new, or a conversion */
        return strcspn(text, "(<");
    /* After any other sign, '<' opens template arguments. */
    return strspn(text, *text == '<' ? "<=>" : ">=!+-*/%&|^~,");
}

static const char *copy_operator(GString *name, const char *text)
{
    const char *end = text + strlen("operator");
    end += operator_sign_length(end);
    g_string_append_len(name, text, end - text);
    return g_str_has_prefix(end, " <") ? end + 1 : end;
}

static const char *copy_template_arguments(GString *name, const char *text, bool wanted)
{
    const char *end = after_brackets(text);
    bool plain = text + 1 + strcspn(text + 1, "<>({$") == end - 1;
    if (wanted && plain && end - text <= LONGEST_KEPT_ARGUMENTS)
        g_string_append_len(name, text, end - text);
    else if (wanted)
        g_string_append(name, "<...>");
    return end;
}

/* `{lambda(int)#2}` and `{closure#0}` lose their numbers; Rust's `{{closure}}` a pair of braces. */
static const char *copy_unnamed(GString *name, const char *text)
{
    const char *word = text + strspn(text, "{");
    g_string_append_printf(name, "{%.*s}", (int)strcspn(word, "(#:}"), word);
    return after_brackets(text);
}

/* Parameters end a name, unless a lambda or a local class follows. Returns NULL at the end. */
static const char *skip_parameters(const char *text)
{
    text = after_brackets(text);
    text += g_str_has_prefix(text, " const") ? strlen(" const") : 0;
    return *text == ':' || *text == ' ' ? text : NULL;
}

static bool ends_in_decltype(const GString *name, const char *text)
{
    return g_str_has_prefix(text, " (") && g_str_has_suffix(name->str, "decltype");
}

/* Copies or skips one piece of a name, and returns the next, or NULL after the last. */
static const char *shorten_piece(GString *name, const char *text, bool with_arguments)
{
    bool starts_word = name->len == 0 || !is_word_character(name->str[name->len - 1]);
    size_t noise = noise_length(text);
    if (noise > 0)
        return text + noise;
    if (starts_word && g_str_has_prefix(text, "operator") &&
        !is_word_character(text[strlen("operator")]))
        return copy_operator(name, text);
    if (starts_word && g_str_has_prefix(text, "$_")) {
        g_string_append(name, "{lambda}");
        return text + 2 + strspn(text + 2, DIGITS);
    }
    if (ends_in_decltype(name, text))
        return after_brackets(text + 1);
    switch (*text) {
    case '<':
        return copy_template_arguments(name, text, with_arguments);
    case '{':
        return copy_unnamed(name, text);
    case '[':
        return after_brackets(text);
    case '(':
        return skip_parameters(text);
    case '.': /* .cold, .isra.0, .constprop.1, .llvm.123 */
        return NULL;
    case ' ': /* What came before was the return type, unless qualifiers or a clone follow. */
        if (!text[1] || strchr("[&", text[1]) || strcmp(text, " volatile") == 0)
            return NULL;
        g_string_truncate(name, 0);
        return text + 1;
    default:
        g_string_append_c(name, *text);
        return text + 1;
    }
}

static char *shorten(const char *function, bool with_arguments)
{
    g_autofree char *owned = *function == '<' ? with_rust_owner(function) : NULL;
    GString *name = g_string_new("");
    for (const char *text = owned ? owned : function; text && *text;)
        text = shorten_piece(name, text, with_arguments);
    g_string_replace(name, "{lambda}::operator()", "{lambda}", 0);
    if (name->len == 0)
        g_string_assign(name, function);
    return g_string_free(name, false);
}

char *function_short_name(const char *function)
{
    return shorten(function, true);
}

char *function_bare_name(const char *function)
{
    return shorten(function, false);
}
