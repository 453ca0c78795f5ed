/* The data and the truth in the report of a regression. */
#include <math.h>

#include "commands/regress.h"
#include "commands/responses.h"
#include "gp/distance.h"
#include "gp/truth.h"

static constexpr int DOUBLE_ERROR_DIGITS = 3;

static flat_status fill_y(void *context, flat_block *block, slong prec, flat_rounding *,
                          slong *missing, flat_error *)
{
    const flat_observations *o = context;
    *missing = 0;
    flat_value *values = flat_source_enclose(&o->y, prec);
    flat_field *y =
        add_responses(block, "y", flat_source_is_exact(&o->y) ? FLAT_EXACT : FLAT_SIGNIFICANT,
                      "row", o->sites.rows, o->columns);
    for (slong cell = 0; cell < y->rows * y->columns; cell++)
        if (y->kind == FLAT_EXACT)
            flat_field_set_exact(y, cell, values[cell].rational);
        else
            flat_value_get_ball(y->balls + cell, values + cell, prec);
    flat_values_free(values, y->rows * y->columns);
    return FLAT_OK;
}

flat_status flat_report_y(flat_report *report, const flat_observations *o, slong digits,
                          flat_error *err)
{
    if (o->data->y)
    {
        flat_field_set_all_exact(
            add_responses(&report->settings, "y", FLAT_EXACT, "row", o->sites.rows, o->columns),
            o->data->y->x);
        return FLAT_OK;
    }
    if (!flat_source_is_exact(&o->y))
    {
        flat_block_words(&report->settings, "y_formula", "%s", o->y.values.formula->owner->text);
        flat_report_note(report,
                         "y is printed rounded. The results are those of its exact values.");
    }
    return flat_block_climb(&report->settings, fill_y, (void *) o,
                            (flat_rounding){digits, flat_zero_digits(digits, 0, nullptr, nullptr)},
                            flat_rounding_bits(digits, (double) o->sites.rows), 0, err);
}

void flat_block_errors(flat_block *block, const flat_array *means, const flat_tabulated *truth,
                       const flat_posterior *p, const flat_targets *targets)
{
    flat_errors e = {};
    flat_errors_of(&e, means, truth, p, targets);
    for (int k = 0; k < 2; k++)
        flat_field_move(add_responses(block, k ? "rms_error" : "max_error", FLAT_SIGNIFICANT,
                                      nullptr, 1, means->columns),
                        k ? &e.rms : &e.largest);
    flat_errors_clear(&e);
}

flat_status flat_block_double_errors(flat_block *block, const flat_tabulated *truth,
                                     const flat_posterior *p, flat_error *err)
{
    flat_array means = {};
    flat_errors e = {};
    flat_status status = p->regime ? FLAT_OK : flat_approx_means(&means, p, &truth->at, true, err);
    if (means.balls)
        flat_errors_of(&e, &means, truth, p, nullptr);
    for (int k = 0; k < 2; k++)
    {
        flat_field *field = add_responses(block, k ? "double_rms_error" : "double_max_error",
                                          FLAT_UNPROVED, nullptr, 1, p->o->columns);
        for (slong c = 0; c < p->o->columns; c++)
            flat_field_set_unproved(
                field, c, means.balls ? flat_array_approx(k ? &e.rms : &e.largest, c) : NAN,
                DOUBLE_ERROR_DIGITS);
    }
    flat_block_note(block, "Not proved: the errors in doubles, which come from LAPACK.");
    flat_errors_clear(&e);
    flat_array_clear(&means);
    return status;
}
