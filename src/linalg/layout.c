#include "linalg/layout.h"

#include <math.h>

/* Sums of products of two numbers, each within +-2^(its bits - 1), stay below 2^52. */
static constexpr int EXACT_BITS = 54;
/* The bounds of docs/certificate.md count on these limits, and on those of the primes. */
static constexpr int MOST_PIECES = 128;
static constexpr int LEAST_PIECE_BITS = 128;
/* With these to spare, the products that are left out weigh less than a quarter ulp. */
static constexpr int SPARE_BITS = 10;
static constexpr int WIDEST_DIGIT = 32;

/* Nanoseconds, fitted to timings. */
static void estimate(flat_layout *l, const flat_shape *s, slong levels)
{
    double primes = (double) l->sum_bits / (double) l->prime_bits + 1, pairs = 0;
    double digits = (double) (s->bits[0] + s->bits[1]) / (double) (2 * l->width);
    double result_digits = (double) (l->sums * l->sum_bits) / (double) l->width;
    for (slong i = 0; i < l->pieces[0]; i++)
        pairs += (double) FLINT_MIN(l->pieces[1], levels - i);
    if (!l->exact)
        result_digits -= fmin(2 * digits, (double) l->shift / (double) l->width) / (double) levels;
    l->residues = primes * (double) FLINT_MAX(l->pieces[0], l->pieces[1]);
    l->conversion = 15 + 1.5 * l->residues + 0.03 * primes * digits;
    l->cost = l->conversion * s->entries / s->results +
              primes * pairs * (0.3 + 0.04 * (double) s->length) + 15 +
              primes * (1.5 * (double) l->sums + 0.03 * result_digits) +
              primes * (1000 + 5 * primes) / s->results;
}

/* Keeps the top `levels` values of i + j. */
static flat_layout lay_out(const flat_shape *s, slong levels)
{
    slong terms = FLINT_MAX(s->length * levels, 2), longest = FLINT_MAX(s->bits[0], s->bits[1]);
    slong span = s->bits[0] + s->bits[1] - FLINT_MAX(s->shift, 0) +
                 (slong) FLINT_BIT_COUNT((ulong) s->length) + SPARE_BITS;
    slong piece_bits = levels == 1 ? longest : (span + levels - 1) / levels;
    flat_layout l = {.prime_bits = FLINT_MIN((EXACT_BITS - (slong) FLINT_CLOG2(terms)) / 2,
                                             FLAT_MOST_PRIME_BITS),
                     .sum_bits = (slong) FLINT_BIT_COUNT((ulong) terms),
                     .shift = s->shift,
                     .exact = s->shift <= 0,
                     .cost = INFINITY};
    slong most_bits = l.sum_bits + 3;
    for (int side = 0; side < 2; side++)
        most_bits += FLINT_MIN(s->bits[side], piece_bits + WIDEST_DIGIT);
    slong most_primes = most_bits / (l.prime_bits - 1) + 1;
    if (most_primes > FLAT_MOST_PRIMES || l.prime_bits <= FLAT_MOST_PRIME_BITS - FLAT_PRIME_SIZES ||
        (levels > 1 && piece_bits < LEAST_PIECE_BITS))
        return l;

    /* Digits are more than half as wide as primes, so a piece has under 2 primes + 2 of them. */
    l.width = EXACT_BITS - 1 - l.prime_bits - (slong) FLINT_CLOG2(2 * most_primes + 2);
    l.places = FLINT_MAX((piece_bits + l.width - 1) / l.width, 1);
    piece_bits = l.places * l.width;
    for (int side = 0; side < 2; side++)
    {
        l.pieces[side] = FLINT_MAX((s->bits[side] + piece_bits - 1) / piece_bits, 1);
        l.padding[side] = l.pieces[side] > 1 ? l.pieces[side] * piece_bits - s->bits[side] : 0;
        l.shift += l.padding[side];
        l.sum_bits += FLINT_MIN(s->bits[side], piece_bits);
    }
    l.sums = FLINT_MIN(l.pieces[0] + l.pieces[1] - 1, levels);
    l.first_sum = l.pieces[0] + l.pieces[1] - 1 - l.sums;
    estimate(&l, s, levels);
    return l;
}

flat_layout flat_layout_choose(const flat_shape *shape)
{
    flat_layout best = lay_out(shape, 1);
    for (slong levels = 2; levels <= MOST_PIECES; levels += 1 + levels / 8)
    {
        flat_layout other = lay_out(shape, levels);
        if (other.cost < best.cost)
            best = other;
        else if (other.cost > 1.5 * best.cost)
            break;
    }
    return best;
}
