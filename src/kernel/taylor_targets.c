/* Values and derivatives of the monomials of kernel/taylor.h, times g. */
#include "core/parallel.h"
#include "core/support.h"
#include "kernel/taylor.h"

/* Cauchy's estimate bounds a Gaussian's derivatives from discs of radius 2^-this. */
static constexpr int DISC_BITS = 5;

static bool differentiates(const flat_operator *op)
{
    return !flat_operator_is_identity(op);
}

bool flat_taylor_takes(const flat_kernel *kernel, slong dim, const flat_operator *op)
{
    /* The spectral measure is what bounds the mixed derivatives of the remainder. */
    return !differentiates(op) || (op->count > 0 && flat_kernel_traits(kernel, dim).semidefinite);
}

bool flat_taylor_reach(mag_t radius, const flat_taylor *t, const flat_functionals *a)
{
    if (a->by_point || !flat_taylor_takes(t->kernel, t->sites->dim, a->of) ||
        (differentiates(a->of) && a->of->order > t->degree))
        return false;
    flat_taylor_radius(radius, t, a->points);
    if (differentiates(a->of) && t->gaussian)
        mag_add_ui_2exp_si(radius, radius, 1, -DISC_BITS);
    return true;
}

typedef struct
{
    arb_mat_struct *res;
    mag_ptr mass;
    const flat_taylor *t;
    const flat_functionals *a;
    slong prec;
    mag_t bound; /* of a value's error in ulps, or of g on a disc over g at its centre */
    flat_fixed values;
    arb_ptr rates;
    int *exponents;
} job;

static void value_row(void *context, slong i)
{
    const job *j = context;
    mag_one(j->mass + i);
    for (slong a = 0; a < j->t->count; a++)
    {
        arb_ptr entry = arb_mat_entry(j->res, i, a);
        arb_set_fmpz(entry, flat_fixed_at(j->values, i, a));
        mag_set(arb_radref(entry), j->bound);
        arb_mul_2exp_si(entry, entry, -j->prec);
    }
}

/* Sets res[m * powers + p], for p < powers - m, to the m-th derivative of g u^p along the axis,
 * over g. */
static void differentiate(arb_ptr res, slong powers, const job *j, slong i, slong axis)
{
    fmpq_t u;
    arb_t factor;
    fmpq_init(u);
    arb_init(factor);
    flat_taylor_coordinate(u, j->t, flat_points_at(j->a->points, i), axis);
    arb_set_fmpq(factor, u, j->prec);
    _arb_vec_set_powers(res, factor, powers, j->prec);
    arb_set_fmpq(factor, j->t->half + axis, j->prec);
    arb_inv(factor, factor, j->prec);
    for (slong m = 1; m <= j->a->of->order; m++)
        for (slong p = 0; p < powers - m; p++)
        {
            arb_ptr entry = res + m * powers + p, before = entry - powers;
            if (p > 0)
                arb_mul_si(entry, before - 1, p, j->prec);
            if (j->t->gaussian)
                arb_submul(entry, before + 1, j->rates + axis, j->prec);
            arb_mul(entry, entry, factor, j->prec);
        }
    fmpq_clear(u);
    arb_clear(factor);
}

static void add_mass(mag_t res, const job *j, const flat_operator_term *term,
                     const arb_t coefficient)
{
    const flat_taylor *t = j->t;
    slong step = t->gaussian ? j->a->of->order << DISC_BITS : 2 * t->degree + 2;
    arb_t mass, factor;
    mag_t size;
    arb_init(mass);
    arb_init(factor);
    mag_init(size);
    arb_set(mass, coefficient);
    for (slong k = 0; k < t->sites->dim; k++)
    {
        arb_set_fmpq(factor, t->half + k, 64);
        arb_ui_div(factor, (ulong) step, factor, 64);
        arb_pow_ui(factor, factor, (ulong) term->exponents[k], 64);
        arb_mul(mass, mass, factor, 64);
    }
    arb_get_mag(size, mass);
    mag_addmul(res, size, j->bound);
    arb_clear(mass);
    arb_clear(factor);
    mag_clear(size);
}

static void derivative_row(void *context, slong i)
{
    const job *j = context;
    const flat_operator *op = j->a->of;
    slong dim = op->dim, powers = j->t->degree + op->order + 1, cells = (op->order + 1) * powers;
    arb_ptr table = flat_balls_new(dim * cells + 2), coefficient = table + dim * cells,
            product = coefficient + 1;
    flat_value value;
    flat_value_init(&value);
    for (slong k = 0; k < dim; k++)
        differentiate(table + k * cells, powers, j, i, k);
    for (const flat_operator_term *term = op->terms; term < op->terms + op->count; term++)
    {
        flat_formula_value(&value, term->coefficient, flat_points_at(j->a->points, i), j->prec);
        flat_value_get_ball(coefficient, &value, j->prec);
        add_mass(j->mass + i, j, term, coefficient);
        for (slong a = 0; a < j->t->count; a++)
        {
            arb_set(product, coefficient);
            for (slong k = 0; k < dim; k++)
                arb_mul(product, product,
                        table + k * cells + term->exponents[k] * powers + j->exponents[a * dim + k],
                        j->prec);
            arb_add(arb_mat_entry(j->res, i, a), arb_mat_entry(j->res, i, a), product, j->prec);
        }
    }
    flat_value_clear(&value);
    flat_balls_free(table, dim * cells + 2);
}

void flat_taylor_apply(arb_mat_t res, mag_ptr mass, const flat_taylor *t, const flat_functionals *a,
                       const mag_t radius, slong prec)
{
    slong count = a->points->count, dim = t->sites->dim;
    job j = {res, mass, t, a, prec};
    mag_init(j.bound);
    if (differentiates(a->of))
    {
        j.rates = flat_balls_new(dim);
        j.exponents = flat_taylor_exponents(t);
        flat_taylor_rates(j.rates, t, prec);
        flat_balls_length(j.bound, j.rates, t->gaussian ? dim : 0, 1);
        mag_mul(j.bound, j.bound, radius);
        mag_mul_2exp_si(j.bound, j.bound, -DISC_BITS);
        mag_exp(j.bound, j.bound);
        flat_parallel_for(derivative_row, &j, count,
                          (double) (t->count * dim) * (50 + flat_product_cost(prec)));
        flat_balls_free(j.rates, dim);
        flint_free(j.exponents);
    }
    else
    {
        j.values = flat_fixed_new(count, t->count);
        flat_taylor_monomials(j.values, t, a->points, prec);
        flat_taylor_ulps(j.bound, t, radius);
        flat_parallel_for(value_row, &j, count, 80 * (double) t->count);
        flat_fixed_free(&j.values);
    }
    mag_clear(j.bound);
}
