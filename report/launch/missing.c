#include "report/launch/missing.h"

#include "report/launch/obstacle.h"

void note_missing(struct launch *launch, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *sentence = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (!g_ptr_array_find_with_equal_func(launch->unmeasured, sentence, g_str_equal, NULL))
        g_ptr_array_add(launch->unmeasured, g_steal_pointer(&sentence));
}

static void note_unmeasured(struct launch *launch, const char *name, const char *path,
                            const char *otherwise)
{
    g_autofree char *obstacle = path ? obstacle_of(path) : NULL;
    note_missing(launch, "%s was not measured: %s", name, obstacle ? obstacle : otherwise);
}

void account_for_endings(struct launch *launch)
{
    g_autoptr(GHashTable) later = g_hash_table_new(g_int64_hash, g_int64_equal);
    for (guint i = 0; i < launch->running->len; i++)
        g_hash_table_add(later, &g_array_index(launch->running, struct process, i).pid);
    for (size_t i = launch->profile.processes.count; i-- > 0;) {
        struct process *process = &launch->profile.processes.rows[i];
        if (!g_hash_table_add(later, &process->pid))
            continue;
        if (process->state == PROCESS_REPLACED) {
            g_autofree char *path = g_find_program_in_path(process->replaced_by);
            note_unmeasured(launch, process->replaced_by, path,
                            "it was started without LD_PRELOAD, or with other settings, or it "
                            "ended before it could begin");
        } else if (process->pid == launch->pid) {
            /* It can still be killed after saving, as by SIGPIPE when its output is flushed. */
            process_set_ending(process, launch->wait_status);
            launch->command_measured = true;
        }
    }
    if (!g_hash_table_contains(later, &(int64_t){launch->pid}))
        note_unmeasured(launch, launch->program_path, launch->program_path,
                        "it left neither a profile nor a record");
}
