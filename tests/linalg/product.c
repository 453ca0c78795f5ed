#include <fenv.h>

#include "linalg/cholesky.h"
#include "suites.h"

static flat_fixed random_matrix(slong rows, slong columns)
{
    static const slong sizes[] = {2, 30, 64, 150, 150, 700, 1500, 3000, 3000, 9000};
    flat_fixed m = flat_fixed_new(rows, columns);
    slong bits = RANDOM_CHOICE(sizes), zeros = random_between(0, 3) ? 0 : random_between(1, 200);
    bool triangular = random_between(0, 2) == 0, graded = random_between(0, 2) == 0;
    /* Equal signs and full digits make every sum, and all that is left out, as large as can be. */
    bool full = random_between(0, 2) == 0;
    for (slong i = 0; i < rows; i++)
        for (slong j = 0; j < (triangular ? FLINT_MIN(i + 1, columns) : columns); j++)
        {
            fmpz *entry = flat_fixed_at(m, i, j);
            slong here = graded ? bits - bits * i / rows : bits;
            fmpz_one_2exp(entry, (ulong) here);
            fmpz_sub_ui(entry, entry, 1);
            if (!full)
                random_integer(entry, here);
            flat_shift(entry, entry, zeros);
        }
    return m;
}

START_TEST(products_are_within_their_ulps)
{
    seed_round(_i);
    slong rows = random_between(0, 50), length = random_between(0, 90);
    bool square = random_between(0, 2) == 0;
    flat_fixed a = random_matrix(rows, length);
    flat_fixed b = square ? a : random_matrix(random_between(1, 50), length);
    flat_fixed c = flat_fixed_new(a.rows, b.rows);
    int *signs = flat_alloc(length, sizeof(int));
    for (slong k = 0; k < length; k++)
        signs[k] = random_between(0, 1) ? 1 : -1;
    slong shift = random_between(0, flat_fixed_bits(a) + flat_fixed_bits(b) + 70);
    flat_product how = {random_between(0, 7) ? shift : 0, random_between(0, 1) ? signs : nullptr,
                        square, (int) random_between(-1, 1)};
    static const int modes[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    int mode = RANDOM_CHOICE(modes);
    fesetround(mode);
    flat_fixed_mul(c, a, b, how);
    ck_assert_int_eq(fegetround(), mode);
    fesetround(FE_TONEAREST);

    fmpz_t error;
    fmpz_init(error);
    for (slong i = 0; i < a.rows; i++)
        for (slong j = 0; j < (square ? i + 1 : b.rows); j++)
        {
            flat_shift(error, flat_fixed_at(c, i, j), how.shift);
            fmpz_mul_si(error, error, how.accumulate < 0 ? 1 : -1);
            for (slong k = 0; k < length; k++)
                (how.signs && signs[k] < 0 ? fmpz_submul : fmpz_addmul)(
                    error, flat_fixed_at(a, i, k), flat_fixed_at(b, j, k));
            if (flat_bits(error) > (how.shift ? how.shift + 1 : 0))
                ck_abort_msg("entry (%ld, %ld) is off by 2^%ld ulps", i, j,
                             flat_bits(error) - how.shift);
        }
    fmpz_clear(error);
    flint_free(signs);
    flat_fixed_free(&a);
    if (!square)
        flat_fixed_free(&b);
    flat_fixed_free(&c);
}

/* Entry (i, j) of T K T^T. */
static void transformed_entry(arb_t res, const arb_mat_t k, const flat_pivot *i,
                              const flat_pivot *j)
{
    arb_zero(res);
    for (int a = 0; a < 2; a++)
        for (int b = 0; b < 2; b++)
            arb_addmul_si(res, arb_mat_entry(k, a ? i->partner : i->row, b ? j->partner : j->row),
                          (slong) (a ? i->partner_sign : 1) * (b ? j->partner_sign : 1),
                          ARF_PREC_EXACT);
}

/* The residual is formed exactly. Its largest entry is at most its 2-norm, and no less than 1/n of
 * it. */
START_TEST(the_factorisation_is_within_its_bound)
{
    seed_round(_i);
    slong n = random_between(1, 40), prec = random_between(2, 400), style = random_between(0, 2);
    arb_mat_t k;
    arb_t residual, term;
    flat_cholesky c;
    arb_mat_init(k, n, n);
    arb_init(residual);
    arb_init(term);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
        {
            arb_ptr entry = arb_mat_entry(k, i, j);
            arb_set_si(entry, style == 1 && i == j ? 0
                              : style == 2         ? 1
                                                   : random_between(-999, 999));
            arb_div_si(entry, entry, i + j + 1, 600);
            arb_get_mid_arb(entry, entry);
            arb_set(arb_mat_entry(k, j, i), entry);
        }
    flat_cholesky_init(&c, n);
    ck_assert(flat_cholesky_set(&c, k, prec));
    flat_cholesky_run(&c, n, true);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
        {
            transformed_entry(residual, k, c.pivot + i, c.pivot + j);
            for (slong m = 0; m < FLINT_MIN(j + 1, c.rank); m++)
            {
                arb_set_fmpz(term, flat_fixed_at(c.a, i, m));
                arb_mul_fmpz(term, term, flat_fixed_at(c.a, j, m), ARF_PREC_EXACT);
                arb_mul_2exp_si(term, term, 2 * c.exponent[m]);
                arb_submul_si(residual, term, c.sign[m], ARF_PREC_EXACT);
            }
            if (arf_cmpabs_mag(arb_midref(residual), c.error) > 0)
                ck_abort_msg("entry (%ld, %ld) of the residual is past the bound", i, j);
        }
    ck_assert_int_le(flat_mag_exponent(c.error), (c.rank == n ? 24 : 64) - prec);
    flat_cholesky_clear(&c);
    arb_mat_clear(k);
    arb_clear(residual);
    arb_clear(term);
}

void add_product_tests(TCase *tests)
{
    tcase_add_loop_test(tests, products_are_within_their_ulps, 0, rounds(200));
    tcase_add_loop_test(tests, the_factorisation_is_within_its_bound, 0, rounds(60));
}
