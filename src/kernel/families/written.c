/* The kernels whose formula is written out once their whole parameters are known. */
#include "core/support.h"
#include "kernel/families/family.h"

static const flat_node *parse_dimension(flat_parser *p, const char *name)
{
    return flat_parse_within(p, name, (flat_bounds){{1, 1}, FLAT_MAX_WENDLAND_D, true});
}

static const flat_node *parse_smoothness(flat_parser *p, const char *name)
{
    return flat_parse_within(p, name, (flat_bounds){{0, 1}, FLAT_MAX_WENDLAND_K, true});
}

/* Wendland applies f -> the integral of t f(t) from r to 1, k times, to (1 - r)^(floor(d/2)+k+1).
 * That takes (1 - r)^m p to (1 - r)^(m+1) q, where (m + 1) q - (1 - r) q' = r p. So
 * (m + 1 + j) q_j = p_(j-1) + (j + 1) q_(j+1), and no coefficient is negative. */
static char *write_wendland(const slong *parameters)
{
    slong k = parameters[1], power = parameters[0] / 2 + k + 1;
    fmpq *q = flat_rationals_new(k + 3), *share = q + k + 2;
    fmpq_one(q);
    for (slong degree = 1; degree <= k; degree++, power++)
        for (slong j = degree; j >= 0; j--)
        {
            fmpq_mul_si(q + j, q + j + 1, j + 1);
            if (j > 0)
                fmpq_add(q + j, q + j, q + j - 1);
            fmpq_set_si(share, 1, (ulong) (power + 1 + j));
            fmpq_mul(q + j, q + j, share);
        }
    char *text = flat_format("max(1-r,0)^%ld*(1", power);
    for (slong j = 1; j <= k; j++)
    {
        fmpq_div(share, q + j, q);
        char *coefficient = fmpq_get_str(nullptr, 10, share);
        flat_append(&text, j > 1 ? "+%s*r^%ld" : "+%s*r", coefficient, j);
        flint_free(coefficient);
    }
    flat_append(&text, ")");
    flat_rationals_free(q, k + 3);
    return text;
}

const flat_family flat_wendland_family = {
    "wendland",
    "max(1-r,0)^4*(1+4*r)",
    "d",
    .parameters = {{"d", "3", parse_dimension}, {"k", "1", parse_smoothness}},
    .write = write_wendland,
    .compact_degree = FLAT_MAX_WENDLAND_D / 2 + 3 * FLAT_MAX_WENDLAND_K + 1};

static const flat_node *parse_power(flat_parser *p, const char *name)
{
    return flat_parse_within(p, name, (flat_bounds){{1, 1}, FLAT_MAX_POLYHARMONIC, true});
}

/* The sign makes it conditionally definite of the order floor(k/2) + 1, in any dimension. */
static char *write_polyharmonic(const slong *parameters)
{
    slong k = *parameters;
    return flat_format("%sr^%ld%s", k / 2 % 2 ? "" : "-", k, k % 2 ? "" : "*log(r)");
}

const flat_family flat_polyharmonic_family = {"polyharmonic",
                                              "r^k, or r^k*log(r) for even k, up to its sign",
                                              .parameters = {{"k", nullptr, parse_power, "3"}},
                                              .write = write_polyharmonic, .conditional = "k/2+1"};
