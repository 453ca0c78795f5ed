/* The help, the man page and the shell completion, all from the tables of commands and options. */
#include <string.h>

#include "cli.h"

#define DATA_HELP                                                                                  \
    "DATA is a table of numbers, - for standard input, or a design: equispaced(n),\n"              \
    "chebyshev(n), grid(n1, n2), halton(n, dim=2), random(n, dim=2, seed=1)."
#define TAGLINE "kernel matrices and Gaussian-process regression, with every printed digit proved"

static const char *operands(const cli_command *command)
{
    return command->files          ? command->files
           : command->usual_kernel ? "DATA"
                                   : "[DATA] --kernel EXPR";
}

void cli_print_overview(FILE *stream)
{
    fputs("flatlimit: " TAGLINE
          ".\n\nUsage: flatlimit COMMAND [DATA] --kernel EXPR [options]\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(stream, "  %-12s %s\n", (*command)->name, (*command)->summary);
    fputs("\nTry:\n  flatlimit rates --points 0,1,2 --kernel gaussian\n"
          "  flatlimit COMMAND --help\n",
          stream);
}

void cli_print_help(const cli_command *command)
{
    printf("Usage: flatlimit %s %s [options]\n\n%s\n\n%sOptions:\n", command->name,
           operands(command), command->description, command->files ? "" : DATA_HELP "\n\n");
    for (cli_option i = 0; i < OPTION_COUNT; i++)
        if (cli_takes(command, i))
            printf("  --%s %-*s %s\n", cli_options[i].name, 17 - (int) strlen(cli_options[i].name),
                   cli_options[i].argument ? cli_options[i].argument : "", cli_options[i].help);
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

static void print_roff_option(cli_option i)
{
    print_roff(".TP\n\\fB\\-\\-", cli_options[i].name, "\\fR ");
    print_roff("\\fI", cli_options[i].argument ? cli_options[i].argument : "", "\\fR\n");
    print_roff("", cli_options[i].help, "\n");
}

void cli_print_man_page(void)
{
    puts(".TH FLATLIMIT 1 \"\" \"flatlimit " FLAT_VERSION "\"\n.SH NAME\nflatlimit \\- " TAGLINE
         "\n.SH SYNOPSIS\n.B flatlimit\n.I COMMAND\n.RI [ DATA ]\n.B \\-\\-kernel\n.I EXPR\n.RI [ "
         "options ]");
    print_roff(".SH DESCRIPTION\n",
               "The kernel used is eps^-p k(eps x, eps y). Input numbers are exact, and each "
               "printed number is "
               "correctly rounded unless a note says that it is not proved.\n" DATA_HELP,
               "\n.SH COMMON OPTIONS\n");
    for (cli_option i = 0; i < OPTION_COUNT; i++)
        if (cli_options[i].common)
            print_roff_option(i);
    puts(".SH COMMANDS");
    for (const cli_command *const *command = cli_commands; *command; command++)
    {
        print_roff(".SS ", (*command)->name, " ");
        print_roff("", operands(*command), "\n");
        print_roff("", (*command)->description, "\n");
        for (cli_option i = 0; i < OPTION_COUNT; i++)
            if (!cli_options[i].common && cli_takes(*command, i))
                print_roff_option(i);
        print_roff(".PP\n.nf\n", (*command)->examples, "\n.fi\n");
    }
    puts(".SH EXIT STATUS\n0 done; 1 a check or verdict failed; 2 bad usage or input, or past a "
         "limit;\n"
         "3 no answer exists, or none could be proved.\n.SH SEE ALSO\n"
         "The manual, in share/doc/flatlimit under the prefix of the installation.");
}

void cli_print_completion(void)
{
    puts("_flatlimit() {\n    local words='' word=${COMP_WORDS[COMP_CWORD]}\n    case "
         "${COMP_WORDS[1]} in");
    for (const cli_command *const *command = cli_commands; *command; command++)
    {
        printf("    %s) words='", (*command)->name);
        for (cli_option i = 0; i < OPTION_COUNT; i++)
            if (cli_takes(*command, i))
                printf("--%s ", cli_options[i].name);
        puts("' ;;");
    }
    fputs("    esac\n    [[ $word == -* ]] || words=''\n    case ${COMP_WORDS[COMP_CWORD - 1]} in\n"
          "    --format) words='table csv json' ;;\n    --criterion) words='likelihood loo' ;;\n   "
          " esac\n"
          "    ((COMP_CWORD > 1)) || words='--help --version",
          stdout);
    for (const cli_command *const *command = cli_commands; *command; command++)
        printf(" %s", (*command)->name);
    puts(
        "'\n    read -ra COMPREPLY <<<\"$(compgen -W \"$words\" -- \"$word\" | tr '\\n' ' ')\"\n}\n"
        "complete -o default -F _flatlimit flatlimit");
}
