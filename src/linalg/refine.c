/* Newton's method for the rotation, by matrix products (after Ogita and Aishima, extended to graded
 * columns and signs). Each step W <- W (I + X) doubles the correct bits. */
#include <string.h>

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"
#include "linalg/rotation.h"

static constexpr int START_ACCURACY = 44;
/* Newton's step divides by the relative gap, so closer eigenvalues are separated as a cluster. */
static constexpr int CLUSTER_GAP_BITS = 16;

typedef struct
{
    flat_rotation *r;
    const flat_factor *f;
    slong m;
    slong noise;         /* residuals of up to this many bits are left alone */
    fmpz *rayleigh;      /* eigenvalue j is about rayleigh[j] 4^scale[j], in fixed point */
    unsigned char *tied; /* [i m + j], j < i: the pair must be separated within a cluster */
    slong *cluster;      /* the first member of each column's cluster */
} newton;

static fmpz *lower_at(flat_fixed m, slong i, slong j)
{
    return flat_fixed_at(m, FLINT_MAX(i, j), FLINT_MIN(i, j));
}

/* res = J_i - metric_ii. */
static void metric_defect(fmpz_t res, const flat_rotation *r, const flat_factor *f, slong i)
{
    fmpz_set_si(res, f->sign[i]);
    flat_shift(res, res, r->prec);
    fmpz_sub(res, res, flat_fixed_at(r->metric, i, i));
}

/* The bits of the largest entry that should be zero. */
static slong residual_bits(const flat_rotation *r, const flat_factor *f)
{
    slong bits = 0;
    fmpz_t defect;
    fmpz_init(defect);
    for (slong i = 0; i < r->w.rows; i++)
    {
        metric_defect(defect, r, f, i);
        slong sizes[] = {flat_fixed_bits(flat_fixed_window(r->gram, i, 0, 1, i)),
                         flat_fixed_bits(flat_fixed_window(r->metric, i, 0, 1, i)),
                         flat_bits(defect)};
        for (int k = 0; k < 3; k++)
            bits = FLINT_MAX(bits, sizes[k]);
    }
    fmpz_clear(defect);
    return bits;
}

/* With A = q^T q, B = w^T J w and eigenvalues l, the linearised equations for the pair give
 * X_ij = J_i (l_j B_ij - A_ij 2^(scale_i + scale_j)) / (l_i - l_j) and J_i X_ij + J_j X_ji = -B_ij.
 * Here scale_i >= scale_j, so that every shift goes down. */
static bool solve_pair(const newton *s, slong i, slong j, fmpz_t above, fmpz_t below)
{
    const flat_rotation *r = s->r;
    slong gap = r->scale[i] - r->scale[j];
    const fmpz *b = lower_at(r->metric, i, j);
    fmpz *scaled = flat_fixed_at(s->r->y_step, i, j), *x = flat_fixed_at(s->r->step, i, j);
    fmpz *mirror = flat_fixed_at(s->r->step, j, i);
    flat_shift(below, b, -gap);
    fmpz_mul(above, below, s->rayleigh + j);
    flat_shift(above, above, -r->prec);
    fmpz_sub(above, above, lower_at(r->gram, i, j));
    flat_shift(below, s->rayleigh + j, -2 * gap);
    fmpz_sub(below, s->rayleigh + i, below);

    slong coupling = flat_bits(above), distance = flat_bits(below);
    bool close = distance < r->prec - CLUSTER_GAP_BITS && distance - coupling < r->prec / 2 + 2;
    /* A cluster is turned as a whole afterwards, which must not correct a pair a second time. */
    if (close || distance == 0 || s->cluster[i] == s->cluster[j])
    {
        flat_shift(scaled, b, gap - 1);
        fmpz_neg(scaled, scaled);
    }
    else
    {
        flat_shift(above, above, r->prec);
        fmpz_tdiv_q(scaled, above, below);
    }
    flat_shift(x, scaled, -gap);
    fmpz_add(mirror, b, x);
    if (s->f->sign[j] > 0)
        fmpz_neg(mirror, mirror);
    if (s->f->sign[i] < 0)
    {
        fmpz_neg(scaled, scaled);
        fmpz_neg(x, x);
    }
    flat_shift(flat_fixed_at(s->r->y_step, j, i), mirror, -gap);
    return close && coupling > s->noise;
}

static void solve_row(void *context, slong i)
{
    const newton *s = context;
    fmpz_t above, below;
    fmpz_init(above);
    fmpz_init(below);
    for (slong j = 0; j < i; j++)
    {
        bool ordered = s->r->scale[i] >= s->r->scale[j];
        s->tied[i * s->m + j] = solve_pair(s, ordered ? i : j, ordered ? j : i, above, below);
    }
    metric_defect(above, s->r, s->f, i);
    fmpz_mul_si(above, above, s->f->sign[i]);
    flat_shift(flat_fixed_at(s->r->step, i, i), above, -1);
    fmpz_set(flat_fixed_at(s->r->y_step, i, i), flat_fixed_at(s->r->step, i, i));
    fmpz_clear(above);
    fmpz_clear(below);
}

/* Sets the lower triangle of t to the cluster's matrix once its columns are J-orthonormal, in units
 * of 4^scale of the first, shifted to be positive definite with little to spare. */
static void cluster_matrix(flat_fixed t, const newton *s, const slong *members)
{
    const flat_rotation *r = s->r;
    slong base = r->scale[members[0]];
    fmpz_t term;
    fmpz_init(term);
    for (slong a = 0; a < t.rows; a++)
        flat_shift(flat_fixed_at(t, a, a), s->rayleigh + members[a],
                   2 * (r->scale[members[a]] - base));
    for (slong a = 0; a < t.rows; a++)
        for (slong b = 0; b < a; b++)
        {
            slong i = members[a], j = members[b];
            fmpz *entry = flat_fixed_at(t, a, b);
            fmpz_add(term, flat_fixed_at(t, a, a), flat_fixed_at(t, b, b));
            fmpz_mul(term, term, lower_at(r->metric, i, j));
            flat_shift(term, term, -r->prec - 1);
            flat_shift(entry, lower_at(r->gram, i, j), r->scale[i] + r->scale[j] - 2 * base);
            fmpz_sub(entry, entry, term);
            fmpz_mul_si(entry, entry, s->f->sign[i]);
        }
    for (slong a = t.rows - 1; a >= 0; a--)
        fmpz_sub(flat_fixed_at(t, a, a), flat_fixed_at(t, a, a), flat_fixed_at(t, 0, 0));
    mag_t norm;
    mag_init(norm);
    flat_fixed_norm(norm, t, 1);
    mag_get_fmpz(term, norm);
    for (slong a = 0; a < t.rows; a++)
        fmpz_add(flat_fixed_at(t, a, a), flat_fixed_at(t, a, a), term);
    mag_clear(norm);
    fmpz_clear(term);
}

/* Multiplies the members' columns of m by turn^T, whose rows are scaled by scale if given. */
static void turn_columns(flat_fixed m, flat_fixed turn, const slong *members, const slong *scale,
                         slong shift)
{
    flat_fixed old = flat_fixed_new(m.rows, turn.rows), new = flat_fixed_new(m.rows, turn.rows);
    for (slong i = 0; i < m.rows; i++)
        for (slong a = 0; a < turn.rows; a++)
            flat_shift(flat_fixed_at(old, i, a), flat_fixed_at(m, i, members[a]),
                       scale ? scale[members[a]] - scale[members[0]] : 0);
    flat_fixed_mul(new, old, turn, (flat_product){.shift = shift});
    for (slong i = 0; i < m.rows; i++)
        for (slong a = 0; a < turn.rows; a++)
            flat_shift(flat_fixed_at(m, i, members[a]), flat_fixed_at(new, i, a),
                       scale ? scale[members[0]] - scale[members[a]] : 0);
    flat_fixed_free(&old);
    flat_fixed_free(&new);
}

/* Rows of turn become the columns of q, normalised. */
static void unit_rows(flat_fixed turn, const flat_rotation *r)
{
    fmpz_t length, entry;
    fmpz_init(length);
    fmpz_init(entry);
    for (slong a = 0; a < turn.rows; a++)
    {
        flat_shift(length, flat_fixed_at(r->gram, a, a), r->prec);
        fmpz_sqrt(length, length);
        for (slong b = 0; b < turn.columns; b++)
        {
            flat_shift(entry, flat_fixed_at(r->q, b, a), r->prec);
            fmpz_tdiv_q(flat_fixed_at(turn, a, b), entry, length);
        }
    }
    fmpz_clear(length);
    fmpz_clear(entry);
}

/* After the shift the cluster's gaps are wide, so the whole solver can be applied to it. */
static void separate_cluster(const newton *s, const slong *members, slong size)
{
    flat_cholesky small;
    flat_factor factor;
    flat_rotation rotation;
    slong prec = s->r->prec;
    flat_cholesky_init(&small, size);
    cluster_matrix(small.a, s, members);
    flat_fixed_shift(small.a, small.a, 64); /* clear of the factorisation's noise level */
    flat_cholesky_run(&small, size, true);
    flat_factor_init_cholesky(&factor, &small, prec);
    flat_rotation_init(&rotation, &factor);
    if (small.rank == size && flat_rotation_approx_find(&rotation, &factor, false))
    {
        flat_fixed turn = flat_fixed_new(size, size);
        unit_rows(turn, &rotation);
        turn_columns(s->r->w, turn, members, nullptr, prec);
        turn_columns(s->r->y, turn, members, s->r->scale, prec);
        flat_fixed_free(&turn);
    }
    flat_rotation_clear(&rotation);
    flat_factor_clear(&factor);
    flat_cholesky_clear(&small);
}

/* Clusters are the connected components of the tied pairs. False if there are none. */
static bool find_clusters(const newton *s)
{
    bool any = false;
    for (slong i = 0; i < s->m; i++)
        for (slong j = 0; j < i; j++)
        {
            slong kept = FLINT_MIN(s->cluster[i], s->cluster[j]),
                  joined = FLINT_MAX(s->cluster[i], s->cluster[j]);
            for (slong k = joined; s->tied[i * s->m + j] && kept != joined && k <= i; k++)
                s->cluster[k] = s->cluster[k] == joined ? kept : s->cluster[k];
            any |= s->tied[i * s->m + j];
        }
    return any;
}

static void separate_clusters(const newton *s)
{
    slong *members = flat_alloc(s->m, sizeof(slong));
    for (slong first = 0; first < s->m; first++)
    {
        slong size = 0;
        for (slong j = first; s->cluster[first] == first && j < s->m; j++)
            if (s->cluster[j] == first)
                members[size++] = j;
        if (size > 1)
            separate_cluster(s, members, size);
    }
    flint_free(members);
}

/* m += m step. The top rows of q serve as scratch space. */
static void apply_step(flat_fixed m, flat_fixed step, const flat_rotation *r)
{
    flat_fixed old = flat_fixed_window(r->q, 0, 0, m.rows, m.rows);
    flat_fixed_shift(old, m, 0);
    flat_fixed_mul(m, old, flat_fixed_transpose(step),
                   (flat_product){.shift = r->prec, .accumulate = 1, .stoppable = true});
}

static void find_step(newton *s)
{
    flat_rotation *r = s->r;
    for (slong j = 0; j < s->m; j++)
    {
        flat_shift(s->rayleigh + j, flat_fixed_at(r->gram, j, j), r->prec);
        fmpz_tdiv_q(s->rayleigh + j, s->rayleigh + j, flat_fixed_at(r->metric, j, j));
        s->cluster[j] = j;
    }
    double row = (double) s->m * (60 + flat_product_cost(r->prec));
    flat_parallel_for(solve_row, s, s->m, row);
    if (find_clusters(s))
        flat_parallel_for(solve_row, s, s->m, row);
}

/* Whether the square of the step is lost among the certificate's other errors. */
static bool step_is_last(const newton *s)
{
    const flat_rotation *r = s->r;
    mag_t size;
    mag_init(size);
    flat_fixed_norm(size, r->y_step, 0);
    slong bits = flat_mag_exponent(size);
    flat_fixed_norm(size, r->step, 0);
    bits = FLINT_MAX(bits, flat_mag_exponent(size));
    mag_clear(size);
    return 2 * bits <= r->prec + 2 * s->noise - 2 && !memchr(s->tied, 1, (size_t) (s->m * s->m));
}

/* The highest of final, final/2, final/4, .. (plus guard bits) that one step can reach. */
static slong next_precision(slong final, slong accuracy, slong guard)
{
    slong prec = final;
    while (prec - guard > 2 * accuracy && prec > 4 * guard)
        prec = (prec + 1) / 2 + guard;
    return prec;
}

bool flat_rotation_approx_find(flat_rotation *r, const flat_factor *f, bool may_defer)
{
    slong m = f->l.columns, accuracy = START_ACCURACY, best = 0;
    r->prec = f->prec;
    if (m == 0)
        return true;
    if (!flat_rotation_approx_start(r, f))
        return false;
    newton s = {.r = r,
                .f = f,
                .m = m,
                .noise = (slong) FLINT_BIT_COUNT((ulong) m) + 4,
                .rayleigh = flat_alloc(m, sizeof(fmpz)),
                .cluster = flat_alloc(m, sizeof(slong)),
                .tied = flat_alloc(m * m, 1)};
    bool converged = false;
    for (int setbacks = 0; setbacks < 4;)
    {
        slong prec = next_precision(f->prec, accuracy, s.noise);
        flat_rotation_measure(r, f, prec);
        if (flat_cancelled()) /* the products are unfinished, and a step would divide by them */
            break;
        slong residual = residual_bits(r, f), measured = prec - residual;
        /* Rounding alone leaves a residual that grows with the condition of L. */
        bool stalled = measured < best + 4;
        converged = prec == f->prec && (residual <= s.noise + 4 || (stalled && residual < 56));
        if (converged || measured < 6 + s.noise / 2)
            break;
        setbacks += stalled;
        best = FLINT_MAX(best, measured);
        find_step(&s);
        converged = r->deferred = may_defer && prec == f->prec && step_is_last(&s);
        if (converged)
            break;
        apply_step(r->w, r->step, r);
        apply_step(r->y, r->y_step, r);
        separate_clusters(&s);
        accuracy = FLINT_MAX(accuracy, FLINT_MIN(2 * measured, prec - s.noise));
    }
    _fmpz_vec_clear(s.rayleigh, m);
    flint_free(s.tied);
    flint_free(s.cluster);
    return converged;
}
