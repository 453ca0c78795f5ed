/* Integer matrix products on dgemm (Ozaki's splitting). Entries are cut into signed digits so short
 * that every partial sum is an integer below 2^53, which makes dgemm exact in any order. */
#include <string.h>

#include <cblas.h>

#include "linalg/fixed.h"
#include "number/parallel.h"
#include "number/support.h"

#define TILE_SIDE 80
#define EXACT_BITS 53

/* A block of a factor. Only its digit places low <= p < high can be nonzero. */
typedef struct
{
    slong low, high;
    double *digits; /* [row][place][inner index], places descending in the right factor */
} tile;

/* An index range cut into nearly equal blocks. */
typedef struct
{
    slong length, side, count;
} partition;

typedef struct
{
    flat_fixed m;
    const int *signs;
    bool descending;
    slong lowest; /* places below this meet no place of the other factor that matters */
    partition rows;
    tile *tiles;
} operand;

typedef struct
{
    flat_fixed c;
    flat_product how;
    operand left, right;
    partition inner;
    slong width; /* bits in a digit */
    slong first; /* the lowest place of the product that is formed */
} product_job;

static partition partition_of(slong length)
{
    slong count = (length + TILE_SIDE - 1) / TILE_SIDE;
    slong side = count ? (length + count - 1) / count : 1;
    return (partition){length, side, (length + side - 1) / side};
}

static slong block_length(partition p, slong block)
{
    return FLINT_MIN(p.side, p.length - block * p.side);
}

/* Writes the digits low..high-1 of x, each within +-2^(width-1), `step` doubles apart. */
static void cut(double *out, slong step, const fmpz *x, int sign, const tile *t, slong width)
{
    ulong small = (ulong) FLINT_ABS(*x);
    const ulong *limbs = COEFF_IS_MPZ(*x) ? mpz_limbs_read(COEFF_TO_PTR(*x)) : &small;
    slong size = COEFF_IS_MPZ(*x) ? (slong) mpz_size(COEFF_TO_PTR(*x)) : 1;
    slong base = WORD(1) << width, carry = 0;
    double factor = sign * fmpz_sgn(x);
    for (slong place = t->low; place < t->high; place++, out += step)
    {
        slong limb = place * width / FLINT_BITS, offset = place * width % FLINT_BITS;
        ulong bits = limb < size ? limbs[limb] >> offset : 0;
        if (offset + width > FLINT_BITS && limb + 1 < size)
            bits |= limbs[limb + 1] << (FLINT_BITS - offset);
        slong digit = (slong) (bits & (ulong) (base - 1)) + carry;
        carry = digit > base / 2;
        *out = factor * (double) (digit - carry * base);
    }
}

static void cut_tile(const product_job *job, const operand *side, slong index)
{
    slong block = index / job->inner.count, chunk = index % job->inner.count;
    slong offset = chunk * job->inner.side, bits = 0, zeros = WORD_MAX;
    flat_fixed m =
        flat_fixed_window(side->m, block * side->rows.side, offset, block_length(side->rows, block),
                          block_length(job->inner, chunk));
    for (slong i = 0; i < m.rows; i++)
        for (slong k = 0; k < m.columns; k++)
        {
            const fmpz *x = flat_fixed_at(m, i, k);
            slong size = (slong) fmpz_bits(x);
            bits = FLINT_MAX(bits, size);
            if (size > 0 && zeros >= job->width)
            {
                slong trailing = (slong) fmpz_val2(x);
                zeros = FLINT_MIN(zeros, trailing);
            }
        }
    tile *t = side->tiles + index;
    t->low = FLINT_MAX(zeros / job->width, side->lowest);
    t->high = bits / job->width + 1;
    slong places = t->high - t->low;
    if (places <= 0)
        return;
    t->digits = flint_malloc((size_t) (m.rows * places * m.columns) * sizeof(double));
    for (slong i = 0; i < m.rows; i++)
    {
        double *row = t->digits + (i * places + (side->descending ? places - 1 : 0)) * m.columns;
        for (slong k = 0; k < m.columns; k++)
            cut(row + k, side->descending ? -m.columns : m.columns, flat_fixed_at(m, i, k),
                side->signs ? side->signs[offset + k] : 1, t, job->width);
    }
}

static void cut_either_tile(void *context, slong index)
{
    const product_job *job = context;
    slong left_tiles = job->left.rows.count * job->inner.count;
    if (index < left_tiles)
        cut_tile(job, &job->left, index);
    else
        cut_tile(job, &job->right, index - left_tiles);
}

/* res = sum of sums[p step] 2^(p width). Carries run on in two's complement. */
static void join(fmpz_t res, ulong *limbs, slong size, const double *sums, slong step, slong places,
                 slong width)
{
    slong carry = 0, filled = 0, count = 0;
    ulong limb = 0;
    for (slong place = 0; count < size; place++)
    {
        if (place < places)
            carry += (slong) sums[place * step];
        ulong digit = (ulong) carry & ((UWORD(1) << width) - 1);
        carry >>= width;
        limb |= digit << filled;
        filled += width;
        if (filled >= FLINT_BITS)
        {
            limbs[count++] = limb;
            filled -= FLINT_BITS;
            limb = digit >> (width - filled);
        }
    }
    fmpz_set_signed_ui_array(res, limbs, size);
}

static void store_block(const product_job *job, flat_fixed c, bool triangle, const double *sums,
                        slong places)
{
    slong size = (places * job->width + EXACT_BITS + 2) / FLINT_BITS + 1;
    ulong *limbs = flat_alloc(size, sizeof(ulong));
    fmpz_t value;
    fmpz_init(value);
    for (slong i = 0; i < c.rows; i++)
        for (slong j = 0; j < (triangle ? i + 1 : c.columns); j++)
        {
            fmpz *target = flat_fixed_at(c, i, j);
            join(value, limbs, size, sums + i * places * c.columns + j, c.columns, places,
                 job->width);
            flat_shift(job->how.accumulate ? value : target, value,
                       job->first * job->width - job->how.shift);
            if (job->how.accumulate)
                (job->how.accumulate > 0 ? fmpz_add : fmpz_sub)(target, target, value);
        }
    fmpz_clear(value);
    flint_free(limbs);
}

/* One dgemm for each place of the product: the pairs of places that add up to it lie side by side
 * in a, which ascends, and in b, which descends. */
static void add_tile_product(double *sums, slong places, flat_fixed c, const tile *a, const tile *b,
                             slong inner, slong first)
{
    for (slong place = FLINT_MAX(first, a->low + b->low); place < a->high + b->high - 1; place++)
    {
        slong from = FLINT_MAX(a->low, place - b->high + 1);
        slong to = FLINT_MIN(a->high, place - b->low + 1);
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int) c.rows, (int) c.columns,
                    (int) ((to - from) * inner), 1.0, a->digits + (from - a->low) * inner,
                    (int) ((a->high - a->low) * inner),
                    b->digits + (b->high - 1 - (place - from)) * inner,
                    (int) ((b->high - b->low) * inner), 1.0, sums + (place - first) * c.columns,
                    (int) (places * c.columns));
    }
}

static void multiply_block(void *context, slong index)
{
    const product_job *job = context;
    partition rows = job->left.rows, columns = job->right.rows;
    slong i = rows.count - 1 - index / columns.count, j = index % columns.count, places = 0;
    if (job->how.lower && j > i)
        return;
    const tile *a = job->left.tiles + i * job->inner.count;
    const tile *b = job->right.tiles + j * job->inner.count;
    for (slong k = 0; k < job->inner.count; k++)
        if (a[k].digits && b[k].digits)
            places = FLINT_MAX(places, a[k].high + b[k].high - 1 - job->first);
    if (places == 0 && job->how.accumulate)
        return;
    flat_fixed c = flat_fixed_window(job->c, i * rows.side, j * columns.side, block_length(rows, i),
                                     block_length(columns, j));
    double *sums = flat_alloc(c.rows * places * c.columns, sizeof(double));
    for (slong k = 0; k < job->inner.count; k++)
        if (a[k].digits && b[k].digits)
            add_tile_product(sums, places, c, a + k, b + k, block_length(job->inner, k),
                             job->first);
    store_block(job, c, job->how.lower && i == j, sums, places);
    flint_free(sums);
}

static operand operand_new(const product_job *job, flat_fixed m, slong other_bits)
{
    operand side = {.m = m, .rows = partition_of(m.rows)};
    side.lowest = FLINT_MAX(job->first - other_bits / job->width, 0);
    side.tiles = flat_alloc(side.rows.count * job->inner.count, sizeof(tile));
    return side;
}

static void operand_free(operand *side, slong chunks)
{
    for (slong i = 0; i < side->rows.count * chunks; i++)
        flint_free(side->tiles[i].digits);
    flint_free(side->tiles);
}

void flat_fixed_mul(flat_fixed c, flat_fixed a, flat_fixed b, flat_product how)
{
    product_job job = {.c = c, .how = how, .inner = partition_of(a.columns), .width = 27};
    slong a_bits = flat_fixed_bits(a), b_bits = flat_fixed_bits(b);
    slong bits = FLINT_MIN(a_bits, b_bits);

    /* A place of the product sums at most columns * places products of two digits. */
    while (a.columns * (bits / job.width + 1) > WORD(1) << (EXACT_BITS + 2 - 2 * job.width))
        job.width--;
    /* Digits that are not cut count as unsigned, twice as large, so each place left out is at most
     * 2^55 times its weight, and together they are below 2^shift. */
    if (how.shift >= EXACT_BITS + 3)
        job.first = (how.shift - EXACT_BITS - 3) / job.width + 1;

    job.left = operand_new(&job, a, b_bits);
    job.right = operand_new(&job, b, a_bits);
    job.right.signs = how.signs;
    job.right.descending = true;
    double area = (double) (job.left.rows.side * job.right.rows.side);
    double places = (double) bits / (double) job.width + 1;
    flat_parallel_for(cut_either_tile, &job,
                      (job.left.rows.count + job.right.rows.count) * job.inner.count,
                      (double) (job.left.rows.side * job.inner.side) * (10 + 2 * places));
    flat_parallel_for(multiply_block, &job, job.left.rows.count * job.right.rows.count,
                      area * (50 + 0.02 * places * places * (double) a.columns));
    operand_free(&job.left, job.inner.count);
    operand_free(&job.right, job.inner.count);
}
