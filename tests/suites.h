/* What the Check suites share. FLAT_SEED changes the random problems, and FLAT_ROUNDS multiplies
 * their number. A failure names its round, which with the seed gives the same problem again. */
#ifndef FLAT_TESTS_H
#define FLAT_TESTS_H

#include <check.h>
#include <flint/fmpq_mat.h>

#include <flatlimit/flatlimit.h>

#include "core/support.h"

void add_number_tests(TCase *tests);
void add_product_tests(TCase *tests);
void add_eigen_tests(TCase *tests);
void add_solver_tests(TCase *tests);
void add_root_tests(TCase *tests);
void add_series_tests(TCase *tests);
void add_elimination_tests(TCase *tests);
void add_kernel_tests(TCase *tests);
void add_spectrum_tests(TCase *tests);
void add_limit_tests(TCase *tests);
void add_regression_tests(TCase *tests);
void add_regime_tests(TCase *tests);
void add_route_tests(TCase *tests);
void add_posterior_tests(TCase *tests);
void add_markov_tests(TCase *tests);
void add_low_rank_tests(TCase *tests);
void add_many_rows_tests(TCase *tests);
void add_gradient_tests(TCase *tests);
void add_observed_tests(TCase *tests);
void add_dpp_tests(TCase *tests);
void add_language_tests(TCase *tests);
void add_sample_tests(TCase *tests);
void add_stencil_tests(TCase *tests);
void add_search_tests(TCase *tests);
void add_split_tests(TCase *tests);
void add_interface_tests(TCase *tests);
void add_table_tests(TCase *tests);
void add_request_tests(TCase *tests);
void add_cancel_tests(TCase *tests);
void add_sizes_tests(TCase *tests);
void add_sites_tests(TCase *tests);
void add_truth_tests(TCase *tests);

int rounds(int usual);
void seed_round(int round);

/* Uniform on low..high. */
slong random_between(slong low, slong high);
void random_integer(fmpz_t res, slong bits);

/* A multiple of 1/1000 in [-1, 1]. */
void random_rational(fmpq_t res);

/* Initialises distinct random points, ascending on a line. */
void random_points(flat_points *res, slong count, slong dim);

#define COUNT(array) ((int) (sizeof(array) / sizeof *(array)))
#define RANDOM_CHOICE(array) (array)[random_between(0, COUNT(array) - 1)]

/* A problem that owns its kernel, points and data. */
typedef struct
{
    flat_kernel *kernel;
    flat_points points, y, at;
    flat_problem problem;
    flat_data data;
    fmpq_t noise;
    flat_report *report;
    flat_error err;
} fixture;

/* The points are a list, a design or NULL for none yet; eps is a list or NULL. */
void fixture_init(fixture *f, const char *kernel, const char *points, const char *eps);
void fixture_clear(fixture *f);

/* Adds random y and three random prediction points, with that p and noise. */
void fixture_observe(fixture *f, const char *p, const char *noise);

void read_points(flat_points *res, const char *text);
const flat_field *field_of(const flat_block *block, const char *name);

/* The ball holds x, and is narrow enough for that to mean something. */
void assert_encloses(const arb_t ball, const fmpq_t x, slong bits);

/* Two balls overlap, and both are that narrow. */
void assert_agree(const arb_t a, const arb_t b, slong bits);

#define ASSERT_OK(f, call) ck_assert_msg((call) == FLAT_OK, "%s", (f).err.message)

#endif
