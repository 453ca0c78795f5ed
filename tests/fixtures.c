#include "suites.h"

void random_integer(fmpz_t res, slong bits)
{
    fmpz_zero(res);
    /* Runs of ones and zeros find the carries that uniform bits miss. */
    slong style = random_between(0, 7);
    for (slong left = bits; left > 0; left -= 30)
    {
        slong width = FLINT_MIN(left, 30), all = (WORD(1) << width) - 1;
        fmpz_mul_2exp(res, res, (ulong) width);
        fmpz_add_si(res, res,
                    style == 0   ? all
                    : style == 1 ? all * random_between(0, 1)
                                 : random_between(0, all));
    }
    if (random_between(0, 1))
        fmpz_neg(res, res);
}

void random_rational(fmpq_t res)
{
    fmpq_set_si(res, random_between(-1000, 1000), 1000);
}

void random_points(flat_points *res, slong count, slong dim)
{
    flat_points_init(res, count, dim);
    for (slong i = 0, first = -1000; i < count; i++)
    {
        for (slong k = 1; k < dim; k++)
            random_rational(flat_points_at(res, i) + k);
        first += random_between(1, 2000 / count + 1);
        fmpq_set_si(flat_points_at(res, i), first, 1000);
    }
}

void read_points(flat_points *res, const char *text)
{
    flat_error err;
    ck_assert_msg(flat_points_parse(res, text, &err) == FLAT_OK, "%s", err.message);
}

void fixture_init(fixture *f, const char *kernel, const char *points, const char *eps)
{
    *f = (fixture){};
    ASSERT_OK(*f, flat_kernel_parse(&f->kernel, kernel, false, &f->err));
    flat_problem_init(&f->problem, f->kernel, &f->points);
    fmpq_init(f->noise);
    if (points)
        read_points(&f->points, points);
    if (eps)
        ASSERT_OK(*f, flat_list_parse(&f->problem.eps, eps, &f->err));
}

void fixture_observe(fixture *f, const char *p, const char *noise)
{
    flat_points_init(&f->y, f->points.count, 1);
    flat_points_init(&f->at, 3, f->points.dim);
    for (slong i = 0; i < f->points.count; i++)
        fmpq_set_si(f->y.x + i, random_between(-1000000, 1000000), 999983);
    for (slong i = 0; i < 3 * f->points.dim; i++)
        fmpq_set_si(f->at.x + i, 2 * random_between(-1200, 1200) + 1, 2000);
    ASSERT_OK(*f, flat_number_parse(f->problem.p, p, &f->err));
    ASSERT_OK(*f, flat_number_parse(f->noise, noise, &f->err));
    f->data = (flat_data){.y = &f->y, .noise = f->noise, .noise_count = 1, .at = &f->at};
}

void fixture_clear(fixture *f)
{
    flat_report_free(f->report);
    flat_problem_clear(&f->problem);
    flat_kernel_free(f->kernel);
    flat_points_clear(&f->points);
    flat_points_clear(&f->y);
    flat_points_clear(&f->at);
    fmpq_clear(f->noise);
}

const flat_field *field_of(const flat_block *block, const char *name)
{
    const flat_field *field = flat_block_find(block, name);
    ck_assert_msg(field, "no field %s", name);
    return field;
}

static bool is_narrow(const arb_t ball, slong bits)
{
    return arb_contains_zero(ball) ? mag_cmp_2exp_si(arb_radref(ball), -bits) <= 0
                                   : arb_rel_accuracy_bits(ball) >= bits;
}

void assert_encloses(const arb_t ball, const fmpq_t x, slong bits)
{
    if (!arb_contains_fmpq(ball, x) || !is_narrow(ball, bits))
        ck_abort_msg("%s is no narrow ball around %s", arb_get_str(ball, 40, 0),
                     flat_number_text(x));
}

void assert_agree(const arb_t a, const arb_t b, slong bits)
{
    if (!arb_overlaps(a, b) || !is_narrow(a, bits) || !is_narrow(b, bits))
        ck_abort_msg("%s and %s do not agree narrowly", arb_get_str(a, 40, 0),
                     arb_get_str(b, 40, 0));
}
