/* Entry points on strings and doubles alone, for C and for Python, Julia, R or Fortran. This header
 * needs no other library's. Doubles are taken as exact, arrays run point by point, and kernels are
 * expressions such as "matern(nu=5/2, l=0.3)". Results are correctly rounded, and err may be NULL.
 */
#ifndef FLATLIMIT_SIMPLE_H
#define FLATLIMIT_SIMPLE_H

#include <flatlimit/status.h>

FLAT_BEGIN_DECLARATIONS

/* The n eigenvalues of k(eps x_i, eps x_j), descending. Those below the doubles' range are 0. */
flat_status flat_simple_eigenvalues(double *res, const char *kernel, const double *x, int n,
                                    int dim, double eps, flat_error *err);

/* The same for the caller's symmetric n by n matrix. */
flat_status flat_simple_matrix_eigenvalues(double *res, const double *matrix, int n,
                                           flat_error *err);

/* The posterior mean and variance of f at m points, given n observations y with that noise
 * variance. eps = 0 is the flat limit. A value that does not exist is NaN. On success the message
 * is empty, or says that the limit rests on something that was not proved. */
flat_status flat_simple_posterior(double *mean, double *variance, const char *kernel,
                                  const double *x, const double *y, int n, int dim, double eps,
                                  double noise_var, const double *at, int m, flat_error *err);

/* The JSON of the spectrum command, for any digits and exponents. points is a list, a design or a
 * file, and eps a list, as on the command line. Release *res with flat_simple_free; it is NULL on
 * failure. */
flat_status flat_simple_spectrum(char **res, const char *kernel, const char *points,
                                 const char *eps, int digits, flat_error *err);
void flat_simple_free(char *text);

/* The first and the third with every argument by reference, as R's .C passes them. x and at are
 * R's matrices: a row for each point, stored column by column. *status receives the result, and the
 * string `message` as much of any cause as it is long. */
void flat_r_eigenvalues(double *res, char *const *kernel, const double *x, const int *n,
                        const int *dim, const double *eps, int *status, char **message);
void flat_r_posterior(double *mean, double *variance, char *const *kernel, const double *x,
                      const double *y, const int *n, const int *dim, const double *eps,
                      const double *noise_var, const double *at, const int *m, int *status,
                      char **message);

FLAT_END_DECLARATIONS

#endif
