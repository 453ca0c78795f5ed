#include "linalg/eigensolver.h"

#include "core/cancel.h"
#include "core/driver.h"
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/certificate.h"

/* Matrices of the working precision that are alive at once, at most. */
static constexpr int FACTOR_MATRICES = 3;
static constexpr int ROTATION_MATRICES = 12;

/* An expected eigenvalue is followed this many times further than one that may be zero. */
static constexpr int PATIENCE = 4;

/* In the order they are tried. A shift makes L well conditioned, at the price of the grading. */
typedef enum
{
    OWN_FACTOR,
    DIRECT,
    SHIFTED
} route;

typedef struct
{
    const flat_symmetric *problem;
    const flat_eigen_goal *goal;
    flat_eigen *e;
    route route;
    slong max_rank;
    bool rank_asked;
    slong zero_bits; /* what is below 2^-zero_bits may be left undecided; 0 if nothing may */
    slong prec;      /* of the factor */
    slong extra;     /* bits beyond that for the factorisation */
    arb_t shift;
    flat_factor factor;
} solver;

void flat_eigen_init(flat_eigen *e)
{
    *e = (flat_eigen){};
    arb_mat_init(e->vectors, 0, 0);
}

void flat_eigen_clear(flat_eigen *e)
{
    flat_balls_free(e->values, e->n);
    flint_free(e->group);
    arb_mat_clear(e->vectors);
}

void flat_eigen_reset(flat_eigen *e, slong n, slong length)
{
    flat_eigen_clear(e);
    *e = (flat_eigen){.n = n, .values = flat_balls_new(n)};
    arb_mat_init(e->vectors, length ? n : 0, length);
    if (length)
        e->group = flat_alloc(n, sizeof(slong));
}

void flat_eigen_resize(flat_eigen *e, slong n)
{
    flat_eigen first;
    flat_eigen_init(&first);
    flat_eigen_reset(&first, n, e->group ? arb_mat_ncols(e->vectors) : 0);
    first.zero_digits = e->zero_digits;
    first.singular = e->singular;
    _arb_vec_swap(first.values, e->values, FLINT_MIN(n, e->n));
    for (slong i = 0; e->group && i < n; i++)
    {
        first.group[i] = e->group[i];
        _arb_vec_swap(arb_mat_entry(first.vectors, i, 0), arb_mat_entry(e->vectors, i, 0),
                      arb_mat_ncols(e->vectors));
    }
    flat_eigen_clear(e);
    *e = first;
}

slong flat_eigen_group_end(const flat_eigen *e, slong first)
{
    slong end = first + 1;
    while (end < e->n && e->group[end] == first)
        end++;
    return end;
}

static bool counts_as_zero(const solver *s, const mag_t size)
{
    return s->zero_bits > 0 && mag_cmp_2exp_si(size, -s->zero_bits) <= 0;
}

/* Sets how far to look for the next eigenvalue, once `found` have shown, down to about 2^least. */
static void set_zero_bits(solver *s, slong found, slong least)
{
    slong usual = flat_digits_to_bits(s->problem->zero_digits) + 1;
    if (s->zero_bits > 0)
        s->zero_bits = found < s->goal->rank ? PATIENCE * usual + FLINT_MAX(-least, 0) : usual;
}

/* True if this told something new. */
static bool ask_rank(solver *s)
{
    slong before = s->max_rank;
    bool exact = false;
    if (!s->rank_asked && s->problem->find_rank)
    {
        slong found = s->problem->find_rank(&exact, s->problem->context);
        s->max_rank = FLINT_MIN(before, found);
    }
    s->rank_asked = true;
    if (exact)
        s->zero_bits = 0;
    return s->max_rank < before;
}

static void add_shift(solver *s, arb_mat_t k, slong prec)
{
    slong n = s->problem->n, top = -FLAT_HUGE_EXPONENT;
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
        {
            slong exponent = flat_ball_exponent(arb_mat_entry(k, i, j));
            top = FLINT_MAX(top, exponent);
        }
    arb_set_si(s->shift, 2 * n);
    arb_mul_2exp_si(s->shift, s->shift, top);
    for (slong i = 0; i < n; i++)
        arb_add(arb_mat_entry(k, i, i), arb_mat_entry(k, i, i), s->shift, prec);
}

/* Whether the error of the factorisation is far enough below its least pivot. */
static flat_status judge_factorisation(solver *s, const flat_cholesky *c, slong prec,
                                       slong *missing)
{
    slong error = flat_mag_exponent(c->error), shortfall = 0, least = 0;
    for (slong k = 0; k < c->rank; k++)
    {
        shortfall = FLINT_MAX(shortfall, error + s->prec - 2 * flat_cholesky_scale(c, k));
        least = FLINT_MIN(least, 2 * flat_cholesky_scale(c, k));
    }
    set_zero_bits(s, c->rank, least);
    bool complete = c->rank >= s->max_rank || (counts_as_zero(s, c->error) && prec >= s->zero_bits);
    if (complete && shortfall <= 0)
        return FLAT_OK;
    if (ask_rank(s) || complete)
        *missing = c->rank > s->max_rank ? 1 : FLINT_MAX(shortfall, 1);
    else if (s->zero_bits > 0)
        *missing = FLINT_MIN(prec, FLINT_MAX(error + s->zero_bits, s->zero_bits - prec) + 32);
    return FLAT_UNDECIDED;
}

static flat_status try_factorisation(void *context, slong prec, slong *missing, flat_error *err)
{
    solver *s = context;
    slong n = s->problem->n;
    arb_mat_t k;
    flat_cholesky c;
    arb_mat_init(k, n, n);
    flat_cholesky_init(&c, n);
    flat_status status = s->problem->matrix(k, s->problem->context, prec, err);
    if (status == FLAT_OK && s->route == SHIFTED)
        add_shift(s, k, prec);
    if (status == FLAT_OK && !flat_cholesky_set(&c, k, prec))
        status = FLAT_FAIL(err, FLAT_LIMIT, "the matrix is beyond 10^(+-10^13); rescale it");
    arb_mat_clear(k);
    if (status == FLAT_OK)
    {
        flat_cholesky_run(&c, s->route == SHIFTED ? n : s->max_rank, true);
        status = flat_cancelled() ? FLAT_CANCELLED : judge_factorisation(s, &c, prec, missing);
    }
    if (status == FLAT_OK)
    {
        flat_factor_init_cholesky(&s->factor, &c, s->prec);
        s->extra = prec - s->prec;
    }
    flat_cholesky_clear(&c);
    return status;
}

static flat_status find_factor(solver *s, flat_error *err)
{
    double n = (double) s->problem->n;
    if (s->route == OWN_FACTOR && s->problem->factor &&
        s->problem->factor(&s->factor, s->problem->context, s->prec))
        return FLAT_OK;
    s->route = FLINT_MAX(s->route, DIRECT);
    return flat_climb(try_factorisation, s, s->prec + s->extra, FACTOR_MATRICES * n * n, err);
}

/* The bits that the eigenvalues lack, or -1 if one of them is not yet told from zero. */
static slong take_values(solver *s, const flat_certificate *c)
{
    flat_eigen *e = s->e;
    slong nonzero = 0, missing = 0;
    for (slong i = 0; i < e->n; i++)
    {
        arb_sub(e->values + i, c->values + i, s->shift, ARF_PREC_EXACT);
        nonzero += !arb_contains_zero(e->values + i);
    }
    if (nonzero < s->max_rank)
        ask_rank(s);
    mag_t size;
    mag_init(size);
    for (slong i = 0; i < e->n && missing >= 0; i++)
    {
        arb_get_mag(size, e->values + i);
        if (!arb_contains_zero(e->values + i))
            missing = FLINT_MAX(missing, s->goal->bits - arb_rel_accuracy_bits(e->values + i));
        else if (nonzero == s->max_rank)
            arb_zero(e->values + i);
        else if (!counts_as_zero(s, size))
            missing = -1;
    }
    mag_clear(size);
    e->singular = s->max_rank < e->n;
    e->zero_digits = s->problem->zero_digits;
    return missing;
}

int flat_eigen_tied(const arb_t above, const arb_t below, slong digits)
{
    if (arb_contains_zero(above) || arb_contains_zero(below))
        return arb_contains_zero(above) && arb_contains_zero(below);
    arb_t gap, tolerance;
    arb_init(gap);
    arb_init(tolerance);
    arb_sub(gap, above, below, 2 * MAG_BITS);
    arb_abs(tolerance, above);
    arb_mul_2exp_si(tolerance, tolerance, -flat_tie_bits(digits));
    int tied = arb_le(gap, tolerance) ? 1 : arb_gt(gap, tolerance) ? 0 : -1;
    arb_clear(gap);
    arb_clear(tolerance);
    return tied;
}

static bool find_groups(flat_eigen *e, slong digits)
{
    int tied = 0;
    for (slong i = 1; i < e->n && tied >= 0; i++)
    {
        tied = flat_eigen_tied(e->values + i - 1, e->values + i, digits);
        e->group[i] = tied ? e->group[i - 1] : i;
    }
    return tied >= 0;
}

typedef struct
{
    flat_eigen *e;
    const flat_certificate *c;
    const flat_rotation *r;
    mag_ptr errors;
} vectors_job;

static void enclose_vector(void *context, slong i)
{
    const vectors_job *job = context;
    const flat_rotation *r = job->r;
    slong column = job->c->column[i];
    if (arb_contains_zero(job->e->values + i))
        return;
    arb_t scale;
    arb_init(scale);
    arb_set_fmpz(scale, flat_fixed_at(r->gram, column, column));
    arb_mul_2exp_si(scale, scale, r->prec);
    arb_rsqrt(scale, scale, r->prec);
    for (slong j = 0; j < job->e->n; j++)
    {
        arb_ptr entry = arb_mat_entry(job->e->vectors, i, j);
        arb_mul_fmpz(entry, scale, flat_fixed_at(r->q, j, column), r->prec);
        arb_add_error_mag(entry, job->errors + job->e->group[i]);
    }
    arb_clear(scale);
}

/* As take_values, for the eigenvectors. */
static slong take_vectors(const solver *s, const flat_certificate *c, flat_rotation *r, slong bits)
{
    flat_eigen *e = s->e;
    slong tie_bits = flat_tie_bits(s->goal->digits), missing = 0;
    if (!find_groups(e, s->goal->digits))
        return bits < tie_bits ? tie_bits - bits : -1;
    vectors_job job = {e, c, r, _mag_vec_init(e->n)};
    for (slong first = 0; first < e->n && missing >= 0; first = flat_eigen_group_end(e, first))
    {
        if (arb_contains_zero(e->values + first))
            continue;
        mag_ptr error = job.errors + first;
        flat_certificate_vector_error(error, c, first, flat_eigen_group_end(e, first) - 1);
        slong lacking = s->goal->bits + flat_mag_exponent(error);
        missing = mag_is_finite(error) ? FLINT_MAX(missing, lacking) : -1;
    }
    if (missing == 0)
    {
        flat_rotation_advance_vectors(r);
        flat_parallel_for(enclose_vector, &job, e->n, (double) e->n * 4 * flat_product_cost(bits));
    }
    _mag_vec_clear(job.errors, e->n);
    return missing;
}

static flat_status try_certificate(void *context, slong bits, slong *missing, flat_error *err)
{
    solver *s = context;
    slong n = s->problem->n, lacking = -1;
    s->prec = flat_rotation_precision(n, bits);
    flat_status status = find_factor(s, err);
    if (status != FLAT_OK)
        return status;

    flat_rotation rotation;
    flat_certificate certificate;
    flat_rotation_init(&rotation, &s->factor);
    flat_certificate_init(&certificate, n);
    flat_eigen_reset(s->e, n, s->goal->vectors ? n : 0);
    if (flat_rotation_approx_find(&rotation, &s->factor, true) &&
        flat_certificate_prove(&certificate, &s->factor, &rotation))
    {
        lacking = take_values(s, &certificate);
        if (lacking == 0 && s->goal->vectors)
            lacking = take_vectors(s, &certificate, &rotation, bits);
    }
    else if (s->route != SHIFTED)
    {
        s->route++;
        lacking = s->route == SHIFTED ? s->extra : 1;
        s->extra = s->route == SHIFTED ? 32 : s->extra;
    }
    flat_certificate_clear(&certificate);
    flat_rotation_clear(&rotation);
    flat_factor_clear(&s->factor);
    *missing = FLINT_MAX(lacking, 0);
    return lacking == 0 ? FLAT_OK : FLAT_UNDECIDED;
}

flat_status flat_eigen_solve(flat_eigen *e, const flat_symmetric *problem,
                             const flat_eigen_goal *goal, flat_error *err)
{
    slong n = problem->n, log_n = (slong) FLINT_BIT_COUNT((ulong) n);
    solver s = {.problem = problem,
                .goal = goal,
                .e = e,
                .max_rank = FLINT_MIN(problem->max_rank, n),
                .zero_bits =
                    problem->zero_digits ? flat_digits_to_bits(problem->zero_digits) + 1 : 0,
                .extra = problem->condition_bits + 2 * log_n + 8};
    arb_init(s.shift);
    /* Eigenvectors lose the bits of the relative gaps, which are about 1/n^2 at their closest. */
    slong bits = FLINT_MAX(goal->bits, 40) + (goal->vectors ? 2 * log_n + 6 : 0);
    flat_status status =
        flat_climb(try_certificate, &s, bits, ROTATION_MATRICES * (double) n * (double) n, err);
    arb_clear(s.shift);
    return status;
}

typedef struct
{
    const arb_mat_struct *k;
    slong accuracy, wanted;
} given_balls;

static flat_status copy_balls(arb_mat_t res, void *context, slong prec, flat_error *)
{
    given_balls *given = context;
    /* The first request past the accuracy is served, since guesses are generous. */
    bool exhausted = given->wanted > given->accuracy;
    given->wanted = prec;
    if (exhausted)
        return FLAT_EXHAUSTED;
    arb_mat_set(res, given->k);
    return FLAT_OK;
}

flat_status flat_eigen_solve_balls(flat_eigen *e, const arb_mat_t k, slong max_rank,
                                   const flat_eigen_goal *goal, slong *missing, flat_error *err)
{
    slong n = arb_mat_nrows(k), top = -FLAT_HUGE_EXPONENT, bottom = top, longest = 0;
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
        {
            arb_srcptr entry = arb_mat_entry(k, i, j);
            slong size = flat_ball_exponent(entry), radius = flat_mag_exponent(arb_radref(entry));
            top = FLINT_MAX(top, size);
            bottom = FLINT_MAX(bottom, radius);
            longest = FLINT_MAX(longest, arb_bits(entry));
        }
    /* Exact entries would allow any precision, and the climb must end. */
    slong usable = longest + 4 * flat_tie_bits(goal->digits) + 2 * goal->bits;
    given_balls given = {k, FLINT_MIN(top - bottom, usable), 0};
    flat_symmetric problem = {.n = n,
                              .context = &given,
                              .matrix = copy_balls,
                              .max_rank = max_rank,
                              .condition_bits = FLINT_MAX(given.accuracy - goal->bits - 128, 0)};
    *missing = 0;
    if (top == FLAT_HUGE_EXPONENT || given.accuracy < goal->bits)
        return FLAT_UNDECIDED;
    flat_status status = flat_eigen_solve(e, &problem, goal, err);
    if (status != FLAT_EXHAUSTED)
        return status;
    *missing = FLINT_MAX(given.wanted - given.accuracy, 0) + 32;
    return FLAT_UNDECIDED;
}
