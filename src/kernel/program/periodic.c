/* The periodic part of a Matern kernel on [a, b]: B(x)^T G^-1 B(y), where G is the Gram matrix of
 * the sines and cosines B in the kernel's own Hilbert space. docs/theory.md has the inner product.
 * Time is counted from the middle of the interval, so that no sine meets a cosine in an integral.
 */
#include "core/support.h"
#include "kernel/program/program.h"

/* One function of the basis. */
typedef struct
{
    slong frequency;
    slong filtered[2];                  /* (u + d/dt)^r of it is [0] cos + [1] sin */
    slong start[FLAT_MOST_SPLIT_ORDER]; /* its state at a, in uncorrelated parts */
} wave;

/* The inverse variances of those parts, and q / u^(2r-1), by order. */
static const slong start_weights[FLAT_MOST_SPLIT_ORDER][FLAT_MOST_SPLIT_ORDER][2] = {
    {{1, 1}}, {{1, 1}, {1, 1}}, {{1, 1}, {3, 1}, {9, 8}}};
static const slong noise_scale[FLAT_MOST_SPLIT_ORDER][2] = {{2, 1}, {4, 1}, {16, 3}};

/* Sets pair to the cosine and the sine of one frequency. */
static void describe_waves(wave *pair, flat_program *p, const flat_periodic_inputs *in,
                           slong frequency, slong half_length)
{
    slong real = in->rate, imaginary = frequency;
    for (slong k = 1; k < in->order; k++)
    {
        slong turned[] = {real, flat_emit_scaled(p, imaginary, -1, 1)};
        imaginary = flat_emit_dot(p, (slong[]){real, imaginary}, (slong[]){frequency, in->rate}, 2);
        real = flat_emit_dot(p, turned, (slong[]){in->rate, frequency}, 2);
    }
    slong phase = flat_emit_product(p, frequency, half_length);
    slong cosine = flat_emit_call(p, FLAT_COS, phase), sine = flat_emit_call(p, FLAT_SIN, phase);
    slong ratio = flat_emit_product(p, frequency, flat_emit_inverse(p, in->rate));
    /* g''/u^2 + g/3 is this multiple of g. */
    slong bend =
        flat_emit_difference(p, flat_emit_fraction(p, 1, 3), flat_emit_product(p, ratio, ratio));
    pair[0] = (wave){frequency, {real, flat_emit_scaled(p, imaginary, -1, 1)}, {cosine}};
    pair[1] = (wave){frequency, {imaginary, real}, {flat_emit_scaled(p, sine, -1, 1)}};
    for (int k = 0; k < 2; k++)
    {
        pair[k].start[1] = flat_emit_product(p, ratio, k ? cosine : sine);
        pair[k].start[2] = flat_emit_product(p, bend, pair[k].start[0]);
    }
}

/* `integrals` holds half the integral of cos(m w t), over q, for each multiple m. */
static slong inner_product(flat_program *p, const flat_periodic_inputs *in, const wave *waves,
                           slong i, slong j, const slong *integrals)
{
    slong left[2 + FLAT_MOST_SPLIT_ORDER], right[2 + FLAT_MOST_SPLIT_ORDER];
    slong near = integrals[i / 2 - j / 2], far = integrals[i / 2 + j / 2 + 2];
    right[0] = flat_emit_sum(p, near, far);
    right[1] = flat_emit_difference(p, near, far);
    for (int k = 0; k < 2; k++)
        left[k] = flat_emit_product(p, waves[i].filtered[k], waves[j].filtered[k]);
    for (slong k = 0; k < in->order; k++)
    {
        const slong *weight = start_weights[in->order - 1][k];
        left[2 + k] = flat_emit_scaled(p, waves[i].start[k], weight[0], (ulong) weight[1]);
        right[2 + k] = waves[j].start[k];
    }
    return flat_emit_dot(p, left, right, 2 + in->order);
}

/* Turns the first `count` entries of row into L^-1 times them. Row i of l holds that of -L / L_ii,
 * and 1 / L_ii on the diagonal. */
static void substitute(flat_program *p, slong *row, slong count, const slong *l, slong size)
{
    for (slong j = 0; j < count; j++)
        row[j] = flat_emit_dot(p, l + j * size, row, j + 1);
}

static void factor_gram(slong *l, flat_program *p, const flat_periodic_inputs *in,
                        const wave *waves, const slong *integrals)
{
    for (slong i = 0, size = 2 * in->harmonics; i < size; i++)
    {
        slong *row = l + i * size;
        for (slong j = 0; j <= i; j++)
            row[j] = inner_product(p, in, waves, i, j, integrals);
        substitute(p, row, i, l, size);
        slong pivot = flat_emit_difference(p, row[i], flat_emit_dot(p, row, row, i));
        row[i] = flat_emit_binary(p, FLAT_POW, pivot, flat_emit_fraction(p, -1, 2));
        slong negated = flat_emit_scaled(p, row[i], -1, 1);
        for (slong j = 0; j < i; j++)
            row[j] = flat_emit_product(p, row[j], negated);
    }
}

slong flat_emit_periodic_part(flat_program *p, const flat_periodic_inputs *in)
{
    slong size = 2 * in->harmonics, *l = flat_alloc(size * size, sizeof(slong));
    slong *integrals = flat_alloc(size + 1, sizeof(slong));
    slong *features = flat_alloc(2 * size, sizeof(slong));
    wave *waves = flat_alloc(size, sizeof(wave));
    slong half_length = flat_emit_scaled(p, flat_emit_difference(p, in->to, in->from), 1, 2);
    slong middle = flat_emit_sum(p, in->from, half_length);
    slong turn =
        flat_emit_scaled(p, flat_emit(p, (flat_op){.operation = FLAT_PI}, nullptr, 0), 2, 1);
    slong fundamental = flat_emit_product(p, turn, flat_emit_inverse(p, in->period));
    const slong *scale = noise_scale[in->order - 1];
    slong unit =
        flat_emit_binary(p, FLAT_POW, in->rate, flat_emit_fraction(p, 1 - 2 * in->order, 1));
    unit = flat_emit_scaled(p, flat_emit_product(p, unit, half_length), scale[1], (ulong) scale[0]);
    integrals[0] = unit;
    for (slong m = 1; m <= size; m++)
    {
        slong frequency = flat_emit_scaled(p, fundamental, m, 1);
        slong mean = flat_emit_call(p, FLAT_SINC, flat_emit_product(p, frequency, half_length));
        integrals[m] = flat_emit_product(p, unit, mean);
        if (m <= in->harmonics)
            describe_waves(waves + 2 * (m - 1), p, in, frequency, half_length);
    }
    factor_gram(l, p, in, waves, integrals);
    for (slong side = 0; side < 2; side++)
    {
        slong time = flat_emit_difference(p, side ? in->y : in->x, middle),
              *row = features + side * size;
        for (slong j = 0; j < size; j += 2)
        {
            slong phase = flat_emit_product(p, waves[j].frequency, time);
            row[j] = flat_emit_call(p, FLAT_COS, phase);
            row[j + 1] = flat_emit_call(p, FLAT_SIN, phase);
        }
        substitute(p, row, size, l, size);
    }
    slong op = flat_emit_dot(p, features, features + size, size);
    flint_free(l);
    flint_free(integrals);
    flint_free(features);
    flint_free(waves);
    return op;
}
