#include "report/formats/page/moments.h"

#include "report/analysis/chosen_moment.h"
#include "report/formats/page/flame.h"
#include "stats/text/sites_schema.h"

enum { FUNCTIONS_PER_MOMENT = 25 };

struct names {
    GHashTable *indexes; /* by a group's key; each plus one */
    GPtrArray *frames;
};

static int64_t index_of(struct names *names, const struct site_group *group)
{
    void *key = GSIZE_TO_POINTER(group->key);
    if (!g_hash_table_contains(names->indexes, key)) {
        g_ptr_array_add(names->frames, (void *)site_group_frame(group));
        g_hash_table_insert(names->indexes, key, GSIZE_TO_POINTER(names->frames->len));
    }
    return (int64_t)g_hash_table_lookup(names->indexes, key) - 1;
}

/* "held" has a function, its bytes and whether they are an estimate, for each of the largest. */
static void emit_moment(struct json_writer *json, const struct moment_row *moment,
                        const GPtrArray *functions, enum metric metric, struct names *names)
{
    g_autofree char *name = moment_name(moment);
    emit_open(json, NULL, '{', JSON_ONE_LINE);
    emit_text(json, "name", name);
    emit_text(json, "kind", moment_kind_names[moment->kind]);
    emit_text(json, "phase", moment->phase);
    emit_integer(json, "peak", moment->kind == MOMENT_PEAK ? moment->number : 0);
    emit_integer(json, "time_ns", moment->time_ns);
    emit_integer(json, "until_ns", moment->until_ns);
    emit_integer(json, "live_bytes", moment->live_bytes);
    emit_open(json, "held", '[', JSON_ONE_LINE);
    for (guint i = 0; i < MIN(functions->len, FUNCTIONS_PER_MOMENT); i++) {
        const struct site_group *group = functions->pdata[i];
        if (group->figures.value[metric] <= 0 ||
            strcmp(site_group_frame(group)->name, "(" OTHER_NAME ")") == 0)
            continue;
        emit_open(json, NULL, '[', JSON_ONE_LINE);
        emit_integer(json, NULL, index_of(names, group));
        emit_integer(json, NULL, group->figures.value[metric]);
        emit_integer(json, NULL, group->figures.estimated[metric]);
        emit_close(json, ']');
    }
    emit_close(json, ']');
    emit_close(json, '}');
}

void emit_moments(struct json_writer *json, const struct moment_sites *sites,
                  const struct blame *blame)
{
    const struct process *process = &sites->process;
    g_autoptr(GHashTable) indexes = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    struct names names = {indexes, frames};
    emit_open(json, "moments", '[', JSON_LINES);
    FOR_EACH (moment, process->sites.moments) {
        g_autoptr(GPtrArray) functions = moment_functions_new(sites, moment);
        emit_moment(json, moment, functions, METRIC_MOMENT, &names);
    }
    g_autoptr(GPtrArray) at_end = site_groups_new(blame, GROUP_FUNCTION, LINES_MATTER);
    site_groups_sort(at_end, METRIC_LIVE);
    emit_moment(json,
                &(struct moment_row){MOMENT_END, 0, "", process->duration_ns, process->duration_ns,
                                     .live_bytes = process->totals.live_bytes},
                at_end, METRIC_LIVE, &names);
    emit_close(json, ']');
    EMIT_ARRAY (json, "moment_functions", JSON_ONE_LINE)
        FOR_EACH_POINTER (const struct frame, frame, frames) {
            emit_open(json, NULL, '{', JSON_ONE_LINE);
            emit_text(json, "name", frame->name);
            emit_integer(json, "key", page_key(frame->key));
            emit_close(json, '}');
        }
    const struct chosen_moment *chosen = &process->sites.chosen;
    emit_integer(json, "chosen_ns", chosen->measured ? chosen->moment.time_ns : -1);
}
