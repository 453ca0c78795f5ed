#include "core/support.h"
#include "gp/laurent.h"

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
}

int flat_leading_growth(const flat_leading *term)
{
    return fmpq_is_zero(term->order) ? term->logs > 0 : -fmpq_sgn(term->order);
}
