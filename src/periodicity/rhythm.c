#include "periodicity/rhythm.h"

#include <math.h>
#include <string.h>

#include "core/driver.h"
#include "core/support.h"
#include "points/sites.h"

#define LEAST_TIMES 5
#define LEAST_PHASES 3
#define MOST_USUAL_HARMONICS 10
/* Cycles over the whole span by which a harmonic may miss half the sampling rate, and still be it.
 */
#define NYQUIST_SLIP 1e-3
#define TOLERANCE 1e-3

/* The second start is searched from if its log likelihood is within this of the first's. */
#define RIVALRY 3.0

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

static char *model_text(const flat_rhythm *r, const flat_node *leaf)
{
    const fmpq *period = r->options->period;
    char *texts[] = {flat_number_text(r->domain), flat_number_text(r->domain + 1),
                     period ? flat_number_text(period) : flat_format("~1"),
                     flat_format("%ld/2", 2 * flat_node_markov_order(leaf) - 1)};
    char *part =
        flat_format("periodic_part(matern(nu=%s, l=~1), period=%s, harmonics=%ld, domain=[%s,%s])",
                    texts[3], texts[2], r->harmonics, texts[0], texts[1]);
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

static flat_status measure_times(flat_rhythm *r, flat_error *err)
{
    flat_sites sites;
    fmpq_t span;
    flat_sites_init(&sites, r->times);
    fmpq_init(span);
    flat_points_extent(span, r->times);
    slong count = sites.points.count;
    r->span = fmpq_get_d(span);
    r->gap = r->span / (double) FLINT_MAX(count - 1, 1);
    fmpq_clear(span);
    flat_sites_clear(&sites);
    if (count < LEAST_TIMES)
        return FLAT_FAIL(err, FLAT_NO_ANSWER, "a series needs at least %d distinct times",
                         LEAST_TIMES);
    if (r->options->period && count_phases(r->times, r->options->period) < LEAST_PHASES)
        return FLAT_FAIL(err, FLAT_NO_ANSWER,
                         "the times fall on fewer than %d phases of this period, so they cannot "
                         "show a cycle of it; give the period in the units of the times",
                         LEAST_PHASES);
    if (count < r->times->count && r->options->noise && fmpq_is_zero(r->options->noise))
        return FLAT_FAIL(err, FLAT_NO_ANSWER, "some times are repeated, which needs noise");
    if (!(r->span > 1e-30 && r->span < 1e30))
        return FLAT_FAIL(err, FLAT_LIMIT, "the times span beyond 10^(+-30); rescale them");
    return FLAT_OK;
}

/* A harmonic is told from its alias if the two drift a whole cycle apart over the span. Nearer to
 * half the sampling rate, the data barely see its sine, and a fit makes that huge between the
 * times. */
double flat_rhythm_least_period(const flat_rhythm *r, slong harmonics)
{
    return 2 * (double) harmonics / (1 / r->gap - 1 / r->span) * (1 - 1e-9);
}

/* At exactly half the sampling rate they do not see the sine at all, which does no harm. */
static bool resolves(const flat_rhythm *r, slong harmonics, double period)
{
    return period >= flat_rhythm_least_period(r, harmonics) ||
           (r->options->period &&
            fabs(1 / r->gap - 2 * (double) harmonics / period) * r->span < NYQUIST_SLIP);
}

bool flat_rhythm_is_resolved(const flat_rhythm *r, double period)
{
    return resolves(r, r->harmonics, period);
}

static slong usual_harmonics(const flat_rhythm *r)
{
    slong harmonics = r->options->period ? MOST_USUAL_HARMONICS : FLAT_FREE_HARMONICS;
    while (r->options->period && harmonics > 1 &&
           !resolves(r, harmonics, fmpq_get_d(r->options->period)))
        harmonics--;
    return harmonics;
}

static flat_status init_model(flat_rhythm *r, slong harmonics, const flat_kernel *matern,
                              const flat_points *times, const flat_points *more,
                              const flat_periodicity_options *options, flat_error *err)
{
    *r = (flat_rhythm){options, times, {{0, 1}, {0, 1}}, {1, 1}, {0, 1}, {{0, 1}, {0, 1}}};
    flat_status status = check_model(matern, times, options, err);
    if (status == FLAT_OK)
        status = measure_times(r, err);
    if (status != FLAT_OK)
        return status;
    for (int k = 0; k < 2; k++)
        fmpq_set(r->domain + k, options->domain ? options->domain + k : times->x);
    if (!options->domain)
        widen_domain(r->domain, times);
    for (int k = 0; k < 2; k++)
        fmpq_set(r->window + k, r->domain + k);
    if (!options->domain && more && more->dim == 1)
        widen_domain(r->domain, more);
    r->harmonics = harmonics ? harmonics : usual_harmonics(r);
    r->text = model_text(r, matern->root);
    if (fmpq_cmp(r->domain, r->domain + 1) >= 0)
        return FLAT_FAIL(err, FLAT_INPUT, "the domain [a,b] needs a < b");
    status = flat_kernel_parse_free(&r->kernel, r->text, false, err);
    if (status == FLAT_OK)
        status = flat_kernel_check(r->kernel, times, err);
    if (status == FLAT_OK && more)
        status = flat_kernel_check(r->kernel, more, err);
    if (status != FLAT_OK)
        return status;
    r->at = options->period ? (flat_rhythm_layout){{0, 2}, {1, 3}, {-1, -1}}
                            : (flat_rhythm_layout){{0, 3}, {1, 4}, {2, 5}};
    r->noise = options->noise ? flat_rationals_new(times->count) : NULL;
    for (slong i = 0; r->noise && i < times->count; i++)
        fmpq_set(r->noise + i, options->noise);
    r->surface = (flat_surface){r->kernel, times, &r->one, &r->zero, r->noise, .trend = 1};
    flat_surface_init(&r->surface);
    return FLAT_OK;
}

flat_status flat_rhythm_init(flat_rhythm *r, const flat_kernel *matern, const flat_points *times,
                             const flat_points *more, const flat_periodicity_options *options,
                             flat_error *err)
{
    flat_status status = init_model(r, options->harmonics, matern, times, more, options, err);
    for (; status == FLAT_OK && !options->period && !options->harmonics && r->harmonics > 1;
         r = r->fewer)
    {
        r->fewer = flat_alloc(1, sizeof *r);
        status = init_model(r->fewer, r->harmonics - 1, matern, times, more, options, err);
    }
    return status;
}

void flat_rhythm_clear(flat_rhythm *r)
{
    if (r->fewer)
        flat_rhythm_clear(r->fewer);
    flint_free(r->fewer);
    if (r->surface.kernel)
        flat_surface_clear(&r->surface);
    flat_rationals_free(r->noise, r->noise ? r->times->count : 0);
    flat_kernel_free(r->kernel);
    flint_free(r->text);
    for (int k = 0; k < 2; k++)
    {
        fmpq_clear(r->domain + k);
        fmpq_clear(r->window + k);
    }
}

/* Neither part may be so rough that it is noise under another name. A free period stays
 * near its peak of the periodogram. */
static void choose_ranges(flat_range *ranges, const flat_rhythm *r, const double *theta,
                          double spread)
{
    const flat_rhythm_layout *at = &r->at;
    double period = at->period[0] < 0 ? fmpq_get_d(r->options->period) : theta[at->period[0]];
    ranges[at->variance[0]] = (flat_range){1e-8 * spread, 1e8 * spread * fmax(r->span / period, 1)};
    ranges[at->scale[0]] = (flat_range){fmin(3 * r->gap, period / 2), 4 * period};
    ranges[at->variance[1]] = (flat_range){1e-6 * spread, 1e4 * spread};
    ranges[at->scale[1]] = (flat_range){r->gap / 2, 10 * r->span};
    if (at->period[0] >= 0)
    {
        ranges[at->period[0]] = (flat_range){
            fmax(1 / (1 / period + 1 / r->span),
                 flat_rhythm_least_period(r, r->options->harmonics ? 1 : r->harmonics)),
            1 / fmax(1 / period - 1 / r->span, 1 / r->span)};
        ranges[at->period[1]] = (flat_range){.copy_of = 1 + at->period[0]};
    }
    if (!r->noise)
        ranges[r->surface.count - 1] = (flat_range){1e-5 * spread, 10 * spread};
}

const flat_rhythm *flat_rhythm_approx_fit(flat_optimum *res, const flat_rhythm *r,
                                          const flat_rhythm_start *start)
{
    double spread = flat_approx_spread(&r->surface, start->y, true);
    const flat_rhythm *best = NULL;
    res->score.value = INFINITY;
    for (int k = 0; k < 2; k++)
    {
        if (!(start->score[k] < start->score[1 - k] + RIVALRY))
            continue;
        flat_optimum found = {0};
        flat_range ranges[FLAT_RHYTHM_PARAMETERS];
        memcpy(found.theta, start->theta[k], sizeof start->theta[k]);
        choose_ranges(ranges, start->model[k], found.theta, spread);
        flat_approx_search(&found, &start->model[k]->surface, start->y, ranges, TOLERANCE, false);
        if (!(found.score.value < res->score.value))
            continue;
        *res = found;
        best = start->model[k];
    }
    return best;
}
