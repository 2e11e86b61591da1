#include "report/analysis/symbols/demangle.h"

#include "report/arrays.h"
#include "stats/blame/function_name.h"

#include <glib.h>
#include <libiberty/demangle.h>

char *function_demangle(const char *symbol)
{
    g_autofree char *unversioned = g_strndup(symbol, strcspn(symbol, "@"));
    char *demangled = cplus_demangle(unversioned, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    /* GLib frees with free(). */
    return demangled ? demangled : g_steal_pointer(&unversioned);
}

bool is_mangled(const char *name)
{
    enum { LEAST_HASH_DIGITS = 9, MOST_HASH_DIGITS = 11 };
    if (name[0] == '_' && (name[1] == 'Z' || name[1] == 'R'))
        return true;
    const char *rest = name + strcspn(name, ":");
    if (!g_str_has_prefix(rest, "::H"))
        return false;
    size_t digits = strspn(rest + strlen("::H"), G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z);
    return digits >= LEAST_HASH_DIGITS && digits <= MOST_HASH_DIGITS &&
           !rest[strlen("::H") + digits];
}

bool functions_are_one(const char *function, const char *other)
{
    AUTO_RELEASED struct scratch scratch = {0};
    return strcmp(function, other) == 0 || strcmp(function_short_name(function, &scratch),
                                                  function_short_name(other, &scratch)) == 0;
}

const char *find_function(const GPtrArray *functions, const char *function)
{
    FOR_EACH_POINTER (const char, other, functions)
        if (functions_are_one(function, other))
            return other;
    return NULL;
}
