#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli.h"

/* Keeps getopt_long's values for our options clear of those that it uses itself. */
#define FIRST_VALUE 256

const cli_option_entry cli_options[OPTION_COUNT] = {
    [OPTION_POINTS] = {"points", "LIST", "in place of DATA: 0,1,2 or '0,0;1,0', or a design", true},
    [OPTION_X] = {"x", "COLS", "the coordinates, by name or by number from 1", true},
    [OPTION_Y] = {"y", "COLS", "the observed values (default: the last column)"},
    [OPTION_MISSING] = {"missing", "V", "skip rows where a column in use is V; may be repeated",
                        true},
    [OPTION_ENCODING] = {"encoding", "NAME", "of the files read (default UTF-8)", true},
    [OPTION_KERNEL] = {"kernel", "EXPR", "such as gaussian or '2*matern(nu=5/2, l=0.3)'", true},
    [OPTION_EPS] = {"eps", "LIST", "1e-2,1e-4, or 1:1e-12:25 for 25 log-spaced values", true},
    [OPTION_P] = {"p", "P", "the kernel used is eps^-p k(eps x, eps y) (default 0)", true},
    [OPTION_NOISE_VAR] = {"noise-var", "V",
                          "the variance of the noise (default 0, unless it is fitted)"},
    [OPTION_NOISE_COLUMN] = {"noise-column", "COL", "take each row's noise variance from a column"},
    [OPTION_AT] = {"at", "WHERE", "where to predict: a list, a design or a file"},
    [OPTION_TREND] = {"trend", "DEGREE", "add a polynomial of this degree with a flat prior"},
    [OPTION_DOF] = {"dof", "Q", "scale the kernel to Q degrees of freedom at each eps"},
    [OPTION_LOO] = {"loo", NULL, "add leave-one-out means, variances, MSE and Q^2"},
    [OPTION_WEIGHTS] = {"weights", NULL, "add the weights (K + noise)^-1 y"},
    [OPTION_COVARIANCE] = {"covariance", NULL, "add the posterior covariance matrix"},
    [OPTION_SMOOTHER] = {"smoother", NULL, "add the matrix that maps y to the fitted values"},
    [OPTION_FILTER] = {"filter", NULL, "add the filter factors lambda / (lambda + noise)"},
    [OPTION_TERMS] = {"terms", NULL, "add the mean and variance of each term of a sum"},
    [OPTION_CRITERION] = {"criterion", "C", "likelihood (the default) or loo"},
    [OPTION_RESTARTS] = {"restarts", "N", "further seeded starts (default 4; 0 above 200 rows)"},
    [OPTION_TEST] = {"test", "FILE", "also validate on these rows"},
    [OPTION_PERIOD] = {"period", "T", "in the units of the times (default: fitted)"},
    [OPTION_HARMONICS] = {"harmonics", "N", "(default: as many as the times resolve, up to 10)"},
    [OPTION_DOMAIN] = {"domain", "A,B", "where the split holds (default: around all points)"},
    [OPTION_ROWS] = {"rows", NULL, "each row is a named series; the header holds the times"},
    [OPTION_SERIES] = {"series", "NAME", "with --rows: study this row alone, in full"},
    [OPTION_PROFILE] = {"profile", NULL, "add the kernel's profile and spectral density"},
    [OPTION_TOLERANCE] = {"tolerance", "T", "the relative error that counts as near"},
    [OPTION_SIZE] = {"size", "M", "condition on subsets of M points"},
    [OPTION_SUBSET] = {"subset", "ROWS", "add the probabilities of these subsets: '1,3;2,4'"},
    [OPTION_SAMPLES] = {"samples", "N", "how many to draw"},
    [OPTION_SEED] = {"seed", "S", "of the random numbers (default 1)"},
    [OPTION_VECTORS] = {"vectors", NULL, "add the eigenvectors"},
    [OPTION_COMPARE_DOUBLE] = {"compare-double", NULL, "add LAPACK's answer and its right digits"},
    [OPTION_MATRIX] = {"matrix", NULL,
                       "DATA is a symmetric matrix, in place of points and a kernel"},
    [OPTION_QUANTITIES] = {"quantities", "LIST", "any of values, matrix, spectrum, posterior"},
    [OPTION_QUANTITY] = {"quantity", "NAME", "what a table without names holds, such as mean"},
    [OPTION_NAME] = {"name", "NAME", "of the problem and its file (default problem)"},
    [OPTION_SHARD] = {"shard", "I/N", "do only the I-th of N parts of the work; see merge"},
    [OPTION_DIGITS] = {"digits", "D", "how many to prove (default 20)", true},
    [OPTION_AS_DOUBLE] = {"as-double", NULL, "first round the input to doubles", true},
    [OPTION_FORMAT] = {"format", "F", "table (the default), csv or json", true},
    [OPTION_OUTPUT] = {"output", "FILE", "write there and not to standard output", true},
    [OPTION_PLOT] = {"plot", "FILE", "also draw into an .svg, .png or .pdf file", true},
    [OPTION_VIEW] = {"view", "NAME", "which picture to draw, where there are several", true},
    [OPTION_TITLE] = {"title", "TEXT", "of the picture", true},
    [OPTION_THREADS] = {"threads", "N", "(default: all cores)", true},
    [OPTION_HELP] = {"help", NULL, "show this text", true},
};

bool cli_takes(const cli_command *command, cli_option option)
{
    return (cli_options[option].common && !(command->without & CLI_BIT(option))) ||
           (command->options & CLI_BIT(option));
}

flat_status cli_blame(cli_option option, flat_status status, flat_error *err)
{
    if (status != FLAT_OK)
        flat_error_set(err, "--%s: %s", cli_options[option].name, err->message);
    return status;
}

static void add_missing(cli_arguments *res, const char *text)
{
    size_t length = res->missing ? strlen(res->missing) + 1 : 0;
    res->missing = flint_realloc(res->missing, length + strlen(text) + 1);
    if (length > 0)
        res->missing[length - 1] = '\n';
    memcpy(res->missing + length, text, strlen(text) + 1);
    res->value[OPTION_MISSING] = res->missing;
}

static flat_status take_value(cli_arguments *res, const cli_command *command, cli_option option,
                              const char *text, flat_error *err)
{
    const char *earlier = res->value[option], *form = cli_options[option].argument;
    /* A later setting wins, as usual. But two selections of data read as if both were meant. */
    bool selects = form && (strcmp(form, "COLS") == 0 || strcmp(form, "ROWS") == 0);
    bool ranked = option == OPTION_KERNEL && command->many_kernels;
    if (ranked && res->kernel_count == CLI_MOST_KERNELS)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d kernels", CLI_MOST_KERNELS);
    if (ranked)
        res->kernels[res->kernel_count++] = text;
    if (option == OPTION_MISSING)
        add_missing(res, text);
    else if (!selects || !earlier || strcmp(earlier, text) == 0)
        res->value[option] = text;
    else
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "--%s is given twice, as \"%.60s\" and \"%.60s\"; keep one, or join them in one list",
            cli_options[option].name, earlier, text);
    return FLAT_OK;
}

static flat_status take_option(cli_arguments *res, const cli_command *command, int found,
                               const char *word, flat_error *err)
{
    int option = found - FIRST_VALUE;
    if (found == 1 && res->file_count && !command->files)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "unexpected \"%.60s\" after the data \"%.60s\"; quote a value with blanks",
                         optarg, res->files[0]);
    if (found == 1)
        res->files[res->file_count++] = optarg;
    else if (found == ':')
        return FLAT_FAIL(err, FLAT_INPUT, "%.60s needs a value", word);
    else if (option < 0 || !cli_takes(command, option))
        return FLAT_FAIL(err, FLAT_INPUT, "%s has no option %.60s; see flatlimit %s --help",
                         command->name, word, command->name);
    else
        return take_value(res, command, option, optarg ? optarg : "", err);
    return FLAT_OK;
}

flat_status cli_parse(cli_arguments *res, const cli_command *command, int argc, char **argv,
                      flat_error *err)
{
    struct option table[OPTION_COUNT + 1] = {0};
    /* Only its own, so that other commands' options do not spoil an abbreviation. */
    for (int i = 0, count = 0; i < OPTION_COUNT; i++)
        if (cli_takes(command, i))
            table[count++] = (struct option){
                cli_options[i].name, cli_options[i].argument ? required_argument : no_argument,
                NULL, FIRST_VALUE + i};
    *res = (cli_arguments){.files = calloc((size_t) argc + 1, sizeof(char *))};
    flat_status status = FLAT_OK;
    for (int found, word = optind;
         status == FLAT_OK && (found = getopt_long(argc, argv, "-:h", table, NULL)) != -1;
         word = optind)
        status = take_option(res, command, found == 'h' ? FIRST_VALUE + OPTION_HELP : found,
                             argv[word], err);
    for (; status == FLAT_OK && optind < argc; optind++)
    {
        optarg = argv[optind];
        status = take_option(res, command, 1, optarg, err);
    }
    if (command->writes_doubles)
        res->value[OPTION_AS_DOUBLE] = "";
    return status;
}

void cli_arguments_clear(cli_arguments *arguments)
{
    free(arguments->files);
    flint_free(arguments->missing);
}

flat_status cli_number(fmpq_t res, const cli_arguments *arguments, cli_option option,
                       flat_error *err)
{
    const char *text = arguments->value[option];
    return text ? cli_blame(option, flat_number_parse(res, text, err), err) : FLAT_OK;
}

flat_status cli_integer(slong *res, const cli_arguments *arguments, cli_option option, slong least,
                        slong most, flat_error *err)
{
    if (!arguments->value[option])
        return FLAT_OK;
    fmpq_t x;
    fmpq_init(x);
    bool fits = flat_number_parse(x, arguments->value[option], NULL) == FLAT_OK &&
                fmpz_is_one(fmpq_denref(x)) && fmpq_cmp_si(x, least) >= 0 &&
                fmpq_cmp_si(x, most) <= 0;
    if (fits)
        *res = fmpz_get_si(fmpq_numref(x));
    fmpq_clear(x);
    return fits
               ? FLAT_OK
               : FLAT_FAIL(err, FLAT_INPUT, "--%s: \"%.60s\" is not a whole number from %ld to %ld",
                           cli_options[option].name, arguments->value[option], least, most);
}

flat_status cli_seed(ulong *res, const cli_arguments *arguments, flat_error *err)
{
    slong seed = 1;
    flat_status status = cli_integer(&seed, arguments, OPTION_SEED, 0, WORD_MAX, err);
    *res = (ulong) seed;
    return status;
}

bool cli_plots(const cli_arguments *arguments, const char *view, bool is_default)
{
    const char *chosen = arguments->value[OPTION_VIEW];
    return arguments->value[OPTION_PLOT] && (chosen ? strcmp(chosen, view) == 0 : is_default);
}
