#include "dpp/mixture.h"

#include <string.h>

#include "core/parallel.h"
#include "core/support.h"
#include "gp/filter.h"
#include "linalg/eigensolver.h"

/* Multiplies the polynomial with these coefficients by 1 + value z. */
static void include_value(arb_ptr res, arb_srcptr before, const arb_t value, slong degree,
                          slong prec)
{
    for (slong k = degree; k >= 0; k--)
    {
        arb_set(res + k, before + k);
        if (k > 0)
            arb_addmul(res + k, before + k - 1, value, prec);
    }
}

void flat_mixture_init(flat_mixture *m, const flat_eigen *e, slong sure, slong open, slong size,
                       slong prec)
{
    *m = (flat_mixture){.e = e, .sure = sure, .open = open, .size = size, .prec = prec};
    arb_mat_init(m->later, open + 1, FLINT_MAX(size, 0) + 1);
    arb_one(arb_mat_entry(m->later, open, 0));
    for (slong i = open - 1; i >= 0; i--)
        include_value(arb_mat_entry(m->later, i, 0), arb_mat_entry(m->later, i + 1, 0),
                      e->values + sure + i, FLINT_MAX(size, 0), prec);
}

void flat_mixture_clear(flat_mixture *m)
{
    arb_mat_clear(m->later);
}

void flat_mixture_total(arb_t res, const flat_mixture *m)
{
    arb_set(res, arb_mat_entry(m->later, 0, FLINT_MAX(m->size, 0)));
    for (slong i = 0; i < m->sure + (m->size == FLAT_ANY_SIZE ? m->open : 0); i++)
        if (i < m->sure)
            arb_mul(res, res, m->e->values + i, m->prec);
        else
            arb_addmul(res, res, m->e->values + i, m->prec);
}

/* The chance that open vector i is picked, given that `left` of those from it on are. */
static void next_chance(arb_t res, const flat_mixture *m, slong i, slong left)
{
    arb_srcptr value = m->e->values + m->sure + i;
    if (m->size == FLAT_ANY_SIZE)
        flat_filter_factor(res, value, m->prec);
    else if (left == 0)
        arb_zero(res);
    else
    {
        arb_mul(res, value, arb_mat_entry(m->later, i + 1, left - 1), m->prec);
        arb_div(res, res, arb_mat_entry(m->later, i, left), m->prec);
    }
}

static void find_chances(arb_ptr res, const flat_mixture *m)
{
    slong size = m->size;
    arb_ptr earlier = flat_balls_new(size + 2);
    arb_one(earlier);
    for (slong i = 0; i < m->sure; i++)
        arb_one(res + i);
    for (slong i = 0; i < m->open; i++)
    {
        arb_ptr chance = res + m->sure + i;
        arb_srcptr value = m->e->values + m->sure + i;
        if (size <= 0)
        {
            next_chance(chance, m, i, 0);
            continue;
        }
        arb_dot(chance, nullptr, 0, earlier, 1, arb_mat_entry(m->later, i + 1, size - 1), -1, size,
                m->prec);
        arb_mul(chance, chance, value, m->prec);
        arb_div(chance, chance, arb_mat_entry(m->later, 0, size), m->prec);
        include_value(earlier, earlier, value, size, m->prec);
    }
    flat_balls_free(earlier, size + 2);
}

/* A group's vectors are any basis of its eigenspace, so each takes the range of its chances. */
void flat_mixture_inclusion(arb_ptr res, const flat_mixture *m)
{
    const flat_eigen *e = m->e;
    arb_ptr chances = flat_balls_new(e->n);
    arb_t range, square;
    arb_init(range);
    arb_init(square);
    find_chances(chances, m);
    for (slong first = 0, end; first < m->sure + m->open; first = end)
    {
        end = flat_eigen_group_end(e, first);
        arb_set(range, chances + first);
        for (slong i = first + 1; i < end; i++)
            arb_union(range, range, chances + i, m->prec);
        for (slong i = first; i < end; i++)
            for (slong j = 0; j < flat_mixture_points(m); j++)
            {
                arb_sqr(square, arb_mat_entry(e->vectors, i, j), m->prec);
                arb_addmul(res + j, square, range, m->prec);
            }
    }
    flat_balls_free(chances, e->n);
    arb_clear(range);
    arb_clear(square);
}

/* Uniform on (0, 1), and never a simple fraction. */
static void next_uniform(arb_t res, uint64_t *state)
{
    arb_set_ui(res, flat_random_next(state) | 1);
    arb_mul_2exp_si(res, res, -64);
}

/* Returns how many vectors were picked, or -1. */
static slong pick_vectors(slong *picked, const flat_mixture *m, uint64_t *state)
{
    slong count = 0;
    arb_t chance, uniform;
    arb_init(chance);
    arb_init(uniform);
    for (; count < m->sure; count++)
        picked[count] = count;
    for (slong i = 0; i < m->open && count >= 0; i++)
    {
        next_chance(chance, m, i, m->size - (count - m->sure));
        next_uniform(uniform, state);
        if (arb_lt(uniform, chance))
            picked[count++] = m->sure + i;
        else if (!arb_gt(uniform, chance))
            count = -1;
    }
    arb_clear(chance);
    arb_clear(uniform);
    return count;
}

/* The first index at which the running sum passes a uniform share of the total, or -1. */
static slong pick_point(arb_srcptr masses, slong n, slong total, uint64_t *state, slong prec)
{
    slong i = 0;
    arb_t rest;
    arb_init(rest);
    next_uniform(rest, state);
    arb_mul_si(rest, rest, total, prec);
    for (; i < n && arb_is_positive(rest); i++)
        arb_sub(rest, rest, masses + i, prec);
    bool decided = arb_is_negative(rest);
    arb_clear(rest);
    return decided ? i - 1 : -1;
}

/* Draws each point by the diagonal of the projector, then conditions on it by a Cholesky step. */
static bool draw_points(bool *drawn, const flat_mixture *m, const slong *picked, slong count,
                        uint64_t *state)
{
    slong n = flat_mixture_points(m), prec = m->prec, pivot = 0;
    arb_ptr masses = flat_balls_new(n), rows = flat_balls_new(2 * n * count);
    arb_ptr factor = rows + n * count;
    arb_t scale;
    arb_init(scale);
    for (slong j = 0; j < n; j++)
    {
        for (slong k = 0; k < count; k++)
            arb_set(rows + j * count + k, arb_mat_entry(m->e->vectors, picked[k], j));
        arb_dot(masses + j, nullptr, 0, rows + j * count, 1, rows + j * count, 1, count, prec);
    }
    for (slong k = 0; k < count && (pivot = pick_point(masses, n, count - k, state, prec)) >= 0;
         k++)
    {
        drawn[pivot] = true;
        arb_rsqrt(scale, masses + pivot, prec);
        for (slong j = 0; j < n && k + 1 < count; j++)
        {
            arb_ptr entry = factor + j * count + k;
            arb_dot(entry, nullptr, 0, rows + j * count, 1, rows + pivot * count, 1, count, prec);
            arb_dot(entry, entry, 1, factor + j * count, 1, factor + pivot * count, 1, k, prec);
            arb_mul(entry, entry, scale, prec);
            arb_submul(masses + j, entry, entry, prec);
        }
    }
    flat_balls_free(masses, n);
    flat_balls_free(rows, 2 * n * count);
    arb_clear(scale);
    return pivot >= 0;
}

typedef struct
{
    flat_subset *res;
    const flat_mixture *m;
    uint64_t *states;
} sample_job;

static void draw_sample(void *context, slong index)
{
    const sample_job *job = context;
    slong n = flat_mixture_points(job->m), *picked = flat_alloc(n, sizeof(slong));
    bool *drawn = flat_alloc(n, sizeof(bool));
    slong count = pick_vectors(picked, job->m, job->states + index);
    if (count >= 0 && draw_points(drawn, job->m, picked, count, job->states + index))
    {
        for (slong j = count = 0; j < n; j++)
            if (drawn[j])
                picked[count++] = j;
        job->res[index] = (flat_subset){
            memcpy(flat_alloc(count, sizeof(slong)), picked, (size_t) count * sizeof(slong)),
            count};
    }
    flint_free(picked);
    flint_free(drawn);
}

bool flat_mixture_sample(flat_subset *res, slong count, const flat_mixture *m, ulong seed)
{
    sample_job job = {res, m, flat_alloc(count, sizeof(uint64_t))};
    uint64_t state = seed;
    for (slong i = 0; i < count; i++)
        job.states[i] = flat_random_next(&state);
    flat_parallel_try(draw_sample, &job, count, 1000 * (double) flat_mixture_points(m));
    flint_free(job.states);
    for (slong i = 0; i < count; i++)
        if (!res[i].rows)
            return false;
    return true;
}
