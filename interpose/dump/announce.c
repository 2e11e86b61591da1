#include "interpose/dump/announce.h"

#include "interpose/heap/own_record.h"
#include "interpose/lineage/image.h"
#include "interpose/lineage/lineage.h"
#include "interpose/platform/console.h"
#include "interpose/platform/fork.h"
#include "stats/host/folder.h"
#include "stats/host/sys.h"
#include "stats/text/save.h"
#include "stats/text/summary.h"

#include <string.h>

enum { CONSOLE_TEXT_BYTES = 32 * KIB };

static void explain_unsaved(struct writer *out, int error)
{
    write_text(out, "heaptally: cannot save the profile in ");
    write_escaped(out, lineage.output_folder);
    write_format(out, ": %s", strerrordesc_np(-error));
    if (!image.run_pid && own_record->backing.is_shared)
        write_format(out, "; 'heaptally report %d' has the figures", own_pid);
    write_text(out, "\n");
}

static void count_final_profile(void *count, const char *name)
{
    *(int *)count += name[0] != '.' && strstr(name, ".json") && !strstr(name, ".snapshot-");
}

/* Descendants say nothing themselves, and in a build they are what matters. */
static void mention_other_processes(struct writer *out)
{
    int count = 0;
    int folder = sys_open_at(AT_FDCWD, lineage.output_folder, O_RDONLY | O_DIRECTORY, 0);
    if (folder < 0)
        return;
    folder_visit(folder, count_final_profile, &count);
    SYS(close, folder);
    if (count > 1)
        write_format(out,
                     "heaptally: that folder holds %d profiles; report on it to rank them all\n",
                     count);
}

bool save_and_announce(const struct process *process, bool with_summary, struct scratch *scratch,
                       char saved_path[PATH_MAX])
{
    int error = profile_save(lineage.output_folder, process, scratch, saved_path);
    if (error)
        saved_path[0] = '\0';
    with_summary = with_summary && !shim_settings.quiet;
    bool speaks = lineage.is_root && (with_summary || error);
    char *text = speaks ? scratch_take(scratch, CONSOLE_TEXT_BYTES, 1) : NULL;
    if (!text)
        return !error;
    struct writer out = writer_to_text(text, CONSOLE_TEXT_BYTES);
    out.style = console_style();
    if (with_summary) {
        summary_write(&out, process, error ? NULL : saved_path, scratch);
        if (!error && !process->snapshot)
            mention_other_processes(&out);
    }
    if (error)
        explain_unsaved(&out, error);
    console_write(text);
    return !error;
}
