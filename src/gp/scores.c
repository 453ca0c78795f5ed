#include "gp/posterior.h"

void flat_scores(flat_array *mse, flat_array *q2, const flat_array *mean, const fmpq *values,
                 const flat_observations *o, slong prec)
{
    slong columns = mean->columns;
    flat_array_reset(mse, 1, columns);
    flat_array_reset(q2, 1, columns);
    fmpq_t weight, sum, squares, y;
    arb_t error, ball;
    fmpq_init(weight);
    fmpq_init(sum);
    fmpq_init(squares);
    fmpq_init(y);
    arb_init(error);
    arb_init(ball);
    for (slong c = 0; c < columns; c++)
    {
        bool complete = true;
        fmpq_zero(sum);
        fmpq_zero(squares);
        for (slong row = 0; row < mean->rows; row++)
        {
            const fmpq *value = values + row * columns + c;
            fmpq_set_si(weight, 1, (ulong) (o ? o->distinct_rows : mean->rows));
            if (o && fmpq_is_zero(o->noise + row))
                fmpq_div(weight, weight, o->sites.copies + o->sites.of_row[row]);
            fmpq_mul(y, value, weight);
            fmpq_add(sum, sum, y);
            fmpq_addmul(squares, y, value);
            arb_set_fmpq(error, value, prec);
            arb_sub(error, error, mean->balls + row * columns + c, prec);
            arb_sqr(error, error, prec);
            arb_set_fmpq(ball, weight, prec);
            arb_addmul(mse->balls + c, error, ball, prec);
            complete &= !mean->absent[row * columns + c];
        }
        fmpq_submul(squares, sum, sum);
        arb_set_fmpq(ball, squares, prec);
        arb_sub(q2->balls + c, ball, mse->balls + c, prec);
        arb_div(q2->balls + c, q2->balls + c, ball, prec);
        if (!complete)
            flat_array_set_absent(mse, c);
        if (!complete || fmpq_is_zero(squares))
            flat_array_set_absent(q2, c);
    }
    fmpq_clear(weight);
    fmpq_clear(sum);
    fmpq_clear(squares);
    fmpq_clear(y);
    arb_clear(error);
    arb_clear(ball);
}
