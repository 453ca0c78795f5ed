/* Differential operators at points, as functionals. Rows that share an operator share a program. */
#include "core/support.h"
#include "kernel/functional.h"
#include "kernel/matrix.h"
#include "kernel/program/apply.h"
#include "kernel/program/evaluate.h"
#include "points/points.h"

/* The functionals of a list that have one operator. */
typedef struct
{
    const flat_operator *op;
    slong *rows;
    flat_points points;
} batch;

/* Ends with one that has no rows. */
static batch *split(const flat_functionals *a)
{
    slong n = a->points->count;
    batch *batches = flat_alloc(n + 1, sizeof(batch)), *next = batches;
    bool *taken = flat_alloc(n, sizeof(bool));
    for (slong first = 0; first < n; first++)
    {
        if (taken[first])
            continue;
        slong count = 0;
        *next = (batch){flat_operator_at(a, first)};
        for (slong i = first; i < n; i++)
            if (flat_operator_at(a, i) == next->op)
            {
                next->rows = flat_grow(next->rows, count, sizeof(slong));
                taken[next->rows[count++] = i] = true;
            }
        flat_points_select(&next->points, a->points, next->rows, count);
        next++;
    }
    flint_free(taken);
    return batches;
}

static void free_batches(batch *batches)
{
    for (batch *b = batches; b->rows; b++)
    {
        flint_free(b->rows);
        flat_points_clear(&b->points);
    }
    flint_free(batches);
}

/* Moves a block to its place. `columns` is NULL for a single one. */
static void scatter(arb_mat_t res, arb_mat_t block, const batch *rows, const batch *columns,
                    bool mirror)
{
    for (slong i = 0; i < arb_mat_nrows(block); i++)
        for (slong j = 0; j < arb_mat_ncols(block); j++)
        {
            slong row = rows->rows[i], column = columns ? columns->rows[j] : 0;
            if (mirror)
                arb_set(arb_mat_entry(res, column, row), arb_mat_entry(block, i, j));
            arb_swap(arb_mat_entry(res, row, column), arb_mat_entry(block, i, j));
        }
    arb_mat_clear(block);
}

static bool has_coefficients(const flat_operator *op, const fmpq *x, slong prec)
{
    bool finite = true;
    flat_value value;
    flat_value_init(&value);
    for (slong k = 0; op && k < op->count && finite; k++)
    {
        flat_formula_value(&value, op->terms[k].coefficient, x, prec);
        finite = flat_value_is_finite(&value);
    }
    flat_value_clear(&value);
    return finite;
}

flat_status flat_functionals_check(const flat_functionals *a, slong prec, flat_error *err)
{
    for (slong i = 0; a->kind->differentiates && i < a->points->count; i++)
    {
        const flat_operator *op = flat_operator_at(a, i);
        if (has_coefficients(op, flat_points_at(a->points, i), prec))
            continue;
        if (has_coefficients(op, flat_points_at(a->points, i), prec + FLAT_UNDEFINED_BITS))
            return FLAT_FAIL(err, FLAT_UNDECIDED, "a coefficient is not finite at this precision");
        char *x = flat_point_text(a->points, i);
        flat_error_set(err, "a coefficient of \"%.80s\" is undefined at %s", op->owner->text, x);
        flint_free(x);
        return FLAT_INPUT;
    }
    return FLAT_OK;
}

static flat_status kernel_block(arb_mat_t res, const flat_kernel *kernel, const flat_functionals *a,
                                const flat_functionals *b, const fmpq_t eps, arb_srcptr factor,
                                slong prec, flat_error *err)
{
    flat_status status = flat_functionals_check(a, prec, err);
    batch *rows = split(a), *columns = b && b != a ? split(b) : rows;
    for (const batch *x = rows; x->rows && status == FLAT_OK; x++)
        for (const batch *y = b ? columns : x;
             y->rows && (columns != rows || y <= x) && status == FLAT_OK; y++)
        {
            arb_mat_t block;
            arb_mat_init(block, x->points.count, b ? y->points.count : 1);
            status = flat_operator_matrix(block, kernel, x->op, y->op, &x->points,
                                          b ? &y->points : nullptr, eps, factor, prec, err);
            scatter(res, block, x, b ? y : nullptr, b == a && x != y);
        }
    if (columns != rows)
        free_batches(columns);
    free_batches(rows);
    return status;
}

static const flat_applied_program *
find_program(const flat_pair_expander *e, const flat_operator *of_x, const flat_operator *of_y)
{
    for (slong k = 0; k < e->applied_count; k++)
        if (e->applied[k].of_x == of_x && e->applied[k].of_y == of_y)
            return e->applied + k;
    return nullptr;
}

void flat_pair_expander_prepare(flat_pair_expander *e, const flat_functionals *a,
                                const flat_functionals *b)
{
    if (!a->kind->local || (!a->kind->differentiates && !b->kind->differentiates))
        return;
    batch *rows = split(a), *columns = split(b);
    for (const batch *x = rows; x->rows; x++)
        for (const batch *y = columns; y->rows; y++)
        {
            if ((!x->op && !y->op) || find_program(e, x->op, y->op))
                continue;
            e->applied = flat_grow(e->applied, e->applied_count, sizeof *e->applied);
            flat_applied_program *added = e->applied + e->applied_count++;
            *added = (flat_applied_program){x->op, y->op};
            flat_program_init_by_distances(&added->program, e->kernel, e->dim);
            added->failed = flat_program_apply(&added->program, x->op, y->op, nullptr) != FLAT_OK;
            if (!added->failed)
                flat_program_expand_constants(&added->program, &e->context);
        }
    free_batches(rows);
    free_batches(columns);
}

static void series_entry(flat_series *res, const flat_pair_expander *e, const flat_functionals *a,
                         slong i, const flat_functionals *b, slong j, flat_series_context *context)
{
    const fmpq *x = flat_points_at(a->points, i), *y = flat_points_at(b->points, j);
    const flat_applied_program *applied =
        find_program(e, flat_operator_at(a, i), flat_operator_at(b, j));
    if (!flat_operator_at(a, i) && !flat_operator_at(b, j))
        flat_pair_expand(res, e, x, y, context);
    else if (applied && !applied->failed)
        flat_program_expand(res, &applied->program, e->program.count ? nullptr : e->formulas, x, y,
                            context);
    else
        context->failed = true;
}

static void monomial_entry(flat_value *res, const int *exponents, const flat_functionals *a,
                           slong i, slong prec)
{
    const flat_operator *op = flat_operator_at(a, i);
    if (!op)
    {
        flat_point_values.monomial(res, exponents, a, i, prec);
        return;
    }
    const fmpq *x = flat_points_at(a->points, i);
    int *lowered = flat_alloc(op->dim, sizeof(int));
    flat_value *parts = flat_values_new(2);
    flat_value_set_fraction(res, 0, 1);
    for (const flat_operator_term *term = op->terms; term < op->terms + op->count; term++)
    {
        for (slong axis = 0; axis < op->dim; axis++)
            lowered[axis] = FLINT_MAX(exponents[axis] - term->exponents[axis], 0);
        flat_monomial_value(parts->rational, lowered, x, op->dim);
        for (slong axis = 0; axis < op->dim; axis++)
            for (int k = 0; k < term->exponents[axis]; k++)
                fmpq_mul_si(parts->rational, parts->rational, exponents[axis] - k);
        flat_formula_value(parts + 1, term->coefficient, x, prec);
        flat_value_mul(parts + 1, parts + 1, parts, prec);
        flat_value_add(res, res, parts + 1, prec);
    }
    flat_values_free(parts, 2);
    flint_free(lowered);
}

static flat_status formula_entries(flat_value *res, const flat_node *formula,
                                   const flat_functionals *a, slong prec, flat_error *err)
{
    flat_status status = FLAT_OK;
    batch *batches = split(a);
    for (const batch *b = batches; b->rows && status == FLAT_OK; b++)
    {
        flat_program program;
        flat_evaluator e;
        flat_program_init_formula(&program, formula, b->points.dim);
        status = flat_program_apply(&program, b->op, nullptr, err);
        flat_evaluator_init(&e, &program, &b->points, &b->points, &(fmpq){1, 1}, nullptr, prec);
        for (slong i = 0; status == FLAT_OK && i < b->points.count; i++)
        {
            flat_row row;
            flat_row_init(&row, &e, i);
            flat_value_set(res + b->rows[i], flat_row_value(&row, program.ops + program.value));
            flat_row_clear(&row);
        }
        flat_evaluator_clear(&e);
        flat_program_clear(&program);
    }
    free_batches(batches);
    return status;
}

const flat_functional_kind flat_derivatives = {
    kernel_block,
    series_entry,
    monomial_entry,
    formula_entries,
    .local = true,
    .differentiates = true,
    .no_variance =
        "Where no variance is given, a term of the kernel lacks this derivative, but the variance "
        "is not proved infinite: rough terms may cancel, or vanish with eps."};
