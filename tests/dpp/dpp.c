#include <math.h>
#include <string.h>

#include "suites.h"

static constexpr int POINTS = 5;
static constexpr int SUBSETS = 10;

/* In the limit on a line, three points are drawn by their squared Vandermonde determinant if the
 * kernel is smooth, and by the product of their gaps if it is exp(-t). */
static void subset_weight(fmpq_t res, const fmpq *x, const slong *rows, bool smooth)
{
    fmpq_t gap;
    fmpq_init(gap);
    fmpq_one(res);
    for (int k = 0; k < (smooth ? 3 : 2); k++)
    {
        fmpq_sub(gap, x + rows[(k + 1) % 3], x + rows[k]);
        fmpq_mul(res, res, gap);
    }
    if (smooth)
        fmpq_mul(res, res, res);
    fmpq_clear(gap);
}

static void list_subsets(flat_subset *subsets, slong (*rows)[3])
{
    slong count = 0;
    for (slong code = 0; code < (slong) POINTS * POINTS * POINTS; code++)
    {
        slong a = code / POINTS / POINTS, b = code / POINTS % POINTS, c = code % POINTS;
        if (a >= b || b >= c)
            continue;
        memcpy(rows[count], (slong[]){a, b, c}, sizeof *rows);
        subsets[count] = (flat_subset){rows[count], 3};
        count++;
    }
}

START_TEST(fixed_size_limits_have_their_closed_forms_and_samples_follow_them)
{
    seed_round(_i);
    bool smooth = _i % 2;
    slong rows[SUBSETS][3];
    flat_subset subsets[SUBSETS];
    fmpq *weights = flat_rationals_new(SUBSETS + 2), *total = weights + SUBSETS, *first = total + 1;
    fixture f;
    fixture_init(&f, smooth ? "iq" : "exponential", nullptr, "0");
    random_points(&f.points, POINTS, 1);
    list_subsets(subsets, rows);
    flat_dpp_options options = {3, subsets, SUBSETS, 4000, (ulong) _i};
    ASSERT_OK(f, flat_dpp(&f.report, &f.problem, &options, &f.err));
    for (slong k = 0; k < SUBSETS; k++)
    {
        subset_weight(weights + k, f.points.x, rows[k], smooth);
        fmpq_add(total, total, weights + k);
    }
    for (slong k = 0; k < SUBSETS; k++)
    {
        fmpq_div(weights + k, weights + k, total);
        assert_encloses(field_of(f.report->results, "probabilities")->balls + k, weights + k, 66);
        if (rows[k][0] == 0)
            fmpq_add(first, first, weights + k);
        double expected = fmpq_get_d(weights + k) * (double) options.samples, seen = 0;
        const flat_field *samples = field_of(f.report->results, "samples");
        const char *name = field_of(f.report->results, "subsets")->text[k];
        for (slong i = 0; i < options.samples; i++)
            seen += strcmp(samples->text[i], name) == 0;
        ck_assert_double_le(fabs(seen - expected), 5 * sqrt(expected) + 3);
    }
    assert_encloses(field_of(f.report->results, "inclusion")->balls, first, 66);
    flat_rationals_free(weights, SUBSETS + 2);
    fixture_clear(&f);
}

/* The marginal kernel L (L + I)^-1 is the smoother of a regression with unit noise. */
START_TEST(inclusion_is_the_diagonal_of_the_smoother)
{
    static const char *const kernels[] = {"gaussian", "matern(nu=3/2)"}, *const powers[] = {
                                                                             "0", "2", "3", "4"};
    seed_round(_i);
    fixture f;
    flat_report *regression;
    fixture_init(&f, RANDOM_CHOICE(kernels), _i % 3 ? "random(9, dim=2)" : "grid(3,3)",
                 _i % 2 ? "0" : "1e-3");
    fixture_observe(&f, RANDOM_CHOICE(powers), "1");
    ASSERT_OK(f, flat_dpp(&f.report, &f.problem, &(flat_dpp_options){}, &f.err));
    ASSERT_OK(f, flat_regress(&regression, &f.problem, &f.data,
                              &(flat_regress_options){.smoother = true}, &f.err));
    for (slong i = 0; i < 9; i++)
        ck_assert_str_eq(field_of(f.report->results, "inclusion")->text[i],
                         field_of(regression->results, "smoother")->text[10 * i]);
    flat_report_free(regression);
    fixture_clear(&f);
}

void add_dpp_tests(TCase *tests)
{
    tcase_add_loop_test(tests, fixed_size_limits_have_their_closed_forms_and_samples_follow_them, 0,
                        rounds(6));
    tcase_add_loop_test(tests, inclusion_is_the_diagonal_of_the_smoother, 0, rounds(24));
}
