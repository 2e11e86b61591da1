#include "report/suffix.h"

/* Of two that end alike, the longer comes first. Nothing writes the last few. */
static const struct {
    const char *suffix;
    const char *format;
} suffixes[] = {
    {".json", "json"},   {".html", "html"},       {".htm", "html"},
    {".pprof", "pprof"}, {".pb.gz", "pprof"},     {".pprof.gz", "pprof"},
    {".pb", "pprof"},    {".massif", "massif"},   {".folded", "folded"},
    {".trace", "trace"}, {".prom", "prometheus"}, {".prometheus", "prometheus"},
    {".csv", "CSV"},     {".gz", "gzip"},         {".pdf", "PDF"},
    {".png", "PNG"},     {".svg", "SVG"},         {".xml", "XML"},
};

bool format_follow_suffix(int *format, const char *const *names, const char *path, GError **error)
{
    if (*format != FORMAT_NOT_CHOSEN)
        return true;
    g_autofree char *name = g_ascii_strdown(path ? path : "", -1);
    const char *wanted = NULL;
    for (size_t i = 0; i < COUNT_OF(suffixes) && !wanted; i++)
        if (g_str_has_suffix(name, suffixes[i].suffix))
            wanted = suffixes[i].format;
    for (*format = 0; names[*format]; ++*format)
        if (!wanted || g_str_equal(names[*format], wanted))
            return true;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return fail(error, "%s is a name for %s, but this command writes only %s", path, wanted, known);
}
