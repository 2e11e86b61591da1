/* The ways in which a profile can fall short. Each is counted in the record, and becomes a
 * warning. */
#pragma once

#define SHORTFALLS(X)                                                                              \
    X(PRIVATE_RECORD, "shared memory was full or unusable, so counting went on in private "        \
                      "memory: top, snapshot and recovery after a kill cannot read it")            \
    X(UNCOUNTED_CALLS, "heaptally ran out of memory, or a signal handler allocated inside "        \
                       "malloc: some calls are not counted")                                       \
    X(UNCOUNTED_MAPPINGS, "heaptally ran out of memory: some mapped memory is not counted")        \
    X(NAMESPACE_UNCOUNTED, "the heap of a namespace from dlmopen is not counted: that needs "      \
                           "glibc 2.35, and its malloc both there and in the program")             \
    X(CHILDREN_UNMEASURED, "some processes that it forked could leave no figures: they had no "    \
                           "way to write, and no room in shared memory")                           \
    X(NAMES_SPILLED, "there were more than 1,024 names of one kind: the rest are under \"other\"") \
    X(ORIGINS_SHARED,                                                                              \
      "too many combinations of stack, thread, phase, tag and epoch held blocks: later ones "      \
      "count in the first epoch, and as escaped only between threads of different names")          \
    X(ORIGINS_SPILLED, "there were too many combinations of thread name, phase and tag: "          \
                       "the rest are under \"other\"")                                             \
    X(STACKS_CUT,                                                                                  \
      "there were too many different stacks: later ones have only their innermost frames")         \
    X(TRAFFIC_SPILLED, "there were more than 16,384 pairs of thread names: the rest of the "       \
                       "traffic is under \"other\"")                                               \
    X(UNBALANCED_PHASE_END, "heaptally_phase_end was called by a thread with no phase open")       \
    X(UNBALANCED_TAG_END, "heaptally_tag_end was called by a thread with no tag open")             \
    X(UNBALANCED_TASK_END, "heaptally_task_end was called by a thread with no task open")          \
    X(NESTED_TOO_DEEP,                                                                             \
      "phases, tags or tasks were nested too deeply: the innermost count under their parents")     \
    X(PHASES_UNKNOWN, "the process could not reach the heaptally command: some functions that "    \
                      "match --phase-at may be no phases")                                         \
    X(SITES_SPILLED, "the table of call sites was full: later stacks are under \"other\"")         \
    X(SAMPLES_DROPPED, "the table of samples was full: lifetimes, and the shares of outer "        \
                       "callers, are rougher than stated")                                         \
    X(READ_IN_MOTION, "the record was changing shape when it was read: a thread's figures may be " \
                      "missing or doubled")

enum shortfall {
#define X(name, text) SHORTFALL_##name,
    SHORTFALLS(X)
#undef X
        SHORTFALL_COUNT
};
