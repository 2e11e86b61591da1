/* Where this process's profiles go, and what it says about that. For use inside a dump. */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

/* Each of these two returns whether the record is needed no longer. */
bool output_save_final(const struct process *process, struct scratch *scratch);
bool output_save_replaced(const struct process *process, struct scratch *scratch);

/* Undoes output_save_replaced, if that saved anything. */
void output_take_back(struct scratch *scratch);

void output_save_snapshot(const struct process *process, struct scratch *scratch);

/* For an exit with no profile to save. */
void output_leave_run(void);

/* Needs no dump. */
void output_warn_of_confinement(void);

/* Turns a few of the records that ended processes have left into profiles, if there are many. */
void output_bound_records(void);
