#include "linalg/solver.h"
#include "suites.h"

/* At every precision a ball that is given holds the exact value, and at a high one it is narrow. */
START_TEST(forms_and_determinant_hold_the_exact_values)
{
    seed_round(_i);
    slong n = random_between(1, 24), prec = _i % 2 ? 700 : random_between(2, 200), missing;
    slong style = random_between(0, 2), bits = prec == 700 ? 300 : -100000;
    fmpq_mat_t m, rows, columns, solution, exact;
    fmpq_t determinant;
    arb_mat_t balls, vectors, forms;
    flat_solver s;
    fmpq_mat_init(m, n, n);
    fmpq_mat_init(rows, 3, n);
    fmpq_mat_init(columns, n, 3);
    fmpq_mat_init(solution, n, 3);
    fmpq_mat_init(exact, 3, 3);
    fmpq_init(determinant);
    arb_mat_init(balls, n, n);
    arb_mat_init(vectors, 3, n);
    arb_mat_init(forms, 3, 3);
    flat_solver_init(&s);
    for (slong i = 0; i < n; i++)
    {
        for (slong j = 0; j <= i; j++)
        {
            fmpq_set_si(fmpq_mat_entry(m, i, j), 1, (ulong) (i + j + 1));
            if (style > 0)
                fmpq_set_si(fmpq_mat_entry(m, i, j),
                            style == 2 && i == j ? 0 : random_between(1, 99999), 7);
            fmpq_set(fmpq_mat_entry(m, j, i), fmpq_mat_entry(m, i, j));
        }
        for (slong k = 0; k < 3; k++)
            random_rational(fmpq_mat_entry(rows, k, i));
    }
    fmpq_mat_transpose(columns, rows);
    arb_mat_set_fmpq_mat(balls, m, prec);
    arb_mat_set_fmpq_mat(vectors, rows, prec);
    bool solvable = fmpq_mat_solve(solution, m, columns);
    flat_status status = flat_solver_factor(&s, balls, prec, &missing, nullptr);
    ck_assert(status == FLAT_OK ? solvable : !solvable || prec < 700);
    if (status == FLAT_OK)
    {
        flat_images images = flat_solver_images(&s, vectors),
                    units = flat_solver_unit_images(&s, n);
        fmpq_mat_mul(exact, rows, solution);
        flat_solver_forms(forms, &s, &images, &images);
        for (slong cell = 0; cell < 9; cell++)
            assert_encloses(arb_mat_entry(forms, cell / 3, cell % 3),
                            fmpq_mat_entry(exact, cell / 3, cell % 3), bits);
        arb_ptr x = arb_mat_entry(forms, 0, 0);
        for (slong i = 0; i < n; i++)
        {
            flat_solver_form(x, &s, &units, i, &images, 0);
            assert_encloses(x, fmpq_mat_entry(solution, i, 0), bits);
        }
        fmpq_mat_det(determinant, m);
        arb_exp(x, s.logdet, 2000);
        arb_mul_si(x, x, s.negatives % 2 ? -1 : 1, 2000);
        assert_encloses(x, determinant, bits);
        flat_images_free(&images);
        flat_images_free(&units);
    }
    flat_solver_clear(&s);
    fmpq_mat_clear(m);
    fmpq_mat_clear(rows);
    fmpq_mat_clear(columns);
    fmpq_mat_clear(solution);
    fmpq_mat_clear(exact);
    fmpq_clear(determinant);
    arb_mat_clear(balls);
    arb_mat_clear(vectors);
    arb_mat_clear(forms);
}

void add_solver_tests(TCase *tests)
{
    tcase_add_loop_test(tests, forms_and_determinant_hold_the_exact_values, 0, rounds(120));
}
