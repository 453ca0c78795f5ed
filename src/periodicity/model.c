#include "periodicity/model.h"

#include <math.h>
#include <string.h>

#include "core/driver.h"
#include "core/support.h"
#include "points/sites.h"

static constexpr int LEAST_TIMES = 5;
static constexpr int LEAST_PHASES = 3;
static constexpr int MOST_USUAL_HARMONICS = 10;
/* Cycles over the whole span by which a harmonic may miss half the sampling rate, and still be it.
 */
static constexpr double NYQUIST_SLIP = 1e-3;
/* In the log likelihood. A screen prints four digits, and has many series. */
static constexpr double TOLERANCE = 1e-3;

/* A start is searched from unless the other's log likelihood is higher by this. */
static constexpr double RIVALRY = 3.0;

static const fmpq eps = {1, 1}, p = {0, 1};

static void widen_domain(fmpq *domain, const flat_points *points)
{
    for (const fmpq *x = points->x; x < points->x + points->count; x++)
    {
        if (fmpq_cmp(x, domain) < 0)
            fmpq_set(domain, x);
        if (fmpq_cmp(x, domain + 1) > 0)
            fmpq_set(domain + 1, x);
    }
}

static char *model_text(const flat_split_model *m, const flat_node *leaf)
{
    const fmpq *period = m->options->period;
    char *texts[] = {flat_number_text(m->domain), flat_number_text(m->domain + 1),
                     period ? flat_number_text(period) : flat_format("~1"),
                     flat_format("%ld/2", 2 * flat_node_markov_order(leaf) - 1)};
    char *part =
        flat_format("periodic_part(matern(nu=%s, l=~1), period=%s, harmonics=%ld, domain=[%s,%s])",
                    texts[3], texts[2], m->harmonics, texts[0], texts[1]);
    char *text = flat_format("~1*%s + ~1*a%s", part, part);
    for (int k = 0; k < 4; k++)
        flint_free(texts[k]);
    flint_free(part);
    return text;
}

static flat_status check_model(const flat_kernel *matern, const flat_points *times,
                               const flat_periodicity_options *options, flat_error *err)
{
    if (!matern || !flat_node_is_splittable(matern->root))
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "periodicity takes matern(nu=1/2), matern(nu=3/2) or matern(nu=5/2), and fits "
            "its variances and length scales");
    if (!times || times->dim != 1)
        return FLAT_FAIL(
            err, FLAT_INPUT,
            "periodicity takes one column of times and one of values; choose them with --x "
            "and --y, or add --rows if each row is a series");
    if ((options->period && fmpq_sgn(options->period) <= 0) ||
        (options->noise && fmpq_sgn(options->noise) < 0))
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the period must be positive, and the noise not negative");
    if (options->harmonics < 0 || options->harmonics > FLAT_MAX_HARMONICS)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d harmonics", FLAT_MAX_HARMONICS);
    return flat_check_room(64, 8 * (double) times->count * (double) times->count, err);
}

static slong count_phases(const flat_points *times, const fmpq_t period)
{
    flat_points phases;
    flat_sites distinct;
    flat_points_init(&phases, times->count, 1);
    for (slong i = 0; i < times->count; i++)
    {
        fmpq *phase = phases.x + i;
        fmpq_div(phase, times->x + i, period);
        fmpz_mod(fmpq_numref(phase), fmpq_numref(phase), fmpq_denref(phase));
    }
    flat_sites_init(&distinct, &phases);
    slong count = distinct.points.count;
    flat_sites_clear(&distinct);
    flat_points_clear(&phases);
    return count;
}

static flat_status measure_times(flat_split_model *m, flat_error *err)
{
    flat_sites sites;
    fmpq_t span;
    flat_sites_init(&sites, m->times);
    fmpq_init(span);
    flat_points_extent(span, m->times);
    slong count = sites.points.count;
    m->span = fmpq_get_d(span);
    m->gap = m->span / (double) FLINT_MAX(count - 1, 1);
    fmpq_clear(span);
    flat_sites_clear(&sites);
    if (count < LEAST_TIMES)
        return FLAT_FAIL(err, FLAT_NO_ANSWER, "a series needs at least %d distinct times",
                         LEAST_TIMES);
    if (m->options->period && count_phases(m->times, m->options->period) < LEAST_PHASES)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "the times fall on fewer than %d phases of this period, so they cannot "
                         "show a cycle of it; give the period in the units of the times",
                         LEAST_PHASES);
    if (count < m->times->count && m->options->noise && fmpq_is_zero(m->options->noise))
        return FLAT_FAIL(err, FLAT_NO_ANSWER, "some times are repeated, which needs noise");
    if (!(m->span > 1e-30 && m->span < 1e30))
        return FLAT_FAIL(err, FLAT_LIMIT, "the times span beyond 10^(+-30); rescale them");
    return FLAT_OK;
}

/* A harmonic is told from its alias if the two drift a whole cycle apart over the span. Nearer to
 * half the sampling rate, the data barely see its sine, and a fit makes that huge between the
 * times. The last factor keeps a period that lies just on the bound inside it. */
double flat_split_least_period(const flat_split_model *m, slong harmonics)
{
    return 2 * (double) harmonics / (1 / m->gap - 1 / m->span) * (1 - 1e-9);
}

/* At exactly half the sampling rate they do not see the sine at all, which does no harm. */
static bool resolves(const flat_split_model *m, slong harmonics, double period)
{
    return period >= flat_split_least_period(m, harmonics) ||
           (m->options->period &&
            fabs(1 / m->gap - 2 * (double) harmonics / period) * m->span < NYQUIST_SLIP);
}

bool flat_split_is_resolved(const flat_split_model *m, double period)
{
    return resolves(m, m->harmonics, period);
}

static slong usual_harmonics(const flat_split_model *m)
{
    slong harmonics = m->options->period ? MOST_USUAL_HARMONICS : FLAT_FREE_HARMONICS;
    while (m->options->period && harmonics > 1 &&
           !resolves(m, harmonics, fmpq_get_d(m->options->period)))
        harmonics--;
    return harmonics;
}

static flat_status init_model(flat_split_model *m, slong harmonics, const flat_kernel *matern,
                              const flat_points *times, const flat_points *more,
                              const flat_periodicity_options *options, flat_error *err)
{
    *m = (flat_split_model){options, times, {{0, 1}, {0, 1}}, {{0, 1}, {0, 1}}};
    flat_status status = check_model(matern, times, options, err);
    if (status == FLAT_OK)
        status = measure_times(m, err);
    if (status != FLAT_OK)
        return status;
    for (int k = 0; k < 2; k++)
        fmpq_set(m->domain + k, options->domain ? options->domain + k : times->x);
    if (!options->domain)
        widen_domain(m->domain, times);
    for (int k = 0; k < 2; k++)
        fmpq_set(m->window + k, m->domain + k);
    if (!options->domain && more && more->dim == 1)
        widen_domain(m->domain, more);
    m->harmonics = harmonics ? harmonics : usual_harmonics(m);
    m->text = model_text(m, matern->root);
    if (fmpq_cmp(m->domain, m->domain + 1) >= 0)
        return FLAT_FAIL(err, FLAT_INPUT, "the domain [a,b] needs a < b");
    status = flat_kernel_parse_free(&m->kernel, m->text, false, err);
    if (status == FLAT_OK)
        status = flat_kernel_check(m->kernel, times, err);
    if (status == FLAT_OK && more)
        status = flat_kernel_check(m->kernel, more, err);
    if (status != FLAT_OK)
        return status;
    m->at = options->period ? (flat_split_layout){{0, 2}, {1, 3}, {-1, -1}}
                            : (flat_split_layout){{0, 3}, {1, 4}, {2, 5}};
    m->noise = options->noise ? flat_rationals_new(times->count) : nullptr;
    for (slong i = 0; m->noise && i < times->count; i++)
        fmpq_set(m->noise + i, options->noise);
    m->criterion = (flat_criterion){m->kernel, times, &eps, &p, m->noise, .trend = 1};
    flat_criterion_init(&m->criterion);
    return FLAT_OK;
}

flat_status flat_split_model_init(flat_split_model *m, const flat_kernel *matern,
                                  const flat_points *times, const flat_points *more,
                                  const flat_periodicity_options *options, flat_error *err)
{
    flat_status status = init_model(m, options->harmonics, matern, times, more, options, err);
    for (; status == FLAT_OK && !options->period && !options->harmonics && m->harmonics > 1;
         m = m->fewer)
    {
        m->fewer = flat_alloc(1, sizeof *m);
        status = init_model(m->fewer, m->harmonics - 1, matern, times, more, options, err);
    }
    return status;
}

void flat_split_model_clear(flat_split_model *m)
{
    if (m->fewer)
        flat_split_model_clear(m->fewer);
    flint_free(m->fewer);
    if (m->criterion.kernel)
        flat_criterion_clear(&m->criterion);
    flat_rationals_free(m->noise, m->noise ? m->times->count : 0);
    flat_kernel_free(m->kernel);
    flint_free(m->text);
    for (int k = 0; k < 2; k++)
    {
        fmpq_clear(m->domain + k);
        fmpq_clear(m->window + k);
    }
}

/* Neither part may be so rough that it is noise under another name. A free period stays
 * near its peak of the periodogram: within one cycle over the span. */
static void choose_ranges(flat_range *ranges, const flat_split_model *m, const double *theta,
                          double spread)
{
    const flat_split_layout *at = &m->at;
    double period = at->period[FLAT_PERIODIC] < 0 ? fmpq_get_d(m->options->period)
                                                  : theta[at->period[FLAT_PERIODIC]];
    ranges[at->variance[FLAT_PERIODIC]] =
        (flat_range){1e-8 * spread, 1e8 * spread * fmax(m->span / period, 1)};
    ranges[at->scale[FLAT_PERIODIC]] = (flat_range){fmin(3 * m->gap, period / 2), 4 * period};
    ranges[at->variance[FLAT_APERIODIC]] = (flat_range){1e-6 * spread, 1e4 * spread};
    ranges[at->scale[FLAT_APERIODIC]] = (flat_range){m->gap / 2, 10 * m->span};
    if (at->period[FLAT_PERIODIC] >= 0)
    {
        ranges[at->period[FLAT_PERIODIC]] =
            (flat_range){fmax(1 / (1 / period + 1 / m->span),
                              flat_split_least_period(m, m->options->harmonics ? 1 : m->harmonics)),
                         1 / fmax(1 / period - 1 / m->span, 1 / m->span)};
        ranges[at->period[FLAT_APERIODIC]] = (flat_range){.copy_of = 1 + at->period[FLAT_PERIODIC]};
    }
    if (!m->noise)
        ranges[m->criterion.count - 1] = (flat_range){1e-5 * spread, 10 * spread};
}

const flat_split_model *flat_split_approx_search(flat_optimum *res, const flat_split_model *m,
                                                 const flat_split_start *start)
{
    double spread = flat_approx_spread(&m->criterion, start->y, true);
    const flat_split_model *best = nullptr;
    res->score.value = INFINITY;
    /* A tie goes to the aperiodic start. */
    for (int k = FLAT_APERIODIC; k >= FLAT_PERIODIC; k--)
    {
        if (!(start->score[k] < start->score[1 - k] + RIVALRY))
            continue;
        flat_optimum found = {};
        flat_range ranges[FLAT_SPLIT_PARAMETERS];
        memcpy(found.theta, start->theta[k], sizeof start->theta[k]);
        choose_ranges(ranges, start->model[k], found.theta, spread);
        flat_approx_search(&found, &start->model[k]->criterion, start->y, ranges, TOLERANCE, false);
        if (!(found.score.value < res->score.value))
            continue;
        *res = found;
        best = start->model[k];
    }
    return best;
}
