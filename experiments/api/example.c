/* The least eigenvalue of a flat Gaussian matrix, through the library. */
#include <flatlimit/flatlimit.h>

int main(void)
{
    flat_error err;
    flat_kernel *kernel = NULL;
    flat_points points = {0};
    flat_problem problem;
    flat_report *report = NULL;

    flat_threads_set(0);
    flat_status status = flat_kernel_parse(&kernel, "gaussian", false, &err);
    flat_problem_init(&problem, kernel, &points);
    if (status == FLAT_OK)
        status = flat_points_design(&points, "equispaced(3, to=2)", &err);
    if (status == FLAT_OK)
        status = flat_list_parse(&problem.eps, "1e-50", &err);
    if (status == FLAT_OK)
        status = flat_spectrum(&report, &problem, &(flat_spectrum_options){0}, &err);
    puts(status == FLAT_OK ? flat_block_find(report->results, "eigenvalues")->text[2]
                           : err.message);

    flat_report_free(report);
    flat_problem_clear(&problem);
    flat_points_clear(&points);
    flat_kernel_free(kernel);
    flat_cleanup();
    return status != FLAT_OK;
}
