#include "kernel/matrix.h"

#include <flatlimit/number.h>

#include "core/call.h"
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/program/apply.h"
#include "kernel/program/evaluate.h"
#include "kernel/twins.h"
#include "points/points.h"

static constexpr int GUARD_BITS = 6;

typedef struct
{
    const flat_kernel *kernel;
    const flat_points *a, *b; /* b is NULL for the diagonal */
    const flat_program *program;
    const flat_operator *of_x, *of_y;
    flat_evaluator evaluator;
    arb_mat_struct *res;
    arb_srcptr factor;
    slong *twin;   /* by cell of the triangle: the first cell with the same distance */
    bool *at_cusp; /* by cell, if the program has cusps */
    bool semidefinite;
} assembly;

/* Overwrites the entry if a cusp may be at this pair, and returns whether one is proved to be.
 * In a semidefinite kernel only the copies of one term can cancel. In another, all must agree. */
static bool mark_cusps(arb_t entry, const assembly *s, const flat_row *row)
{
    const flat_program *p = s->program;
    bool met = false, all = true, any = false;
    for (const flat_cusp *c = p->cusps; c < p->cusps + p->cusp_count; c++)
    {
        const flat_value *square = flat_row_value(row, p->ops + c->square);
        if (flat_value_sign(square))
            continue;
        arb_indeterminate(entry);
        met |= flat_value_is_zero(square);
        all &= flat_value_sign(flat_row_value(row, p->ops + c->witness)) > 0;
        any |= flat_value_sign(flat_row_value(row, p->ops + c->pooled)) > 0;
    }
    if (!s->b && met && (s->semidefinite ? any : all) && (!s->factor || arb_is_nonzero(s->factor)))
        (!s->factor || arb_is_positive(s->factor) ? arb_pos_inf : arb_neg_inf)(entry);
    return met;
}

static void evaluate_row(void *context, slong i)
{
    const assembly *s = context;
    slong n = s->a->count, prec = s->evaluator.prec;
    flat_row row;
    flat_row_init(&row, &s->evaluator, i);
    for (slong j = 0; j < (s->a == s->b ? i + 1 : arb_mat_ncols(s->res)); j++)
    {
        if (s->twin && s->twin[flat_triangle_cell(i, j)] != i * n + j)
            continue;
        arb_ptr entry = arb_mat_entry(s->res, i, j);
        /* Rationals may prove a zero, such as at the very edge of a compact support. */
        for (int exact = 0; exact < 2; exact++)
        {
            flat_row_run(&row, s->b ? j : i, exact);
            flat_value_get_ball(entry, flat_row_value(&row, s->program->ops + s->program->value),
                                prec);
            if (arb_is_zero(entry) || (arb_is_finite(entry) && !arb_contains_zero(entry)))
                break;
        }
        if (s->factor)
            arb_mul(entry, entry, s->factor, prec);
        if (s->at_cusp)
            s->at_cusp[i * arb_mat_ncols(s->res) + j] = mark_cusps(entry, s, &row);
    }
    flat_row_clear(&row);
}

/* Reads only cells that were evaluated, and writes only the others. */
static void copy_row(void *context, slong i)
{
    const assembly *s = context;
    slong n = s->a->count;
    for (slong j = 0; j < n; j++)
    {
        slong row = FLINT_MAX(i, j), column = FLINT_MIN(i, j);
        slong source = s->twin ? s->twin[flat_triangle_cell(row, column)] : row * n + column;
        if (source != i * n + j)
            arb_set(arb_mat_entry(s->res, i, j), arb_mat_entry(s->res, source / n, source % n));
    }
}

/* Settles at once whether rounding is to blame, so that no caller blames its system instead. */
static flat_status retry_entry(const assembly *s, slong i, slong j, slong prec, flat_error *err)
{
    const flat_points x = {1, s->a->dim, flat_points_at(s->a, i)},
                      y = {1, s->a->dim, s->b ? flat_points_at(s->b, j) : nullptr};
    arb_mat_t entry;
    arb_mat_init(entry, 1, 1);
    flat_status status =
        flat_operator_matrix(entry, s->kernel, s->of_x, s->of_y, &x, s->b ? &y : nullptr,
                             s->evaluator.eps, nullptr, prec, err);
    arb_mat_clear(entry);
    return status == FLAT_OK
               ? FLAT_FAIL(err, FLAT_UNDECIDED, "an entry is not finite at this precision")
               : status;
}

/* FLAT_UNDECIDED if a higher precision gives the entry a value, and else FLAT_INPUT. */
static flat_status undefined_at(const assembly *s, slong i, slong j, const fmpq_t eps,
                                flat_error *err)
{
    slong size = _fmpz_vec_max_bits(s->evaluator.integers, s->evaluator.length);
    bool cusp =
        s->at_cusp && s->at_cusp[s->a == s->b ? FLINT_MAX(i, j) * s->a->count + FLINT_MIN(i, j)
                                              : i * arb_mat_ncols(s->res) + j];
    if (cusp && !s->b)
        return FLAT_OK;
    slong ample = FLAT_UNDEFINED_BITS + 4 * (FLINT_ABS(size) + (slong) fmpq_height_bits(eps));
    if (!cusp && s->evaluator.prec < ample)
        return retry_entry(s, i, j, ample, err);
    char *x = flat_point_text(s->a, i),
         *y = s->b ? flat_point_text(s->b, j) : flat_point_text(s->a, i);
    if (s->program->by_distances)
        flat_error_set(err,
                       "the kernel \"%.80s\" %s for the points %s and %s; lower its order, or "
                       "choose a smoother kernel",
                       s->kernel->text,
                       cusp ? "does not have this derivative"
                            : "has no finite formula for this derivative",
                       x, y);
    else
        flat_error_set(err,
                       "the kernel \"%.80s\" has no finite value for the points %s and %s%s; check "
                       "the domain of its formula",
                       s->kernel->text, x, y,
                       flat_kernel_traits(s->kernel, s->a->dim).composed
                           ? ", or it hangs on whether two irrational images coincide"
                           : "");
    flint_free(x);
    flint_free(y);
    return FLAT_INPUT;
}

flat_status flat_operator_matrix(arb_mat_t res, const flat_kernel *kernel,
                                 const flat_operator *of_x, const flat_operator *of_y,
                                 const flat_points *a, const flat_points *b, const fmpq_t eps,
                                 arb_srcptr factor, slong prec, flat_error *err)
{
    slong columns = b ? b->count : 1;
    if (arb_mat_nrows(res) != a->count || arb_mat_ncols(res) != columns || (b && b->dim != a->dim))
        return FLAT_FAIL(err, FLAT_INPUT, "the matrix and the points do not fit together");
    flat_status status = flat_kernel_check(kernel, a, err);
    if (status == FLAT_OK && b && b != a)
        status = flat_kernel_check(kernel, b, err);
    if (status != FLAT_OK || a->count == 0 || columns == 0)
        return status;

    flat_program program;
    bool plain = !of_x && !of_y;
    (plain ? flat_program_init : flat_program_init_by_distances)(&program, kernel, a->dim);
    if (!plain && (status = flat_program_apply(&program, of_x, of_y, err)) != FLAT_OK)
    {
        flat_program_clear(&program);
        return status;
    }
    /* Only one operator on both sides leaves the matrix symmetric. */
    const flat_points same = *a;
    b = b == a && of_x != of_y ? &same : b;
    assembly s = {kernel, a, b, &program, of_x, of_y, .res = res, .factor = factor};
    if (program.cusp_count)
    {
        s.at_cusp = flat_alloc(a->count * columns, sizeof(bool));
        s.semidefinite = flat_kernel_is_semidefinite_on(kernel, a);
    }
    flat_evaluator_init(&s.evaluator, &program, a, b ? b : a, eps, kernel->values,
                        prec + GUARD_BITS);
    s.twin = a == b && plain ? flat_twins_new(kernel, &s.evaluator) : nullptr;
    /* An entry costs about 20 products, and a copy 30 ns. */
    if (!flat_parallel_try(evaluate_row, &s, a->count,
                           (double) columns * 20 * flat_product_cost(prec)))
        status = FLAT_CANCELLED;
    if (a == b)
        flat_parallel_for(copy_row, &s, a->count, (double) columns * 30);
    for (slong i = 0; i < a->count && status == FLAT_OK; i++)
        for (slong j = 0; j < columns && status == FLAT_OK; j++)
            if (!arb_is_finite(arb_mat_entry(res, i, j)))
                status = undefined_at(&s, i, j, eps, err);
    flat_evaluator_clear(&s.evaluator);
    flat_program_clear(&program);
    flint_free(s.at_cusp);
    flint_free(s.twin);
    return status;
}

flat_status flat_kernel_matrix(arb_mat_t res, const flat_kernel *kernel, const flat_points *a,
                               const flat_points *b, const fmpq_t eps, arb_srcptr factor,
                               slong prec, flat_error *err)
{
    FLAT_ENTER(err, res, kernel, a, b, eps);
    return flat_operator_matrix(res, kernel, nullptr, nullptr, a, b, eps, factor, prec, err);
}

flat_status flat_kernel_diagonal(arb_mat_t res, const flat_kernel *kernel, const flat_points *a,
                                 const fmpq_t eps, arb_srcptr factor, slong prec, flat_error *err)
{
    FLAT_ENTER(err, res, kernel, a, eps);
    return flat_operator_matrix(res, kernel, nullptr, nullptr, a, nullptr, eps, factor, prec, err);
}

void flat_amplitude(arb_t res, const fmpq_t eps, const fmpq_t p, slong prec)
{
    flat_value value;
    fmpq_t power;
    flat_value_init(&value);
    fmpq_init(power);
    fmpq_neg(power, p);
    flat_value_set_rational(&value, eps);
    flat_value_pow_rational(&value, &value, power, prec + 32);
    flat_value_get_ball(res, &value, prec + GUARD_BITS);
    flat_value_clear(&value);
    fmpq_clear(power);
}
