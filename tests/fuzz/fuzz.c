#include "tests/fuzz/fuzz.h"

#include "report/analysis/chosen_moment.h"
#include "report/analysis/ranking.h"
#include "report/diff/diff.h"
#include "report/formats/format.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

char *text_of(const uint8_t *data, size_t size)
{
    return g_strndup(size ? (const char *)data : "", size);
}

int file_of(const uint8_t *data, size_t size)
{
    int fd = memfd_create("input", MFD_CLOEXEC);
    g_assert_true(pwrite(fd, data, size, 0) == (ssize_t)size);
    return fd;
}

void assert_no_controls(const char *text)
{
    for (; *text; text++)
        g_assert_false(g_ascii_iscntrl(*text));
}

static const struct view {
    struct site_options sites;
    const char *at;
} views[] = {
    {.at = NULL},
    {.sites.sort = 1 + METRIC_GROWTH},
    {.sites = {.sort = 1 + METRIC_PINNED, .group = GROUP_MODULE}},
    {.sites = {.sort = 1 + METRIC_LOST, .group = GROUP_STACK}},
    {.sites.of_mapped = true},
    {.sites.of_mapped = true, .at = "end"},
    {.at = "peak:2"},
    {.at = "phase:load"},
    {.at = "epoch:1"},
    {.at = "5ms"},
};

/* As far as it goes: a view that the profile lacks leaves the plain one. */
static struct site_options choose_view(struct profile *profile, const struct view *view,
                                       struct scratch *scratch)
{
    struct site_options sites = view->sites;
    struct moment_request moment;
    sites.at_moment = view->at && moment_parse(view->at, &moment, NULL);
    bool has_view = profile_select(profile, &sites, NULL) &&
                    (!sites.at_moment ||
                     profile_choose_moment(profile, &moment, sites.of_mapped, scratch, NULL));
    return has_view ? sites : (struct site_options){0};
}

void write_every_format(struct profile *profile, size_t choice, struct scratch *scratch)
{
    static int nowhere;
    static char buffer[1 << 16];
    if (!nowhere)
        nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct writer out = writer_to_file(nowhere, buffer, sizeof buffer);
    const struct site_options sites =
        choose_view(profile, &views[choice % COUNT_OF(views)], scratch);
    mapped_holders_find(profile, &sites, scratch);
    first_pinners_find(profile, &sites, scratch);
    for (size_t i = 0; format_names[i]; i++)
        if (!sites.of_mapped || formats[i].write != format_massif)
            formats[i].write(profile, &(struct format_options){.sites = &sites}, &out);

    struct process empty = {.program = "", .host = "", .sites.mode = STACKS_ALL};
    const struct profile nothing = {{&empty, 1}};
    g_autoptr(Diff) diff = diff_new(&nothing, profile, &sites);
    diff_write_text(&out, diff);
    diff_write_json(&out, diff);
    diff_write_html(&out, diff);
}
