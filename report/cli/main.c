/* The heaptally command: finds the subcommand, and hands over to it. */
#include "report/cli/help.h"
#include "report/cli/parse.h"
#include "report/suggest.h"
#include "stats/text/paragraph.h"

#include <signal.h>

static const struct command *command_named(const char *name)
{
    FOR_EACH_COMMAND (command)
        if (strcmp(command->name, name) == 0)
            return command;
    return NULL;
}

static int refuse_program(const char *name)
{
    char word[PATH_MAX];
    struct writer out = writer_to_text(word, sizeof word);
    write_shell_word(&out, name);
    return complain(EXIT_USAGE, "'%s' is not a command; to measure it: heaptally run -- %s", name,
                    word);
}

static int refuse_command(const char *name)
{
    g_autofree char *program = g_find_program_in_path(name);
    if (program)
        return refuse_program(name);
    struct suggestion suggestion = {.typed = name};
    FOR_EACH_COMMAND (command)
        suggestion_consider(&suggestion, command->name);
    suggestion_consider(&suggestion, "--help");
    suggestion_consider(&suggestion, "--version");
    if (suggestion.best)
        return complain(EXIT_USAGE, "'%s' is not a command; did you mean '%s'?", name,
                        suggestion.best);
    return complain(EXIT_USAGE, "'%s' is not a command; see 'heaptally --help'", name);
}

static void do_nothing(int signal)
{
    (void)signal;
}

/* Past `ulimit -f` a write should fail, so that its file is removed. A handler does that, and
 * unlike SIG_IGN is not passed on to the programs that we start. */
static void survive_file_size_limit(void)
{
    if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
        (void)signal(SIGXFSZ, SIG_IGN);
}

int main(int count, char **words)
{
    survive_file_size_limit();
    if (count < 2) {
        print_overview();
        return EXIT_USAGE;
    }
    if (strcmp(words[1], "--version") == 0)
        return print_version();
    bool wants_help = g_strv_contains((const char *[]){"help", "--help", "-h", NULL}, words[1]);
    if (wants_help && count == 2)
        return print_overview();
    const char *name = words[wants_help ? 2 : 1];
    const struct command *command = command_named(name);
    if (!command)
        return refuse_command(name);
    return wants_help ? print_command_help(command) : command_main(command, count - 1, words + 1);
}
