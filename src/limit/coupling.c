#include "limit/coupling.h"

#include "core/parallel.h"
#include "core/support.h"
#include "linalg/balls.h"
#include "linalg/solver.h"

static slong members_of(const flat_grading *g, slong degree)
{
    return g->first_member[degree + 1] - g->first_member[degree];
}

static slong chosen_of(const flat_grading *g, slong degree)
{
    return g->first_chosen[degree + 1] - g->first_chosen[degree];
}

typedef struct
{
    const flat_coupling *f;
    arb_mat_struct *m;
} coupling_job;

/* The lower terms of a member are orthogonal to Q_j, so it stands in for its monomial. */
static void project_degree(void *context, slong degree)
{
    const coupling_job *job = context;
    const flat_coupling *f = job->f;
    const flat_grading *g = f->grading;
    arb_t unit;
    arb_init(unit);
    arb_set_fmpq(unit, g->unit, f->prec);
    arb_pow_ui(unit, unit, (ulong) degree, f->prec);
    for (slong i = 0; i < chosen_of(g, degree); i++)
        for (slong k = 0; k < members_of(g, degree); k++)
        {
            arb_ptr entry = arb_mat_entry(f->r + degree, i, k);
            arb_dot(entry, nullptr, 0, arb_mat_entry(f->q, g->first_chosen[degree] + i, 0), 1,
                    arb_mat_entry(job->m, g->first_member[degree] + k, 0), 1, g->n, f->prec);
            arb_mul(entry, entry, unit, f->prec);
        }
    arb_clear(unit);
}

static flat_status start(flat_coupling *f, const flat_grading *g, slong degrees, slong degree,
                         slong sites, slong prec, flat_error *err)
{
    *f = (flat_coupling){
        .grading = g, .degrees = degrees, .prec = prec, .r = flat_alloc(degrees, sizeof *f->r)};
    arb_mat_init(f->q, g->first_chosen[degrees], sites);
    for (slong j = 0; j < degrees; j++)
        arb_mat_init(f->r + j, chosen_of(g, j), members_of(g, j));
    return flat_wronskian_init(&f->wronskian, g->roughness, g->dim,
                               FLINT_MIN(degree, g->roughness->regularity - 1), prec, err);
}

flat_status flat_coupling_init(flat_coupling *f, const flat_grading *g, const fmpq *weights,
                               slong degrees, slong degree, slong prec, flat_error *err)
{
    slong count = g->first_member[degrees], rank = g->first_chosen[degrees];
    flat_status status = start(f, g, degrees, degree, g->n, prec, err);
    arb_mat_t members;
    arb_mat_init(members, count, g->n);
    flat_grading_evaluate(members, g, 0, prec);
    if (weights)
        flat_balls_weigh_columns(members, weights, prec);
    for (slong k = 0; k < rank; k++)
        _arb_vec_set(arb_mat_entry(f->q, k, 0), arb_mat_entry(members, g->chosen[k], 0), g->n);
    if (status == FLAT_OK && !flat_balls_orthonormalise(f->q, prec))
        status = FLAT_UNDECIDED;
    if (status == FLAT_OK)
        flat_parallel_for(project_degree, &(coupling_job){f, members}, degrees,
                          (double) g->n * flat_product_cost(prec) * (double) count /
                              (double) (degrees + 1));
    arb_mat_clear(members);
    return status;
}

/* Where the sites tell all members apart, each R_j is square and cancels from what is asked. */
flat_status flat_coupling_init_for_pivot(flat_coupling *f, const flat_grading *g, slong degrees,
                                         slong degree, slong prec, flat_error *err)
{
    if (g->first_member[degrees] > g->first_chosen[degrees])
        return flat_coupling_init(f, g, nullptr, degrees, degree, prec, err);
    flat_status status = start(f, g, degrees, degree, 0, prec, err);
    for (slong j = 0; j < degrees; j++)
        arb_mat_one(f->r + j);
    return status;
}

void flat_coupling_clear(flat_coupling *f)
{
    for (slong j = 0; j < f->degrees; j++)
        arb_mat_clear(f->r + j);
    flint_free(f->r);
    arb_mat_clear(f->q);
    flat_wronskian_clear(&f->wronskian);
}

static bool are_coupled(const flat_grading *g, slong high, slong low)
{
    return (high + low) % 2 == 0 &&
           (high == low || !flat_wronskian_is_logarithmic(g->roughness, high));
}

/* Initialises res = W_(high, low), or that times R_low^T. */
static void wronskian_block(arb_mat_t res, const flat_coupling *f, slong high, slong low,
                            bool projected)
{
    const flat_grading *g = f->grading;
    slong length = members_of(g, low);
    arb_ptr row = flat_balls_new(length);
    arb_mat_init(res, members_of(g, high), projected ? chosen_of(g, low) : length);
    for (slong a = 0; a < members_of(g, high) && are_coupled(g, high, low); a++)
    {
        for (slong b = 0; b < length; b++)
            flat_wronskian_entry(row + b, &f->wronskian,
                                 flat_member_exponents(g, g->first_member[high] + a),
                                 flat_member_exponents(g, g->first_member[low] + b));
        for (slong k = 0; k < arb_mat_ncols(res); k++)
            if (projected)
                arb_dot(arb_mat_entry(res, a, k), nullptr, 0, row, 1,
                        arb_mat_entry(f->r + low, k, 0), 1, length, f->prec);
            else
                arb_swap(arb_mat_entry(res, a, k), row + k);
    }
    flat_balls_free(row, length);
}

static slong coupling_offset(const flat_grading *g, slong degree)
{
    return g->first_chosen[degree] - g->first_chosen[FLINT_MIN(g->trend, degree)];
}

static void place(arb_mat_t res, slong row, slong column, arb_mat_t block)
{
    for (slong i = 0; i < arb_mat_nrows(block); i++)
        for (slong j = 0; j < arb_mat_ncols(block); j++)
            arb_swap(arb_mat_entry(res, row + i, column + j), arb_mat_entry(block, i, j));
}

static void couple_degree(void *context, slong index)
{
    const coupling_job *job = context;
    const flat_coupling *f = job->f;
    const flat_grading *g = f->grading;
    slong high = f->degrees - 1 - index;
    for (slong low = g->trend; low <= high; low++)
    {
        if (!are_coupled(g, high, low))
            continue;
        arb_mat_t half, block;
        wronskian_block(half, f, high, low, true);
        arb_mat_init(block, chosen_of(g, high), chosen_of(g, low));
        arb_mat_mul_classical(block, f->r + high, half, f->prec);
        place(job->m, coupling_offset(g, high), coupling_offset(g, low), block);
        arb_mat_clear(half);
        arb_mat_clear(block);
    }
}

void flat_coupling_matrix(arb_mat_t res, const flat_coupling *f)
{
    slong size = coupling_offset(f->grading, f->degrees);
    arb_mat_init(res, size, size);
    flat_parallel_for(couple_degree, &(coupling_job){f, res}, f->degrees,
                      (double) size * 10 * flat_product_cost(f->prec));
}

/* Scales h to a diagonal near 1, and the columns of `across` alike. Returns log2 of the factor by
 * which the determinant fell. */
static slong equilibrate(arb_mat_t h, arb_mat_t across)
{
    slong size = arb_mat_nrows(h), total = 0, *scale = flat_alloc(size, sizeof(slong));
    for (slong i = 0; i < size; i++)
    {
        if (!arb_contains_zero(arb_mat_entry(h, i, i)))
            scale[i] = flat_ball_exponent(arb_mat_entry(h, i, i)) / 2;
        total += 2 * scale[i];
        for (slong j = 0; j <= i; j++)
            arb_mul_2exp_si(arb_mat_entry(h, i, j), arb_mat_entry(h, i, j), -scale[i] - scale[j]);
        for (slong a = 0; a < arb_mat_nrows(across); a++)
            arb_mul_2exp_si(arb_mat_entry(across, a, i), arb_mat_entry(across, a, i), -scale[i]);
    }
    flint_free(scale);
    return total;
}

/* H = R C R^T for the covariance C of the chosen monomials' coefficients, and R is triangular. */
static void remove_geometry(arb_t logdet, const flat_coupling *f)
{
    const flat_grading *g = f->grading;
    arb_t product;
    arb_init(product);
    arb_one(product);
    for (slong degree = g->trend; degree < f->degrees; degree++)
        for (slong i = 0; i < chosen_of(g, degree); i++)
            arb_mul(product, product,
                    arb_mat_entry(f->r + degree, i,
                                  g->chosen[g->first_chosen[degree] + i] - g->first_member[degree]),
                    f->prec);
    arb_log(product, product, f->prec);
    arb_submul_ui(logdet, product, 2, f->prec);
    arb_clear(product);
}

flat_status flat_coupling_next_pivot(arb_mat_t res, arb_t logdet, slong *negatives,
                                     const flat_coupling *f, flat_error *err)
{
    const flat_grading *g = f->grading;
    slong degree = f->degrees, missing;
    bool wanted = degree >= g->trend && degree <= f->wronskian.monomials.degree;
    arb_mat_t h, across, explained;
    flat_solver solver;
    if (wanted)
        wronskian_block(res, f, degree, degree, false);
    else
        arb_mat_init(res, 0, 0);
    flat_coupling_matrix(h, f);
    arb_mat_init(across, arb_mat_nrows(res), arb_mat_nrows(h));
    arb_mat_init(explained, arb_mat_nrows(res), arb_mat_nrows(res));
    flat_solver_init(&solver);
    for (slong low = g->trend; wanted && low < degree; low++)
    {
        arb_mat_t block;
        wronskian_block(block, f, degree, low, true);
        place(across, 0, coupling_offset(g, low), block);
        arb_mat_clear(block);
    }
    bool empty = arb_mat_is_empty(h);
    arb_const_log2(logdet, f->prec);
    arb_mul_si(logdet, logdet, equilibrate(h, across), f->prec);
    flat_status status = empty ? FLAT_OK : flat_solver_factor(&solver, h, f->prec, &missing, err);
    if (status == FLAT_OK && !empty && !arb_mat_is_empty(res))
    {
        flat_images images = flat_solver_images(&solver, across);
        flat_solver_forms(explained, &solver, &images, &images);
        arb_mat_sub(res, res, explained, f->prec);
        flat_images_free(&images);
    }
    arb_add(logdet, logdet, solver.logdet, f->prec);
    remove_geometry(logdet, f);
    *negatives = solver.negatives;
    arb_mat_clear(h);
    arb_mat_clear(across);
    arb_mat_clear(explained);
    flat_solver_clear(&solver);
    return status;
}
