/* Integer matrix products on dgemm: one exact product for each of many short primes. The cost in
 * the inner dimension then grows with the bits, and not with their square. */
#include <fenv.h>
#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/cancel.h"
#include "core/parallel.h"
#include "core/pool.h"
#include "core/support.h"
#include "linalg/residues.h"

static constexpr double MOST_RESIDUE_BYTES = 4e8;
/* With fewer, whole strips would share the work unevenly. */
static constexpr int STRIPS_FOR_A_THREAD = 4;

/* Some rows of a factor. Only their columns first..end-1 can be nonzero. */
typedef struct
{
    slong first, end;
    slong bits, zeros; /* of the largest entry, and the trailing zero bits of all */
    slong pieces;
    double *residues;
} strip;

typedef struct
{
    flat_fixed m;
    const int *signs;
    slong count;
    strip *strips;
    slong bits, dropped;
} operand;

typedef struct
{
    flat_fixed c;
    flat_product how;
    operand left, right;
    bool square; /* the operands are the same, and so are their residues */
    slong side;  /* rows in a strip */
    flat_moduli moduli;
} product_job;

static bool stops(flat_product how)
{
    return how.stoppable && flat_cancelled();
}

static flat_fixed strip_rows(const product_job *job, const operand *o, slong index)
{
    return flat_fixed_window(o->m, index * job->side, 0,
                             FLINT_MIN(job->side, o->m.rows - index * job->side), o->m.columns);
}

static const operand *operand_of(const product_job *job, slong *index)
{
    if (*index < job->left.count)
        return &job->left;
    *index -= job->left.count;
    return &job->right;
}

static void survey_strip(void *context, slong index)
{
    const product_job *job = context;
    const operand *o = operand_of(job, &index);
    flat_fixed m = strip_rows(job, o, index);
    strip s = {.first = m.columns, .zeros = WORD_MAX};
    for (slong i = 0; i < m.rows; i++)
        for (slong k = 0; k < m.columns; k++)
        {
            const fmpz *x = flat_fixed_at(m, i, k);
            if (fmpz_is_zero(x))
                continue;
            slong bits = flat_bits(x), zeros = s.zeros > 0 ? (slong) fmpz_val2(x) : 0;
            s = (strip){FLINT_MIN(s.first, k), FLINT_MAX(s.end, k + 1), FLINT_MAX(s.bits, bits),
                        FLINT_MIN(s.zeros, zeros)};
        }
    o->strips[index] = s;
}

static void convert_strip(void *context, slong index)
{
    const product_job *job = context;
    const operand *o = operand_of(job, &index);
    strip *s = o->strips + index;
    flat_fixed m = strip_rows(job, o, index);
    if (s->bits <= FLINT_MAX(o->dropped, 0) || stops(job->how))
        return;
    m = flat_fixed_window(m, 0, s->first, m.rows, s->end - s->first);
    s->pieces = flat_moduli_pieces(&job->moduli, s->bits - o->dropped);
    s->residues = flint_malloc((size_t) (job->moduli.count * s->pieces * m.rows * m.columns) *
                               sizeof(double));
    flat_residues_set(s->residues, &job->moduli, m, o->signs ? o->signs + s->first : nullptr,
                      o->dropped, s->bits - o->dropped);
}

/* The residues of a piece of a strip's rows, from a column on. */
static const double *piece_at(const strip *s, slong rows, slong prime, slong piece, slong column)
{
    return s->residues + (prime * s->pieces + piece) * rows * (s->end - s->first) + column -
           s->first;
}

/* Pieces of s stand on top of each other, so one dgemm multiplies them all by a piece of t. */
static void multiply_residues(flat_fixed c, const flat_moduli *m, const strip *s, const strip *t,
                              slong first, slong length, flat_product how)
{
    slong low = m->layout.first_sum, count = s->pieces + t->pieces - 1 - low;
    slong entries = c.rows * c.columns, step = count * entries;
    double *sums = flint_malloc((size_t) ((m->count + 1) * step) * sizeof(double));
    for (slong p = 0; p < m->count; p++)
    {
        memset(sums + p * step, 0, (size_t) step * sizeof(double));
        for (slong j = FLINT_MAX(low + 1 - s->pieces, 0); j < t->pieces; j++)
        {
            slong i = FLINT_MAX(low - j, 0);
            flat_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int) ((s->pieces - i) * c.rows),
                       (int) c.columns, (int) length, 1, piece_at(s, c.rows, p, i, first),
                       (int) (s->end - s->first), piece_at(t, c.columns, p, j, first),
                       (int) (t->end - t->first), 1, sums + p * step + (i + j - low) * entries,
                       (int) c.columns);
        }
    }
    flat_residues_get(c, m, sums, count, how);
    flint_free(sums);
}

/* Without moduli, each entry is a plain dot product. */
static void multiply_block(void *context, slong index)
{
    const product_job *job = context;
    const operand *right = job->square ? &job->left : &job->right;
    slong i = index / right->count, j = index % right->count;
    const strip *s = job->left.strips + i, *t = right->strips + j;
    slong first = FLINT_MAX(s->first, t->first), length = FLINT_MIN(s->end, t->end) - first;
    flat_fixed a = strip_rows(job, &job->left, i), b = strip_rows(job, right, j);
    flat_fixed c = flat_fixed_window(job->c, i * job->side, j * job->side, a.rows, b.rows);
    flat_product how = job->how;
    how.lower &= i == j;
    if (job->moduli.count &&
        (!s->pieces || !t->pieces || s->pieces + t->pieces - 1 <= job->moduli.layout.first_sum))
        length = 0;
    if ((job->how.lower && j > i) || (length <= 0 && how.accumulate) || stops(how))
        return;
    if (job->moduli.count && length > 0)
    {
        multiply_residues(c, &job->moduli, s, t, first, length, how);
        return;
    }
    fmpz_t dot;
    fmpz_init(dot);
    for (slong row = 0; row < a.rows; row++)
        for (slong column = 0; column < (how.lower ? row + 1 : b.rows); column++)
        {
            if (length > 0)
                flat_fixed_dot(dot, flat_fixed_window(a, row, first, 1, length),
                               flat_fixed_window(b, column, first, 1, length),
                               how.signs ? how.signs + first : nullptr);
            flat_product_store(flat_fixed_at(c, row, column), dot, -how.shift, how.accumulate);
        }
    fmpz_clear(dot);
}

static void convert_right(void *context, slong index)
{
    const product_job *job = context;
    convert_strip(context, job->left.count + index);
}

/* The strip's residues are used while they are in the cache, and the next strip gets their room. */
static void multiply_strip(void *context, slong i)
{
    const product_job *job = context;
    convert_strip(context, i);
    for (slong j = 0; j < job->right.count; j++)
        multiply_block(context, i * job->right.count + j);
    flint_free(job->left.strips[i].residues);
    job->left.strips[i].residues = nullptr;
}

static void multiply(product_job *job, double cost)
{
    slong rows = job->left.count, strips = rows + job->right.count;
    slong blocks = rows * (job->square ? rows : job->right.count);
    double total = cost * (double) (job->c.rows * job->c.columns);
    double strip_cost = job->moduli.layout.conversion * (double) (job->side * job->left.m.columns);
    if (job->moduli.count && !job->square && rows >= STRIPS_FOR_A_THREAD * flat_thread_count())
    {
        flat_parallel_for(convert_right, job, job->right.count, strip_cost);
        flat_parallel_for(multiply_strip, job, rows, total / (double) rows);
        return;
    }
    if (job->moduli.count)
        flat_parallel_for(convert_strip, job, strips, strip_cost);
    flat_parallel_for(multiply_block, job, blocks, total / (double) blocks);
}

static operand operand_new(flat_fixed m, const int *signs, slong side)
{
    slong count = (m.rows + side - 1) / side;
    return (operand){m, signs, count, flat_alloc(count, sizeof(strip))};
}

static void operand_free(operand *o)
{
    for (slong i = 0; i < o->count; i++)
        flint_free(o->strips[i].residues);
    flint_free(o->strips);
}

/* Returns the entries that its strips span. */
static double gather_sizes(operand *o, slong side)
{
    double entries = 0;
    o->dropped = WORD_MAX;
    for (const strip *s = o->strips; s < o->strips + o->count; s++)
    {
        o->bits = FLINT_MAX(o->bits, s->bits);
        o->dropped = FLINT_MIN(o->dropped, s->zeros);
        entries += (double) (side * FLINT_MAX(s->end - s->first, 0));
    }
    o->dropped = FLINT_MIN(o->dropped, o->bits);
    return entries;
}

/* Chooses between residues and plain dot products. Low bits of a factor that move the result by
 * less than a quarter ulp are dropped. Returns the cost of an entry, or 0 for too many residues. */
static double plan(product_job *job)
{
    operand *a = &job->left, *b = job->square ? a : &job->right;
    double entries = gather_sizes(a, job->side) + (job->square ? 0 : gather_sizes(b, job->side));
    slong length = a->m.columns, log_length = (slong) FLINT_BIT_COUNT((ulong) length);
    slong spare = job->how.shift - log_length - 2;
    a->dropped = FLINT_MIN(FLINT_MAX(a->dropped, spare - b->bits), a->bits);
    b->dropped = FLINT_MIN(FLINT_MAX(b->dropped, spare - a->bits), b->bits);
    double results = (double) job->c.rows * (double) job->c.columns / (job->how.lower ? 2 : 1);
    flat_shape shape = {{a->bits - a->dropped, b->bits - b->dropped},
                        job->how.shift - a->dropped - b->dropped,
                        length,
                        entries,
                        results};
    flat_layout layout = flat_layout_choose(&shape);

    double plain = (double) length * flat_product_cost((a->bits + b->bits) / 2);
    double held = entries + (double) (job->side * job->side);
    if (layout.cost > plain)
        return plain + 1;
    if (8 * layout.residues * held > MOST_RESIDUE_BYTES)
        return FLINT_MAX(job->c.rows, job->c.columns) > 1 ? 0 : plain;
    a->dropped -= layout.padding[0];
    b->dropped -= job->square ? 0 : layout.padding[1];
    flat_moduli_init(&job->moduli, &layout);
    return layout.cost;
}

static void multiply_in_parts(flat_fixed c, flat_fixed a, flat_fixed b, flat_product how)
{
    slong rows[] = {0, c.rows / 2, c.rows}, columns[] = {0, c.columns / 2, c.columns};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < (how.lower ? i + 1 : 2); j++)
        {
            slong height = rows[i + 1] - rows[i], width = columns[j + 1] - columns[j];
            flat_product part = how;
            part.lower &= i == j;
            flat_fixed_mul(flat_fixed_window(c, rows[i], columns[j], height, width),
                           flat_fixed_window(a, rows[i], 0, height, a.columns),
                           flat_fixed_window(b, columns[j], 0, width, b.columns), part);
        }
}

/* Strips as tall as keeps a block's residues in the cache, or for long numbers in little memory,
 * and enough of them for the threads. dgemm works on tiles of 4. */
static slong choose_side(flat_fixed c, flat_product how)
{
    slong longest = FLINT_MAX(c.rows, c.columns);
    double root = sqrt((double) how.shift + 1);
    slong side = (slong) fmin(fmax(fmin(1400 / root, 104), 28), fmax(5000 / root, 4));
    slong count = FLINT_MAX((longest + side - 1) / side, how.lower ? 3 : 2);
    return ((longest + count - 1) / count + 3) / 4 * 4;
}

void flat_fixed_mul(flat_fixed c, flat_fixed a, flat_fixed b, flat_product how)
{
    if (c.rows == 0 || c.columns == 0 || stops(how))
        return;
    int rounding = fegetround();
    fesetround(FE_TONEAREST);
    bool negative = false;
    for (slong k = 0; how.signs && k < a.columns; k++)
        negative |= how.signs[k] < 0;
    product_job job = {.c = c, .how = how, .side = choose_side(c, how)};
    job.square = !negative && a.entries == b.entries && a.rows == b.rows &&
                 a.row_step == b.row_step && a.column_step == b.column_step;
    job.left = operand_new(a, nullptr, job.side);
    job.right = operand_new(job.square ? (flat_fixed){} : b, how.signs, job.side);
    flat_parallel_for(survey_strip, &job, job.left.count + job.right.count,
                      6 * (double) (job.side * a.columns));
    double cost = plan(&job);
    if (cost > 0)
        multiply(&job, cost);
    flat_moduli_clear(&job.moduli);
    operand_free(&job.left);
    operand_free(&job.right);
    if (cost == 0)
        multiply_in_parts(c, a, b, how);
    fesetround(rounding);
}
