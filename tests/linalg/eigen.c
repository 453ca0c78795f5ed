#include <stdlib.h>

#include "linalg/certificate.h"
#include "linalg/eigensolver.h"
#include "suites.h"

/* K = Q^T diag(values) Q for a rational orthogonal Q, so the whole answer is known exactly. */
typedef struct
{
    slong n, rank;
    fmpq *values;
    fmpq_mat_t q, k;
} known;

static int descending(const void *a, const void *b)
{
    return fmpq_cmp(b, a);
}

static void reflect(fmpq_mat_t q, slong n)
{
    fmpq_mat_t mirror;
    slong v[64], square = 0;
    fmpq_mat_init(mirror, n, n);
    for (slong i = 0; i < n; square += v[i] * v[i], i++)
        v[i] = random_between(1, 9) * (i % 2 ? 1 : -1);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j < n; j++)
            fmpq_set_si(fmpq_mat_entry(mirror, i, j), (i == j) * square - 2 * v[i] * v[j],
                        (ulong) square);
    fmpq_mat_mul(q, q, mirror);
    fmpq_mat_clear(mirror);
}

/* Graded, and if `wild` also with negative, zero, equal and nearly equal values. */
static void known_init(known *m, slong n, bool wild)
{
    fmpq_mat_t scaled, transpose;
    slong grading = random_between(0, 2) ? random_between(0, 90) : 0;
    *m = (known){.n = n, .values = flat_rationals_new(n)};
    fmpq_mat_init(m->q, n, n);
    fmpq_mat_init(m->k, n, n);
    fmpq_mat_init(scaled, n, n);
    fmpq_mat_init(transpose, n, n);
    for (slong i = 0; i < n; i++)
    {
        fmpq *value = m->values + i;
        slong kind = wild && i > 0 ? random_between(0, 9) : 9;
        fmpq_set_si(
            value, kind == 0 ? 0 : (kind == 1 ? -1 : 1) * (1000 * i + random_between(1, 999)), 997);
        fmpq_div_2exp(value, value, (ulong) (grading * i));
        if (kind >= 2 && kind <= 4)
        {
            fmpq_div_2exp(value, value - 1, (ulong) random_between(10, 110));
            fmpq_mul_si(value, value, kind > 2);
            fmpq_add(value, value, value - 1);
        }
        m->rank += !fmpq_is_zero(value);
    }
    qsort(m->values, (size_t) n, sizeof(fmpq), descending);
    fmpq_mat_one(m->q);
    reflect(m->q, n);
    reflect(m->q, n);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j < n; j++)
            fmpq_mul(fmpq_mat_entry(scaled, i, j), fmpq_mat_entry(m->q, i, j), m->values + i);
    fmpq_mat_transpose(transpose, m->q);
    fmpq_mat_mul(m->k, transpose, scaled);
    fmpq_mat_clear(scaled);
    fmpq_mat_clear(transpose);
}

static void known_clear(known *m)
{
    flat_rationals_free(m->values, m->n);
    fmpq_mat_clear(m->q);
    fmpq_mat_clear(m->k);
}

static flat_status exact_matrix(arb_mat_t res, void *context, slong prec, flat_error *)
{
    arb_mat_set_fmpq_mat(res, context, prec);
    return FLAT_OK;
}

/* Compares projectors, which do not depend on the basis. */
static void assert_same_space(const flat_eigen *e, const known *m, slong first, slong bits)
{
    fmpq_t exact;
    arb_t ball;
    fmpq_init(exact);
    arb_init(ball);
    for (slong i = 0; i < e->n; i++)
        for (slong j = 0; j <= i; j++)
        {
            fmpq_zero(exact);
            arb_zero(ball);
            for (slong k = first; k < flat_eigen_group_end(e, first); k++)
            {
                fmpq_addmul(exact, fmpq_mat_entry(m->q, k, i), fmpq_mat_entry(m->q, k, j));
                arb_addmul(ball, arb_mat_entry(e->vectors, k, i), arb_mat_entry(e->vectors, k, j),
                           2000);
            }
            assert_encloses(ball, exact, bits);
        }
    fmpq_clear(exact);
    arb_clear(ball);
}

START_TEST(enclosures_hold_the_exact_spectrum_and_are_narrow)
{
    seed_round(_i);
    known m;
    flat_eigen e;
    known_init(&m, random_between(1, _i % 10 ? 9 : 30), true);
    flat_eigen_init(&e);
    flat_eigen_goal goal = {random_between(2, 300), 10, _i % 2};
    flat_symmetric problem = {.n = m.n, .context = m.k, .matrix = exact_matrix, .max_rank = m.rank};
    ck_assert_int_eq(flat_eigen_solve(&e, &problem, &goal, nullptr), FLAT_OK);
    for (slong i = 0; i < m.n; i++)
    {
        assert_encloses(e.values + i, m.values + i, goal.bits);
        ck_assert_int_eq(arb_is_zero(e.values + i), fmpq_is_zero(m.values + i));
    }
    if (goal.vectors && goal.bits > 200)
    {
        ck_assert(flat_eigen_standardise(&e, goal.digits, 2000));
        for (slong first = 0; first < m.n; first = flat_eigen_group_end(&e, first))
            assert_same_space(&e, &m, first, goal.bits - 100);
    }
    flat_eigen_clear(&e);
    known_clear(&m);
}

/* Kahan's matrix makes the pivoted factor too ill-conditioned for doubles. Its determinant is
 * known. */
START_TEST(an_ill_conditioned_factor_takes_the_shifted_route)
{
    const slong n = 110;
    fmpq_mat_t l, transpose, k;
    fmpq_t scale, ratio, determinant;
    flat_eigen e;
    fmpq_mat_init(l, n, n);
    fmpq_mat_init(transpose, n, n);
    fmpq_mat_init(k, n, n);
    fmpq_init(scale);
    fmpq_init(ratio);
    fmpq_init(determinant);
    flat_eigen_init(&e);
    fmpq_one(scale);
    fmpq_one(determinant);
    for (slong j = 0; j < n; j++)
    {
        for (slong i = j; i < n; i++)
        {
            fmpq_set_si(ratio, i == j ? 2 : -1, 2);
            fmpq_mul(fmpq_mat_entry(l, i, j), scale, ratio);
        }
        fmpq_mul(determinant, determinant, scale);
        fmpq_set_si(ratio, 3, 4);
        fmpq_mul(scale, scale, ratio);
    }
    fmpq_mul(determinant, determinant, determinant);
    fmpq_mat_transpose(transpose, l);
    fmpq_mat_mul(k, l, transpose);
    flat_symmetric problem = {.n = n, .context = k, .matrix = exact_matrix, .max_rank = n};
    ck_assert_int_eq(flat_eigen_solve(&e, &problem, &(flat_eigen_goal){60, 10}, nullptr), FLAT_OK);
    for (slong i = 1; i < n; i++)
        arb_mul(e.values, e.values, e.values + i, 200);
    assert_encloses(e.values, determinant, 50);
    flat_eigen_clear(&e);
    fmpq_mat_clear(l);
    fmpq_mat_clear(transpose);
    fmpq_mat_clear(k);
    fmpq_clear(scale);
    fmpq_clear(ratio);
    fmpq_clear(determinant);
}

enum
{
    ROTATION,
    FACTOR,
    LAST_STEP,
    SPOILT_PARTS
};

/* An entry is moved by 2^-damage. Gross damage must fail, and slight damage must widen the balls,
 * which have to hold the eigenvalues all the same if only the rotation was touched. */
START_TEST(a_spoilt_factor_or_rotation_fails_the_certificate)
{
    seed_round(_i);
    const slong prec = 170, part = _i % SPOILT_PARTS, damage = _i % 2 ? 0 : random_between(30, 100);
    known m;
    arb_mat_t k;
    flat_cholesky c;
    flat_factor f;
    flat_rotation r;
    flat_certificate certificate;
    fmpz_t offset;
    known_init(&m, random_between(2, 9), false);
    arb_mat_init(k, m.n, m.n);
    arb_mat_set_fmpq_mat(k, m.k, 1500);
    flat_cholesky_init(&c, m.n);
    flat_cholesky_set(&c, k, 1500);
    flat_cholesky_run(&c, m.n, true);
    flat_factor_init_cholesky(&f, &c, prec);
    flat_rotation_init(&r, &f);
    flat_certificate_init(&certificate, m.n);
    ck_assert(flat_rotation_approx_find(&r, &f, false));
    ck_assert(flat_certificate_prove(&certificate, &f, &r));
    ck_assert_int_lt(flat_mag_exponent(certificate.relative), 30 - prec);

    fmpz_init(offset);
    fmpz_one_2exp(offset, (ulong) (prec - damage));
    flat_fixed_shift(r.step, r.step, -10 * prec);
    flat_fixed_shift(r.y_step, r.y_step, -10 * prec);
    flat_fixed spoilt[SPOILT_PARTS][2] = {{r.w, r.y}, {f.l, f.l}, {r.step, r.y_step}};
    for (int copy = 0; copy < 2; copy++)
        for (slong j = 0; j < (part == LAST_STEP ? 1 : m.n); j++)
            fmpz_add(flat_fixed_at(spoilt[part][copy], 0, j),
                     flat_fixed_at(spoilt[part][copy], 0, j), offset);
    flat_rotation_measure(&r, &f, prec);
    r.deferred = part == LAST_STEP;
    bool proved = flat_certificate_prove(&certificate, &f, &r);
    ck_assert(proved == (damage > 0));
    ck_assert_int_gt(flat_mag_exponent(certificate.relative), -damage - 12);
    for (slong i = 0; proved && part != FACTOR && i < m.n; i++)
        assert_encloses(certificate.values + i, m.values + i, damage - 20);
    fmpz_clear(offset);
    flat_certificate_clear(&certificate);
    flat_rotation_clear(&r);
    flat_factor_clear(&f);
    flat_cholesky_clear(&c);
    arb_mat_clear(k);
    known_clear(&m);
}

void add_eigen_tests(TCase *tests)
{
    tcase_add_loop_test(tests, enclosures_hold_the_exact_spectrum_and_are_narrow, 0, rounds(200));
    tcase_add_test(tests, an_ill_conditioned_factor_takes_the_shifted_route);
    tcase_add_loop_test(tests, a_spoilt_factor_or_rotation_fails_the_certificate, 0, rounds(60));
}
