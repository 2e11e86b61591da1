#include "report/cli/command.h"
#include "report/input/request.h"

static bool only_end;

static const struct option_row option_rows[] = {
    {"end", .kind = OPTION_FLAG,
     .help = "End the phase that this command began last, and begin none."},
    {0},
};

static int run_phase(const struct call *call, GError **error)
{
    const char *name = call->count > 1 ? call->arguments[1] : "";
    if (only_end && call->count > 1)
        return complain(EXIT_USAGE, "--end takes no name: it ends the phase that was begun last");
    if (!only_end && !*name)
        return complain(EXIT_USAGE, "the phase needs a name; --end ends the last one");
    struct found_record record;
    int status = request_find_target(call->arguments[0], &record);
    if (status == EXIT_SUCCESS && !request_send(&record, REQUEST_PHASE, name, error))
        return EXIT_FAILURE;
    return status;
}

const struct command phase_command = {
    .name = "phase",
    .purpose = "Start a phase in a running process",
    .synopsis = "PID NAME | --end PID",
    .description = "Starts a phase in a process that knows nothing of heaptally, so that a load "
                   "test can mark its stages. Every block allocated after this command returns "
                   "belongs to the new phase, which ends the one that the command began before.",
    .example = "heaptally phase 4242 warm-up\n"
               "heaptally phase 4242 'peak load'\n"
               "heaptally phase --end 4242",
    .options = {{"Options", option_rows, &only_end}},
    .least_arguments = 1,
    .most_arguments = 2,
    .run = run_phase,
};
