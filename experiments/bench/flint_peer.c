/* FLINT's own routines, on a matrix that flatlimit's assembly builds for them.
 * Usage: flint_peer eig|solve KERNEL EPS BITS NOISE < table
 * For `solve` the last column is y. Prints the bits of accuracy that the answer has. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <flatlimit/flatlimit.h>

#if __FLINT_RELEASE >= 30000
#include <flint/acb_mat.h>
#else
#include <acb_mat.h>
#endif

static slong eigenvalue_accuracy(const arb_mat_t k, slong prec)
{
    slong n = arb_mat_nrows(k), accuracy = prec;
    acb_ptr values = _acb_vec_init(n);
    acb_mat_t a, right;
    acb_mat_init(a, n, n);
    acb_mat_init(right, n, n);
    acb_mat_set_arb_mat(a, k);
    acb_mat_approx_eig_qr(values, nullptr, right, a, nullptr, 0, prec);
    if (!acb_mat_eig_simple(values, nullptr, nullptr, a, values, right, prec))
        accuracy = 0;
    for (slong i = 0; i < n; i++)
        accuracy = FLINT_MIN(accuracy, acb_rel_accuracy_bits(values + i));
    _acb_vec_clear(values, n);
    acb_mat_clear(a);
    acb_mat_clear(right);
    return accuracy;
}

/* Of y^T K^-1 y + log det K, which is the likelihood up to constants. */
static slong likelihood_accuracy(const arb_mat_t k, const flat_points *y, slong prec)
{
    slong n = y->count;
    arb_mat_t right, weights;
    arb_t sum;
    arb_mat_init(right, n, 1);
    arb_mat_init(weights, n, 1);
    arb_init(sum);
    for (slong i = 0; i < n; i++)
        arb_set_fmpq(arb_mat_entry(right, i, 0), y->x + i, prec);
    bool solved = arb_mat_solve(weights, k, right, prec);
    arb_mat_det(sum, k, prec);
    arb_log(sum, sum, prec);
    for (slong i = 0; i < n; i++)
        arb_addmul(sum, arb_mat_entry(right, i, 0), arb_mat_entry(weights, i, 0), prec);
    slong accuracy = solved ? arb_rel_accuracy_bits(sum) : 0;
    arb_mat_clear(right);
    arb_mat_clear(weights);
    arb_clear(sum);
    return accuracy;
}

static flat_status read_points(flat_points *x, flat_points *y, bool has_y, flat_error *err)
{
    flat_table *table;
    slong columns[FLAT_MAX_DIMENSION];
    flat_status status = flat_table_open(&table, "-", nullptr, err);
    if (status != FLAT_OK)
        return status;
    slong dim = FLINT_MIN(flat_table_columns(table), FLAT_MAX_DIMENSION) - has_y;
    for (slong k = 0; k < dim + has_y; k++)
        columns[k] = k;
    status = flat_table_extract(x, nullptr, table, columns, dim, nullptr, err);
    if (status == FLAT_OK && has_y)
        status = flat_table_extract(y, nullptr, table, columns + dim, 1, nullptr, err);
    flat_table_free(table);
    return status;
}

int main(int argc, char **argv)
{
    flat_error err = {"usage: flint_peer eig|solve KERNEL EPS BITS NOISE < table"};
    flat_kernel *kernel = nullptr;
    flat_points x = {}, y = {};
    fmpq_t eps, noise;
    fmpq_init(eps);
    fmpq_init(noise);
    bool solve = argc == 6 && strcmp(argv[1], "solve") == 0;
    if (argc != 6 || flat_kernel_parse(&kernel, argv[2], false, &err) ||
        flat_number_parse(eps, argv[3], &err) || flat_number_parse(noise, argv[5], &err) ||
        read_points(&x, &y, solve, &err))
    {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    slong prec = strtol(argv[4], nullptr, 10);
    arb_mat_t k;
    arb_t variance;
    arb_mat_init(k, x.count, x.count);
    arb_init(variance);
    flat_threads_set(0);
    flint_set_num_threads((int) sysconf(_SC_NPROCESSORS_ONLN));
    flat_kernel_matrix(k, kernel, &x, &x, eps, nullptr, prec, nullptr);
    arb_set_fmpq(variance, noise, prec);
    for (slong i = 0; i < x.count; i++)
        arb_add(arb_mat_entry(k, i, i), arb_mat_entry(k, i, i), variance, prec);
    printf("%ld\n", solve ? likelihood_accuracy(k, &y, prec) : eigenvalue_accuracy(k, prec));
    return 0;
}
