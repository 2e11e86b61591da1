#include "stats/blame/function_name.h"

#include "stats/strings.h"
#include "stats/text/writer.h"

enum { LONGEST_KEPT_ARGUMENTS = 24, RUST_HASH_DIGITS = 16, LONGEST_NAME = 4 * KIB };

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_word_character(char character)
{
    return character && strchr(DIGITS LETTERS "_", character);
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
        else if (starts_with(text, "->"))
            text++;
        else if (others == 0)
            angles += (*text == '<') - (*text == '>');
        text++;
    } while (*text && (angles > 0 || others > 0));
    return text;
}

/* Rust writes `<Type as Trait>::method`. The type owns the method, unless it is generic or built
 * in. Writes the same name as `Owner::method`. */
static void write_with_rust_owner(struct writer *out, const char *function)
{
    const char *rest = after_brackets(function);
    const char *type = function + 1;
    const char *end = type;
    while (end < rest - 1 && !starts_with(end, " as "))
        end = strchr("<([", *end) ? after_brackets(end) : end + 1;
    if (end < rest - 1 && type[strcspn(type, ":<[(& ")] != ':') {
        type = end + strlen(" as ");
        end = rest - 1;
    }
    write_bytes(out, type, (size_t)larger(end - type, 0));
    write_text(out, rest);
}

/* Returns how much of `text` says nothing that a reader needs. */
static size_t noise_length(const char *text)
{
    static const char *const noises[] = {"(anonymous namespace)::", "__cxx11::", "__1::"};
    for (size_t i = 0; i < COUNT_OF(noises); i++)
        if (starts_with(text, noises[i]))
            return strlen(noises[i]);
    if (starts_with(text, "::h") && strspn(text + 3, DIGITS "abcdef") == RUST_HASH_DIGITS)
        return strlen("::h") + RUST_HASH_DIGITS;
    /* Rust's `function::<Type>` */
    return starts_with(text, "::<") ? strlen("::") : 0;
}

static size_t operator_sign_length(const char *text)
{
    if (starts_with(text, "()") || starts_with(text, "[]"))
        return 2;
    if (*text == ' ') /* new, or a conversion */
        return strcspn(text, "(<");
    /* After any other sign, '<' opens template arguments. */
    return strspn(text, *text == '<' ? "<=>" : ">=!+-*/%&|^~,");
}

static const char *copy_operator(struct writer *name, const char *text)
{
    const char *end = text + strlen("operator");
    end += operator_sign_length(end);
    write_bytes(name, text, (size_t)(end - text));
    return starts_with(end, " <") ? end + 1 : end;
}

static const char *copy_template_arguments(struct writer *name, const char *text, bool wanted)
{
    const char *end = after_brackets(text);
    bool plain = text + 1 + strcspn(text + 1, "<>({$") == end - 1;
    if (wanted && plain && end - text <= LONGEST_KEPT_ARGUMENTS)
        write_bytes(name, text, (size_t)(end - text));
    else if (wanted)
        write_text(name, "<...>");
    return end;
}

/* `{lambda(int)#2}` and `{closure#0}` lose their numbers; Rust's `{{closure}}` a pair of braces. */
static const char *copy_unnamed(struct writer *name, const char *text)
{
    const char *word = text + strspn(text, "{");
    write_text(name, "{");
    write_bytes(name, word, strcspn(word, "(#:}"));
    write_text(name, "}");
    return after_brackets(text);
}

/* Parameters end a name, unless a lambda or a local class follows. Returns NULL at the end. */
static const char *skip_parameters(const char *text)
{
    text = after_brackets(text);
    text += starts_with(text, " const") ? strlen(" const") : 0;
    return *text == ':' || *text == ' ' ? text : NULL;
}

static bool ends_in(const struct writer *name, const char *end)
{
    return name->used >= strlen(end) && strcmp(name->buffer + name->used - strlen(end), end) == 0;
}

/* Copies or skips one piece of a name, and returns the next, or NULL after the last. */
static const char *shorten_piece(struct writer *name, const char *text, bool with_arguments)
{
    bool starts_word = name->used == 0 || !is_word_character(name->buffer[name->used - 1]);
    size_t noise = noise_length(text);
    if (noise > 0)
        return text + noise;
    if (starts_word && starts_with(text, "operator") &&
        !is_word_character(text[strlen("operator")]))
        return copy_operator(name, text);
    if (starts_word && starts_with(text, "$_")) {
        write_text(name, "{lambda}");
        return text + 2 + strspn(text + 2, DIGITS);
    }
    if (starts_with(text, "::operator()") && ends_in(name, "{lambda}"))
        return text + strlen("::operator()");
    if (starts_with(text, " (") && ends_in(name, "decltype"))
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
        *name = writer_to_text(name->buffer, name->capacity);
        return text + 1;
    default:
        write_bytes(name, text, 1);
        return text + 1;
    }
}

static const char *shorten(const char *function, bool with_arguments, struct scratch *scratch)
{
    const char *text = function;
    if (*function == '<') {
        char *owned = scratch_take(scratch, strlen(function) + 1, 1);
        if (!owned)
            return function;
        struct writer out = writer_to_text(owned, strlen(function) + 1);
        write_with_rust_owner(&out, function);
        text = owned;
    }
    char buffer[LONGEST_NAME];
    struct writer name = writer_to_text(buffer, sizeof buffer);
    while (text && *text)
        text = shorten_piece(&name, text, with_arguments);
    bool is_whole = name.used == 0 || name.error || strcmp(buffer, function) == 0;
    return is_whole ? function : scratch_text(scratch, buffer, SIZE_MAX);
}

const char *function_short_name(const char *function, struct scratch *scratch)
{
    return shorten(function, true, scratch);
}

const char *function_bare_name(const char *function, struct scratch *scratch)
{
    return shorten(function, false, scratch);
}

bool symbol_is_plainer(const char *name, const char *other)
{
    int order = (int)strspn(name, "_") - (int)strspn(other, "_");
    return order < 0 || (order == 0 && strcmp(name, other) < 0);
}
