/* --phase-at: answers the shims of the programs that we start, from a thread of its own. */
#pragma once

#include "report/errors.h"
#include "stats/settings/option.h"

typedef struct phase_server PhaseServer;

/* For a struct repeated_text. */
extern const struct option_row phase_option_rows[];

/* Sets the variable by which later launches find it. With no pattern it has nothing to do.
 * One that `warns` says so while a program runs on in which some pattern has not matched. */
struct phase_server *phase_server_start(const struct repeated_text *patterns, bool warns,
                                        GError **error);
void phase_server_stop(struct phase_server *server);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PhaseServer, phase_server_stop)

/* Fails if some pattern has matched nothing in all that was loaded so far. */
bool phase_server_found_all(struct phase_server *server, GError **error);
