/* Kernels that the caller supplies: a function, or a matrix whose points are its row numbers. */
#include "core/call.h"
#include "core/support.h"
#include "kernel/syntax/tree.h"
#include "points/points.h"

static flat_kernel *given_kernel(const char *name, flat_given given)
{
    flat_kernel *kernel = flat_alloc(1, sizeof *kernel);
    flat_node *root = flat_node_new(kernel, FLAT_GIVEN, nullptr, nullptr);
    root->given = flat_alloc(1, sizeof given);
    *root->given = given;
    kernel->root = root;
    kernel->text = flat_format("%s", name);
    kernel->terms = flat_alloc(kernel->term_count = 1, sizeof(flat_summand));
    *kernel->terms = (flat_summand){root, flat_format("%s", name)};
    return kernel;
}

static void call_function(flat_value *res, const flat_given *given, const fmpq *x, const fmpq *y,
                          slong dim, slong prec)
{
    arb_ptr balls = flat_balls_new(2 * dim);
    bool same = true;
    for (slong k = 0; k < dim; k++)
    {
        arb_set_fmpq(balls + k, x + k, prec);
        arb_set_fmpq(balls + dim + k, y + k, prec);
        same &= fmpq_equal(x + k, y + k) != 0;
    }
    given->function(flat_value_blur(res, prec), balls, same ? balls : balls + dim, dim, prec,
                    given->context);
    flat_balls_free(balls, 2 * dim);
}

flat_kernel *flat_kernel_from_function(const char *name, flat_kernel_function *function,
                                       void *context)
{
    return given_kernel(name, (flat_given){call_function, function, context});
}

static slong row_at(const fmpq_t x, slong n)
{
    bool fits = fmpz_is_one(fmpq_denref(x)) && fmpq_sgn(x) > 0 && fmpq_cmp_si(x, n) <= 0;
    return fits ? fmpz_get_si(fmpq_numref(x)) - 1 : -1;
}

static void look_up(flat_value *res, const flat_given *given, const fmpq *x, const fmpq *y,
                    slong dim, slong prec)
{
    slong i = row_at(x, given->matrix.count), j = row_at(y, given->matrix.count);
    if (i < 0 || j < 0 || dim != 1)
        arb_indeterminate(flat_value_blur(res, prec));
    else
        flat_value_set_rational(res, flat_points_at(&given->matrix, i) + j);
}

static flat_status check_symmetric(const flat_points *matrix, flat_error *err)
{
    slong n = matrix->count;
    if (n != matrix->dim || n < 1)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "the matrix has %ld rows and %ld columns; it must be square", n,
                         matrix->dim);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j < i; j++)
            if (!fmpq_equal(matrix->x + i * n + j, matrix->x + j * n + i))
                return FLAT_FAIL(
                    err, FLAT_INPUT,
                    "the matrix is not symmetric: row %ld, column %ld differs from row %ld, "
                    "column %ld; average it with its transpose if that is rounding error",
                    i + 1, j + 1, j + 1, i + 1);
    return FLAT_OK;
}

flat_status flat_kernel_from_matrix(flat_kernel **res, flat_points *points,
                                    const flat_points *matrix, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, points, matrix);
    flat_status status = check_symmetric(matrix, err);
    slong n = matrix->count;
    *res = nullptr;
    if (status != FLAT_OK)
        return status;
    flat_given given = {.value = look_up};
    flat_points_join(&given.matrix, matrix, &(flat_points){});
    *res = given_kernel("matrix", given);
    flat_points_clear(points);
    flat_points_init(points, n, 1);
    for (slong i = 0; i < n; i++)
        fmpq_set_si(points->x + i, i + 1, 1);
    return FLAT_OK;
}
