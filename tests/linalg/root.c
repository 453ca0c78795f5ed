#include "linalg/balls.h"
#include "suites.h"

/* An exact semidefinite matrix: plain, singular, graded, or with one eigenvalue many times. */
static void random_root(arb_mat_t res, int shape)
{
    slong n = arb_mat_nrows(res), rank = shape % 2 ? n / 3 + 1 : n;
    arb_mat_t half, turned;
    arb_mat_init(half, n, rank);
    arb_mat_init(turned, rank, n);
    for (slong cell = 0; cell < n * rank; cell++)
    {
        arb_ptr entry = arb_mat_entry(half, cell / rank, cell % rank);
        arb_set_si(entry, 2 * random_between(-500, 499) + 1);
        arb_mul_2exp_si(entry, entry, -10 - (shape == 2 ? 3 * (cell % rank) : 0));
    }
    arb_mat_transpose(turned, half);
    arb_mat_mul_classical(res, half, turned, 4000);
    for (slong i = 0; shape == 3 && i < n; i++)
        arb_add_ui(arb_mat_entry(res, i, i), arb_mat_entry(res, i, i), 1, 4000);
    arb_mat_scalar_mul_2exp_si(res, res, random_between(-300, 300));
    arb_mat_clear(half);
    arb_mat_clear(turned);
}

/* With a blur, the square is off centre in its balls. */
START_TEST(the_root_of_a_square_is_enclosed)
{
    static const slong precisions[] = {2, 64, 100, 128, 129, 400};
    seed_round(_i);
    slong n = _i % 5 ? random_between(1, 12) : random_between(33, 50);
    slong prec = RANDOM_CHOICE(precisions), blur = _i % 3 ? 0 : random_between(20, 120);
    arb_mat_t root, square, z, images;
    mag_t size;
    arb_mat_init(root, n, n);
    arb_mat_init(square, n, n);
    arb_mat_init(z, 2, n);
    arb_mat_init(images, 2, n);
    mag_init(size);
    random_root(root, _i % 4);
    arb_mat_mul_classical(square, root, root, 4000);
    arb_mat_bound_frobenius_norm(size, root);
    for (slong i = 0; i < n; i++)
    {
        arb_ptr entry = arb_mat_entry(square, i, i);
        if (blur)
        {
            arb_get_mag(arb_radref(entry), entry);
            mag_mul_2exp_si(arb_radref(entry), arb_radref(entry), -2 * blur);
            arb_get_lbound_arf(arb_midref(entry), entry, ARF_PREC_EXACT);
        }
        arb_set_si(arb_mat_entry(z, 0, i), random_between(-3, 3));
        arb_set_si(arb_mat_entry(z, 1, i), i == 0);
    }
    arb_mat_mul_classical(images, z, root, 4000);
    ck_assert(flat_balls_root_times(z, square, prec));
    ck_assert_msg(arb_mat_contains(z, images), "round %d", _i);
    mag_mul_2exp_si(size, size, 30 - (blur ? FLINT_MIN(blur, prec) : prec));
    for (slong i = 0; i < n; i++)
        ck_assert_msg(mag_cmp(arb_radref(arb_mat_entry(z, 0, i)), size) <= 0, "round %d", _i);
    arb_mat_clear(root);
    arb_mat_clear(square);
    arb_mat_clear(z);
    arb_mat_clear(images);
    mag_clear(size);
}
END_TEST

void add_root_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_root_of_a_square_is_enclosed, 0, rounds(60));
}
