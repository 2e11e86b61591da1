#include "tests/support/made_up_sites.h"

#include "tests/support/text.h"

#include <stdlib.h>

enum { ROOM = 1 << 16 };

#define GIVE_ROOM(list) ((list).rows = keep(g_malloc0_n(ROOM, sizeof *(list).rows)))

struct profile *made_up_profile(void)
{
    struct process *process = keep(g_new(struct process, 1));
    *process = (struct process){.pid = 100, .program = "app", .state = PROCESS_EXITED};
    process->sites = (struct call_sites){.mode = STACKS_ALL, .resolved = true};
    GIVE_ROOM(process->phases);
    GIVE_ROOM(process->sites.modules);
    GIVE_ROOM(process->sites.locations);
    GIVE_ROOM(process->sites.nodes);
    GIVE_ROOM(process->sites.rows);
    process->phases.rows[process->phases.count++].name = "main";
    process->phases.rows[process->phases.count++].name = "load";
    struct profile *profile = keep(g_new(struct profile, 1));
    *profile = (struct profile){{process, 1}};
    return profile;
}

static int64_t module_index(struct call_sites *sites, const char *path)
{
    if (strcmp(path, "?") == 0)
        return NO_MODULE;
    FOR_EACH (module, sites->modules)
        if (strcmp(module->path, path) == 0)
            return module - sites->modules.rows;
    sites->modules.rows[sites->modules.count] =
        (struct module_row){.path = path, .build_id = textf("%08x", g_str_hash(path))};
    return (int64_t)sites->modules.count++;
}

/* Ends `text` at the mark and returns what follows, or NULL if there is none. */
static char *split_at(char *text, char mark)
{
    char *found = strchr(text, mark);
    if (found)
        *found++ = '\0';
    return found;
}

static struct location_row location_of(struct call_sites *sites, char *text)
{
    char *after_module = split_at(text, '!');
    struct location_row location = {.module =
                                        module_index(sites, after_module ? text : "/bin/app")};
    text = after_module ? after_module : text;
    location.passing = *text == '*';
    text += location.passing;
    if (*text == '+') {
        location.offset = strtol(text, NULL, 0);
        return location;
    }
    char *file = split_at(text, '@');
    struct source_line *line = keep(g_new(struct source_line, 1));
    *line =
        (struct source_line){text, file ? file : "", .line = file ? atol(split_at(file, ':')) : 0};
    location.lines.rows = line;
    location.lines.count = 1;
    return location;
}

struct site_row *made_up_site(struct profile *profile, const char *stack, int64_t bytes)
{
    struct call_sites *sites = &profile->processes.rows[0].sites;
    g_auto(GStrv) frames = g_strsplit(stack, " < ", 0);
    int32_t node = NO_NODE;
    for (guint i = g_strv_length(frames); i-- > 0;) {
        ck_assert_uint_lt(sites->nodes.count, ROOM);
        sites->nodes.rows[sites->nodes.count] =
            (struct node_row){(int32_t)sites->locations.count, node};
        sites->locations.rows[sites->locations.count++] =
            location_of(sites, textf("%s", frames[i]));
        node = (int32_t)sites->nodes.count++;
    }
    struct site_row *row = &sites->rows.rows[sites->rows.count++];
    *row = (struct site_row){.node = node, .cost = {1, bytes, 1, bytes, bytes}};
    return row;
}

struct profile *made_up_sampling(struct profile *profile, int64_t sample_bytes,
                                 int64_t exact_frames)
{
    struct call_sites *sites = &profile->processes.rows[0].sites;
    sites->mode = STACKS_SAMPLED;
    sites->sample_bytes = sample_bytes;
    sites->only_sampled = exact_frames == 0;
    FOR_EACH (row, sites->rows)
        row->exact_frames = exact_frames;
    return profile;
}

void made_up_rebuild(struct profile *profile)
{
    FOR_EACH (module, profile->processes.rows[0].sites.modules)
        module->build_id = textf("ff%s", module->build_id);
}
