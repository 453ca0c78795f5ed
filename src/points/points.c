#include "points/points.h"

#include <flatlimit/number.h>
#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/support.h"

void flat_points_init(flat_points *points, slong count, slong dim)
{
    *points = (flat_points){count, dim, flat_rationals_new(count * dim)};
}

void flat_points_clear(flat_points *points)
{
    flat_rationals_free(points->x, points->count * points->dim);
    *points = (flat_points){};
}

flat_status flat_points_from_doubles(flat_points *points, const double *x, slong count, slong dim,
                                     flat_error *err)
{
    FLAT_ENTER(err, points, x);
    if (!x || count < 1 || dim < 1 || count > FLAT_MAX_POINTS || dim > FLAT_MAX_POINTS)
        return FLAT_FAIL(err, FLAT_INPUT, "an array needs from 1 to %d rows and columns",
                         FLAT_MAX_POINTS);
    flat_status status = FLAT_OK;
    flat_points_clear(points);
    flat_points_init(points, count, dim);
    for (slong i = 0; i < count * dim && status == FLAT_OK; i++)
        status = flat_number_from_double(points->x + i, x[i], err);
    return status;
}

flat_status flat_points_round_to_double(flat_points *points, flat_error *err)
{
    FLAT_ENTER(err, points);
    flat_status status = FLAT_OK;
    for (slong i = 0; i < points->count * points->dim && status == FLAT_OK; i++)
        status = flat_number_round_to_double(points->x + i, points->x + i, err);
    return status;
}

void flat_points_to_integers(fmpz *res, fmpq_t unit, const flat_points *a, const flat_points *b)
{
    slong first = a->count * a->dim, length = first + (b ? b->count * b->dim : 0);
    fmpz *common = fmpq_denref(unit);
    fmpq_one(unit);
    for (int pass = 0; pass < 2; pass++)
        for (slong i = 0; i < length; i++)
        {
            const fmpq *x = b && i >= first ? b->x + (i - first) : a->x + i;
            if (pass == 0 && !fmpz_divisible(common, fmpq_denref(x)))
                fmpz_lcm(common, common, fmpq_denref(x));
            if (pass == 1)
            {
                fmpz_divexact(res + i, common, fmpq_denref(x));
                fmpz_mul(res + i, res + i, fmpq_numref(x));
            }
        }
}

static void axis_range(const fmpq **least, const fmpq **most, const flat_points *points, slong axis)
{
    *least = *most = points->x + axis;
    for (slong i = 1; i < points->count; i++)
    {
        const fmpq *x = flat_points_at(points, i) + axis;
        *least = fmpq_cmp(x, *least) < 0 ? x : *least;
        *most = fmpq_cmp(x, *most) > 0 ? x : *most;
    }
}

void flat_points_side(fmpq_t res, const flat_points *points, slong axis)
{
    const fmpq *least, *most;
    axis_range(&least, &most, points, axis);
    fmpq_sub(res, most, least);
}

void flat_points_extent(fmpq_t res, const flat_points *points)
{
    fmpq_t side;
    fmpq_init(side);
    fmpq_zero(res);
    for (slong k = 0; k < points->dim; k++)
    {
        flat_points_side(side, points, k);
        if (fmpq_cmp(side, res) > 0)
            fmpq_set(res, side);
    }
    fmpq_clear(side);
}

void flat_points_fill_box(flat_points *res, const char *design, const flat_points *points)
{
    fmpq_t side;
    fmpq_init(side);
    flat_points_design(res, design, nullptr);
    for (slong k = 0; k < points->dim; k++)
    {
        const fmpq *least, *most;
        axis_range(&least, &most, points, k);
        fmpq_sub(side, most, least);
        if (fmpq_is_zero(side))
            fmpq_one(side);
        for (fmpq *x = res->x + k; x < flat_points_at(res, res->count); x += res->dim)
        {
            fmpq_mul(x, x, side);
            fmpq_add(x, x, least);
        }
    }
    fmpq_clear(side);
}

void flat_points_select(flat_points *res, const flat_points *points, const slong *rows, slong count)
{
    flat_points_init(res, count, points->dim);
    for (slong i = 0; i < count * points->dim; i++)
        fmpq_set(res->x + i, flat_points_at(points, rows[i / points->dim]) + i % points->dim);
}

void flat_points_join(flat_points *res, const flat_points *a, const flat_points *b)
{
    slong first = a->count * a->dim;
    flat_points_init(res, a->count + b->count, a->dim);
    for (slong i = 0; i < res->count * res->dim; i++)
        fmpq_set(res->x + i, i < first ? a->x + i : b->x + (i - first));
}

char *flat_point_text(const flat_points *points, slong i)
{
    char *text = flat_format("(");
    for (slong k = 0; k < FLINT_MIN(points->dim, 3); k++)
    {
        char *number = flat_number_text(flat_points_at(points, i) + k);
        flat_append(&text, "%s%.24s", k ? ", " : "", number);
        flint_free(number);
    }
    flat_append(&text, points->dim > 3 ? ", ..)" : ")");
    return text;
}
