/* The heaptally command: finds the subcommand, parses its options, and hands over to it. */
#include "report/cli/help.h"
#include "report/suggest.h"
#include "stats/host/pages.h"
#include "stats/text/paragraph.h"

#include <getopt.h>
#include <signal.h>
#include <unistd.h>

enum { MAX_OPTIONS = 64, FIRST_LONG_CODE = 256 };

/* A command's options, in the form that getopt_long takes. */
struct parser {
    const struct command *command;
    struct call call;
    struct {
        const struct option_row *row;
        void *target;
    } bindings[MAX_OPTIONS];
    struct option names[MAX_OPTIONS + 2];
    char letters[2 * MAX_OPTIONS + sizeof "+:h"];
    int count;
};

static void add_options(struct parser *parser, const struct option_row *table, void *target)
{
    options_reset(table, target);
    for (const struct option_row *row = table; row->name; row++) {
        int index = parser->count++;
        g_assert(index < MAX_OPTIONS);
        bool is_flag = row->kind == OPTION_FLAG;
        parser->bindings[index].row = row;
        parser->bindings[index].target = target;
        parser->names[index] =
            (struct option){row->name, is_flag ? optional_argument : required_argument, NULL,
                            row->letter ? row->letter : FIRST_LONG_CODE + index};
        g_strlcat(parser->letters, (char[]){row->letter, is_flag ? '\0' : ':', '\0'},
                  sizeof parser->letters);
    }
}

static void prepare(struct parser *parser)
{
    const struct command *command = parser->command;
    /* With "+" the options end at the first other word, and ":" tells a missing value apart. */
    g_strlcpy(parser->letters, command->measures ? "+:h" : ":h", sizeof parser->letters);
    for (size_t i = 0; i < MAX_OPTION_GROUPS && command->options[i].table; i++)
        add_options(parser, command->options[i].table, command->options[i].target);
    if (command->measures)
        add_options(parser, measuring_options, &parser->call.settings);
    parser->names[parser->count] = (struct option){"help", optional_argument, NULL, 'h'};
}

static bool refuse_unknown(const struct parser *parser, const char *word, GError **error)
{
    const char *command = parser->command->name;
    if (optopt)
        return fail(error, "%s has no option -%c; see 'heaptally %s --help'", command, optopt,
                    command);
    g_autofree char *name = g_strndup(word + 2, strcspn(word + 2, "="));
    struct suggestion suggestion = {.typed = name};
    for (const struct option *option = parser->names; option->name; option++)
        suggestion_consider(&suggestion, option->name);
    if (suggestion.best)
        return fail(error, "%s has no option --%s; did you mean --%s?", command, name,
                    suggestion.best);
    return fail(error, "%s has no option --%s; see 'heaptally %s --help'", command, name, command);
}

static bool apply(struct parser *parser, int code, const char *value, GError **error)
{
    int index = 0;
    while (parser->names[index].val != code)
        index++;
    const struct option_row *row = parser->bindings[index].row;
    void *target = parser->bindings[index].target;
    char problem[PROBLEM_BYTES];
    g_autofree char *source = g_strconcat("--", row->name, NULL);
    if (!option_set(row, source, value, target, problem))
        return fail(error, "%s", problem);
    if (target == &parser->call.settings)
        g_setenv(option_variable(row).text, value, TRUE);
    return true;
}

static bool take_option(struct parser *parser, int code, const char *word, GError **error)
{
    if (code == ':')
        return fail(error, "%s needs a value", word);
    if (code == '?')
        return refuse_unknown(parser, word, error);
    return apply(parser, code, optarg ? optarg : "1", error);
}

/* The shim would only warn of a bad variable, and in every process. */
static bool read_environment(struct settings *settings, GError **error)
{
    char problem[PROBLEM_BYTES];
    for (const struct option_row *row = measuring_options; row->name; row++)
        if (!setting_from_environment(row, settings, environ, problem))
            return fail(error, "%s", problem);
    settings_apply_implications(settings);
    return true;
}

static bool check_call(const struct command *command, struct call *call, GError **error)
{
    if (call->count < command->least_arguments || call->count > command->most_arguments)
        return fail(error, "too %s arguments; usage: heaptally %s %s",
                    call->count < command->least_arguments ? "few" : "many", command->name,
                    command->synopsis);
    return !command->measures || read_environment(&call->settings, error);
}

/* Parses the words from the command's name on, and runs it. Returns the exit status. */
static int command_main(const struct command *command, int count, char **words)
{
    g_autoptr(GError) error = NULL;
    AUTO_RELEASED struct scratch scratch = {0};
    struct parser parser = {.command = command, .call.scratch = &scratch};
    prepare(&parser);
    for (int code; (code = getopt_long(count, words, parser.letters, parser.names, NULL)) != -1;) {
        if (code == 'h')
            return print_command_help(command);
        if (!take_option(&parser, code, words[optind - 1], &error))
            return complain(EXIT_USAGE, "%s", error->message);
    }
    parser.call.arguments = words + optind;
    parser.call.count = count - optind;
    int status =
        check_call(command, &parser.call, &error) ? command->run(&parser.call, &error) : EXIT_USAGE;
    return error ? complain(status, "%s", error->message) : status;
}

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
    pages_prefer_huge();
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
