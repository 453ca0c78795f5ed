#include "kernel/evaluate.h"

#include "kernel/expand.h"
#include "number/support.h"

typedef struct
{
    const flat_evaluator *e;
    const fmpz *x, *y;
    const flat_value *unit_square;
    flat_value square; /* r^2, inside a formula; even powers of r need no root */
    flat_value radius;
    bool has_radius;
} pair;

static void evaluate(flat_value *res, const flat_node *node, pair *p);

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

static void evaluate_radial(flat_value *res, const flat_node *node, pair *p)
{
    slong axes = flat_leaf_dim(node, p->e->dim) / node->weight_count, prec = p->e->prec;
    for (slong k = 0; k < node->weight_count; k++)
    {
        const flat_value *weight = p->e->fixed + node->weights[k]->index;
        flat_value *part = k ? res : &p->square;
        part->exact = true;
        fmpq_zero(part->rational);
        for (slong i = k; i < k + axes; i++)
            add_square_difference(fmpq_numref(part->rational), p->x + flat_leaf_axis(node, i),
                                  p->y + flat_leaf_axis(node, i));
        flat_value_mul(part, part, p->unit_square, prec);
        if (!weight->exact || !fmpq_is_one(weight->rational))
            flat_value_mul(part, part, weight, prec);
        if (k > 0)
            flat_value_add(&p->square, &p->square, res, prec);
    }
    p->has_radius = false;
    if (flat_value_is_zero(&p->square))
        flat_value_set(res, p->e->fixed + node->index);
    else
        evaluate(res, node->left, p);
}

/* res = r^power. */
static void radius_power(flat_value *res, const fmpq_t power, const pair *p)
{
    fmpq_t half;
    fmpq_init(half);
    fmpq_div_2exp(half, power, 1);
    flat_value_pow_rational(res, &p->square, half, p->e->prec);
    fmpq_clear(half);
}

static void evaluate_operation(flat_value *res, const flat_node *node, pair *p)
{
    if (node->type == FLAT_POW && node->left->type == FLAT_RADIUS &&
        node->right->type == FLAT_NUMBER)
    {
        radius_power(res, node->right->number, p);
        return;
    }
    flat_value right;
    flat_value_init(&right);
    evaluate(res, node->left, p);
    if (node->right)
        evaluate(&right, node->right, p);
    flat_node_operate(res, node, res, &right, p->e->prec);
    flat_value_clear(&right);
}

static void evaluate(flat_value *res, const flat_node *node, pair *p)
{
    slong prec = p->e->prec;
    if (!node->varies)
        flat_value_set(res, p->e->fixed + node->index);
    else if (node->type == FLAT_RADIAL)
        evaluate_radial(res, node, p);
    else if (node->type == FLAT_RADIUS)
    {
        flat_value_set_fraction(res, 1, 1);
        if (!p->has_radius)
            radius_power(&p->radius, res->rational, p);
        p->has_radius = true;
        flat_value_set(res, &p->radius);
    }
    else if (node->type == FLAT_MATERN)
        flat_matern_value(flat_value_blur(res, prec), p->e->matern + node->index,
                          flat_value_blur(&p->square, prec));
    else if (node->type == FLAT_LINEAR)
    {
        flat_value_set_fraction(res, 0, 1);
        for (slong k = 0; k < flat_leaf_dim(node, p->e->dim); k++)
            fmpz_addmul(fmpq_numref(res->rational), p->x + flat_leaf_axis(node, k),
                        p->y + flat_leaf_axis(node, k));
        flat_value_mul(res, res, p->unit_square, prec);
    }
    else
        evaluate_operation(res, node, p);
}

static void evaluate_at(flat_value *res, const flat_node *node, pair *p)
{
    flat_value_init(&p->square);
    flat_value_init(&p->radius);
    evaluate(res, node, p);
    flat_value_clear(&p->square);
    flat_value_clear(&p->radius);
}

void flat_evaluate(flat_value *res, const flat_evaluator *e, const fmpz *x, const fmpz *y,
                   bool exact)
{
    evaluate_at(res, e->kernel->root,
                &(pair){.e = e, .x = x, .y = y, .unit_square = e->unit_square + exact});
}

/* A formula such as sin(r)/r or r^2 log(r) takes its limit at 0. */
static void value_at_zero(flat_value *res, const flat_node *formula, const flat_evaluator *e)
{
    if (formula->type == FLAT_MATERN)
        flat_value_set_fraction(res, 1, 1);
    else
        evaluate_at(res, formula, &(pair){.e = e});
    if (flat_value_is_finite(res))
        return;
    flat_series_context context = {.order = 1, .prec = e->prec};
    flat_series series;
    flat_series_init(&series, &context);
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

void flat_evaluator_init(flat_evaluator *e, const flat_kernel *kernel, slong dim, const fmpq_t unit,
                         slong prec)
{
    *e = (flat_evaluator){.kernel = kernel,
                          .dim = dim,
                          .prec = prec,
                          .fixed = flat_values_new(kernel->count),
                          .matern = flat_alloc(kernel->count, sizeof(flat_matern))};
    for (int i = 0; i < 2; i++)
    {
        flat_value_init(e->unit_square + i);
        fmpq_mul(e->unit_square[i].rational, unit, unit);
    }
    flat_value_blur(e->unit_square, prec);
    for (slong i = 0; i < kernel->count; i++)
    {
        const flat_node *node = kernel->nodes[i];
        if (!node->varies)
            flat_node_operate(e->fixed + i, node, node->left ? e->fixed + node->left->index : NULL,
                              node->right ? e->fixed + node->right->index : NULL, prec);
        else if (node->type == FLAT_MATERN)
            flat_matern_init(e->matern + i, node->number, prec);
        else if (node->type == FLAT_RADIAL)
            value_at_zero(e->fixed + i, node->left, e);
    }
}

void flat_evaluator_clear(flat_evaluator *e)
{
    for (slong i = 0; i < e->kernel->count; i++)
        if (e->kernel->nodes[i]->type == FLAT_MATERN)
            flat_matern_clear(e->matern + i);
    flint_free(e->matern);
    flat_values_free(e->fixed, e->kernel->count);
    flat_value_clear(e->unit_square);
    flat_value_clear(e->unit_square + 1);
}
