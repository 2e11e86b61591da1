#include "stats/blame/rust_name.h"

#include "stats/blame/brackets.h"
#include "stats/strings.h"

enum { MAX_NESTING = 8 };

struct piece {
    const char *start;
    const char *end;
};

/* What stands between the brackets of `<Type as Trait>` or `<impl Trait for Type>`. */
struct implementation {
    struct piece type;
    struct piece trait; /* empty for a type's own method */
};

static bool is_empty(struct piece piece)
{
    return piece.start >= piece.end;
}

/* Returns where `word` stands outside all brackets, or the end. */
static const char *find_outside(struct piece piece, const char *word)
{
    const char *at = piece.start;
    while (at < piece.end && !starts_with(at, word))
        at = strchr("<([", *at) ? after_brackets(at) : at + 1;
    return at < piece.end ? at : piece.end;
}

static struct implementation split(struct piece inside)
{
    bool trait_is_first = starts_with(inside.start, "impl ");
    inside.start += trait_is_first ? strlen("impl ") : 0;
    const char *word = trait_is_first ? " for " : " as ";
    struct piece first = {inside.start, find_outside(inside, word)};
    struct piece second = {first.end == inside.end ? inside.end : first.end + strlen(word),
                           inside.end};
    return trait_is_first && !is_empty(second) ? (struct implementation){second, first}
                                               : (struct implementation){first, second};
}

/* As against a type that is built in, or a parameter such as T. */
static bool is_path(struct piece type)
{
    return *type.start == '<' || type.start[strcspn(type.start, ":<>[(&* ")] == ':';
}

static bool is_standard(struct piece path)
{
    return starts_with(path.start, "core::") || starts_with(path.start, "alloc::") ||
           starts_with(path.start, "std::");
}

/* The older mangling writes a letter that is not ASCII as $uf6$. */
static void write_unescaped(struct writer *out, struct piece text)
{
    for (const char *at = text.start; at < text.end;) {
        static const char hex[] = "0123456789abcdef";
        size_t digits = starts_with(at, "$u") ? strspn(at + 2, hex) : 0;
        if (digits < 2 || digits > 5 || at[2 + digits] != '$' || !strncmp(at, "$u0", 3)) {
            write_bytes(out, at++, 1);
            continue;
        }
        uint32_t letter = 0;
        for (at += 2; *at != '$'; at++)
            letter = 16 * letter + (uint32_t)(strchr(hex, *at) - hex);
        at++;
        int following = (letter >= 0x80) + (letter >= 0x800) + (letter >= 0x10000);
        static const uint8_t first_marks[] = {0, 0xc0, 0xe0, 0xf0};
        write_bytes(out, &(char){(char)(first_marks[following] | letter >> 6 * following)}, 1);
        while (following-- > 0)
            write_bytes(out, &(char){(char)(0x80 | (letter >> 6 * following & 0x3f))}, 1);
    }
}

/* Only the standard library can give these methods, and it has a module for each. */
static void write_built_in(struct writer *out, struct piece type)
{
    write_text(out, "std::");
    if (*type.start == '[')
        write_text(out, find_outside((struct piece){type.start + 1, type.end}, ";") < type.end
                            ? "array"
                            : "slice");
    else if (*type.start == '*')
        write_text(out, "ptr");
    else
        write_unescaped(out, type);
}

static void write_path(struct writer *out, struct piece path, int depth);

/* The owner is the part that says whose code it is: the type, unless only the trait or the module
 * around the implementation is outside the standard library. */
static void write_owner(struct writer *out, struct piece module, struct implementation parts,
                        int depth)
{
    struct piece owner = parts.type;
    if (is_empty(parts.trait) && starts_with(owner.start, "dyn "))
        owner = (struct piece){owner.start + strlen("dyn "), find_outside(owner, " + ")};
    if (!is_empty(parts.trait) &&
        (!is_path(owner) ||
         (is_standard(owner) && !is_standard(parts.trait) && *parts.trait.start != '<')))
        owner = parts.trait;
    if (!is_empty(module) && !is_standard(module) && (is_standard(owner) || !is_path(owner)))
        owner = module;
    if (is_path(owner) || owner.start == module.start)
        write_path(out, owner, depth + 1);
    else
        write_built_in(out, owner);
}

static void write_path(struct writer *out, struct piece path, int depth)
{
    struct piece module = {path.start, path.start};
    const char *open = path.start;
    if (*open != '<') {
        module.end = find_outside(path, "::<impl ");
        open = module.end < path.end ? module.end + strlen("::") : NULL;
    }
    const char *rest = open ? after_brackets(open) : path.end;
    if (rest < path.end && depth < MAX_NESTING) {
        write_owner(out, module, split((struct piece){open + 1, rest - 1}), depth);
        path.start = rest;
    }
    write_unescaped(out, path);
}

bool rust_name_is_irregular(const char *function)
{
    return (*function == '<' && starts_with(after_brackets(function), "::")) ||
           strstr(function, "::<impl ") || strstr(function, "$u");
}

void rust_name_write(struct writer *out, const char *function)
{
    write_path(out, (struct piece){function, function + strlen(function)}, 0);
}
