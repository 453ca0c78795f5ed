/* Turns the balls of a block into digits, or says how many bits are missing. */
#include <math.h>

#include <flatlimit/number.h>

#include "core/parallel.h"
#include "core/support.h"
#include "report/fill.h"

static constexpr int DEVIATION_DIGITS = 3;

typedef struct
{
    flat_field *field;
    const flat_rounding *rounding;
    arb_t floor; /* below this a deviation, or a ball around zero, prints as 0e-floor_digits */
    slong floor_digits;
} field_job;

static bool below_floor(const arb_t x, const field_job *job, bool or_touching)
{
    arb_t size;
    arb_init(size);
    arb_abs(size, x);
    bool below = or_touching ? !arb_gt(size, job->floor) : arb_le(size, job->floor);
    arb_clear(size);
    return below;
}

static char *cell_text(flat_state *state, const arb_t x, const field_job *job)
{
    const flat_field *field = job->field;
    *state = flat_ball_state(x);
    if (field->kind == FLAT_PLACES)
        return flat_decimal_places(x, job->rounding->digits);
    bool deviation = field->kind == FLAT_DEVIATION;
    bool may_vanish = deviation || (job->rounding->accept_zero && !field->nonzero &&
                                    !arb_is_zero(x) && arb_contains_zero(x));
    if (may_vanish && below_floor(x, job, false))
    {
        *state = FLAT_BOUNDED;
        return flat_format("0e-%ld", job->floor_digits);
    }
    if (deviation && below_floor(x, job, true))
        return nullptr;
    return flat_decimal_significant(x, deviation ? DEVIATION_DIGITS : job->rounding->digits);
}

static void round_cell(void *context, slong cell)
{
    const field_job *job = context;
    if (!job->field->text[cell])
        job->field->text[cell] =
            cell_text(job->field->states + cell, job->field->balls + cell, job);
}

/* 0 if there is no telling. A ball that is narrow enough and still undecided lies on a tie. */
static slong missing_bits(const arb_t x, const field_job *job)
{
    slong digits = job->rounding->digits, accuracy;
    if (!arb_is_finite(x))
        return 0;
    if (job->field->kind != FLAT_SIGNIFICANT)
        accuracy = -flat_mag_exponent(arb_radref(x));
    else if (arb_contains_zero(x))
        return 0;
    else
        accuracy = arb_rel_accuracy_bits(x);
    slong usual = flat_rounding_bits(digits, (double) (job->field->rows * job->field->columns));
    return FLINT_MAX((accuracy < usual - 8 ? usual : flat_tie_bits(digits) + 8) - accuracy, 0);
}

flat_status flat_block_prove(flat_block *block, const flat_rounding *rounding, slong *missing)
{
    bool undecided = false, unknown = false;
    slong most = 0;
    for (slong f = 0; f < block->count; f++)
    {
        field_job job = {.field = block->fields[f], .rounding = rounding};
        slong cells = job.field->rows * job.field->columns;
        job.floor_digits =
            job.field->kind == FLAT_DEVIATION ? rounding->digits : rounding->zero_digits;
        /* A hair above 10^-N would break the promise, and exactly 10^-N could never be decided. */
        arb_init(job.floor);
        arb_ui_pow_ui(job.floor, 10, (ulong) job.floor_digits, 128);
        arb_ui_div(job.floor, 1023, job.floor, 128);
        arb_mul_2exp_si(job.floor, job.floor, -10);
        flat_parallel_for(round_cell, &job, cells, 800 + 10 * (double) rounding->digits);
        for (slong cell = 0; cell < cells; cell++)
            if (!job.field->text[cell])
            {
                slong bits = missing_bits(job.field->balls + cell, &job);
                undecided = true;
                unknown |= bits == 0;
                most = FLINT_MAX(most, bits);
            }
        arb_clear(job.floor);
    }
    *missing = unknown ? 0 : most;
    return undecided ? FLAT_UNDECIDED : FLAT_OK;
}
