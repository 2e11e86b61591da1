#include "stats/blame/function_name.h"

#include "stats/blame/brackets.h"
#include "stats/blame/pattern.h"
#include "stats/blame/rust_name.h"
#include "stats/strings.h"
#include "stats/text/writer.h"

enum { LONGEST_KEPT_ARGUMENTS = 24, RUST_HASH_DIGITS = 16, LONGEST_NAME = 4 * KIB };

#define DIGITS "0123456789"

static bool is_word_character(char character)
{
    return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
           (character >= '0' && character <= '9') || character == '_';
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

/* What compilers add to the copies and parts of a function. Any other dot belongs to the name, as
 * in Go, Java and Python. */
static bool is_suffix(const char *text)
{
    return pattern_matches("\\.(cold|warm|localalias|cfi|argprom|argelim|abi0|abiinternal"
                           "|omp_outlined(_debug__)?|llvm\\.[0-9A-F][0-9A-F]*"
                           "|((part|isra|constprop|clone|lto_priv|specialized|_omp_fn|_omp_cpyfn"
                           "|__uniq|__part)\\.)?[0-9][0-9]*)(\\..*)?",
                           text);
}

/* Go writes a method as `package.(*Type).Method`. */
static const char *copy_dot(struct writer *name, const char *text)
{
    size_t length = starts_with(text, ".(") ? 1 + strcspn(text + 1, "[)") : 1;
    write_bytes(name, text, length);
    return text + length;
}

/* In a dotted name these are Go's type arguments, and otherwise a tag such as [abi:cxx11]. */
static const char *copy_square_brackets(struct writer *name, const char *text, bool wanted)
{
    if (wanted && !starts_with(text, "[abi:") && name->buffer[strcspn(name->buffer, ".<")] == '.')
        write_text(name, "[...]");
    return after_brackets(text);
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
        return copy_square_brackets(name, text, with_arguments);
    case '(':
        return skip_parameters(text);
    case '.':
        return is_suffix(text) ? NULL : copy_dot(name, text);
    case ' ': /* What came before was the return type, unless qualifiers or a clone follow. */
        if (!text[1] || strchr("[&", text[1]) || strcmp(text, " volatile") == 0)
            return NULL;
        *name = writer_to_text(name->buffer, name->capacity);
        return text + 1;
    default: { /* within a word, only an underscore may begin something special */
        size_t length = 1;
        while (is_word_character(*text) && is_word_character(text[length]) && text[length] != '_')
            length++;
        write_bytes(name, text, length);
        return text + length;
    }
    }
}

static const char *shorten(const char *function, bool with_arguments, struct scratch *scratch)
{
    const char *text = function;
    if (rust_name_is_irregular(function)) {
        size_t capacity = strlen(function) + sizeof "std::slice";
        char *regular = scratch_take(scratch, capacity, 1);
        if (!regular)
            return function;
        struct writer out = writer_to_text(regular, capacity);
        rust_name_write(&out, function);
        text = regular;
    }
    char buffer[LONGEST_NAME];
    struct writer name = writer_to_text(buffer, sizeof buffer);
    for (bool goes_on = *text; goes_on; goes_on = text && *text)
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
