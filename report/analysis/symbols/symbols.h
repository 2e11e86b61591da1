/* Naming the return addresses of a profile, from the binaries on this machine.
 *
 * A binary that is gone, or is not the one that ran, names nothing and earns the process a warning,
 * unless a debug file has its build id. Debug files are sought beside the binary, in /usr/lib/debug
 * and in the folders of HEAPTALLY_DEBUG_PATH; on the network only if DEBUGINFOD_URLS says where.
 */
#pragma once

#include "stats/host/scratch.h"
#include "stats/profile/profile.h"

#include <sys/types.h>

/* Fills in the lines of every location, in `scratch`. Long work shows its progress if stderr is a
 * terminal. Returns false if there was nothing to do. */
bool symbols_resolve(struct process *process, struct scratch *scratch);

/* The same for a process that runs here as `pid`, maybe in a container with files of its own. */
bool symbols_resolve_running(struct process *process, pid_t pid, struct scratch *scratch);
void profile_resolve(struct profile *profile, struct scratch *scratch);

/* Closes the binaries, which otherwise stay open with their answers for the next process. */
void symbols_forget(void);
