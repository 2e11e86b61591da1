/* Phase by arena and phase by tag. A cell is a row here, since a matrix would outgrow
 * the screen. */
#include "report/formats/text/sections.h"
#include "stats/text/cost_table.h"
#include "stats/text/phrases.h"

static void write_cells(struct writer *out, const struct process *process, const char *title,
                        const struct cell_row *cells, size_t count)
{
    struct table table = TABLE_BEGIN(out, NAMES("Phase", 17), NAMES(title, 17),
                                     FIGURES("At peak", 8), FIGURES(moment_title(process), 8),
                                     FIGURES("Allocations", 11), FIGURES("Allocated", 9));
    for (const struct cell_row *cell = cells; cell < cells + count; cell++)
        TABLE_ROW(&table, cell->phase, cell->name && *cell->name ? cell->name : "-",
                  as_bytes(cell->cost.at_peak_bytes).text, as_bytes(cell->cost.live_bytes).text,
                  as_short_count(cell->cost.allocations).text,
                  as_bytes(cell->cost.allocated_bytes).text);
}

void write_phase_arenas_section(struct writer *out, const struct process *process)
{
    /* With one arena it would repeat the table of phases. */
    if (process->arenas.count < 2 || process->phase_arenas.count == 0)
        return;
    write_section_title(out, "Phase by arena",
                        "A block counts where it was allocated, whoever frees it.");
    write_cells(out, process, "Arena", process->phase_arenas.rows, process->phase_arenas.count);
}

void write_tags_section(struct writer *out, const struct process *process)
{
    if (process->tags.count == 0)
        return;
    write_section_title(out, "Tags", NULL);
    AUTO_RELEASED struct scratch scratch = {0};
    write_tag_table(out, process, SIZE_MAX, &scratch);
    if (process->phase_tags.count > 0)
        write_cells(out, process, "Tag", process->phase_tags.rows, process->phase_tags.count);
}
