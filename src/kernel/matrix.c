#include "kernel/matrix.h"

#include <flint/fmpz_mat.h>
#include <flint/nmod.h>
#include <flint/nmod_mat.h>

#include <flatlimit/number.h>

#include "kernel/evaluate.h"
#include "kernel/points.h"
#include "number/driver.h"
#include "number/parallel.h"
#include "number/support.h"

#define GUARD_BITS 6
/* A value that is still not finite at this precision, beyond the size of the input, is undefined.
 */
#define UNDEFINED_BITS 4096
/* 2^61 - 1, for hashing and for a quick proof of full rank. */
#define PRIME UWORD(2305843009213693951)

/* Two point sets over one denominator, so that differences need no gcd. */
typedef struct
{
    const flat_points *a, *b; /* b is NULL for the diagonal */
    fmpz *integers;           /* those of a, then those of b */
    slong length;
    flat_evaluator evaluator;
    arb_mat_struct *res;
    arb_srcptr factor;
    slong *twin; /* by cell of the triangle: the first cell with the same distance */
} assembly;

static void assembly_init(assembly *s, const flat_kernel *kernel, const flat_points *a,
                          const flat_points *b, const fmpq_t eps, slong prec)
{
    const flat_points *second = b == a ? NULL : b;
    *s = (assembly){.a = a, .b = b, .length = (a->count + (second ? b->count : 0)) * a->dim};
    s->integers = flat_alloc(s->length, sizeof(fmpz));
    fmpq_t unit;
    fmpq_init(unit);
    flat_points_to_integers(s->integers, unit, a, second);
    fmpq_mul(unit, unit, eps);
    flat_evaluator_init(&s->evaluator, kernel, a->dim, unit, prec + GUARD_BITS);
    fmpq_clear(unit);
}

static void assembly_clear(assembly *s)
{
    _fmpz_vec_clear(s->integers, s->length);
    flat_evaluator_clear(&s->evaluator);
    flint_free(s->twin);
}

static const fmpz *row_point(const assembly *s, slong i)
{
    return s->integers + i * s->a->dim;
}

static const fmpz *column_point(const assembly *s, slong i, slong j)
{
    return row_point(s, !s->b ? i : s->b == s->a ? j : s->a->count + j);
}

static slong triangle_cell(slong i, slong j)
{
    return i * (i + 1) / 2 + j;
}

static bool same_distance(const assembly *s, slong one, slong other)
{
    slong n = s->a->count;
    fmpz_t first, second;
    fmpz_init(first);
    fmpz_init(second);
    flat_square_distance(first, row_point(s, one / n), row_point(s, one % n), s->a->dim);
    flat_square_distance(second, row_point(s, other / n), row_point(s, other % n), s->a->dim);
    bool same = fmpz_equal(first, second);
    fmpz_clear(first);
    fmpz_clear(second);
    return same;
}

/* Hashes the squared distances in word arithmetic, and confirms each match exactly. */
static void find_twins(assembly *s)
{
    slong n = s->a->count, dim = s->a->dim, cells = triangle_cell(n, 0);
    int bits = (int) FLINT_BIT_COUNT((ulong) cells) + 1;
    struct
    {
        ulong key;
        slong place; /* 1 + i n + j */
    } *slots = flat_alloc(WORD(1) << bits, sizeof *slots);
    ulong *low = flat_alloc(s->length, sizeof(ulong));
    s->twin = flat_alloc(cells, sizeof(slong));
    for (slong i = 0; i < s->length; i++)
        low[i] = fmpz_fdiv_ui(s->integers + i, PRIME);
    nmod_t mod;
    nmod_init(&mod, PRIME);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
        {
            ulong key = 0;
            for (slong k = 0; k < dim; k++)
            {
                ulong difference = nmod_sub(low[i * dim + k], low[j * dim + k], mod);
                key = nmod_add(key, nmod_mul(difference, difference, mod), mod);
            }
            ulong slot = key * UWORD(0x9E3779B97F4A7C15) >> (FLINT_BITS - bits);
            while (slots[slot].place &&
                   (slots[slot].key != key || !same_distance(s, slots[slot].place - 1, i * n + j)))
                slot = (slot + 1) & ((UWORD(1) << bits) - 1);
            if (!slots[slot].place)
                slots[slot].place = 1 + i * n + j;
            slots[slot].key = key;
            s->twin[triangle_cell(i, j)] = slots[slot].place - 1;
        }
    flint_free(slots);
    flint_free(low);
}

static void evaluate_row(void *context, slong index)
{
    const assembly *s = context;
    slong n = s->a->count, i = n - 1 - index, prec = s->evaluator.prec;
    flat_value value;
    flat_value_init(&value);
    for (slong j = 0; j < (s->a == s->b ? i + 1 : arb_mat_ncols(s->res)); j++)
    {
        if (s->twin && s->twin[triangle_cell(i, j)] != i * n + j)
            continue;
        flat_evaluate(&value, &s->evaluator, row_point(s, i), column_point(s, i, j), false);
        /* Rationals may prove a zero, such as at the very edge of a compact support. */
        if (!value.exact && (!arb_is_finite(value.ball) || arb_contains_zero(value.ball)))
            flat_evaluate(&value, &s->evaluator, row_point(s, i), column_point(s, i, j), true);
        arb_ptr entry = arb_mat_entry(s->res, i, j);
        arb_ptr ball = flat_value_blur(&value, prec);
        if (s->factor)
            arb_mul(entry, ball, s->factor, prec);
        else
            arb_set(entry, ball);
    }
    flat_value_clear(&value);
}

/* Reads only cells that were evaluated, and writes only the others. */
static void copy_row(void *context, slong i)
{
    const assembly *s = context;
    slong n = s->a->count;
    for (slong j = 0; j < n; j++)
    {
        slong row = FLINT_MAX(i, j), column = FLINT_MIN(i, j);
        slong source = s->twin ? s->twin[triangle_cell(row, column)] : row * n + column;
        if (source != i * n + j)
            arb_set(arb_mat_entry(s->res, i, j), arb_mat_entry(s->res, source / n, source % n));
    }
}

static flat_status undefined_at(const assembly *s, slong i, slong j, const fmpq_t eps,
                                flat_error *err)
{
    slong dim = s->a->dim, size = _fmpz_vec_max_bits(s->integers, s->length);
    if (s->evaluator.prec < UNDEFINED_BITS + 4 * (FLINT_ABS(size) + (slong) fmpq_height_bits(eps)))
        return FLAT_FAIL(err, FLAT_UNDECIDED, "an entry is not finite at this precision");
    char *x = flat_number_text(flat_points_at(s->a, i));
    char *y = flat_number_text(s->b ? flat_points_at(s->b, j) : flat_points_at(s->a, i));
    flat_error_set(err,
                   "the kernel \"%.80s\" has no finite value for the points (%.40s%s) and "
                   "(%.40s%s); check the domain of its formula",
                   s->evaluator.kernel->text, x, dim > 1 ? ", .." : "", y, dim > 1 ? ", .." : "");
    flint_free(x);
    flint_free(y);
    return FLAT_INPUT;
}

static flat_status assemble(arb_mat_t res, const flat_kernel *kernel, const flat_points *a,
                            const flat_points *b, const fmpq_t eps, arb_srcptr factor, slong prec,
                            flat_error *err)
{
    slong columns = b ? b->count : 1;
    if (arb_mat_nrows(res) != a->count || arb_mat_ncols(res) != columns || (b && b->dim != a->dim))
        return FLAT_FAIL(err, FLAT_INPUT, "the matrix and the points do not fit together");
    flat_status status = flat_kernel_check(kernel, a->dim, err);
    if (status != FLAT_OK || a->count == 0 || columns == 0)
        return status;

    assembly s;
    assembly_init(&s, kernel, a, b, eps, prec);
    s.res = res;
    s.factor = factor;
    if (a == b && flat_kernel_traits(kernel, a->dim).isotropic)
        find_twins(&s);
    flat_parallel_for(evaluate_row, &s, a->count, (double) columns * 20 * flat_product_cost(prec));
    if (a == b)
        flat_parallel_for(copy_row, &s, a->count, (double) columns * 30);
    for (slong i = 0; i < a->count && status == FLAT_OK; i++)
        for (slong j = 0; j < columns && status == FLAT_OK; j++)
            if (!arb_is_finite(arb_mat_entry(res, i, j)))
                status = undefined_at(&s, i, j, eps, err);
    assembly_clear(&s);
    return status;
}

flat_status flat_kernel_matrix(arb_mat_t res, const flat_kernel *kernel, const flat_points *a,
                               const flat_points *b, const fmpq_t eps, arb_srcptr factor,
                               slong prec, flat_error *err)
{
    return assemble(res, kernel, a, b, eps, factor, prec, err);
}

flat_status flat_kernel_diagonal(arb_mat_t res, const flat_kernel *kernel, const flat_points *a,
                                 const fmpq_t eps, arb_srcptr factor, slong prec, flat_error *err)
{
    return assemble(res, kernel, a, NULL, eps, factor, prec, err);
}

void flat_amplitude(arb_t res, const fmpq_t eps, const fmpq_t p, slong prec)
{
    flat_value value;
    fmpq_t power;
    flat_value_init(&value);
    fmpq_init(power);
    fmpq_neg(power, p);
    flat_value_set_rational(&value, eps);
    flat_value_pow_rational(&value, &value, power, prec + 32);
    flat_value_get_ball(res, &value, prec + GUARD_BITS);
    flat_value_clear(&value);
    fmpq_clear(power);
}

slong flat_rational_rank(const fmpq_mat_t m)
{
    slong rows = fmpq_mat_nrows(m), columns = fmpq_mat_ncols(m);
    fmpz *denominators = flat_alloc(rows, sizeof(fmpz));
    fmpz_mat_t integers;
    nmod_mat_t residues;
    fmpz_mat_init(integers, rows, columns);
    nmod_mat_init(residues, rows, columns, PRIME);
    fmpq_mat_get_fmpz_mat_rowwise(integers, denominators, m);
    fmpz_mat_get_nmod_mat(residues, integers);
    slong rank = nmod_mat_rank(residues);
    if (rank < FLINT_MIN(rows, columns))
        rank = fmpz_mat_rank(integers);
    _fmpz_vec_clear(denominators, rows);
    fmpz_mat_clear(integers);
    nmod_mat_clear(residues);
    return rank;
}

slong flat_kernel_rank(const flat_kernel *kernel, const flat_points *points, const fmpq_t eps)
{
    slong n = points->count;
    assembly s;
    flat_value value;
    fmpq_mat_t exact;
    assembly_init(&s, kernel, points, points, eps, 64);
    flat_value_init(&value);
    fmpq_mat_init(exact, n, n);
    for (slong i = 0; i < n && value.exact; i++)
        for (slong j = 0; j <= i && value.exact; j++)
        {
            flat_evaluate(&value, &s.evaluator, row_point(&s, i), row_point(&s, j), true);
            fmpq_set(fmpq_mat_entry(exact, i, j), value.rational);
            fmpq_set(fmpq_mat_entry(exact, j, i), value.rational);
        }
    slong rank = value.exact ? flat_rational_rank(exact) : n;
    fmpq_mat_clear(exact);
    flat_value_clear(&value);
    assembly_clear(&s);
    return rank;
}

typedef struct
{
    double *res;
    const flat_kernel *kernel;
    const flat_points *a, *b;
    const fmpq *eps, *p;
} doubles_job;

static flat_status try_doubles(void *context, slong prec, slong *missing, flat_error *err)
{
    const doubles_job *job = context;
    arb_mat_t k;
    arb_t amplitude;
    arb_mat_init(k, job->a->count, job->b->count);
    arb_init(amplitude);
    flat_amplitude(amplitude, job->eps, job->p, prec);
    flat_status status = assemble(k, job->kernel, job->a, job->b, job->eps, amplitude, prec, err);
    for (slong i = 0; i < job->a->count && status == FLAT_OK; i++)
        for (slong j = 0; j < job->b->count; j++)
        {
            arb_srcptr entry = arb_mat_entry(k, i, j);
            job->res[i * job->b->count + j] = arf_get_d(arb_midref(entry), ARF_RND_NEAR);
            if (arb_rel_accuracy_bits(entry) < 96 && flat_ball_exponent(entry) > -1100)
                status = FLAT_UNDECIDED;
        }
    *missing = 0;
    arb_mat_clear(k);
    arb_clear(amplitude);
    return status;
}

flat_status flat_kernel_doubles(double *res, const flat_kernel *kernel, const flat_points *a,
                                const flat_points *b, const fmpq_t eps, const fmpq_t p,
                                flat_error *err)
{
    doubles_job job = {res, kernel, a, b, eps, p};
    return flat_climb(try_doubles, &job, 114, (double) a->count * (double) b->count, err);
}
