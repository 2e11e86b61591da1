#include "report/analysis/symbols/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>

char *function_demangle(const char *symbol)
{
    g_autofree char *unversioned = g_strndup(symbol, strcspn(symbol, "@"));
    char *demangled = cplus_demangle(unversioned, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI);
    /* GLib frees with free(). */
    return demangled ? demangled : g_steal_pointer(&unversioned);
}
