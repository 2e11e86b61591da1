#include "report/cli/command.h"
#include "report/input/find.h"
#include "report/input/request.h"

static struct {
    bool only_end;
    bool tree;
} options;

static const struct option_row option_rows[] = {
    {"end", 0, OPTION_FLAG, OPTION(only_end),
     .help = "End the phase that this command began last, and begin none."},
    {"tree", 't', OPTION_FLAG, OPTION(tree),
     .help = "Also in its descendants, and in those that they start later."},
    {0},
};

/* Workers come and go, so one that has ended meanwhile is no failure. */
static bool send_to_new(const GArray *tree, const char *name, GHashTable *done)
{
    bool sent = true;
    FOR_EACH_ITEM (const struct found_record, record, tree) {
        g_autoptr(GError) error = NULL;
        if (g_hash_table_add(done, GSIZE_TO_POINTER(record_key(record))) &&
            !request_phase(record, name, true, &error) && record_is_at_hand(record)) {
            say("%s", error->message);
            sent = false;
        }
    }
    return sent;
}

/* The second look finds those that began before their parent was told. */
static int send_to_tree(const char *pid_text, const char *name)
{
    pid_t root;
    g_autoptr(GArray) tree = NULL;
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    int status = request_find_tree(pid_text, &root, &tree);
    if (status != EXIT_SUCCESS)
        return status;
    bool sent = send_to_new(tree, name, done);
    g_autoptr(GArray) later = records_find_tree(root, NULL, NULL);
    return send_to_new(later, name, done) && sent ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int run_phase(const struct call *call, GError **error)
{
    const char *name = call->count > 1 ? call->arguments[1] : "";
    if (options.only_end && call->count > 1)
        return complain(EXIT_USAGE, "--end takes no name: it ends the phase that was begun last");
    if (!options.only_end && !*name)
        return complain(EXIT_USAGE, "the phase needs a name; --end ends the last one");
    if (options.tree)
        return send_to_tree(call->arguments[0], name);
    struct found_record record;
    int status = request_find_target(call->arguments[0], &record);
    if (status == EXIT_SUCCESS && !request_phase(&record, name, false, error))
        return EXIT_FAILURE;
    return status;
}

const struct command phase_command = {
    .name = "phase",
    .purpose = "Start a phase in a running process",
    .synopsis = "[--tree] PID NAME | [--tree] --end PID",
    .description = "Starts a phase in a process that knows nothing of heaptally, so that a load "
                   "test can mark its stages. Every block allocated after this command returns "
                   "belongs to the new phase, which ends the one that the command began before.",
    .example = "heaptally phase 4242 warm-up\n"
               "heaptally phase --tree 4242 'peak load'\n"
               "heaptally phase --end 4242",
    .options = {{"Options", option_rows, &options}},
    .least_arguments = 1,
    .most_arguments = 2,
    .run = run_phase,
};
