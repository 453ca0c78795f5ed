#include "kernel/program/doubles.h"

#include <math.h>

#include "core/parallel.h"
#include "core/support.h"
#include "kernel/families/family.h"
#include "kernel/program/evaluate.h"
#include "series/bessel.h"

/* Bits for the few values that have no routine in doubles. */
static constexpr int BALL_BITS = 64;

/* The values of an operation along a strip. A step of 0 repeats one value. */
typedef struct
{
    const double *at;
    slong step;
} lane;

static lane lane_of(const flat_approx_state *s, const flat_op *op, flat_stage running)
{
    slong n = s->plan->n;
    if (op->stage == FLAT_FIXED)
        return (lane){s->values[FLAT_FIXED] + op->slot, 0};
    if (op->stage == FLAT_OF_BOTH)
        return (lane){s->values[FLAT_OF_BOTH] + op->slot * FLAT_STRIP, 1};
    bool still = op->stage == FLAT_OF_X && running == FLAT_OF_BOTH;
    return (lane){s->values[op->stage] + op->slot * n + (still ? s->row : s->first), !still};
}

static double power(double x, double exponent)
{
    if (exponent == 2)
        return x * x;
    if (exponent == -1)
        return 1 / x;
    if (fabs(exponent) == 0.5)
        return exponent > 0 ? sqrt(x) : 1 / sqrt(x);
    return exponent == -2 ? 1 / (x * x) : pow(x, exponent);
}

#define EACH(value)                                                                                \
    for (slong t = 0; t < length; t++)                                                             \
    res[t] = (value)
#define AT(l) (l).at[t * (l).step]

static void run_arithmetic(double *res, slong length, const flat_op *op, double number, lane a,
                           lane b)
{
    double (*function)(double) = flat_functions[op->function].approx;
    if (op->operation == FLAT_ADD)
        EACH(AT(a) + AT(b));
    else if (op->operation == FLAT_MUL)
        EACH(AT(a) * AT(b));
    else if (op->operation == FLAT_POW)
        EACH(power(AT(a), AT(b)));
    else if (op->operation == FLAT_MAXIMUM)
        EACH(fmax(AT(a), AT(b)));
    else if (op->operation == FLAT_CALL)
        EACH(function(AT(a)));
    else
        EACH(number);
}

static void run_sum(double *res, slong length, const flat_approx_state *s, const flat_op *op)
{
    const flat_approx_plan *plan = s->plan;
    EACH(0);
    for (slong k = 0; k < op->count; k += 2)
    {
        lane a = lane_of(s, flat_operand(plan->program, op, k), op->stage);
        lane b = lane_of(s, flat_operand(plan->program, op, k + 1), op->stage);
        EACH(res[t] + AT(a) * AT(b));
    }
    for (slong k = 0; k < op->length; k++)
    {
        const double *x = plan->centred + plan->program->operands[op->first + k] * plan->n;
        const double own = x[s->row], *other = x + s->first;
        EACH(res[t] + (own - other[t]) * (own - other[t]));
    }
}

static void run_op(double *res, slong length, const flat_approx_state *s, slong index)
{
    const flat_approx_plan *plan = s->plan;
    const flat_op *op = plan->program->ops + index;
    double number = plan->numbers[index];
    lane in[3] = {{&number, 0}, {&number, 0}, {&number, 0}};
    for (slong k = 0; op->kind != FLAT_OP_DOT && k < op->count; k++)
        in[k] = lane_of(s, flat_operand(plan->program, op, k), op->stage);
    switch (op->kind)
    {
    case FLAT_OP_ARITHMETIC:
        if (op->operation == FLAT_BESSEL)
            EACH(flat_approx_bessel(&flat_operand(plan->program, op, 1)->number, AT(in[0]), true));
        else
            run_arithmetic(res, length, op, number, in[0], in[1]);
        break;
    case FLAT_OP_COORDINATE:
        EACH(plan->x[op->index * plan->n + t]);
        break;
    case FLAT_OP_DISTANCE:
    case FLAT_OP_DOT:
        run_sum(res, length, s, op);
        break;
    case FLAT_OP_GAP:
        EACH(AT(in[0]) - AT(in[1]));
        break;
    case FLAT_OP_ROOT:
        EACH(power(AT(in[0]), number));
        break;
    case FLAT_OP_PRIMITIVE:
        /* The one operand has the operation's own stage, so its values are consecutive. */
        op->primitive->approx(res, plan->shared[index], in[0].at, length);
        break;
    case FLAT_OP_LIMIT:
        EACH(isfinite(AT(in[0])) ? AT(in[0]) : number);
        break;
    case FLAT_OP_IF_ZERO:
        EACH(AT(in[0]) == 0 ? AT(in[1]) : AT(in[2]));
        break;
    case FLAT_OP_IF_POSITIVE:
        EACH(AT(in[0]) > 0 ? AT(in[1]) : AT(in[2]));
        break;
    default:
        EACH(number);
    }
}

static double find_number(const flat_op *op, double eps)
{
    if (op->kind == FLAT_OP_EPS || op->kind == FLAT_OP_GIVEN)
        return op->kind == FLAT_OP_EPS ? eps : NAN;
    if (op->kind != FLAT_OP_LIMIT)
        return op->operation == FLAT_PI ? M_PI : fmpq_get_d(&op->number);
    flat_value limit;
    flat_value_init(&limit);
    flat_formula_limit(&limit, op->node, BALL_BITS);
    double number = arf_get_d(arb_midref(flat_value_blur(&limit, BALL_BITS)), ARF_RND_NEAR);
    flat_value_clear(&limit);
    return number;
}

void flat_approx_plan_init(flat_approx_plan *plan, const flat_program *program,
                           const flat_points *points, double eps)
{
    slong n = points->count, dim = points->dim;
    *plan = (flat_approx_plan){.program = program,
                               .n = n,
                               .eps = eps,
                               .x = flat_alloc(n * dim, sizeof(double)),
                               .centred = flat_alloc(n * dim, sizeof(double)),
                               .numbers = flat_alloc(program->count, sizeof(double)),
                               .shared = flat_program_prepare(program, BALL_BITS)};
    fmpq_t offset;
    fmpq_init(offset);
    for (slong i = 0; i < n * dim; i++)
    {
        fmpq_sub(offset, points->x + i, points->x + i % dim);
        plan->x[i % dim * n + i / dim] = fmpq_get_d(points->x + i);
        plan->centred[i % dim * n + i / dim] = eps * fmpq_get_d(offset);
    }
    fmpq_clear(offset);
    for (slong i = 0; i < program->count; i++)
        plan->numbers[i] = find_number(program->ops + i, eps);
}

void flat_approx_plan_clear(flat_approx_plan *plan)
{
    flat_program_release(plan->program, plan->shared);
    flint_free(plan->x);
    flint_free(plan->centred);
    flint_free(plan->numbers);
}

void flat_approx_state_init(flat_approx_state *s, const flat_approx_plan *plan,
                            const double *parameters)
{
    const flat_program *p = plan->program;
    *s = (flat_approx_state){.plan = plan};
    for (int stage = FLAT_FIXED; stage < FLAT_OF_BOTH; stage++)
    {
        slong length = stage == FLAT_FIXED ? 1 : plan->n;
        s->values[stage] = flint_malloc((size_t) (1 + p->slots[stage] * length) * sizeof(double));
        for (slong slot = 0; slot < p->slots[stage]; slot++)
        {
            slong index = p->order[stage][slot];
            if (p->ops[index].kind == FLAT_OP_PARAMETER)
                s->values[stage][slot] = parameters[p->ops[index].index];
            else
                run_op(s->values[stage] + slot * length, length, s, index);
        }
    }
}

void flat_approx_state_clear(flat_approx_state *s)
{
    for (int stage = FLAT_FIXED; stage < FLAT_OF_BOTH; stage++)
        flint_free(s->values[stage]);
}

typedef struct
{
    const flat_approx_state *s;
    double *res;
    const double *weights; /* NULL for the matrix itself */
    slong parameters;
} rows_job;

/* Runs the stage of both points on the strip in hand. */
static lane run_strip(const flat_approx_state *s, slong length)
{
    const flat_program *p = s->plan->program;
    for (slong slot = 0; slot < p->slots[FLAT_OF_BOTH]; slot++)
        run_op(s->values[FLAT_OF_BOTH] + slot * FLAT_STRIP, length, s,
               p->order[FLAT_OF_BOTH][slot]);
    return lane_of(s, p->ops + p->value, FLAT_OF_BOTH);
}

static double *strip_new(const flat_program *p)
{
    return flint_malloc((size_t) (1 + p->slots[FLAT_OF_BOTH] * FLAT_STRIP) * sizeof(double));
}

void flat_approx_row(double *res, const flat_approx_state *s, slong row)
{
    flat_approx_state own = *s;
    slong n = s->plan->n, step = row == FLAT_DIAGONAL ? 1 : FLAT_STRIP;
    own.values[FLAT_OF_BOTH] = strip_new(s->plan->program);
    for (own.first = 0; own.first < n; own.first += step)
    {
        slong length = FLINT_MIN(step, n - own.first);
        own.row = row == FLAT_DIAGONAL ? own.first : row;
        lane value = run_strip(&own, length);
        for (slong t = 0; t < length; t++)
            res[own.first + t] = AT(value);
    }
    flint_free(own.values[FLAT_OF_BOTH]);
}

static void run_row(void *context, slong index)
{
    const rows_job *job = context;
    flat_approx_state s = *job->s;
    const flat_program *p = s.plan->program;
    slong n = s.plan->n;
    double *strip = strip_new(p);
    s.values[FLAT_OF_BOTH] = strip;
    for (s.row = n - 1 - index; s.first <= s.row; s.first += FLAT_STRIP)
    {
        slong length = FLINT_MIN(FLAT_STRIP, s.row + 1 - s.first), cell = s.row * n + s.first;
        lane value = run_strip(&s, length);
        for (slong t = 0; !job->weights && t < length; t++)
            job->res[cell + t] = AT(value);
        for (slong k = 0; job->weights && k < job->parameters; k++)
        {
            double sum = 0;
            value = lane_of(&s, p->ops + p->derivatives[k], FLAT_OF_BOTH);
            for (slong t = 0; t < length; t++)
                sum += job->weights[cell + t] * AT(value);
            job->res[s.row * job->parameters + k] += sum;
        }
    }
    flint_free(strip);
}

static void run_rows(rows_job *job)
{
    const flat_approx_plan *plan = job->s->plan;
    flat_parallel_for(run_row, job, plan->n,
                      (double) (plan->n * plan->program->slots[FLAT_OF_BOTH]));
}

void flat_approx_matrix(double *res, const flat_approx_state *s)
{
    run_rows(&(rows_job){.s = s, .res = res});
}

void flat_approx_gradient(double *res, const flat_approx_state *s, const double *weights,
                          slong parameters)
{
    double *by_row = flat_alloc(s->plan->n * parameters, sizeof(double));
    run_rows(&(rows_job){s, by_row, weights, parameters});
    for (slong k = 0; k < parameters; k++)
    {
        res[k] = 0;
        for (slong i = 0; i < s->plan->n; i++)
            res[k] += by_row[i * parameters + k];
    }
    flint_free(by_row);
}
