/* Let K = L D L^T, where the columns of L converge and D falls in groups of one order. With Q what
 * Gram-Schmidt makes of L's limit and R = Q^T L, a group's eigenvalues are those of its block of R,
 * times its part of D, times that block's transpose. */
#include <math.h>

#include "core/support.h"
#include "limit/routes.h"
#include "linalg/balls.h"
#include "linalg/eigensolver.h"

void flat_columns_init(flat_columns *c, slong count, slong n)
{
    *c = (flat_columns){.pivots = flat_balls_new(count), .exponents = flat_rationals_new(count)};
    arb_mat_init(c->l, count, n);
}

void flat_columns_clear(flat_columns *c)
{
    flat_balls_free(c->pivots, arb_mat_nrows(c->l));
    flat_rationals_free(c->exponents, arb_mat_nrows(c->l));
    arb_mat_clear(c->l);
}

typedef struct
{
    flat_limit *res;
    const flat_columns *c;
    const flat_eigen_goal *goal;
    slong prec;
    arb_mat_t q;
} groups_job;

static flat_status solve_group(const groups_job *job, slong first, slong end, slong *missing,
                               flat_error *err)
{
    slong n = arb_mat_ncols(job->q), size = FLINT_MIN(end, n) - first, count = end - first;
    arb_mat_t q, l, r, weighted, block;
    flat_eigen group;
    arb_mat_window_init(q, job->q, first, 0, first + size, n);
    arb_mat_window_init(l, job->c->l, first, 0, end, n);
    arb_mat_init(r, size, count);
    arb_mat_init(weighted, size, count);
    arb_mat_init(block, size, size);
    flat_eigen_init(&group);
    flat_balls_mul(r, q, l, job->prec);
    for (slong i = 0; i < size; i++)
        for (slong j = 0; j < count; j++)
            arb_mul(arb_mat_entry(weighted, i, j), job->c->pivots + first + j,
                    arb_mat_entry(r, i, j), job->prec);
    flat_balls_mul(block, weighted, r, job->prec);
    flat_status status = flat_eigen_solve_balls(&group, block, size, job->goal, missing, err);
    for (slong i = 0; status == FLAT_OK && i < size; i++)
    {
        arb_set(job->res->terms.values + first + i, group.values + i);
        fmpq_set(job->res->exponents + first + i, job->c->exponents + first);
        for (slong j = 0; job->goal->vectors && j < size; j++)
            _arb_vec_scalar_addmul(arb_mat_entry(job->res->terms.vectors, first + i, 0),
                                   arb_mat_entry(q, j, 0), n, arb_mat_entry(group.vectors, i, j),
                                   job->goal->bits + 64);
    }
    flat_eigen_clear(&group);
    arb_mat_window_clear(q);
    arb_mat_window_clear(l);
    arb_mat_clear(r);
    arb_mat_clear(weighted);
    arb_mat_clear(block);
    return status;
}

flat_status flat_limit_of_columns(flat_limit *res, flat_columns *c, const fmpq *weights,
                                  const flat_eigen_goal *goal, slong prec, slong *missing,
                                  flat_error *err)
{
    slong count = arb_mat_nrows(c->l), n = arb_mat_ncols(c->l), rank = FLINT_MIN(count, n);
    groups_job job = {res, c, goal, prec};
    arb_mat_init(job.q, rank, n);
    flat_balls_weigh_columns(c->l, weights, prec);
    for (slong k = 0; k < rank; k++)
        _arb_vec_set(arb_mat_entry(job.q, k, 0), arb_mat_entry(c->l, k, 0), n);
    flat_status status = flat_balls_orthonormalise(job.q, prec) ? FLAT_OK : FLAT_UNDECIDED;
    flat_limit_reset(res, n, goal->vectors);
    for (slong first = 0, end = 1; first < rank && status == FLAT_OK; first = end++)
    {
        while (end < count && fmpq_equal(c->exponents + end, c->exponents + first))
            end++;
        double gap =
            end < count ? flat_rational_gap(c->exponents + end, c->exponents + first) : INFINITY;
        res->rate = fmin(res->rate, gap);
        status = gap > 0 ? solve_group(&job, first, end, missing, err) : FLAT_DECLINED;
    }
    res->regularity = FLAT_REGULARITY_UNKNOWN;
    res->unisolvent = false;
    arb_mat_clear(job.q);
    return status;
}
