/* The help, the man page and the shell completion, all from the tables of commands and options. */
#include <string.h>

#include "cli.h"

#define DATA_HELP                                                                                  \
    "DATA is a table of numbers, - for standard input, or a design: equispaced(n),\n"              \
    "chebyshev(n), grid(n1, n2), halton(n, dim=2), random(n, dim=2, seed=1)."
#define TAGLINE "kernel matrices and Gaussian-process regression, with every printed digit proved"

static const char *operands(const flat_command *command)
{
    return command->files          ? command->files
           : command->usual_kernel ? "DATA"
                                   : "[DATA] --kernel EXPR";
}

void cli_print_overview(FILE *stream)
{
    const flat_command *command;
    fputs("flatlimit: " TAGLINE
          ".\n\nUsage: flatlimit COMMAND [DATA] --kernel EXPR [options]\n\nCommands:\n",
          stream);
    for (slong k = 0; (command = flat_command_at(k)); k++)
        fprintf(stream, "  %-12s %s\n", command->name, command->summary);
    fputs("\nTry:\n  flatlimit rates --points 0,1,2 --kernel gaussian\n"
          "  flatlimit COMMAND --help\n",
          stream);
}

void cli_print_help(const flat_command *command)
{
    const flat_option *option;
    printf("Usage: flatlimit %s %s [options]\n\n%s\n\n%sOptions:\n", command->name,
           operands(command), command->description, command->files ? "" : DATA_HELP "\n\n");
    for (slong i = 0; (option = flat_option_at(command, i)); i++)
        printf("  --%s %-*s %s\n", option->name, 17 - (int) strlen(option->name),
               option->argument ? option->argument : "", option->help);
    printf("\nExamples:\n%s", command->examples);
}

static void print_roff(const char *before, const char *text, const char *after)
{
    printf("%s\\&", before);
    for (; *text; text++)
        if (strchr("\\-'\n", *text))
            fputs(*text == '\\'   ? "\\e"
                  : *text == '-'  ? "\\-"
                  : *text == '\'' ? "\\(aq"
                                  : "\n\\&",
                  stdout);
        else
            putchar(*text);
    fputs(after, stdout);
}

static void print_roff_option(const flat_option *option)
{
    print_roff(".TP\n\\fB\\-\\-", option->name, "\\fR ");
    print_roff("\\fI", option->argument ? option->argument : "", "\\fR\n");
    print_roff("", option->help, "\n");
}

void cli_print_man_page(void)
{
    const flat_command *command;
    const flat_option *option;
    puts(".TH FLATLIMIT 1 \"\" \"flatlimit " FLAT_VERSION "\"\n.SH NAME\nflatlimit \\- " TAGLINE
         "\n.SH SYNOPSIS\n.B flatlimit\n.I COMMAND\n.RI [ DATA ]\n.B \\-\\-kernel\n.I EXPR\n.RI [ "
         "options ]");
    print_roff(".SH DESCRIPTION\n",
               "The kernel used is eps^-p k(eps x, eps y). Input numbers are exact, and each "
               "printed number is "
               "correctly rounded unless a note says that it is not proved.\n" DATA_HELP,
               "\n.SH COMMON OPTIONS\n");
    for (slong i = 0; (option = flat_option_at(nullptr, i)); i++)
        if (option->common)
            print_roff_option(option);
    puts(".SH COMMANDS");
    for (slong k = 0; (command = flat_command_at(k)); k++)
    {
        print_roff(".SS ", command->name, " ");
        print_roff("", operands(command), "\n");
        print_roff("", command->description, "\n");
        for (slong i = 0; (option = flat_option_at(command, i)); i++)
            if (!option->common)
                print_roff_option(option);
        print_roff(".PP\n.nf\n", command->examples, "\n.fi\n");
    }
    puts(".SH EXIT STATUS\n0 done; 1 a check or verdict failed; 2 bad usage or input, or past a "
         "limit;\n"
         "3 no answer exists, or none could be proved.\n.SH SEE ALSO\n"
         "The manual, in share/doc/flatlimit under the prefix of the installation.");
}

void cli_print_completion(void)
{
    const flat_command *command;
    const flat_option *option;
    puts("_flatlimit() {\n    local words='' word=${COMP_WORDS[COMP_CWORD]}\n    case "
         "${COMP_WORDS[1]} in");
    for (slong k = 0; (command = flat_command_at(k)); k++)
    {
        printf("    %s) words='", command->name);
        for (slong i = 0; (option = flat_option_at(command, i)); i++)
            printf("--%s ", option->name);
        puts("' ;;");
    }
    fputs("    esac\n    [[ $word == -* ]] || words=''\n    case ${COMP_WORDS[COMP_CWORD - 1]} in\n"
          "    --format) words='table csv json' ;;\n    --criterion) words='likelihood loo' ;;\n   "
          " esac\n"
          "    ((COMP_CWORD > 1)) || words='--help --version",
          stdout);
    for (slong k = 0; (command = flat_command_at(k)); k++)
        printf(" %s", command->name);
    puts(
        "'\n    read -ra COMPREPLY <<<\"$(compgen -W \"$words\" -- \"$word\" | tr '\\n' ' ')\"\n}\n"
        "complete -o default -F _flatlimit flatlimit");
}
