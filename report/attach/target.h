/* A running process, as /proc shows it. */
#pragma once

#include "report/attach/cpu.h"
#include "report/errors.h"
#include "stats/host/process_id.h"

struct target {
    pid_t pid;
    struct process_id id;
    int memory;          /* /proc/PID/mem */
    GHashTable *writers; /* each thread that has been watched, to its verdict */
};

/* A refusal names its cause and the cure. */
bool target_open(pid_t pid, struct target *target, GError **error);
void target_close(struct target *target);

bool executable_is_of_our_kind(const char *path, GError **error);

/* Says why the kernel would not let us trace it. */
bool target_explain_refusal(const struct target *target, pid_t thread, GError **error);

bool target_read(const struct target *target, uint64_t address, void *bytes, size_t count);
bool target_write(const struct target *target, uint64_t address, const void *bytes, size_t count);

/* The decimal number that follows "NAME:" in a thread's status, or -1. */
int64_t status_number(pid_t thread, const char *name);

/* The same as a set of signals or rights. */
uint64_t status_mask(pid_t thread, const char *name);

static inline uint64_t signal_in_mask(int signal)
{
    return UINT64_C(1) << (signal - 1);
}

/* Returns an array of pid_t. */
GArray *target_threads(const struct target *target);

/* Running or in an ordinary sleep: not stopped, ended or waiting for a disk. */
bool thread_is_at_work(pid_t thread);

/* False for a thread that must be left alone just now: a stop would cut its call short, or would
 * not come. One that runs has no number. */
bool thread_may_be_stopped(pid_t thread, struct sleep *sleep);

/* A thread that runs may be in the middle of a write, which shows only when that has to wait. So
 * each is watched for a while, and one that was seen to wait there is never stopped. */
bool thread_waits_in_long_writes(const struct target *target, pid_t thread);
