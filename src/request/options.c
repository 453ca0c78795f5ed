#include "request/options.h"

#include <string.h>

#include "core/support.h"

const flat_option flat_options[OPTION_COUNT] = {
    [OPTION_POINTS] = {"points", "LIST", "in place of DATA: 0,1,2 or '0,0;1,0', or a design", true},
    [OPTION_X] = {"x", "COLS", "the coordinates, by name or by number from 1", true},
    [OPTION_Y] = {"y", "COLS", "the observed values, or a formula (default: the last column)"},
    [OPTION_MISSING] = {"missing", "V", "skip rows where a column in use is V; may be repeated",
                        true},
    [OPTION_ENCODING] = {"encoding", "NAME", "of the files read (default UTF-8)", true},
    [OPTION_KERNEL] = {"kernel", "EXPR", "such as gaussian or '2*matern(nu=5/2, l=0.3)'", true},
    [OPTION_EPS] = {"eps", "LIST", "1e-2,1e-4, or 1:1e-12:25 for 25 log-spaced values", true},
    [OPTION_P] = {"p", "P", "the kernel used is eps^-p k(eps x, eps y) (default 0)", true},
    [OPTION_NOISE_VAR] = {"noise-var", "V",
                          "the variance of the noise (default 0, unless it is fitted)"},
    [OPTION_NOISE_COLUMN] = {"noise-column", "COL",
                             "each row's noise variance: a column or a formula"},
    [OPTION_AT] = {"at", "WHERE", "where to predict: a list, a design or a file"},
    [OPTION_OF] = {"of", "OP", "a derivative such as d^2 or laplacian, or integral([0,1])"},
    [OPTION_OBSERVED] = {"observed", "COL",
                         "a text column with the operator that each row observes"},
    [OPTION_TRUTH] = {"truth", "FORMULA", "the true function, to measure errors against"},
    [OPTION_NEIGHBOURS] = {"neighbours", "K", "use the K nearest nodes for each target"},
    [OPTION_TREND] = {"trend", "DEGREE", "add a polynomial of this degree with a flat prior"},
    [OPTION_DOF] = {"dof", "Q", "scale the kernel to Q degrees of freedom at each eps"},
    [OPTION_LOO] = {"loo", nullptr, "add leave-one-out means, variances, MSE and Q^2"},
    [OPTION_WEIGHTS] = {"weights", nullptr, "add the weights (K + noise)^-1 y"},
    [OPTION_MEAN_ONLY] = {"mean-only", nullptr,
                          "leave out variances, degrees of freedom and likelihood"},
    [OPTION_COVARIANCE] = {"covariance", nullptr, "add the posterior covariance matrix"},
    [OPTION_SMOOTHER] = {"smoother", nullptr, "add the matrix that maps y to the fitted values"},
    [OPTION_FILTER] = {"filter", nullptr, "add the filter factors lambda / (lambda + noise)"},
    [OPTION_TERMS] = {"terms", nullptr, "add the mean and variance of each term of a sum"},
    [OPTION_GRADIENT] = {"gradient", nullptr,
                         "add the likelihood's gradient in what is marked with ~"},
    [OPTION_CRITERION] = {"criterion", "C", "likelihood (the default; also reml), ml or loo"},
    [OPTION_RESTARTS] = {"restarts", "N", "further seeded starts (default 4; 0 above 200 rows)"},
    [OPTION_TEST] = {"test", "FILE", "also validate on these rows"},
    [OPTION_PERIOD] = {"period", "T", "in the units of the times (default: fitted)"},
    [OPTION_HARMONICS] = {"harmonics", "N", "(default: as many as the times resolve, up to 10)"},
    [OPTION_DOMAIN] = {"domain", "A,B", "where the split holds (default: around all points)"},
    [OPTION_ROWS] = {"rows", nullptr, "each row is a named series; the header holds the times"},
    [OPTION_SERIES] = {"series", "NAME", "with --rows: study this row alone, in full"},
    [OPTION_PROFILE] = {"profile", nullptr, "add the kernel's profile and spectral density"},
    [OPTION_TOLERANCE] = {"tolerance", "T", "the relative error that counts as near"},
    [OPTION_SIZE] = {"size", "M", "condition on subsets of M points"},
    [OPTION_SUBSET] = {"subset", "ROWS", "add the probabilities of these subsets: '1,3;2,4'"},
    [OPTION_SAMPLES] = {"samples", "N", "how many to draw"},
    [OPTION_SEED] = {"seed", "S", "of the random numbers (default 1)"},
    [OPTION_LEADING] = {"count", "K", "only the K largest eigenvalues"},
    [OPTION_VECTORS] = {"vectors", nullptr, "add the eigenvectors"},
    [OPTION_COMPARE_DOUBLE] = {"compare-double", nullptr,
                               "add LAPACK's answer and its right digits"},
    [OPTION_MATRIX] = {"matrix", nullptr,
                       "DATA is a symmetric matrix, in place of points and a kernel"},
    [OPTION_QUANTITIES] = {"quantities", "LIST", "any of values, matrix, spectrum, posterior"},
    [OPTION_QUANTITY] = {"quantity", "NAME", "what a table without names holds, such as mean"},
    [OPTION_NAME] = {"name", "NAME", "of the problem and its file (default problem)"},
    [OPTION_SHARD] = {"shard", "I/N", "do only the I-th of N parts of the work; see merge"},
    [OPTION_DIGITS] = {"digits", "D", "how many to prove (default 20)", true},
    [OPTION_AS_DOUBLE] = {"as-double", nullptr, "first round the input to doubles", true},
    [OPTION_FORMAT] = {"format", "F", "table (the default), csv, json, or mtx for stencil", true},
    [OPTION_OUTPUT] = {"output", "FILE", "write there and not to standard output", true},
    [OPTION_PLOT] = {"plot", "FILE", "also draw into an .svg, .png or .pdf file", true},
    [OPTION_VIEW] = {"view", "NAME", "which picture to draw, where there are several", true},
    [OPTION_TITLE] = {"title", "TEXT", "of the picture", true},
    [OPTION_THREADS] = {"threads", "N", "(default: all cores)", true},
    [OPTION_HELP] = {"help", nullptr, "show this text", true},
};

void flat_remark(const flat_arguments *arguments, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    char *text = flat_vformat(format, values);
    va_end(values);
    if (arguments->message)
        arguments->message(arguments->context, text);
    flint_free(text);
}

flat_status flat_blame(flat_option_key option, flat_status status, flat_error *err)
{
    if (status != FLAT_OK && err)
        flat_error_set(err, "--%s: %s", flat_options[option].name, err->message);
    return status;
}

flat_status flat_option_integer(slong *res, const flat_arguments *arguments, flat_option_key option,
                                slong least, slong most, flat_error *err)
{
    if (!arguments->value[option])
        return FLAT_OK;
    fmpq_t x;
    fmpq_init(x);
    bool fits = flat_number_parse(x, arguments->value[option], nullptr) == FLAT_OK &&
                fmpz_is_one(fmpq_denref(x)) && fmpq_cmp_si(x, least) >= 0 &&
                fmpq_cmp_si(x, most) <= 0;
    if (fits)
        *res = fmpz_get_si(fmpq_numref(x));
    fmpq_clear(x);
    return fits
               ? FLAT_OK
               : FLAT_FAIL(err, FLAT_INPUT, "--%s: \"%.60s\" is not a whole number from %ld to %ld",
                           flat_options[option].name, arguments->value[option], least, most);
}

flat_status flat_option_seed(ulong *res, const flat_arguments *arguments, flat_error *err)
{
    slong seed = (slong) *res;
    flat_status status = flat_option_integer(&seed, arguments, OPTION_SEED, 0, WORD_MAX, err);
    *res = (ulong) seed;
    return status;
}

bool flat_option_plots(const flat_arguments *arguments, const char *view, bool is_default)
{
    const char *chosen = arguments->value[OPTION_VIEW];
    return arguments->value[OPTION_PLOT] && (chosen ? strcmp(chosen, view) == 0 : is_default);
}

const char *flat_option_output(const flat_arguments *arguments)
{
    const char *output = arguments->value[OPTION_OUTPUT];
    return output && strcmp(output, "-") != 0 ? output : nullptr;
}

flat_status flat_spectrum_options_of(flat_spectrum_options *res, const flat_arguments *arguments,
                                     flat_error *err)
{
    *res = (flat_spectrum_options){.vectors = arguments->value[OPTION_VECTORS] ||
                                              flat_option_plots(arguments, "vectors", false),
                                   .compare_double = arguments->value[OPTION_COMPARE_DOUBLE],
                                   .profile = arguments->value[OPTION_PROFILE] ||
                                              flat_option_plots(arguments, "profile", false)};
    return flat_option_integer(&res->count, arguments, OPTION_LEADING, 1, FLAT_MAX_POINTS, err);
}
