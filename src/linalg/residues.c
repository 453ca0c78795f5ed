#include "linalg/residues.h"

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include <flint/ulong_extras.h>

#include "core/blas.h"
#include "core/support.h"

#if FLT_EVAL_METHOD != 0 || defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)
#error "exact products need doubles that round as IEEE 754 says"
#endif

/* Digits converted at a time, so that they stay in the cache. */
static constexpr int BATCH_DIGITS = 32768;
/* Bits kept below the last one wanted, against the truncation of the cofactors. */
static constexpr int GUARD_BITS = 42;

static slong batch_size(slong places)
{
    return FLINT_MAX(FLINT_MIN(BATCH_DIGITS / places, 256) / 8, 2) * 8;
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
    mpz_srcptr big = COEFF_IS_MPZ(*x) ? COEFF_TO_PTR(*x) : nullptr;
    const ulong *limbs = big ? big->_mp_d : &small;
    for (; dropped <= -width && places > 0; dropped += width, places--)
        *out++ = 0;
    slong length = big ? (slong) mpz_size(big) : 1, next = 0, left = -dropped;
    double factor = (big ? mpz_sgn(big) < 0 : *x < 0) ? -sign : sign;
    ulong bits = 0;
    if (dropped > 0)
    {
        next = dropped / FLINT_BITS + 1;
        left = FLINT_BITS - dropped % FLINT_BITS;
        bits = next <= length ? limbs[next - 1] >> dropped % FLINT_BITS : 0;
    }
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

/* Finding them afresh would take a tenth of a small product. */
static ulong prime_below(slong bits, slong index)
{
    static thread_local uint16_t distances[FLAT_PRIME_SIZES][FLAT_MOST_PRIMES];
    uint16_t *known = distances[FLAT_MOST_PRIME_BITS - bits];
    ulong top = UWORD(1) << bits;
    for (ulong distance = index ? known[index - 1] + 2U : 3; !known[index]; distance += 2)
        if (n_is_prime(top - distance))
            known[index] = (uint16_t) distance;
    return top - known[index];
}

static void choose_primes(flat_moduli *m, fmpz_t product, slong prime_bits, slong sum_bits)
{
    m->primes = flat_alloc(sum_bits / (prime_bits - 2) + 2, sizeof(double));
    for (fmpz_one(product); (slong) fmpz_bits(product) < sum_bits + 3; m->count++)
    {
        ulong prime = prime_below(prime_bits, m->count);
        fmpz_mul_ui(product, product, prime);
        m->primes[m->count] = (double) prime;
    }
}

void flat_moduli_init(flat_moduli *m, const flat_layout *layout)
{
    slong width = layout->width, shift = FLINT_MAX(layout->shift, 0);
    slong fraction_places = (shift + width - 1) / width, raised = fraction_places * width - shift;
    fmpz_t product, cofactor;
    fmpz_init(product);
    fmpz_init(cofactor);
    *m = (flat_moduli){.layout = *layout};
    choose_primes(m, product, layout->prime_bits, layout->sum_bits);
    if (!layout->exact)
        m->low_places = FLINT_MAX(fraction_places - (GUARD_BITS + width - 1) / width, 0);
    m->guard_places = fraction_places - m->low_places;
    m->out_places = ((slong) fmpz_bits(product) + raised) / width + 1;
    m->reciprocals = flat_alloc(m->count, sizeof(double));
    m->inverses = flat_alloc(m->count, sizeof(double));
    m->powers = flat_alloc(m->count * layout->places, sizeof(double));
    m->cofactors = flat_alloc((m->count + 1) * m->out_places, sizeof(double));
    for (slong i = 0; i < m->count; i++)
    {
        double prime = m->primes[i], reciprocal = m->reciprocals[i] = 1 / prime;
        double base = reduce(ldexp(1, (int) width), prime, reciprocal);
        double *powers = m->powers + i * layout->places;
        for (slong place = 0; place < layout->places; place++)
            powers[place] = place ? reduce(powers[place - 1] * base, prime, reciprocal) : 1;
        fmpz_divexact_ui(cofactor, product, (ulong) prime);
        m->inverses[i] = (double) n_invmod(fmpz_fdiv_ui(cofactor, (ulong) prime), (ulong) prime);
        cut(m->cofactors + i * m->out_places, cofactor, 1, -raised, m->out_places, width);
    }
    cut(m->cofactors + m->count * m->out_places, product, -1, -raised, m->out_places, width);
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

slong flat_moduli_pieces(const flat_moduli *m, slong bits)
{
    return (bits - 1) / (m->layout.places * m->layout.width) + 1;
}

/* Turns a batch of pieces, `stride` digits apart, into rows of residues that are `step` apart. */
static void reduce_pieces(double *res, slong step, const flat_moduli *m, const double *digits,
                          slong stride, slong places, slong batch)
{
    flat_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (int) m->count, (int) batch, (int) places,
               1, m->powers, (int) m->layout.places, digits, (int) stride, 0, res, (int) step);
    for (slong p = 0; p < m->count; p++)
    {
        double *row = res + p * step, prime = m->primes[p], reciprocal = m->reciprocals[p];
        for (slong e = 0; e < batch; e++)
            row[e] = reduce(row[e], prime, reciprocal);
    }
}

void flat_residues_set(double *res, const flat_moduli *m, flat_fixed a, const int *signs,
                       slong dropped, slong bits)
{
    slong entries = a.rows * a.columns, pieces = flat_moduli_pieces(m, bits), i = 0, k = 0;
    slong places = (bits - 1) / m->layout.width + 1, most = batch_size(places);
    double *digits = flint_malloc((size_t) (most * places) * sizeof(double));
    for (slong first = 0; first < entries; first += most)
    {
        slong batch = FLINT_MIN(most, entries - first);
        for (slong e = 0; e < batch; e++)
        {
            cut(digits + e * places, flat_fixed_at(a, i, k), signs ? signs[k] : 1, dropped, places,
                m->layout.width);
            k = k + 1 < a.columns ? k + 1 : 0;
            i += k == 0;
        }
        for (slong piece = 0, low = 0; piece < pieces; piece++, low += m->layout.places)
            reduce_pieces(res + piece * entries + first, pieces * entries, m, digits + low, places,
                          FLINT_MIN(m->layout.places, places - low), batch);
    }
    flint_free(digits);
}

/* Sets limbs to the sum of digits[p] 2^((p - guard_places) width), rounded down, in two's
 * complement. */
static void join(ulong *limbs, slong size, const double *digits, slong places, const flat_moduli *m)
{
    slong carry = 0, filled = 0, count = 0, place = 0, width = m->layout.width;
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
static void find_multipliers(double *sums, const flat_moduli *m, slong step, slong batch)
{
    double *quotient = sums + m->count * step;
    for (slong e = 0; e < batch; e++)
        quotient[e] = 0;
    for (slong p = 0; p < m->count; p++)
    {
        double *restrict row = sums + p * step, prime = m->primes[p];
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

/* Where the digits of a sum begin among those that are formed. */
static slong place_of_sum(const flat_moduli *m, slong sum)
{
    return (m->layout.first_sum + sum) * m->layout.places - m->low_places;
}

/* Adds a batch of sums to the digits, `places` for each. At most three sums meet in a digit. */
static void add_sums(double *digits, slong places, slong place, const flat_moduli *m, double *sums,
                     slong step, slong batch)
{
    slong skipped = FLINT_MAX(-place, 0);
    if (skipped >= m->out_places)
        return;
    find_multipliers(sums, m, step, batch);
    flat_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int) batch,
               (int) (m->out_places - skipped), (int) m->count + 1, 1, sums, (int) step,
               m->cofactors + skipped, (int) m->out_places, 1, digits + place + skipped,
               (int) places);
}

void flat_residues_get(flat_fixed c, const flat_moduli *m, double *sums, slong count,
                       flat_product how)
{
    slong entries = c.rows * c.columns, i = 0, j = 0;
    slong places = FLINT_MAX(place_of_sum(m, count - 1) + m->out_places, m->guard_places + 1);
    slong size = ((places - m->guard_places) * m->layout.width + 1) / FLINT_BITS + 1;
    slong most = batch_size(places), shift = FLINT_MAX(-m->layout.shift, 0);
    double *digits = flint_malloc((size_t) (most * places) * sizeof(double));
    ulong *limbs = flat_alloc(size, sizeof(ulong));
    fmpz_t value;
    fmpz_init(value);
    for (slong first = 0; first < entries; first += most)
    {
        slong batch = FLINT_MIN(most, entries - first);
        memset(digits, 0, (size_t) (batch * places) * sizeof(double));
        for (slong sum = 0; sum < count; sum++)
            add_sums(digits, places, place_of_sum(m, sum), m, sums + sum * entries + first,
                     count * entries, batch);
        for (slong e = 0; e < batch; e++)
        {
            if (!how.lower || j <= i)
            {
                join(limbs, size, digits + e * places, places, m);
                fmpz_set_signed_ui_array(value, limbs, size);
                flat_product_store(flat_fixed_at(c, i, j), value, shift, how.accumulate);
            }
            j = j + 1 < c.columns ? j + 1 : 0;
            i += j == 0;
        }
    }
    fmpz_clear(value);
    flint_free(limbs);
    flint_free(digits);
}
