#include "kernel/program/evaluate.h"

#include "core/parallel.h"
#include "core/support.h"
#include "kernel/expand.h"
#include "kernel/families/family.h"
#include "points/points.h"

static void add_square_difference(fmpz_t res, const fmpz_t x, const fmpz_t y)
{
    fmpz_t difference;
    fmpz_init(difference);
    fmpz_sub(difference, x, y);
    fmpz_addmul(res, difference, difference);
    fmpz_clear(difference);
}

void flat_square_distance(fmpz_t res, const fmpz *x, const fmpz *y, slong dim)
{
    fmpz_zero(res);
    for (slong k = 0; k < dim; k++)
        add_square_difference(res, x + k, y + k);
}

void flat_formula_limit(flat_value *res, const flat_node *formula, slong prec)
{
    flat_series_context context = {.order = 1, .prec = prec};
    flat_series series;
    flat_series_init(&series, &context);
    arb_indeterminate(flat_value_blur(res, prec));
    if (flat_node_expand(&series, formula, true, &context))
    {
        const flat_term *lead = series.terms;
        if (series.count == 0 || fmpq_sgn(lead->degree) > 0)
            flat_value_set_fraction(res, 0, 1);
        else if (fmpq_is_zero(lead->degree) && !lead->logs)
            flat_value_set(res, &lead->coefficient);
    }
    flat_series_clear(&series);
}

void flat_formula_taylor(flat_value *res, const flat_node *formula, slong k, slong prec)
{
    flat_series_context context = {.order = 2 * k + 1, .prec = prec};
    flat_series *series = flat_series_new(1, &context);
    flat_value_set_fraction(res, 0, 1);
    if (!flat_node_expand(series, formula, true, &context))
        arb_indeterminate(flat_value_blur(res, prec));
    for (slong i = 0; res->exact && i < series->count; i++)
        if (!series->terms[i].logs && fmpq_cmp_si(series->terms[i].degree, 2 * k) == 0)
            flat_value_set(res, &series->terms[i].coefficient);
    for (slong factor = 2; factor <= k; factor++)
        flat_value_scale(res, res, factor, 1, prec);
    flat_series_free(series, 1);
}

static const flat_value *input(const flat_row *row, const flat_op *op, slong k)
{
    return flat_row_value(row, flat_operand(row->e->program, op, k));
}

/* A constant that meets a ball would be rounded anyway, and is so once for all pairs. */
static const flat_value *beside(const flat_row *row, const flat_op *op, slong k)
{
    const flat_op *own = flat_operand(row->e->program, op, k);
    bool rounded = own->stage == FLAT_FIXED && row->e->rounded && !input(row, op, k ^ 1)->exact;
    return rounded ? row->e->rounded + own->slot : flat_row_value(row, own);
}

static void run_arithmetic(flat_value *res, const flat_row *row, const flat_op *op)
{
    slong prec = row->e->prec;
    if (op->operation == FLAT_NUMBER)
        flat_value_set_rational(res, &op->number);
    else if (op->operation == FLAT_ADD || op->operation == FLAT_MUL)
        flat_operate(res, op->operation, 0, beside(row, op, 0), beside(row, op, 1), prec);
    else
        flat_operate(res, op->operation, op->function, op->count > 0 ? input(row, op, 0) : nullptr,
                     op->count > 1 ? input(row, op, 1) : nullptr, prec);
}

static void run_distance(flat_value *res, const flat_row *row, const flat_op *op)
{
    const slong *axes = row->e->program->operands + op->first;
    flat_value_set_fraction(res, 0, 1);
    for (slong k = 0; k < op->length; k++)
        add_square_difference(fmpq_numref(res->rational), row->x + axes[k], row->y + axes[k]);
    flat_value_mul(res, res, row->e->unit_square + row->exact, row->e->prec);
}

static void run_lag(flat_value *res, const flat_row *row, const flat_op *op)
{
    flat_value_set_fraction(res, 0, 1);
    fmpz_sub(fmpq_numref(res->rational), row->x + op->index, row->y + op->index);
    flat_value_mul(res, res, row->e->unit_lag + row->exact, row->e->prec);
}

bool flat_row_coincides(const flat_row *row, const flat_op *op)
{
    bool same = !op->axes || (row->x && row->y);
    for (slong k = 0; same && op->axes && k < row->e->program->dim; k++)
        same = !(op->axes >> k % FLINT_BITS & 1) || fmpz_equal(row->x + k, row->y + k);
    return same;
}

/* One function of equal arguments has equal values, which balls cannot show. */
static void run_gap(flat_value *res, const flat_row *row, const flat_op *op)
{
    flat_value_scale(res, input(row, op, 1), -1, 1, row->e->prec);
    flat_value_add(res, res, input(row, op, 0), row->e->prec);
    if (flat_value_is_finite(res) && flat_row_coincides(row, op))
        flat_value_set_fraction(res, 0, 1);
}

/* A positive power is monotone, so on a ball around zero it lies between 0 and its value at the
 * upper end. */
static void run_root(flat_value *res, const flat_row *row, const flat_op *op)
{
    const flat_value *square = input(row, op, 0);
    slong prec = row->e->prec;
    if (flat_value_sign(square) || flat_value_is_zero(square) || !flat_value_is_finite(square) ||
        fmpq_sgn(&op->number) <= 0)
    {
        flat_value_pow_rational(res, square, &op->number, prec);
        return;
    }
    flat_value end;
    flat_value_init(&end);
    arb_get_abs_ubound_arf(arb_midref(flat_value_blur(&end, prec)), square->ball, prec);
    flat_value_pow_rational(res, &end, &op->number, prec);
    arb_zero(end.ball);
    arb_union(res->ball, flat_value_blur(res, prec), end.ball, prec);
    flat_value_clear(&end);
}

static void run_primitive(flat_value *res, const flat_row *row, const flat_op *op)
{
    const flat_evaluator *e = row->e;
    const flat_value *square = input(row, op, 0);
    arb_t rounded;
    arb_init(rounded);
    if (square->exact)
        flat_value_get_ball(rounded, square, e->prec);
    op->primitive->enclose(flat_value_blur(res, e->prec), e->shared[op - e->program->ops],
                           square->exact ? rounded : square->ball);
    arb_clear(rounded);
}

/* An undecided choice lies between its branches, unless that is a jump which no precision closes.
 */
static void run_choice(flat_value *res, const flat_row *row, const flat_op *op)
{
    const flat_value *condition = input(row, op, 0), *yes = input(row, op, 1),
                     *no = input(row, op, 2);
    int sign = flat_value_sign(condition);
    slong prec = row->e->prec;
    if (!sign && op->kind == FLAT_OP_KINK)
    {
        arb_indeterminate(flat_value_blur(res, prec));
        return;
    }
    if (sign || flat_value_is_zero(condition))
    {
        flat_value_set(res, (op->kind == FLAT_OP_IF_ZERO ? !sign : sign > 0) ? yes : no);
        return;
    }
    arb_t other;
    arb_init(other);
    flat_value_get_ball(other, yes, prec);
    flat_value_set(res, no);
    arb_union(res->ball, flat_value_blur(res, prec), other, prec);
    if (!flat_value_is_finite(condition) ||
        (yes->exact && no->exact && !fmpq_equal(yes->rational, no->rational)))
        arb_indeterminate(res->ball);
    arb_clear(other);
}

static void run_dot(flat_value *res, const flat_row *row, const flat_op *op)
{
    flat_value term;
    flat_value_init(&term);
    flat_value_set_fraction(res, 0, 1);
    for (slong k = 0; k < op->count; k += 2)
    {
        const flat_value *a = beside(row, op, k), *b = beside(row, op, k + 1);
        if (!a->exact && !b->exact)
            arb_addmul(flat_value_blur(res, row->e->prec), a->ball, b->ball, row->e->prec);
        else
        {
            flat_value_mul(&term, a, b, row->e->prec);
            flat_value_add(res, res, &term, row->e->prec);
        }
    }
    flat_value_clear(&term);
}

static void run_given(flat_value *res, const flat_row *row, const flat_op *op)
{
    slong dim = row->e->program->dim;
    fmpq *x = flat_rationals_new(2 * dim);
    for (slong k = 0; k < 2 * dim; k++)
    {
        fmpq_mul_fmpz(x + k, row->e->unit, (k < dim ? row->x : row->y) + k % dim);
        fmpq_mul(x + k, x + k, row->e->eps);
    }
    op->node->given->value(res, op->node->given, x, x + dim, dim, row->e->prec);
    flat_rationals_free(x, 2 * dim);
}

/* Inside a choice both branches are run, and the one that is not taken may be indeterminate. */
static void run_op(flat_value *res, const flat_row *row, const flat_op *op)
{
    const flat_evaluator *e = row->e;
    switch (op->kind)
    {
    case FLAT_OP_ARITHMETIC:
        run_arithmetic(res, row, op);
        break;
    case FLAT_OP_PARAMETER:
        flat_value_set_rational(res, op->node->number);
        if (e->parameters)
            arb_set_d(flat_value_blur(res, e->prec), e->parameters[op->index]);
        break;
    case FLAT_OP_EPS:
        flat_value_set_rational(res, e->eps);
        break;
    case FLAT_OP_COORDINATE:
        res->exact = true;
        fmpq_mul_fmpz(res->rational, e->unit,
                      (op->stage == FLAT_OF_X ? row->x : row->y) + op->index);
        break;
    case FLAT_OP_DISTANCE:
        run_distance(res, row, op);
        break;
    case FLAT_OP_LAG:
        run_lag(res, row, op);
        break;
    case FLAT_OP_TAYLOR:
        flat_formula_taylor(res, op->node, op->index, e->prec);
        break;
    case FLAT_OP_GAP:
        run_gap(res, row, op);
        break;
    case FLAT_OP_ROOT:
        run_root(res, row, op);
        break;
    case FLAT_OP_PRIMITIVE:
        run_primitive(res, row, op);
        break;
    case FLAT_OP_LIMIT:
        flat_value_set(res, input(row, op, 0));
        if (!flat_value_is_finite(res))
            flat_formula_limit(res, op->node, e->prec);
        break;
    case FLAT_OP_DOT:
        run_dot(res, row, op);
        break;
    case FLAT_OP_GIVEN:
        run_given(res, row, op);
        break;
    default:
        run_choice(res, row, op);
    }
}

static void run_stage(const flat_row *row, flat_stage stage)
{
    const flat_program *p = row->e->program;
    for (slong slot = 0; slot < p->slots[stage]; slot++)
        run_op(row->values[stage] + slot, row, p->ops + p->order[stage][slot]);
}

static void choose_column(flat_row *row, slong j)
{
    const flat_program *p = row->e->program;
    row->y = row->e->column_points + j * p->dim;
    row->values[FLAT_OF_Y] = row->e->of_columns + j * p->slots[FLAT_OF_Y];
}

static void prepare_column(void *context, slong j)
{
    const flat_evaluator *e = context;
    flat_row row = {.e = e, .values = {e->fixed}};
    choose_column(&row, j);
    run_stage(&row, FLAT_OF_Y);
}

void flat_row_init(flat_row *row, const flat_evaluator *e, slong i)
{
    const flat_program *p = e->program;
    *row = (flat_row){.e = e, .x = e->integers + i * p->dim, .values = {e->fixed}};
    row->values[FLAT_OF_X] = flat_values_new(p->slots[FLAT_OF_X]);
    row->values[FLAT_OF_BOTH] = flat_values_new(p->slots[FLAT_OF_BOTH]);
    run_stage(row, FLAT_OF_X);
}

void flat_row_clear(flat_row *row)
{
    flat_values_free(row->values[FLAT_OF_X], row->e->program->slots[FLAT_OF_X]);
    flat_values_free(row->values[FLAT_OF_BOTH], row->e->program->slots[FLAT_OF_BOTH]);
}

void flat_row_run(flat_row *row, slong j, bool exact)
{
    row->exact = exact;
    choose_column(row, j);
    run_stage(row, FLAT_OF_BOTH);
}

static void prepare_constants(flat_evaluator *e)
{
    const flat_program *p = e->program;
    run_stage(&(flat_row){.e = e, .values = {e->fixed}}, FLAT_FIXED);
    e->rounded = flat_values_new(p->slots[FLAT_FIXED]);
    for (slong slot = 0; slot < p->slots[FLAT_FIXED]; slot++)
        flat_value_get_ball(flat_value_blur(e->rounded + slot, e->prec), e->fixed + slot, e->prec);
}

void flat_evaluator_init(flat_evaluator *e, const flat_program *program, const flat_points *rows,
                         const flat_points *columns, const fmpq_t eps, const double *parameters,
                         slong prec)
{
    *e = (flat_evaluator){.program = program,
                          .eps = eps,
                          .parameters = parameters,
                          .prec = prec,
                          .length =
                              (rows->count + (columns == rows ? 0 : columns->count)) * rows->dim,
                          .columns = columns->count,
                          .fixed = flat_values_new(program->slots[FLAT_FIXED]),
                          .of_columns = flat_values_new(columns->count * program->slots[FLAT_OF_Y]),
                          .shared = flat_program_prepare(program, prec)};
    e->integers = flat_alloc(e->length, sizeof(fmpz));
    e->column_points = e->integers + e->length - columns->count * rows->dim;
    fmpq_init(e->unit);
    flat_points_to_integers(e->integers, e->unit, rows, columns == rows ? nullptr : columns);
    for (int i = 0; i < 2; i++)
    {
        flat_value_init(e->unit_square + i);
        fmpq_mul(e->unit_square[i].rational, e->unit, eps);
        flat_value_init(e->unit_lag + i);
        fmpq_mul(e->unit_lag[i].rational, e->unit_square[i].rational, eps);
        fmpq_pow_si(e->unit_square[i].rational, e->unit_square[i].rational, 2);
    }
    flat_value_blur(e->unit_square, prec);
    flat_value_blur(e->unit_lag, prec);
    prepare_constants(e);
    flat_parallel_for(prepare_column, e, columns->count,
                      (double) program->slots[FLAT_OF_Y] * 10 * flat_product_cost(prec));
}

void flat_evaluator_clear(flat_evaluator *e)
{
    const flat_program *p = e->program;
    flat_program_release(p, e->shared);
    flat_values_free(e->fixed, p->slots[FLAT_FIXED]);
    flat_values_free(e->rounded, p->slots[FLAT_FIXED]);
    flat_values_free(e->of_columns, e->columns * p->slots[FLAT_OF_Y]);
    _fmpz_vec_clear(e->integers, e->length);
    fmpq_clear(e->unit);
    for (int i = 0; i < 2; i++)
    {
        flat_value_clear(e->unit_square + i);
        flat_value_clear(e->unit_lag + i);
    }
}
