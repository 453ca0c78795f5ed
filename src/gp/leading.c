#include "gp/leading.h"
#include "core/support.h"

flat_leading *flat_leadings_new(slong count)
{
    flat_leading *terms = flat_alloc(count, sizeof(flat_leading));
    for (slong i = 0; i < count; i++)
    {
        arb_init(terms[i].coefficient);
        fmpq_init(terms[i].order);
    }
    return terms;
}

void flat_leadings_free(flat_leading *terms, slong count)
{
    for (slong i = 0; i < count; i++)
    {
        arb_clear(terms[i].coefficient);
        fmpq_clear(terms[i].order);
    }
    flint_free(terms);
}

void flat_leading_set(flat_leading *res, const flat_leading *term)
{
    arb_set(res->coefficient, term->coefficient);
    fmpq_set(res->order, term->order);
    res->logs = term->logs;
    res->only_positive = term->only_positive;
}

flat_growth flat_leading_growth(const flat_leading *term)
{
    return (flat_growth) (fmpq_is_zero(term->order) ? term->logs > 0 : -fmpq_sgn(term->order));
}

flat_order *flat_orders_new(slong count)
{
    flat_order *orders = flat_alloc(count, sizeof(flat_order));
    for (slong i = 0; i < count; i++)
        fmpq_init(orders[i].power);
    return orders;
}

void flat_orders_free(flat_order *orders, slong count)
{
    for (slong i = 0; orders && i < count; i++)
        fmpq_clear(orders[i].power);
    flint_free(orders);
}

void flat_moment_set_limits(flat_moment *res, const flat_leading *terms, bool accept_zero)
{
    slong cells = flat_array_cells(&res->values);
    for (slong i = 0; i < cells && !res->orders; i++)
        if (flat_leading_growth(terms + i) != FLAT_STAYS)
        {
            res->orders = flat_orders_new(cells);
            flat_array_reset(&res->coefficients, res->values.rows, res->values.columns);
        }
    for (slong i = 0; i < cells; i++)
    {
        flat_growth growth = flat_leading_growth(terms + i);
        if (terms[i].only_positive)
            arb_one(res->values.balls + i);
        else
            arb_set(res->values.balls + i, terms[i].coefficient);
        flat_array_grow(&res->values, i, growth, accept_zero);
        if (!res->orders)
            continue;
        /* An order holds only if its coefficient is not zero. */
        res->orders[i].known = growth != FLAT_STAYS && !res->values.absent[i];
        fmpq_set(res->orders[i].power, terms[i].order);
        res->orders[i].logs = terms[i].logs;
        arb_set(res->coefficients.balls + i, terms[i].coefficient);
        if (!res->orders[i].known || terms[i].only_positive)
            flat_array_set_absent(&res->coefficients, i);
    }
}

void flat_moment_clear(flat_moment *m)
{
    flat_orders_free(m->orders, flat_array_cells(&m->values));
    m->orders = nullptr;
    flat_array_clear(&m->values);
    flat_array_clear(&m->coefficients);
}
