#include "number/array.h"

#include "core/support.h"

void flat_array_clear(flat_array *a)
{
    flat_balls_free(a->balls, flat_array_cells(a));
    flint_free(a->absent);
    *a = (flat_array){};
}

arb_ptr flat_array_reset(flat_array *a, slong rows, slong columns)
{
    flat_array_clear(a);
    *a = (flat_array){rows, columns, flat_balls_new(rows * columns),
                      flat_alloc(rows * columns, sizeof(bool))};
    return a->balls;
}

void flat_array_take(flat_array *a, arb_mat_t m)
{
    flat_array_reset(a, arb_mat_nrows(m), arb_mat_ncols(m));
    for (slong i = 0; i < a->rows && a->columns > 0; i++)
        _arb_vec_swap(flat_array_at(a, i, 0), arb_mat_entry(m, i, 0), a->columns);
}

void flat_array_set(flat_array *a, const flat_array *from)
{
    _arb_vec_set(flat_array_reset(a, from->rows, from->columns), from->balls,
                 flat_array_cells(from));
    for (slong cell = 0; cell < flat_array_cells(a); cell++)
        a->absent[cell] = from->absent[cell];
    a->nonzero = from->nonzero;
}

void flat_array_set_absent(flat_array *a, slong cell)
{
    arb_indeterminate(a->balls + cell);
    a->absent[cell] = true;
}

flat_state flat_ball_state(const arb_t x)
{
    if (arf_is_inf(arb_midref(x)) && mag_is_zero(arb_radref(x)))
        return FLAT_DIVERGENT;
    return arb_is_zero(x) ? FLAT_ZERO : arb_is_nonzero(x) ? FLAT_ENCLOSED : FLAT_BOUNDED;
}

flat_state flat_array_state(const flat_array *a, slong cell)
{
    return a->absent[cell] ? FLAT_ABSENT : flat_ball_state(a->balls + cell);
}

double flat_array_approx(const flat_array *a, slong cell)
{
    return flat_array_state(a, cell) == FLAT_BOUNDED
               ? 0
               : arf_get_d(arb_midref(a->balls + cell), ARF_RND_NEAR);
}

void flat_array_grow(flat_array *a, slong cell, flat_growth growth, bool accept_zero)
{
    arb_ptr x = a->balls + cell;
    if (growth == FLAT_STAYS)
        return;
    if (growth == FLAT_VANISHES)
        arb_zero(x);
    else if (arb_is_nonzero(x))
        (arb_is_positive(x) ? arb_pos_inf : arb_neg_inf)(x);
    else if (accept_zero)
        flat_array_set_absent(a, cell);
    else
        arb_indeterminate(x);
}

#define NO_TELLING (-1)

/* The bits by which the worst value misses the accuracy. */
static slong shortfall(const flat_array *a, flat_accuracy accuracy, slong prec)
{
    slong top = -FLAT_HUGE_EXPONENT, widest = top, most = 0;
    bool any_enclosed = false,
         may_stay = flat_accepts_zero(prec, accuracy.zero_digits) && !a->nonzero;
    for (slong cell = 0; cell < flat_array_cells(a); cell++)
    {
        flat_state state = flat_array_state(a, cell);
        arb_srcptr x = a->balls + cell;
        if (state != FLAT_ENCLOSED && state != FLAT_BOUNDED)
            continue;
        slong size = flat_ball_exponent(x), radius = flat_mag_exponent(arb_radref(x));
        bool tiny = may_stay && size <= -flat_digits_to_bits(accuracy.zero_digits);
        if (!arb_is_finite(x) || (state == FLAT_BOUNDED && !tiny && !accuracy.of_largest))
            return NO_TELLING;
        if (state == FLAT_ENCLOSED)
            most = FLINT_MAX(most, accuracy.bits - arb_rel_accuracy_bits(x));
        any_enclosed |= state == FLAT_ENCLOSED;
        top = FLINT_MAX(top, size);
        widest = FLINT_MAX(widest, radius);
    }
    if (!accuracy.of_largest || widest == -FLAT_HUGE_EXPONENT)
        return most;
    return any_enclosed ? FLINT_MAX(widest - top + accuracy.bits, 0) : may_stay ? 0 : NO_TELLING;
}

typedef struct
{
    const flat_array *const *arrays;
    flat_accuracy accuracy;
    flat_attempt attempt;
    void *context;
} arrays_job;

static flat_status try_arrays(void *context, slong prec, slong *missing, flat_error *err)
{
    const arrays_job *job = context;
    flat_status status = job->attempt(job->context, prec, missing, err);
    slong most = 0;
    for (const flat_array *const *a = job->arrays; status == FLAT_OK && *a && most != NO_TELLING;
         a++)
    {
        slong lacking = shortfall(*a, job->accuracy, prec);
        most = lacking == NO_TELLING ? lacking : FLINT_MAX(most, lacking);
    }
    if (status != FLAT_OK || most == 0)
        return status;
    *missing = FLINT_MAX(most, 0);
    return FLAT_UNDECIDED;
}

flat_status flat_arrays_climb(const flat_array *const *arrays, flat_accuracy accuracy,
                              flat_attempt attempt, void *context, slong prec, double numbers,
                              flat_error *err)
{
    return flat_climb(try_arrays, &(arrays_job){arrays, accuracy, attempt, context}, prec, numbers,
                      err);
}

void flat_assumptions_add(flat_assumptions *res, flat_assumptions more)
{
    res->coefficient |= more.coefficient;
    res->smooth_below = FLINT_MAX(res->smooth_below, more.smooth_below);
    res->sign |= more.sign;
}
