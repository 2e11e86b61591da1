/* Completion for bash. What it has no words for, bash completes as a file's name. */
#include "report/cli/manual/manual.h"

/* Bash parts "--name=value" into three words. */
static const char completer[] =
    "_heaptally() {\n"
    "    local word=$2 option=$3 command=${COMP_WORDS[1]} words\n"
    "    [[ $option != = ]] || option=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    [[ ${COMP_WORDS[COMP_CWORD]} != = ]] || word=\n"
    "    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then\n"
    "        words=$(_heaptally_words commands)\n"
    "    elif [[ $option == -- && $(_heaptally_words \"$command --\") ]]; then\n"
    "        mapfile -t COMPREPLY < <(compgen -c -- \"$word\")\n"
    "        return\n"
    "    elif [[ \" ${COMP_WORDS[*]:0:COMP_CWORD} \" == *' -- '* ]]; then\n"
    "        return\n"
    "    elif [[ $word == -* ]]; then\n"
    "        words=$(_heaptally_words \"$command\")\n"
    "    else\n"
    "        words=$(_heaptally_words \"$command $option\")\n"
    "    fi\n"
    "    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n"
    "    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null\n"
    "}\n\n"
    "complete -o default -F _heaptally heaptally\n";

static void write_choices_case(struct writer *out, const struct command *command,
                               const struct option_row *option)
{
    write_format(out, "    '%s --%s'", command->name, option->name);
    if (option->letter)
        write_format(out, " | '%s -%c'", command->name, option->letter);
    g_autofree char *choices = g_strjoinv(" ", (char **)option->choices);
    write_format(out, ") echo %s ;;\n", choices);
}

static void write_cases(struct writer *out, const struct command *command)
{
    g_autoptr(GPtrArray) options = own_options(command);
    for (const struct option_row *row = measuring_options; command->measures && row->name; row++)
        g_ptr_array_add(options, (void *)row);

    write_format(out, "    %s) echo --help", command->name);
    FOR_EACH_POINTER (const struct option_row, option, options)
        write_format(out, " --%s%s", option->name, option->kind == OPTION_FLAG ? "" : "=");
    write_text(out, " ;;\n");
    FOR_EACH_POINTER (const struct option_row, option, options)
        if (option->kind == OPTION_CHOICE)
            write_choices_case(out, command, option);
    if (command->measures)
        write_format(out, "    '%s --') echo COMMAND ;;\n", command->name);
}

void manual_write_bash(struct writer *out)
{
    write_text(out, "# shellcheck shell=bash\n\n_heaptally_words() {\n    case $1 in\n"
                    "    commands) echo help --help --version");
    FOR_EACH_COMMAND (command)
        write_format(out, " %s", command->name);
    write_text(out, " ;;\n");
    FOR_EACH_COMMAND (command)
        write_cases(out, command);
    write_format(out, "    esac\n}\n\n%s", completer);
}
