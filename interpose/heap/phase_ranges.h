/* Which code belongs to the functions of --phase-at. The command is asked once for each module. */
#pragma once

/* With --phase-at, after points_boot. Asks at once about all that came with the program, before
 * that can shut itself in. */
void phase_ranges_boot(void);
