/* The amplitude that gives some degrees of freedom, where a factorisation costs far less than the
 * eigenvalues. They rise with the amplitude, so two trials with a change of sign enclose it. */
#include <math.h>

#include "core/driver.h"
#include "core/support.h"
#include "gp/filter.h"
#include "gp/posterior.h"

/* Eigenvalues cost about as much as this share of the usual trials, by the dense method. */
static constexpr int LEAST_SAVING = 4;
static constexpr int MOST_TRIALS = 100;
static constexpr int FIRST_REACH = 8;
/* Beyond the root's own bits. */
static constexpr int GUARD_BITS = 32;

typedef struct
{
    arb_t u;      /* the logarithm of the amplitude */
    arb_t excess; /* log((dof - least) / (most - dof)), less that of the goal: nearly linear in u */
} trial;

typedef struct
{
    flat_posterior *p;
    const fmpq *dof;
    slong least, most, prec;
    trial last, before;
    arb_t ends[2]; /* trials that gave too few, and too many; infinite at first */
} search;

static void add_odds(arb_t res, const search *s, const arb_t dof, slong sign, slong prec)
{
    arb_ptr above = flat_balls_new(2), below = above + 1;
    arb_sub_si(above, dof, s->least, prec);
    arb_sub_si(below, dof, s->most, prec);
    arb_div(above, above, below, prec);
    arb_neg(above, above);
    arb_log(above, above, prec);
    arb_addmul_si(res, above, sign, prec);
    flat_balls_free(above, 2);
}

static flat_status try_excess(void *context, slong prec, slong *missing, flat_error *err)
{
    search *s = context;
    flat_array dof = {};
    flat_status status = flat_posterior_factor(s->p, prec, missing, err);
    if (status != FLAT_OK)
        return status;
    /* The cheap method has declined, and eigenvalues cost less than more trials of this one. */
    if (s->p->factorisation.method == &flat_dense_method)
        return FLAT_DECLINED;
    flat_posterior_dof(&dof, s->p);
    arb_zero(s->last.excess);
    add_odds(s->last.excess, s, dof.balls, 1, prec);
    arb_set_fmpq(dof.balls, s->dof, prec);
    add_odds(s->last.excess, s, dof.balls, -1, prec);
    flat_array_clear(&dof);
    if (arb_rel_accuracy_bits(s->last.excess) > 8)
        return FLAT_OK;
    return flat_posterior_accepts_zero(s->p) ? FLAT_DECLINED : FLAT_UNDECIDED;
}

/* Makes the trial at about last.u, and records on which side of the root it is. */
static flat_status measure(search *s, flat_error *err)
{
    flat_posterior *p = s->p;
    arb_t amplitude;
    arb_init(amplitude);
    arb_exp(amplitude, s->last.u, s->prec);
    arb_get_mid_arb(amplitude, amplitude);
    arf_get_fmpq(p->amplitude, arb_midref(amplitude));
    arb_log(s->last.u, amplitude, s->prec);
    arb_clear(amplitude);
    flat_status status = flat_posterior_rescale(p, err);
    if (status == FLAT_OK)
        status = flat_climb(try_excess, s, s->prec + p->lost_bits,
                            flat_posterior_numbers(p, 0, false), err);
    if (status == FLAT_OK)
        arb_set(s->ends[arb_is_positive(s->last.excess) != 0], s->last.u);
    return status;
}

/* The secant's step, but no shorter than 2^-bits, so that the ends close in from both sides. Until
 * there are two it is no longer than `reach`, and afterwards it yields to their middle. */
static void advance(search *s, slong bits, double reach, bool bisect)
{
    arb_ptr step = flat_balls_new(2), t = step + 1;
    int way = arb_is_positive(s->last.excess) ? -1 : 1;
    bool enclosed = arb_is_finite(s->ends[0]) && arb_is_finite(s->ends[1]);
    arb_sub(step, s->last.u, s->before.u, s->prec);
    arb_sub(t, s->before.excess, s->last.excess, s->prec);
    arb_div(step, step, t, s->prec);
    arb_mul(step, step, s->last.excess, s->prec);
    arb_mul_si(step, step, way, s->prec);
    arb_get_mid_arb(step, step);
    arb_set_d(t, reach);
    if (!arb_is_positive(step) || (!enclosed && arb_gt(step, t)))
        arb_set(step, t);
    arb_one(t);
    arb_mul_2exp_si(t, t, -bits);
    arb_max(step, step, t, s->prec);
    arb_set(s->before.u, s->last.u);
    arb_set(s->before.excess, s->last.excess);
    arb_addmul_si(s->last.u, step, way, s->prec);
    if (enclosed && (bisect || !arb_lt(s->ends[0], s->last.u) || !arb_lt(s->last.u, s->ends[1])))
    {
        arb_add(s->last.u, s->ends[0], s->ends[1], s->prec);
        arb_mul_2exp_si(s->last.u, s->last.u, -1);
    }
    flat_balls_free(step, 2);
}

static flat_status find_root(search *s, slong bits, flat_error *err)
{
    flat_status status = FLAT_UNDECIDED;
    arb_t root;
    arb_init(root);
    double reach = FIRST_REACH;
    for (slong k = 0; k < MOST_TRIALS && status == FLAT_UNDECIDED; k++)
    {
        if ((status = measure(s, err)) != FLAT_OK)
            break;
        arb_union(root, s->ends[0], s->ends[1], s->prec);
        bool close = mag_cmp_2exp_si(arb_radref(root), -bits) < 0;
        status = close ? flat_amplitude_from_log(s->p->amplitude, root, s->p->problem.digits,
                                                 s->prec, err)
                       : FLAT_UNDECIDED;
        /* A root that is too near a tie to be rounded needs more bits. */
        bits += close * GUARD_BITS;
        s->prec += close * GUARD_BITS;
        bool stalls = k > 0 && flat_ball_approx_log2(s->last.excess) >
                                   flat_ball_approx_log2(s->before.excess) - 1;
        advance(s, bits, reach, stalls && k % 2);
        reach = fmin(2 * reach, 1e4);
    }
    arb_clear(root);
    return status == FLAT_UNDECIDED ? FLAT_DECLINED : status;
}

/* FLAT_DECLINED unless the goal is known to be within reach and the trials are cheap. */
static flat_status check_search(const search *s, flat_error *err)
{
    flat_posterior *p = s->p;
    const flat_factorisation *f = &p->factorisation;
    if (p->o->exact_sites > 0 ||
        !flat_observed_traits(p->problem.kernel, &p->o->observed).definite ||
        fmpq_cmp_si(s->dof, s->least) <= 0 || fmpq_cmp_si(s->dof, s->most) >= 0 ||
        flat_posterior_rescale(p, err) != FLAT_OK)
        return FLAT_DECLINED;
    return LEAST_SAVING * f->estimate.nanoseconds <
                   flat_dense_method.estimate(&p->model, &f->demand).nanoseconds
               ? FLAT_OK
               : FLAT_DECLINED;
}

flat_status flat_posterior_scale_to_dof(flat_posterior *p, const fmpq_t dof, flat_error *err)
{
    const flat_demand asked = p->factorisation.demand;
    slong bits = flat_rounding_bits(p->problem.digits + FLAT_AMPLITUDE_EXTRA_DIGITS, 1);
    search s = {p, dof, p->model.free, FLINT_MIN(p->model.free + p->model.rank, p->o->n),
                bits + GUARD_BITS};
    arb_struct *balls[] = {s.last.u,        s.last.excess, s.before.u,
                           s.before.excess, s.ends[0],     s.ends[1]};
    for (size_t k = 0; k < sizeof balls / sizeof(arb_ptr); k++)
        arb_init(balls[k]);
    arb_neg_inf(s.ends[0]);
    arb_pos_inf(s.ends[1]);
    flat_posterior_expect(p, (flat_demand){});
    flat_status status = check_search(&s, err);
    if (status == FLAT_OK)
        status = find_root(&s, bits, err);
    flat_posterior_expect(p, asked);
    for (size_t k = 0; k < sizeof balls / sizeof(arb_ptr); k++)
        arb_clear(balls[k]);
    if (status != FLAT_DECLINED)
        return status;
    fmpq_one(p->amplitude);
    return flat_amplitude_for_dof(p->amplitude, &p->model, dof, p->problem.digits, err);
}
