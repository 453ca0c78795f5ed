#include "kernel/tabulated.h"

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/cancel.h"
#include "core/support.h"

static constexpr int FIRST_BITS = 64;
static constexpr int LAST_BITS = 8192;

static flat_status evaluate(flat_value *res, const flat_tabulated *t, slong prec, flat_error *err)
{
    flat_status status = t->at.kind->formula(res, t->formula->owner->root, &t->at, prec, err);
    status = flat_cancelled() ? FLAT_CANCELLED : status;
    for (slong i = 0; status != FLAT_OK && i < t->at.points->count; i++)
        arb_indeterminate(flat_value_blur(res + i, prec));
    return status;
}

void flat_tabulated_values(flat_value *res, const flat_tabulated *t, slong prec)
{
    evaluate(res, t, prec + t->spare, nullptr);
}

static bool is_moderate(const flat_value *v)
{
    if (v->exact || arb_is_zero(v->ball))
        return true;
    slong exponent = flat_ball_exponent(v->ball);
    return arb_is_finite(v->ball) && FLINT_ABS(exponent) <= 4 * FLAT_MAX_EXPONENT;
}

flat_status flat_tabulated_init(flat_tabulated *t, const flat_formula *formula, flat_functionals at,
                                const char *item, const slong *numbers, flat_error *err)
{
    const char *text = formula->owner->text;
    *t = (flat_tabulated){formula, at, FIRST_BITS / 2, true};
    if (at.points->dim != formula->dim + formula->column_count)
        return FLAT_FAIL(err, FLAT_INPUT, "\"%.70s\" was read for points of another dimension",
                         text);
    slong count = at.points->count, bad;
    flat_value *values = flat_values_new(count);
    flat_status status;
    do
    {
        status = evaluate(values, t, t->spare *= 2, err);
        for (bad = 0; bad < count && is_moderate(values + bad); bad++)
            t->exact &= values[bad].exact;
    } while (status == FLAT_OK && bad < count && t->spare < LAST_BITS);
    if (status == FLAT_OK && bad < count)
    {
        slong number = numbers ? numbers[bad] : bad + 1;
        status = flat_value_is_finite(values + bad)
                     ? FLAT_FAIL(err, FLAT_LIMIT, "\"%.70s\" is beyond 10^(+-%d) at %s %ld", text,
                                 FLAT_MAX_EXPONENT, item, number)
                     : FLAT_FAIL(err, FLAT_INPUT,
                                 "%s\"%.70s\" is undefined at %s %ld, as far as %d bits can tell",
                                 flat_operator_is_identity(flat_operator_at(&at, bad))
                                     ? ""
                                     : "a derivative of ",
                                 text, item, number, LAST_BITS);
    }
    flat_values_free(values, count);
    return status;
}

/* FLAT_UNDECIDED unless both ends of the ball round alike. */
static flat_status round_value(fmpq_t res, const flat_value *v, slong prec, flat_error *err)
{
    if (v->exact)
        return flat_number_round_to_double(res, v->rational, err);
    fmpq_t other;
    arf_t end;
    fmpq_init(other);
    arf_init(end);
    flat_status status = arb_is_finite(v->ball) ? FLAT_OK : FLAT_UNDECIDED;
    for (int k = 0; k < 2 && status == FLAT_OK; k++)
    {
        fmpq *x = k ? other : res;
        (k ? arb_get_ubound_arf : arb_get_lbound_arf)(end, v->ball, prec);
        arf_get_fmpq(x, end);
        status = flat_number_round_to_double(x, x, err);
    }
    if (status == FLAT_OK && !fmpq_equal(res, other))
        status = FLAT_UNDECIDED;
    fmpq_clear(other);
    arf_clear(end);
    return status;
}

flat_status flat_tabulated_rationals(flat_points *res, const flat_tabulated *t, bool as_double,
                                     flat_error *err)
{
    slong count = t->exact || as_double ? t->at.points->count : 0;
    flat_value *values = flat_values_new(count);
    flat_status status = count ? FLAT_UNDECIDED : FLAT_OK;
    flat_points_init(res, count, count > 0);
    for (slong prec = FIRST_BITS; status == FLAT_UNDECIDED && prec <= LAST_BITS; prec *= 2)
    {
        status = evaluate(values, t, prec + t->spare, err);
        for (slong i = 0; i < count && status == FLAT_OK; i++)
            if (as_double)
                status = round_value(res->x + i, values + i, prec, err);
            else
                fmpq_swap(res->x + i, values[i].rational);
    }
    flat_values_free(values, count);
    return status != FLAT_UNDECIDED
               ? status
               : FLAT_FAIL(err, FLAT_EXHAUSTED,
                           "a value of \"%.70s\" cannot be told from a tie between two doubles",
                           t->formula->owner->text);
}
