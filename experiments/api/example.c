/* The least eigenvalue of a flat Gaussian matrix, as a ball with 70 proved bits. */
#include <flatlimit/flatlimit.h>

int main(void)
{
    flat_error err;
    flat_kernel *kernel = NULL;
    flat_points points = {0}, eps = {0};
    arb_ptr values = _arb_vec_init(3);
    flat_threads_set(0);
    bool failed = flat_kernel_parse(&kernel, "gaussian", false, &err) ||
                  flat_points_parse(&points, "0,1,2", &err) ||
                  flat_points_parse(&eps, "1e-50", &err) ||
                  flat_eigenvalues_arb(values, kernel, &points, eps.x, 70, &err);
    char *digits = failed ? NULL : flat_decimal_significant(values + 2, 20);
    puts(digits ? digits : err.message);

    flint_free(digits);
    _arb_vec_clear(values, 3);
    flat_points_clear(&eps);
    flat_points_clear(&points);
    flat_kernel_free(kernel);
    flat_cleanup();
    return failed;
}
