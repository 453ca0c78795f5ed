/* A row's decorrelated residual is its standardised leave-one-out error among the rows up to it. If
 * the rows are in order, one pass holds the messages of all those models. */
#include "core/cancel.h"
#include "core/support.h"
#include "gp/markov/solve.h"

/* 1 if the sites ascend, -1 if they descend, and else 0. */
static slong direction(const flat_observations *o)
{
    slong way = o->sites.sorted[0] == 0 ? 1 : -1;
    for (slong place = 1; place < o->n; place++)
        if (o->sites.sorted[place] != o->sites.sorted[place - 1] + way)
            return 0;
    return way;
}

/* `past` is the message at the site, and `future` that of no data. */
static bool innovate(arb_t res, flat_kalman *w, const flat_message *past,
                     const flat_message *future, slong place)
{
    arb_t precision;
    mag_t energy;
    arb_init(precision);
    mag_init(energy);
    flat_kalman_join(w, past, future);
    flat_kalman_take_site(w, place);
    bool proved = flat_kalman_total(energy, res, precision, w);
    flat_kalman_join(w, past, future);
    flat_kalman_leave_out(res, precision, w, place, energy);
    arb_rsqrt(precision, precision, w->c->prec);
    arb_mul(res, res, precision, w->c->prec);
    arb_clear(precision);
    mag_clear(energy);
    return proved;
}

static flat_status filter(arb_ptr v, const flat_chain *c, slong way)
{
    flat_status status = FLAT_OK;
    flat_message *past = flat_messages_new(c, 2), *future = past + 1;
    flat_kalman w;
    flat_kalman_init(&w, c);
    for (slong row = 0, place = way > 0 ? 0 : c->n - 1; row < c->n && status == FLAT_OK;
         row++, place += way)
    {
        if (row > 0)
            flat_kalman_step(past, &w, past, place - way, place);
        if (!innovate(v + row, &w, past, future, place))
            status = FLAT_UNDECIDED;
        if (flat_cancelled())
            status = FLAT_CANCELLED;
    }
    flat_kalman_clear(&w);
    flat_messages_free(past, c, 2);
    return status;
}

flat_status flat_markov_decorrelate(arb_ptr v, const flat_factorisation *f,
                                    const flat_functionals *rows, const fmpq *, flat_error *)
{
    slong n = f->model->o->n, way = direction(f->model->o);
    if (f->model->cut || rows->points->count != n || way == 0)
        return FLAT_DECLINED;
    flat_model process = *f->model;
    flat_value *y = flat_values_new(n);
    flat_chain c;
    process.free = 0;
    for (slong row = 0; row < n; row++)
        arb_set(flat_value_blur(y + row, f->prec), v + row);
    flat_status status = flat_chain_init(&c, &process, f->prec);
    if (status == FLAT_OK)
    {
        flat_chain_observe(&c, y, 1);
        status = filter(v, &c, way);
    }
    flat_chain_clear(&c);
    flat_values_free(y, n);
    return status;
}
