#include "linalg/residues.h"

#include <float.h>
#include <math.h>

#include <cblas.h>
#include <flint/ulong_extras.h>

#include "number/support.h"

#if FLT_EVAL_METHOD != 0 || defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
#error "exact products need doubles that round as IEEE 754 says"
#endif

/* Sums of products of two numbers, each within +-2^(its bits - 1), stay below 2^52. */
#define EXACT_BITS 54
/* Entries converted at a time, so that their digits stay in the cache. */
#define BATCH 256
/* Bits kept below the last one wanted, against the truncation of the cofactors. */
#define GUARD_BITS 42

slong flat_prime_bits(slong length)
{
    return FLINT_MIN((EXACT_BITS - (slong) FLINT_CLOG2((ulong) FLINT_MAX(length, 2))) / 2, 24);
}

/* Adding and subtracting 1.5 2^52 rounds to an integer. */
static inline double nearest(double x)
{
    return (x + 0x1.8p52) - 0x1.8p52;
}

/* The result is within prime / 2 + 1, hence the room that the primes leave below their power of 2.
 */
static inline double reduce(double x, double prime, double reciprocal)
{
    return x - prime * nearest(x * reciprocal);
}

/* Writes the digits of x / 2^dropped, truncated, each times the sign of sign x. */
static void cut(double *out, const fmpz *x, int sign, slong dropped, slong places, slong width)
{
    ulong small = (ulong) FLINT_ABS(*x), mask = (UWORD(1) << width) - 1;
    mpz_srcptr big = COEFF_IS_MPZ(*x) ? COEFF_TO_PTR(*x) : NULL;
    const ulong *limbs = big ? big->_mp_d : &small;
    slong length = big ? (slong) mpz_size(big) : 1, next = dropped / FLINT_BITS + 1;
    double factor = (big ? mpz_sgn(big) < 0 : *x < 0) ? -sign : sign;
    slong left = FLINT_BITS - dropped % FLINT_BITS;
    ulong bits = next <= length ? limbs[next - 1] >> dropped % FLINT_BITS : 0;
    for (slong place = 0; place < places; place++, left -= width)
    {
        ulong digit = bits;
        bits >>= width;
        if (left < width)
        {
            ulong limb = next < length ? limbs[next] : 0;
            digit |= limb << left;
            bits = limb >> (width - left);
            left += FLINT_BITS;
            next++;
        }
        out[place] = factor * (double) (slong) (digit & mask);
    }
}

static void choose_primes(flat_moduli *m, fmpz_t product, slong prime_bits, slong sum_bits)
{
    ulong candidate = (UWORD(1) << prime_bits) - 3;
    m->primes = flat_alloc(sum_bits / (prime_bits - 2) + 2, sizeof(double));
    for (fmpz_one(product); (slong) fmpz_bits(product) < sum_bits + 3; candidate -= 2)
        if (n_is_prime(candidate))
        {
            fmpz_mul_ui(product, product, candidate);
            m->primes[m->count++] = (double) candidate;
        }
}

void flat_moduli_init(flat_moduli *m, slong length, slong operand_bits, slong sum_bits, slong shift)
{
    slong prime_bits = flat_prime_bits(length);
    fmpz_t product, cofactor;
    fmpz_init(product);
    fmpz_init(cofactor);
    *m = (flat_moduli){0};
    choose_primes(m, product, prime_bits, sum_bits);
    /* Digits are more than half as wide as primes, so no conversion has 2 count + 2 terms. */
    m->width = EXACT_BITS - 1 - prime_bits - (slong) FLINT_CLOG2(2 * (ulong) m->count + 2);
    slong guard = (GUARD_BITS + m->width - 1) / m->width,
          low = FLINT_MAX(shift - guard * m->width, 0);
    m->guard_places = low > 0 ? guard : 0;
    m->out_shift = low > 0 ? 0 : -shift;
    m->in_places = operand_bits / m->width + 1;
    m->out_places = FLINT_MAX((slong) fmpz_bits(product) - low, 0) / m->width + 1;
    m->out_places = FLINT_MAX(m->out_places, m->guard_places);
    m->reciprocals = flat_alloc(m->count, sizeof(double));
    m->inverses = flat_alloc(m->count, sizeof(double));
    m->powers = flat_alloc(m->count * m->in_places, sizeof(double));
    m->cofactors = flat_alloc((m->count + 1) * m->out_places, sizeof(double));
    for (slong i = 0; i < m->count; i++)
    {
        double prime = m->primes[i], reciprocal = m->reciprocals[i] = 1 / prime;
        double base = reduce(ldexp(1, (int) m->width), prime, reciprocal);
        double *powers = m->powers + i * m->in_places;
        for (slong place = 0; place < m->in_places; place++)
            powers[place] = place ? reduce(powers[place - 1] * base, prime, reciprocal) : 1;
        fmpz_divexact_ui(cofactor, product, (ulong) prime);
        m->inverses[i] = (double) n_invmod(fmpz_fdiv_ui(cofactor, (ulong) prime), (ulong) prime);
        cut(m->cofactors + i * m->out_places, cofactor, 1, low, m->out_places, m->width);
    }
    cut(m->cofactors + m->count * m->out_places, product, -1, low, m->out_places, m->width);
    fmpz_clear(product);
    fmpz_clear(cofactor);
}

void flat_moduli_clear(flat_moduli *m)
{
    flint_free(m->primes);
    flint_free(m->reciprocals);
    flint_free(m->inverses);
    flint_free(m->powers);
    flint_free(m->cofactors);
}

void flat_residues_set(double *res, const flat_moduli *m, flat_fixed a, const int *signs,
                       slong dropped, slong bits)
{
    slong entries = a.rows * a.columns, places = bits / m->width + 1, i = 0, k = 0;
    double *digits = flint_malloc((size_t) (BATCH * places) * sizeof(double));
    for (slong first = 0; first < entries; first += BATCH)
    {
        slong batch = FLINT_MIN(BATCH, entries - first);
        for (slong e = 0; e < batch; e++)
        {
            cut(digits + e * places, flat_fixed_at(a, i, k), signs ? signs[k] : 1, dropped, places,
                m->width);
            k = k + 1 < a.columns ? k + 1 : 0;
            i += k == 0;
        }
        cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int) m->count, (int) batch,
                    (int) places, 1, m->powers, (int) m->in_places, digits, (int) places, 0,
                    res + first, (int) entries);
        for (slong p = 0; p < m->count; p++)
        {
            double *row = res + p * entries + first, prime = m->primes[p];
            double reciprocal = m->reciprocals[p];
            for (slong e = 0; e < batch; e++)
                row[e] = reduce(row[e], prime, reciprocal);
        }
    }
    flint_free(digits);
}

/* Sets limbs to the sum of digits[p] 2^((p - guard_places) width), rounded down, in two's
 * complement. */
static void join(ulong *limbs, slong size, const double *digits, const flat_moduli *m)
{
    slong carry = 0, filled = 0, count = 0, place = 0, places = m->out_places, width = m->width;
    ulong limb = 0;
    for (; place < m->guard_places; place++)
        carry = (carry + (slong) digits[place]) >> width;
    for (; count < size; place++)
    {
        if (place < places)
            carry += (slong) digits[place];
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
}

/* By the Chinese remainder theorem a sum is y_1 M/p_1 + .. - q M. It is below M/4, so q is the
 * integer nearest to y_1/p_1 + .., which doubles find safely. */
static void find_multipliers(double *sums, const flat_moduli *m, slong entries, slong batch)
{
    double *quotient = sums + m->count * entries;
    for (slong e = 0; e < batch; e++)
        quotient[e] = 0;
    for (slong p = 0; p < m->count; p++)
    {
        double *restrict row = sums + p * entries, prime = m->primes[p];
        double reciprocal = m->reciprocals[p], inverse = m->inverses[p];
        for (slong e = 0; e < batch; e++)
        {
            row[e] = reduce(reduce(row[e], prime, reciprocal) * inverse, prime, reciprocal);
            quotient[e] += row[e] * reciprocal;
        }
    }
    for (slong e = 0; e < batch; e++)
        quotient[e] = nearest(quotient[e]);
}

void flat_residues_get(flat_fixed c, const flat_moduli *m, double *sums, flat_product how)
{
    slong entries = c.rows * c.columns, places = m->out_places, i = 0, j = 0;
    slong size = ((places - m->guard_places) * m->width + 1) / FLINT_BITS + 1;
    double *digits = flint_malloc((size_t) (BATCH * places) * sizeof(double));
    ulong *limbs = flat_alloc(size, sizeof(ulong));
    fmpz_t value;
    fmpz_init(value);
    for (slong first = 0; first < entries; first += BATCH)
    {
        slong batch = FLINT_MIN(BATCH, entries - first);
        find_multipliers(sums + first, m, entries, batch);
        cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int) batch, (int) places,
                    (int) m->count + 1, 1, sums + first, (int) entries, m->cofactors, (int) places,
                    0, digits, (int) places);
        for (slong e = 0; e < batch; e++)
        {
            if (!how.lower || j <= i)
            {
                join(limbs, size, digits + e * places, m);
                fmpz_set_signed_ui_array(value, limbs, size);
                flat_product_store(flat_fixed_at(c, i, j), value, m->out_shift, how.accumulate);
            }
            j = j + 1 < c.columns ? j + 1 : 0;
            i += j == 0;
        }
    }
    fmpz_clear(value);
    flint_free(limbs);
    flint_free(digits);
}
