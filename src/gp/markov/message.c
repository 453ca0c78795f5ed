#include "gp/markov/message.h"

#include "core/support.h"

/* The bounds hold while the booked error of J is below 2^-BOOKED_BITS. */
static constexpr int BOOKED_BITS = 3;

static slong message_balls(const flat_chain *c)
{
    return c->size * (c->size + c->columns) + c->columns + 1;
}

flat_message *flat_messages_new(const flat_chain *c, slong count)
{
    flat_message *messages = flat_alloc(count, sizeof *messages);
    arb_ptr balls = flat_balls_new(count * message_balls(c));
    mag_ptr booked = _mag_vec_init(count * (c->columns + 1));
    for (slong k = 0; k < count; k++, booked += c->columns + 1)
    {
        arb_ptr form = balls + k * message_balls(c), det = form + message_balls(c) - 1;
        messages[k] = (flat_message){form, det - c->columns, det, booked};
        arb_one(det);
    }
    return messages;
}

void flat_messages_free(flat_message *messages, const flat_chain *c, slong count)
{
    if (!messages)
        return;
    flat_balls_free(messages->form, count * message_balls(c));
    _mag_vec_clear(messages->booked, count * (c->columns + 1));
    flint_free(messages);
}

void flat_message_set(flat_message *res, const flat_message *m, const flat_chain *c)
{
    _arb_vec_set(res->form, m->form, message_balls(c));
    for (slong k = 0; k <= c->columns; k++)
        mag_set(res->booked + k, m->booked + k);
}

/* The system's rows are [G, J, h, H^T] in a step, and [precision, I, h] in a join. */
static slong system_width(const flat_chain *c)
{
    return 2 * c->size + c->columns + 1;
}

static slong kalman_balls(const flat_chain *c)
{
    return c->size * (3 * c->size + system_width(c) + 2) + c->columns + 4;
}

void flat_kalman_init(flat_kalman *w, const flat_chain *c)
{
    slong d = c->size;
    w->c = c;
    w->b = flat_balls_new(kalman_balls(c));
    w->q = w->b + d * d;
    w->product = w->q + d * d;
    w->system = w->product + d * d;
    w->row = w->system + d * system_width(c);
    w->gain = w->row + d;
    w->noise = w->gain + d;
    w->y = w->noise + 1;
    w->t = w->y + c->columns;
    w->joined = flat_messages_new(c, 1);
    flat_chain_read(w->row, c, flat_chain_point(c, 0), 0);
}

void flat_kalman_clear(flat_kalman *w)
{
    flat_balls_free(w->b, kalman_balls(w->c));
    flat_messages_free(w->joined, w->c, 1);
}

static void load_site(flat_kalman *w, slong place)
{
    const flat_chain *c = w->c;
    flat_chain_datum(w->noise, w->y, c, place);
    if (c->process && !c->process->stationary)
        flat_chain_read(w->row, c, flat_chain_point(c, place), 0);
}

/* Gauss-Jordan elimination in the first `used` columns, which multiplies det by that of the square
 * on the left, up to its sign. Rows have unlike scales, so only a pivot that may be zero is
 * exchanged. */
static void solve(flat_kalman *w, slong used, arb_t det)
{
    slong d = w->c->size, width = system_width(w->c), prec = w->c->prec;
    for (slong k = 0; k < d; k++)
    {
        arb_ptr pivot = w->system + k * (width + 1);
        for (slong i = 1; k + i < d && arb_contains_zero(pivot); i++)
            for (slong j = 0; j < used - k; j++)
                arb_swap(pivot + j, pivot + i * width + j);
        arb_mul(det, det, pivot, prec);
        arb_inv(pivot, pivot, prec);
        _arb_vec_scalar_mul(pivot + 1, pivot + 1, used - k - 1, pivot, prec);
        for (arb_ptr row = w->system + k; row < w->system + d * width; row += width)
            for (slong j = 1; row != pivot && j < used - k && !arb_is_zero(row); j++)
                arb_submul(row + j, row, pivot + j, prec);
    }
}

static void multiply(arb_ptr res, arb_srcptr matrix, slong width, arb_srcptr vector, slong step,
                     const flat_chain *c)
{
    for (slong i = 0; i < c->size; i++)
        arb_dot(res + i, nullptr, 0, matrix + i * width, 1, vector, step, c->size, c->prec);
}

/* With G = I + J Q, integrating the link's noise out turns J and h into G^-1 J and G^-1 h, and
 * lowers c by h^T Q G^-1 h. The first `used` columns of the system are solved for. */
static void blur(flat_message *m, flat_kalman *w, slong used)
{
    const flat_chain *c = w->c;
    slong d = c->size, width = system_width(c), kept = d + c->columns;
    arb_one(w->t);
    for (slong i = 0; i < d; i++)
    {
        arb_ptr row = w->system + i * width;
        for (slong j = 0; j < d; j++)
            arb_dot(row + j, i == j ? w->t : nullptr, 0, m->form + i * kept, 1, w->q + j * d, 1, d,
                    c->prec);
        _arb_vec_set(row + d, m->form + i * kept, kept);
    }
    solve(w, used, m->det);
    for (slong k = 0; k < c->columns; k++)
    {
        multiply(w->gain, w->q, d, m->form + d + k, kept, c);
        arb_dot(m->quadratic + k, m->quadratic + k, 1, w->system + 2 * d + k, width, w->gain, 1, d,
                c->prec);
    }
}

/* Adds (y - u^T z)^2 / noise to a quadratic, whose rows [J, h] lie `width` apart in `form`. */
static void add_square(flat_message *m, arb_ptr form, slong width, flat_kalman *w, arb_srcptr u,
                       slong step)
{
    const flat_chain *c = w->c;
    slong d = c->size, prec = c->prec;
    arb_ptr inverse = w->t, scaled = w->t + 1;
    arb_mul(m->det, m->det, w->noise, prec);
    arb_inv(inverse, w->noise, prec);
    for (slong k = 0; k < c->columns; k++)
    {
        arb_mul(scaled, w->y + k, inverse, prec);
        arb_addmul(m->quadratic + k, scaled, w->y + k, prec);
        for (slong i = 0; i < d; i++)
            if (!arb_is_zero(u + i * step))
                arb_addmul(form + i * width + d + k, u + i * step, scaled, prec);
    }
    for (slong i = 0; i < d; i++)
    {
        if (arb_is_zero(u + i * step))
            continue;
        arb_mul(scaled, u + i * step, inverse, prec);
        for (slong j = 0; j <= i; j++)
        {
            arb_addmul(form + i * width + j, u + j * step, scaled, prec);
            arb_set(form + j * width + i, form + i * width + j);
        }
    }
}

/* A datum without noise is taken after the blur. With u = G^-1 H^T, the datum less u^T Q h then has
 * the mean u^T B z and the variance u^T Q H^T. */
static void blur_and_take_exact_datum(flat_message *m, flat_kalman *w)
{
    const flat_chain *c = w->c;
    slong d = c->size, width = system_width(c), prec = c->prec;
    arb_ptr u = w->system + width - 1;
    for (slong i = 0; i < d; i++)
        arb_set(u + i * width, w->row + i);
    blur(m, w, width);
    multiply(w->gain, w->q, d, u, width, c);
    arb_dot(w->noise, nullptr, 0, w->row, 1, w->gain, 1, d, prec);
    for (slong k = 0; k < c->columns; k++)
        arb_dot(w->y + k, w->y + k, 1, m->form + d + k, d + c->columns, w->gain, 1, d, prec);
    add_square(m, w->system + d, width, w, u, width);
}

/* J and h become B^T J B and B^T h. */
static void transport(flat_message *res, flat_kalman *w)
{
    const flat_chain *c = w->c;
    slong d = c->size, width = system_width(c), kept = d + c->columns;
    for (slong j = 0; j < d; j++)
        multiply(w->product + j * d, w->system + d, width, w->b + j, d, c);
    for (slong i = 0; i < d; i++)
    {
        arb_ptr row = res->form + i * kept;
        for (slong j = 0; j <= i; j++)
        {
            arb_dot(row + j, nullptr, 0, w->b + i, d, w->product + j * d, 1, d, c->prec);
            arb_set(res->form + j * kept + i, row + j);
        }
        for (slong k = 0; k < c->columns; k++)
            arb_dot(row + d + k, nullptr, 0, w->b + i, d, w->system + 2 * d + k, width, d, c->prec);
    }
}

void flat_kalman_advance(flat_message *res, flat_kalman *w, const flat_message *m, slong place,
                         const fmpq_t x)
{
    const flat_chain *c = w->c;
    flat_chain_link(w->b, w->q, c, flat_chain_point(c, place), x);
    load_site(w, place);
    if (res != m)
        flat_message_set(res, m, c);
    if (arb_is_zero(w->noise))
        blur_and_take_exact_datum(res, w);
    else
    {
        add_square(res, res->form, c->size + c->columns, w, w->row, 1);
        blur(res, w, system_width(c) - 1);
    }
    transport(res, w);
}

void flat_message_book(flat_message *res, const flat_chain *c)
{
    mag_t error;
    mag_init(error);
    arb_ptr entry = res->form;
    for (slong i = 0; i < c->size; i++)
        for (slong j = 0; j < c->size + c->columns; j++, entry++)
        {
            mag_mul(error, arb_radref(entry), c->reach + i);
            if (!arb_is_finite(entry))
                mag_inf(res->booked);
            else if (j < c->size)
                mag_addmul(res->booked, error, c->reach + j);
            else
                mag_add(res->booked + 1 + j - c->size, res->booked + 1 + j - c->size, error);
            mag_zero(arb_radref(entry));
        }
    mag_clear(error);
}

void flat_kalman_step(flat_message *res, flat_kalman *w, const flat_message *m, slong place,
                      slong next)
{
    flat_kalman_advance(res, w, m, place, flat_chain_point(w->c, next));
    flat_message_book(res, w->c);
}

static arb_ptr covariance(const flat_kalman *w)
{
    return w->system + w->c->size;
}

static arb_ptr mean(const flat_kalman *w, slong column)
{
    return w->system + 2 * w->c->size + column;
}

void flat_kalman_join(flat_kalman *w, const flat_message *left, const flat_message *right)
{
    const flat_chain *c = w->c;
    flat_message *sum = w->joined;
    slong d = c->size, width = system_width(c), kept = d + c->columns, prec = c->prec;
    _arb_vec_add(sum->form, left->form, right->form, message_balls(c) - 1, prec);
    arb_mul(sum->det, left->det, right->det, prec);
    for (slong k = 0; k <= c->columns; k++)
        mag_add(sum->booked + k, left->booked + k, right->booked + k);
    for (slong i = 0; i < d; i++)
    {
        arb_ptr row = w->system + i * width;
        _arb_vec_set(row, sum->form + i * kept, d);
        arb_add_ui(row + i, row + i, i < c->proper, prec);
        _arb_vec_zero(row + d, d);
        arb_one(row + d + i);
        _arb_vec_set(row + 2 * d, sum->form + i * kept + d, c->columns);
    }
    solve(w, width - 1, sum->det);
    for (slong k = 0; k < c->columns; k++)
        arb_dot(sum->quadratic + k, sum->quadratic + k, 1, mean(w, k), width, sum->form + d + k,
                kept, d, prec);
}

void flat_kalman_take_site(flat_kalman *w, slong place)
{
    const flat_chain *c = w->c;
    slong d = c->size, width = system_width(c), prec = c->prec;
    arb_ptr variance = w->t, scaled = w->t + 1;
    load_site(w, place);
    multiply(w->gain, covariance(w), width, w->row, 1, c);
    arb_dot(variance, w->noise, 0, w->row, 1, w->gain, 1, d, prec);
    arb_mul(w->joined->det, w->joined->det, variance, prec);
    for (slong k = 0; k < c->columns; k++)
    {
        arb_dot(w->y + k, w->y + k, 1, w->row, 1, mean(w, k), width, d, prec);
        arb_div(scaled, w->y + k, variance, prec);
        arb_addmul(w->joined->quadratic + k, scaled, w->y + k, prec);
        for (slong i = 0; i < d; i++)
            arb_addmul(mean(w, k) + i * width, w->gain + i, scaled, prec);
    }
    for (slong i = 0; i < d; i++)
    {
        arb_div(scaled, w->gain + i, variance, prec);
        arb_neg(scaled, scaled);
        _arb_vec_scalar_addmul(covariance(w) + i * width, w->gain, d, scaled, prec);
    }
}

static bool is_proved(const flat_kalman *w)
{
    return mag_cmp_2exp_si(w->joined->booked, -BOOKED_BITS) < 0;
}

/* gamma = delta R + eta. */
static void bound_pull(mag_t res, const flat_kalman *w, mag_srcptr energy, slong column)
{
    mag_mul(res, w->joined->booked, energy + column);
    mag_add(res, res, w->joined->booked + 1 + column);
}

/* R = 2 sqrt(q + Y^2 + 8 eta^2). The form is off by at most 2 gamma (R + gamma), and the logarithm
 * by 2 delta. */
bool flat_kalman_total(mag_ptr energy, arb_ptr quadratic, arb_t logdet, const flat_kalman *w)
{
    const flat_message *all = w->joined;
    mag_t pull, error;
    mag_init(pull);
    mag_init(error);
    for (slong k = 0; k < w->c->columns; k++)
    {
        arb_get_mag(energy + k, all->quadratic + k);
        mag_addmul(energy + k, w->c->offset + k, w->c->offset + k);
        mag_mul_ui(error, all->booked + 1 + k, 8);
        mag_addmul(energy + k, error, all->booked + 1 + k);
        mag_sqrt(energy + k, energy + k);
        mag_mul_2exp_si(energy + k, energy + k, 1);

        bound_pull(pull, w, energy, k);
        mag_add(error, energy + k, pull);
        mag_mul(error, error, pull);
        mag_mul_2exp_si(error, error, 1);
        arb_set(quadratic + k, all->quadratic + k);
        arb_add_error_mag(quadratic + k, error);
    }
    arb_abs(logdet, all->det);
    arb_log(logdet, logdet, w->c->prec);
    mag_mul_2exp_si(error, all->booked, 1);
    arb_add_error_mag(logdet, error);
    mag_clear(pull);
    mag_clear(error);
    return is_proved(w) && arb_is_finite(logdet);
}

/* The true variance is within the factor 1 +- delta, and a mean within 2 gamma true deviations. */
void flat_kalman_read(arb_ptr means, arb_t variance, flat_kalman *w, arb_srcptr row,
                      mag_srcptr energy, mag_srcptr explained)
{
    const flat_chain *c = w->c;
    mag_t deviation, error;
    mag_init(deviation);
    mag_init(error);
    multiply(w->gain, covariance(w), system_width(c), row, 1, c);
    arb_dot(variance, nullptr, 0, row, 1, w->gain, 1, c->size, c->prec);
    arb_get_mag(error, variance);
    mag_mul(error, error, w->joined->booked);
    arb_add_error_mag(variance, error);
    if (!is_proved(w) || !arb_is_finite(variance))
        arb_zero_pm_inf(variance);
    arb_get_mag(deviation, variance);
    mag_sqrt(deviation, deviation);
    if (explained && is_proved(w))
        mag_min(deviation, deviation, explained);
    for (slong k = 0; k < c->columns; k++)
    {
        arb_dot(means + k, nullptr, 0, row, 1, mean(w, k), system_width(c), c->size, c->prec);
        bound_pull(error, w, energy, k);
        mag_mul(error, error, deviation);
        mag_mul_2exp_si(error, error, 1);
        arb_add_error_mag(means + k, error);
        if (!is_proved(w) || !arb_is_finite(means + k))
            arb_zero_pm_inf(means + k);
    }
    mag_clear(deviation);
    mag_clear(error);
}

void flat_kalman_leave_out(arb_ptr weights, arb_t precision, flat_kalman *w, slong place,
                           mag_srcptr energy)
{
    const flat_chain *c = w->c;
    load_site(w, place);
    flat_kalman_read(weights, precision, w, w->row, energy, nullptr);
    arb_add(precision, precision, w->noise, c->prec);
    arb_inv(precision, precision, c->prec);
    _arb_vec_sub(weights, w->y, weights, c->columns, c->prec);
    _arb_vec_scalar_mul(weights, weights, c->columns, precision, c->prec);
}
