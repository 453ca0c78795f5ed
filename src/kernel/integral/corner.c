/* A radial function over a box with a corner at its centre: the part of a ball that holds the box,
 * less what lies beyond each far side, plus what lies beyond two. docs/certificate.md derives the
 * formulas. */
#include "core/support.h"
#include "kernel/integral/factor.h"
#include "kernel/syntax/parser.h"

/* The variables of the formulas. The sides are a, b and c, in each rotation. Beyond the side a,
 * r^2 = a^2 + s^2, and beyond a and b, r^2 = a^2 + b^2 + s^2, u^2 = b^2 + s^2 and v^2 = a^2 + s^2.
 */
static const char *const names[] = {"a", "b", "c", "s", "h", "u", "v"};

enum
{
    S = 3,
    R,
    U,
    V,
    VARIABLES
};

typedef struct
{
    const char *ball[FLAT_MOMENTS]; /* the factor of each moment */
    const char *beyond[2];          /* one side, and two: the factor of phi(r) s ds */
} corner_formulas;

/* By dimension, and whether it is tapered. h stands for r, which the parser keeps for itself. */
static const corner_formulas formulas[2][2] = {
    {{{[1] = "pi/2"}, {"atan(s/a)"}},
     {{[1] = "pi*a*b/2", "-a-b", "1/2"}, {"a*(b*atan(s/a)+a-h)+s*(s/2-b)"}}},
    {{{[2] = "pi/2"}, {"pi/2*(h-a)", "h*atan(h*s/(a*b))-a*atan(s/b)-b*atan(s/a)"}},
     {{[2] = "pi*a*b*c/2", "-pi*(a*b+b*c+c*a)/4", "(a+b+c)/3", "-1/8"},
      {"(b+c)*(s^3/3-a*(h^2*atan(s/a)-a*s)/2)-(h-a)^2*(pi*b*c/4+(h-a)*(a+3*h)/24)",
       "c*(a*b*h*atan(h*s/(a*b))-b*(a^2+u^2/2)*atan(s/b)-a*(b^2+v^2/2)*atan(s/a)"
       "+s*(a^2+b^2)/2+s^3/3)"
       "-a*b*(h^2*(atan(u/a)+atan(v/b)-pi/2)-a*u-b*v)/2-(a*b)^2"
       "+(b*u^3+a*v^3-a^4-b^4)/3-s^2*(a^2+b^2)/2-s^4/8"}}}};

typedef struct
{
    flat_profile *p;
    flat_kernel *owner; /* of the formula */
    flat_continuation weight;
    arb_t start, length; /* r at s = 0, and the last s */
} part;

static void part_init(part *w, flat_profile *p, const char *formula)
{
    *w = (part){p, flat_alloc(1, sizeof(flat_kernel))};
    flat_binding bindings[VARIABLES + 1] = {{nullptr}};
    for (slong k = 0; k < VARIABLES; k++)
    {
        flat_node *x = flat_node_new(w->owner, FLAT_COORDINATE, nullptr, nullptr);
        x->position = k;
        bindings[k] = (flat_binding){names[k], x};
    }
    flat_program program;
    flat_program_init_formula(&program, flat_parse_formula(w->owner, formula, bindings), VARIABLES);
    flat_continuation_take(&w->weight, program, nullptr, &(fmpq){1, 1}, p->q->prec);
    arb_init(w->start);
    arb_init(w->length);
}

static void part_clear(part *w)
{
    flat_continuation_clear(&w->weight);
    flat_kernel_free(w->owner);
    arb_clear(w->start);
    arb_clear(w->length);
}

static void set_sides(part *w, const flat_value *sides, slong dim, slong rotation)
{
    for (slong k = 0; k < dim; k++)
        flat_value_get_ball(acb_realref(w->weight.x + k), sides + (k + rotation) % dim,
                            w->p->q->prec);
}

/* sqrt(a^2 + s^2). On a real ball it is finite however small a is. */
static void hypotenuse(acb_t res, const arb_t a, const acb_t s, flat_pass pass, slong prec)
{
    acb_zero(res);
    if (pass != FLAT_AROUND_CELL)
    {
        arb_hypot(acb_realref(res), a, acb_realref(s), prec);
        return;
    }
    acb_div_arb(res, s, a, prec);
    acb_sqr(res, res, prec);
    acb_add_ui(res, res, 1, prec);
    acb_sqrt_analytic(res, res, 1, prec);
    acb_mul_arb(res, res, a, prec);
}

static bool beyond(acb_t res, acb_srcptr t, void *data, flat_pass pass, slong prec)
{
    part *w = data;
    acb_ptr x = w->weight.x;
    acb_t weight;
    acb_init(weight);
    acb_mul_arb(x + S, t, w->length, prec);
    hypotenuse(x + R, w->start, x + S, pass, prec);
    hypotenuse(x + U, acb_realref(x + 1), x + S, pass, prec);
    hypotenuse(x + V, acb_realref(x), x + S, pass, prec);
    bool analytic = flat_profile_at(res, w->p, x + R, pass, prec);
    flat_continuation_run(weight, &w->weight, pass, prec);
    acb_mul(res, res, weight, prec);
    acb_mul(res, res, x + S, prec);
    acb_mul_arb(res, res, w->length, prec);
    if (!acb_is_finite(x + R) || !acb_is_finite(weight))
        acb_indeterminate(res);
    acb_clear(weight);
    return analytic;
}

/* Adds what lies beyond `count` sides, for each choice of them. */
static bool add_beyond(arb_t res, flat_profile *p, const char *formula, const flat_value *sides,
                       slong dim, slong count)
{
    part w;
    part_init(&w, p, formula);
    bool done = true;
    for (slong rotation = 0; done && rotation < dim; rotation++)
    {
        set_sides(&w, sides, dim, rotation);
        arb_zero(w.start);
        arb_zero(w.length);
        for (slong k = 0; k < dim; k++)
        {
            arb_ptr sum = k < count ? w.start : w.length;
            arb_hypot(sum, sum, acb_realref(w.weight.x + k), p->q->prec);
        }
        done = flat_add_integral(res, p->q, beyond, &w, 1, flat_profile_most_nodes(p));
    }
    part_clear(&w);
    return done;
}

static bool add_ball(arb_t res, flat_profile *p, const corner_formulas *f, const flat_value *sides,
                     slong dim)
{
    slong prec = p->q->prec;
    flat_value *radius = flat_values_new(2), *moment = radius + 1;
    arb_ptr diagonal = flat_value_blur(radius, prec);
    acb_t factor;
    acb_init(factor);
    for (slong k = 0; k < dim; k++)
    {
        flat_value_set(moment, sides + k);
        arb_hypot(diagonal, diagonal, flat_value_blur(moment, prec), prec);
    }
    bool done = true;
    for (slong m = 0; done && m < FLAT_MOMENTS; m++)
    {
        if (!f->ball[m])
            continue;
        part w;
        part_init(&w, p, f->ball[m]);
        set_sides(&w, sides, dim, 0);
        flat_continuation_run(factor, &w.weight, FLAT_AT_NODE, prec);
        part_clear(&w);
        done = flat_profile_moment(moment, p, m, radius);
        arb_addmul(res, acb_realref(factor), flat_value_blur(moment, prec), prec);
    }
    acb_clear(factor);
    flat_values_free(radius, 2);
    return done;
}

/* The ball sets the scale, since a support that touches a side leaves nothing beyond it. */
bool flat_corner_integrate(arb_t res, flat_profile *p, const flat_value *sides, slong dim,
                           bool tapered)
{
    const corner_formulas *f = &formulas[dim - 2][tapered];
    arb_zero(res);
    bool done = add_ball(res, p, f, sides, dim);
    for (slong count = 1; done && count < dim; count++)
    {
        arb_neg(res, res);
        done = add_beyond(res, p, f->beyond[count - 1], sides, dim, count);
    }
    if (dim % 2 == 0)
        arb_neg(res, res);
    return done;
}
