#include "gp/posterior.h"

void flat_scores(flat_array *mse, flat_array *q2, const flat_array *mean, const flat_value *values,
                 const flat_observations *o, const flat_posterior *p)
{
    slong columns = mean->columns, prec = flat_posterior_prec(p);
    flat_array_reset(mse, 1, columns);
    flat_array_reset(q2, 1, columns);
    fmpq_t weight;
    arb_t error, ball;
    fmpq_init(weight);
    arb_init(error);
    arb_init(ball);
    for (slong c = 0; c < columns; c++)
    {
        bool complete = true;
        flat_value *sum = flat_values_new(3), *squares = sum + 1, *square = sum + 2;
        for (slong row = 0; row < mean->rows; row++)
        {
            const flat_value *value = values + row * columns + c;
            fmpq_set_si(weight, 1, (ulong) (o ? o->distinct_rows : mean->rows));
            if (o && fmpq_is_zero(o->noise + row))
                fmpq_div(weight, weight, o->sites.copies + o->sites.of_row[row]);
            flat_value_mul(square, value, value, prec);
            flat_value_add_multiple(sum, value, weight, prec);
            flat_value_add_multiple(squares, square, weight, prec);
            flat_value_get_ball(error, value, prec);
            arb_sub(error, error, mean->balls + row * columns + c, prec);
            arb_sqr(error, error, prec);
            arb_set_fmpq(ball, weight, prec);
            arb_addmul(mse->balls + c, error, ball, prec);
            complete &= !mean->absent[row * columns + c];
        }
        flat_value_mul(square, sum, sum, prec);
        flat_value_add_multiple(squares, square, &(fmpq){-1, 1}, prec);
        flat_value_get_ball(ball, squares, prec);
        arb_sub(q2->balls + c, ball, mse->balls + c, prec);
        arb_div(q2->balls + c, q2->balls + c, ball, prec);
        if (!complete)
            flat_array_set_absent(mse, c);
        if (!complete || arb_is_zero(ball) ||
            (arb_contains_zero(ball) && flat_posterior_accepts_zero(p)))
            flat_array_set_absent(q2, c);
        flat_values_free(sum, 3);
    }
    fmpq_clear(weight);
    arb_clear(error);
    arb_clear(ball);
}
