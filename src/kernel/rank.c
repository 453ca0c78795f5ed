/* Proved bounds on the rank of a kernel matrix. */
#include <flint/fmpz_mat.h>
#include <flint/nmod_mat.h>

#include "core/support.h"
#include "kernel/matrix.h"
#include "kernel/pair_series.h"
#include "kernel/program/evaluate.h"
#include "kernel/twins.h"
#include "points/sites.h"

slong flat_rational_rank(const fmpq_mat_t m)
{
    slong rows = fmpq_mat_nrows(m), columns = fmpq_mat_ncols(m);
    fmpz *denominators = flat_alloc(rows, sizeof(fmpz));
    fmpz_mat_t integers;
    nmod_mat_t residues;
    fmpz_mat_init(integers, rows, columns);
    nmod_mat_init(residues, rows, columns, FLAT_WORD_PRIME);
    fmpq_mat_get_fmpz_mat_rowwise(integers, denominators, m);
    fmpz_mat_get_nmod_mat(residues, integers);
    slong rank = nmod_mat_rank(residues);
    if (rank < FLINT_MIN(rows, columns))
        rank = fmpz_mat_rank(integers);
    _fmpz_vec_clear(denominators, rows);
    fmpz_mat_clear(integers);
    nmod_mat_clear(residues);
    return rank;
}

/* -1 unless every entry is rational. */
static slong rank_of_rationals(const flat_evaluator *e, slong n)
{
    bool rational = true;
    fmpq_mat_t exact;
    fmpq_mat_init(exact, n, n);
    for (slong i = 0; i < n && rational; i++)
    {
        flat_row row;
        flat_row_init(&row, e, i);
        for (slong j = 0; j <= i && rational; j++)
        {
            flat_row_run(&row, j, true);
            const flat_value *value = flat_row_value(&row, e->program->ops + e->program->value);
            rational = value->exact;
            fmpq_set(fmpq_mat_entry(exact, i, j), value->rational);
            fmpq_set(fmpq_mat_entry(exact, j, i), value->rational);
        }
        flat_row_clear(&row);
    }
    slong rank = rational ? flat_rational_rank(exact) : -1;
    fmpq_mat_clear(exact);
    return rank;
}

/* Numbers the classes of points that the program cannot tell apart, and counts them. Such points
 * agree in all that it takes from y. A value that is not rational stands for the coordinates that
 * it reads. */
static slong classes_at(slong *class_of, const flat_program *p, const flat_points *points,
                        const fmpq_t eps)
{
    flat_evaluator e;
    flat_evaluator_init(&e, p, points, points, eps, nullptr, 64);
    slong n = points->count, slots = p->slots[FLAT_OF_Y], dim = points->dim;
    bool *taken = flat_alloc(slots, sizeof(bool));
    ulong axes = 0;
    for (const flat_op *op = p->ops; op < p->ops + p->count; op++)
    {
        axes |= op->stage == FLAT_OF_BOTH && op->count == 0 ? op->axes : 0;
        for (slong k = 0; op->stage == FLAT_OF_BOTH && k < op->count; k++)
            if (flat_operand(p, op, k)->stage == FLAT_OF_Y)
                taken[flat_operand(p, op, k)->slot] = true;
    }
    for (slong cell = 0; cell < n * slots; cell++)
        if (taken[cell % slots] && !e.of_columns[cell].exact)
        {
            taken[cell % slots] = false;
            axes |= p->ops[p->order[FLAT_OF_Y][cell % slots]].axes;
        }
    flat_points keys;
    flat_points_init(&keys, n, dim + slots);
    for (slong i = 0; i < n; i++)
        for (slong k = 0; k < keys.dim; k++)
            if (k < dim ? axes >> k % FLINT_BITS & 1 : taken[k - dim])
                fmpq_set(flat_points_at(&keys, i) + k,
                         k < dim ? flat_points_at(points, i) + k
                                 : e.of_columns[i * slots + k - dim].rational);
    flat_sites classes;
    flat_sites_init(&classes, &keys);
    slong count = classes.points.count;
    for (slong i = 0; i < n; i++)
        class_of[i] = classes.of_row[i];
    flat_sites_clear(&classes);
    flat_points_clear(&keys);
    flat_evaluator_clear(&e);
    flint_free(taken);
    return count;
}

static slong classes_near_zero(slong *class_of, const flat_program *p, const flat_points *points)
{
    slong count = 0;
    for (slong i = 0; i < points->count; i++)
    {
        slong twin = 0;
        while (twin < i &&
               !flat_program_confuses(p, flat_points_at(points, twin), flat_points_at(points, i)))
            twin++;
        class_of[i] = twin < i ? class_of[twin] : count++;
    }
    return count;
}

/* Each term's columns are constant on its classes, so their indicators span the range. That finds
 * the rank of an additive kernel on a grid, and of a fold. */
slong flat_kernel_class_rank(const flat_kernel *kernel, const flat_points *points, const fmpq_t eps)
{
    slong n = points->count, total = 0, *column = flat_alloc(kernel->term_count * n, sizeof(slong));
    bool bounded = kernel->term_count > 0;
    for (slong t = 0; t < kernel->term_count && bounded; t++)
    {
        flat_kernel term = flat_kernel_term(kernel, t);
        flat_program program;
        flat_program_init(&program, &term, points->dim);
        slong count = eps ? classes_at(column + t * n, &program, points, eps)
                          : classes_near_zero(column + t * n, &program, points);
        for (slong i = 0; i < n; i++)
            column[t * n + i] += total;
        total += count;
        bounded = count < n;
        flat_program_clear(&program);
    }
    fmpq_mat_t indicators;
    fmpq_mat_init(indicators, n, bounded ? total : 0);
    for (slong cell = 0; bounded && cell < kernel->term_count * n; cell++)
        fmpq_one(fmpq_mat_entry(indicators, cell % n, column[cell]));
    slong rank = bounded ? flat_rational_rank(indicators) : n;
    fmpq_mat_clear(indicators);
    flint_free(column);
    return rank;
}

slong flat_kernel_rank(bool *exact, const flat_kernel *kernel, const flat_points *points,
                       const fmpq_t eps)
{
    flat_program program;
    flat_evaluator e;
    flat_program_init(&program, kernel, points->dim);
    flat_evaluator_init(&e, &program, points, points, eps, nullptr, 64);
    slong rank = rank_of_rationals(&e, points->count);
    flat_evaluator_clear(&e);
    flat_program_clear(&program);
    if (exact)
        *exact = rank >= 0;
    return rank < 0 ? flat_kernel_class_rank(kernel, points, eps) : rank;
}
