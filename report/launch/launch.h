/* One run of a command under the shim: what is asked for, and what all its processes measured. */
#pragma once

#include "report/input/load.h"
#include "report/launch/lookout.h"
#include "stats/record/run.h"

#include <sys/types.h>

/* As in env and timeout. */
enum { EXIT_NOT_LAUNCHED = 125, EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127 };

/* The measuring options travel in heaptally's own environment. */
struct launch_plan {
    char **command;
    const char *folder;  /* NULL for heaptally.PROGRAM.PID */
    bool private_folder; /* no other run can write there, and every profile is kept */
    bool repeatable; /* for a check: no random addresses or huge pages, and all RSS is watched */
    site_namer *name_sites; /* or NULL */
    int64_t keep_profiles;
};

struct launch {
    pid_t pid;
    int64_t id; /* random; 0 with a private folder, which needs none */
    int wait_status;
    int64_t end_ns;        /* as from host_monotonic_ns */
    int64_t max_rss_bytes; /* of the command's process, or 0 if the kernel cannot tell */
    int failure_status;    /* the exit status that suits a failure to launch */
    char *program_path;
    char *folder;          /* as the user would write it */
    char *absolute_folder; /* as the records have it */
    struct run run;
    char *staging_folder; /* where the profiles wait for processes that still run, or NULL */

    char *command_file;    /* the command's own last profile, or NULL */
    bool folder_is_shared; /* it also holds profiles of other runs */

    struct profile profile; /* of this launch only; it may have no process */
    bool command_measured;  /* the last image of the command's own process is in the profile */
    GPtrArray *unmeasured;  /* a sentence for each program or profile that is missing */
    GArray *running;        /* struct process, for those that outlive the command */
    pid_t running_pid;      /* of the oldest of them, as `ps` shows it */
    struct lookout *lookout;
    struct scratch scratch; /* holds the processes */
};

void launch_clear(struct launch *launch);

/* "exited with status 3", or the like. The caller frees it. */
char *launch_ending(const struct launch *launch);

/* Sets a process's state, exit status and signal from a wait status. */
void process_set_ending(struct process *process, int wait_status);
