#include <stdlib.h>
#include <string.h>

#include <flatlimit/flatlimit.h>

#include "core/call.h"
#include "core/support.h"
#include "reference/reference.h"

flat_status flat_simple_eigenvalues(double *res, const char *kernel, const double *x, int n,
                                    int dim, double eps, flat_error *err)
{
    FLAT_ENTER(err, res, kernel, x);
    flat_kernel *parsed;
    flat_points points = {}, scale = {};
    flat_status status = flat_kernel_parse(&parsed, kernel, false, err);
    if (status == FLAT_OK)
        status = flat_points_from_doubles(&points, x, n, dim, err);
    if (status == FLAT_OK)
        status = flat_points_from_doubles(&scale, &eps, 1, 1, err);
    if (status == FLAT_OK)
        status = flat_eigenvalues_double(res, parsed, &points, scale.x, err);
    flat_kernel_free(parsed);
    flat_points_clear(&points);
    flat_points_clear(&scale);
    return status;
}

flat_status flat_simple_matrix_eigenvalues(double *res, const double *matrix, int n,
                                           flat_error *err)
{
    FLAT_ENTER(err, res, matrix);
    flat_kernel *kernel = nullptr;
    flat_points points = {};
    flat_status status = flat_points_from_doubles(&points, matrix, n, n, err);
    if (status == FLAT_OK)
        status = flat_kernel_from_matrix(&kernel, &points, &points, err);
    if (status == FLAT_OK)
        status = flat_eigenvalues_double(res, kernel, &points, &(fmpq){1, 1}, err);
    flat_kernel_free(kernel);
    flat_points_clear(&points);
    return status;
}

flat_status flat_simple_posterior(double *mean, double *variance, const char *kernel,
                                  const double *x, const double *y, int n, int dim, double eps,
                                  double noise_var, const double *at, int m, flat_error *err)
{
    FLAT_ENTER(err, mean, variance, kernel, x, y, at);
    const struct
    {
        const double *values;
        int count, dim;
    } arrays[] = {{x, n, dim}, {y, n, 1}, {at, m, dim}, {&eps, 1, 1}, {&noise_var, 1, 1}};
    flat_points exact[5] = {};
    flat_kernel *parsed;
    flat_problem problem;
    flat_truth truth = {};
    flat_status status = flat_kernel_parse(&parsed, kernel, false, err);
    for (int k = 0; k < 5 && status == FLAT_OK; k++)
        status = flat_points_from_doubles(exact + k, arrays[k].values, arrays[k].count,
                                          arrays[k].dim, err);
    flat_problem_init(&problem, parsed, exact);
    if (status == FLAT_OK)
        status = flat_truth_enclose(
            &truth, &problem, &(flat_data){exact + 1, exact[4].x, 1, 0, exact + 2}, exact[3].x,
            FLAT_POSTERIOR, flat_digits_to_bits(problem.digits), err);
    for (int i = 0; status == FLAT_OK && i < m; i++)
    {
        mean[i] = flat_array_double(truth.of + FLAT_OF_MEAN, i);
        variance[i] = flat_array_double(truth.of + FLAT_OF_VARIANCE, i);
    }
    if (status == FLAT_OK)
        flat_error_set(err, "%s",
                       truth.assumptions.coefficient || truth.assumptions.smooth_below
                           ? "Not proved: the limit rests on a property of the kernel's series "
                             "that was assumed."
                           : "");
    flat_truth_clear(&truth);
    flat_problem_clear(&problem);
    flat_kernel_free(parsed);
    for (int k = 0; k < 5; k++)
        flat_points_clear(exact + k);
    return status;
}

flat_status flat_simple_spectrum(char **res, const char *kernel, const char *points,
                                 const char *eps, int digits, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, kernel, points, eps);
    flat_kernel *parsed;
    flat_points sites = {};
    flat_problem problem;
    flat_report *report = nullptr;
    size_t size;
    flat_status status = flat_kernel_parse(&parsed, kernel, false, err);
    flat_problem_init(&problem, parsed, &sites);
    problem.digits = digits;
    if (status == FLAT_OK)
        status = flat_points_read(&sites, points, err);
    if (status == FLAT_OK)
        status = flat_list_parse(&problem.eps, eps, err);
    if (status == FLAT_OK)
        status = flat_spectrum(&report, &problem, &(flat_spectrum_options){}, err);
    FILE *stream = status == FLAT_OK ? open_memstream(res, &size) : nullptr;
    if (status == FLAT_OK)
        status = stream ? flat_report_write(stream, report, FLAT_JSON, err)
                        : FLAT_FAIL(err, FLAT_SYSTEM, "there is no memory for the text");
    if (stream)
        fclose(stream);
    flat_report_free(report);
    flat_problem_clear(&problem);
    flat_points_clear(&sites);
    flat_kernel_free(parsed);
    return status;
}

void flat_simple_free(char *text)
{
    free(text);
}

static void tell(int *res, char **message, flat_status status, const flat_error *err)
{
    if (res)
        *res = (int) status;
    if (message && *message)
        snprintf(*message, strlen(*message) + 1, "%s", status == FLAT_OK ? "" : err->message);
}

/* A copy of R's matrix, point by point. Sizes that will be refused are not read. */
static double *by_points(const double *matrix, slong count, slong dim)
{
    if (FLINT_MIN(count, dim) < 1 || FLINT_MAX(count, dim) > FLAT_MAX_POINTS)
        count = dim = 0;
    double *points = flat_alloc(count * dim, sizeof(double));
    for (slong i = 0; i < count; i++)
        for (slong k = 0; k < dim; k++)
            points[i * dim + k] = matrix[k * count + i];
    return points;
}

static flat_status r_eigenvalues(double *res, char *const *kernel, const double *x, const int *n,
                                 const int *dim, const double *eps, flat_error *err)
{
    FLAT_ENTER(err, kernel, x, n, dim, eps);
    double *points = by_points(x, *n, *dim);
    flat_status status = flat_simple_eigenvalues(res, *kernel, points, *n, *dim, *eps, err);
    flint_free(points);
    return status;
}

void flat_r_eigenvalues(double *res, char *const *kernel, const double *x, const int *n,
                        const int *dim, const double *eps, int *status, char **message)
{
    flat_error err;
    tell(status, message, r_eigenvalues(res, kernel, x, n, dim, eps, &err), &err);
}

static flat_status r_posterior(double *mean, double *variance, char *const *kernel, const double *x,
                               const double *y, const int *n, const int *dim, const double *eps,
                               const double *noise_var, const double *at, const int *m,
                               flat_error *err)
{
    FLAT_ENTER(err, kernel, x, n, dim, eps, noise_var, at, m);
    double *points = by_points(x, *n, *dim), *targets = by_points(at, *m, *dim);
    flat_status status = flat_simple_posterior(mean, variance, *kernel, points, y, *n, *dim, *eps,
                                               *noise_var, targets, *m, err);
    flint_free(points);
    flint_free(targets);
    return status;
}

void flat_r_posterior(double *mean, double *variance, char *const *kernel, const double *x,
                      const double *y, const int *n, const int *dim, const double *eps,
                      const double *noise_var, const double *at, const int *m, int *status,
                      char **message)
{
    flat_error err;
    tell(status, message,
         r_posterior(mean, variance, kernel, x, y, n, dim, eps, noise_var, at, m, &err), &err);
}
