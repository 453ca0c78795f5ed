/* Looks for a nearby problem that wrong answers are right for: one with a jitter, with another
 * convention for the length scale, or with a habit that some library has. */
#include <float.h>
#include <math.h>
#include <string.h>

#include "core/support.h"
#include "kernel/families/family.h"
#include "reference/reference.h"

static constexpr int MOST_PROBES = 3;
static constexpr int LEAST_NUMBERS = 3;
static constexpr int SECANT_STEPS = 8;

/* A variant explains the answers if it divides their error by this, and leaves less than its
 * inverse. */
static constexpr double GAIN = 1e3;

typedef enum
{
    NO_HABIT,
    CONSTANT_TREND,
    NOISY_VARIANCE,
    DEVIATION,
    MEAN_LIKELIHOOD,
    INVERSE_EPS,
    SQUARED_SCALE,
    UNSQUARED_SCALE,
    HABITS
} habit;

static const char *const habit_words[HABITS] = {
    [CONSTANT_TREND] =
        "a constant term with a flat prior, as SciPy's RBFInterpolator adds unless degree=-1",
    [NOISY_VARIANCE] = "the noise included in the variance",
    [DEVIATION] = "standard deviations in place of variances",
    [MEAN_LIKELIHOOD] = "the log likelihood divided by n, as GPyTorch has it",
    [INVERSE_EPS] = "another length-scale convention: distances divided by eps, not multiplied",
    [SQUARED_SCALE] = "another length-scale convention: l^2 in place of l",
    [UNSQUARED_SCALE] =
        "another length-scale convention: sqrt(l) in place of l, as in GPyTorch's periodic kernel"};

typedef struct
{
    double jitter, factor; /* on each length scale */
    habit habit;
    double error;
} variant;

typedef struct
{
    const flat_reference_file *f;
    const flat_comparison *probes[MOST_PROBES * 3]; /* by result */
    slong count, numbers;
} inquiry;

/* What a variant does to the quantities after the solve. The posterior has had its jitter as noise.
 */
static void alter(flat_array *of, const variant *v, const flat_reference_file *f)
{
    const slong prec = 128;
    const flat_array *eigenvalues = of + FLAT_OF_EIGENVALUES, *variances = of + FLAT_OF_VARIANCE;
    arb_ptr logdet = of[FLAT_OF_LOGDET].balls, likelihood = of[FLAT_OF_LIKELIHOOD].balls;
    arb_ptr shift = flat_balls_new(2), term = shift + 1;
    arb_set_d(shift, v->jitter);
    for (slong i = 0; i < of[FLAT_OF_MATRIX].rows; i++)
        arb_add(flat_array_at(of + FLAT_OF_MATRIX, i, i), flat_array_at(of + FLAT_OF_MATRIX, i, i),
                shift, prec);
    if (eigenvalues->rows)
        arb_zero(logdet);
    for (slong i = 0; i < eigenvalues->rows; i++)
    {
        arb_add(eigenvalues->balls + i, eigenvalues->balls + i, shift, prec);
        arb_log(term, eigenvalues->balls + i, prec);
        arb_add(logdet, logdet, term, prec);
    }
    for (slong i = 0; i < variances->rows; i++)
        if (v->habit == NOISY_VARIANCE)
        {
            arb_set_fmpq(term, f->noise.x, prec);
            arb_add(variances->balls + i, variances->balls + i, term, prec);
        }
        else if (v->habit == DEVIATION)
            arb_sqrtpos(variances->balls + i, variances->balls + i, prec);
    if (of[FLAT_OF_LIKELIHOOD].rows && v->habit == MEAN_LIKELIHOOD)
        arb_div_si(likelihood, likelihood, f->points.count, prec);
    flat_balls_free(shift, 2);
}

static bool solve_variant(flat_truth *truth, const flat_reference_file *f, const variant *v,
                          slong result, unsigned group)
{
    flat_problem problem = f->problem;
    flat_data data = f->data;
    flat_kernel *kernel;
    fmpq *rescaling = flat_rationals_new(3 + data.noise_count), *eps = rescaling + 2,
         *noise = eps + 1;
    flat_number_from_double(rescaling, v->factor, nullptr);
    fmpq_set_si(rescaling + 1, v->habit == SQUARED_SCALE ? 2 : 1,
                v->habit == UNSQUARED_SCALE ? 2 : 1);
    fmpq_set(eps, f->problem.eps.values + result);
    if (v->habit == INVERSE_EPS && !fmpq_is_zero(eps))
        fmpq_inv(eps, eps);
    for (slong i = 0; i < data.noise_count; i++)
    {
        flat_number_from_double(noise + i, v->jitter, nullptr);
        fmpq_add(noise + i, noise + i, data.noise + i);
    }
    data.noise = noise;
    data.trend = FLINT_MAX(data.trend, v->habit == CONSTANT_TREND);
    bool solved = flat_kernel_parse_rescaled(&kernel, flat_kernel_text(f->kernel), rescaling,
                                             nullptr) == FLAT_OK;
    problem.kernel = kernel;
    problem.digits = 20;
    solved = solved && flat_truth_enclose(truth, &problem, &data, eps, group,
                                          flat_digits_to_bits(problem.digits), nullptr) == FLAT_OK;
    if (solved)
        alter(truth->of, v, f);
    flat_kernel_free(kernel);
    flat_rationals_free(rescaling, 3 + data.noise_count);
    return solved;
}

/* Sets v->error, and the signed errors if they are wanted. */
static variant score(double *errors, const inquiry *q, variant v)
{
    flat_truth truth = {};
    v.error = v.factor > 1e-6 && v.factor < 1e6 && v.jitter >= 0 && v.jitter < 1e100 ? 0 : INFINITY;
    for (slong k = 0; k < q->count && isfinite(v.error); k++)
    {
        const flat_comparison *c = q->probes[k];
        bool solved = k > 0 && c->result == q->probes[k - 1]->result &&
                      c->quantity->group == q->probes[k - 1]->quantity->group;
        solved = solved || solve_variant(&truth, q->f, &v, c->result, c->quantity->group);
        const flat_array *a = truth.of + (c->quantity - flat_quantities);
        v.error = solved && a->rows && (c->count > 1 || arb_is_finite(a->balls))
                      ? fmax(v.error, flat_approx_errors(errors, c->answers, a->balls, c->count))
                      : INFINITY;
        errors += errors ? c->count : 0;
    }
    flat_truth_clear(&truth);
    return v;
}

static void keep_better(variant *best, variant v)
{
    *best = v.error < best->error ? v : *best;
}

/* Secant steps on the logarithm of the jitter or the factor, by least squares. */
static variant refine(const inquiry *q, variant start, bool jitter)
{
    double *before = flat_alloc(2 * q->numbers, sizeof(double)), *after = before + q->numbers,
           step = 0.01;
    variant best = score(before, q, start), v = start;
    for (int k = 0; k < SECANT_STEPS && fabs(step) > 1e-15 && isfinite(v.error); k++)
    {
        *(jitter ? &v.jitter : &v.factor) *= exp(step);
        keep_better(&best, v = score(after, q, v));
        double product = 0, square = 0;
        for (slong i = 0; i < q->numbers; i++)
        {
            product += after[i] * (after[i] - before[i]);
            square += (after[i] - before[i]) * (after[i] - before[i]);
        }
        step = square > 0 ? fmin(fmax(-step * product / square, -2), 2) : 0;
        memcpy(before, after, (size_t) q->numbers * sizeof(double));
    }
    flint_free(before);
    return best;
}

static bool explains(variant v, variant base)
{
    return v.error * GAIN < fmin(base.error, 1);
}

/* One too small to change a diagonal of ones would only mimic rounding. */
static variant find_jitter(const inquiry *q, variant base)
{
    variant best = base, v = base;
    for (int decade = -14; decade < 0; decade += 2)
    {
        v.jitter = pow(10, decade);
        keep_better(&best, score(nullptr, q, v));
    }
    best.jitter = fmax(best.jitter, 1e-14);
    best = refine(q, best, true);
    return best.jitter > 20 * DBL_EPSILON && explains(best, base) ? best : base;
}

/* The factors that conventions differ by, as their squares. */
static slong list_factors(double *squares, const char **names, const flat_kernel *kernel)
{
    static const char *const fixed[] = {"sqrt(2)", "2", "pi", "2 pi"};
    const double values[] = {2, 4, M_PI * M_PI, 4 * M_PI * M_PI};
    slong count = 0;
    for (slong i = 0; i < kernel->count && count == 0; i++)
    {
        const flat_node *leaf = kernel->nodes[i];
        bool matern = leaf->family == &flat_matern_family;
        if (!matern && !(leaf->family && strcmp(leaf->family->name, "rq") == 0))
            continue;
        names[count] = matern ? "sqrt(2 nu)" : "sqrt(2 alpha)";
        squares[count++] = 2 * fmpq_get_d(leaf->parameter->number);
        names[count] = matern ? "sqrt(nu)" : "sqrt(alpha)";
        squares[count++] = fmpq_get_d(leaf->parameter->number);
    }
    for (int k = 0; k < 4; k++)
    {
        names[count] = fixed[k];
        squares[count++] = values[k];
    }
    return count;
}

static variant find_convention(const inquiry *q, variant base)
{
    const char *names[8];
    double squares[8];
    variant best = base, scaled = base, v = base;
    for (slong k = 2 * list_factors(squares, names, q->f->kernel) - 1; k >= 0; k--)
    {
        v.factor = pow(squares[k / 2], k % 2 ? -0.5 : 0.5);
        keep_better(&scaled, score(nullptr, q, v));
    }
    for (v = base, v.habit = NO_HABIT + 1; v.habit < HABITS; v.habit++)
        if (v.habit >= INVERSE_EPS || q->f->y.count)
            keep_better(&best, score(nullptr, q, v));
    keep_better(&best, scaled);
    if (!explains(best, base))
        keep_better(&best, refine(q, scaled, false));
    return explains(best, base) ? best : base;
}

static char *describe(const inquiry *q, variant v, variant base)
{
    const char *names[8];
    double squares[8];
    char *text = flat_format("the answers are right for another problem, with ");
    if (v.habit)
        flat_append(&text, "%s", habit_words[v.habit]);
    if (v.factor != 1)
        flat_append(&text, "another length-scale convention: each length scale times %.6g",
                    v.factor);
    for (slong k = 0, count = 2 * list_factors(squares, names, q->f->kernel);
         v.factor != 1 && k < count; k++)
        if (fabs(v.factor / pow(squares[k / 2], k % 2 ? -0.5 : 0.5) - 1) < 1e-6)
        {
            flat_append(&text, k % 2 ? ", which is 1/(%s)" : ", which is %s", names[k / 2]);
            break;
        }
    if (v.jitter > 0)
        flat_append(&text, "%sa hidden jitter of %.2g on the diagonal",
                    v.habit || v.factor != 1 ? ", and " : "", v.jitter);
    flat_append(&text, ". At eps = %g their error is %.1e for this problem and %.1e for that one.",
                fmpq_get_d(q->f->problem.eps.values + q->probes[0]->result), base.error, v.error);
    return text;
}

/* How far the error is beyond what rounding explains. */
static double excess(const flat_comparison *c)
{
    bool usable = isfinite(c->error) && c->error > 100 * DBL_EPSILON && !isnan(c->condition);
    return usable ? c->error / c->condition : 0;
}

/* All quantities of a group at the most telling eps, and at more if that gives too few numbers. */
static void choose_probes(inquiry *q, const flat_comparison *all, slong count)
{
    for (int round = 0; round < MOST_PROBES && q->numbers < LEAST_NUMBERS; round++)
    {
        const flat_comparison *best = nullptr;
        for (const flat_comparison *c = all; c < all + count; c++)
        {
            bool taken = false;
            for (slong k = 0; k < q->count; k++)
                taken |= q->probes[k] == c;
            best = !taken && excess(c) > (best ? excess(best) : 0) ? c : best;
        }
        for (const flat_comparison *c = all; best && c < all + count; c++)
            if (c->result == best->result && c->quantity->group == best->quantity->group &&
                isfinite(c->error) && q->count < 3 * (round + 1))
            {
                q->probes[q->count++] = c;
                q->numbers += c->count;
            }
    }
}

char *flat_diagnose(const flat_reference_file *f, const flat_comparison *comparisons, slong count)
{
    inquiry q = {.f = f};
    choose_probes(&q, comparisons, count);
    if (q.numbers < LEAST_NUMBERS)
        return nullptr;
    variant base = score(nullptr, &q, (variant){.factor = 1}), found = find_jitter(&q, base);
    if (found.jitter == 0 && explains(found = find_convention(&q, base), base) &&
        found.error > 100 * DBL_EPSILON)
        found = find_jitter(&q, found);
    return explains(found, base) ? describe(&q, found, base) : nullptr;
}
