/* The named designs. Each fills [0, 1]^dim, which is then mapped onto [from, to]^dim. */
#include <stdint.h>
#include <string.h>

#include <flint/ulong_extras.h>

#include <flatlimit/number.h>
#include <flatlimit/points.h>
#include <flatlimit/runtime.h>

#include "core/call.h"
#include "core/room.h"
#include "core/support.h"

/* Points are exact, so irrational and random ones are rounded to decimals that can be written down.
 */
static constexpr int CHEBYSHEV_DECIMALS = 20;
#define RANDOM_DENOMINATOR UINT64_C(1000000000000000)

typedef struct
{
    slong sizes[FLAT_MAX_DIMENSION];
    slong size_count, dim, seed;
    fmpq_t from, to;
} arguments;

static void fill_grid(flat_points *points, const arguments *given)
{
    for (slong i = 0; i < points->count; i++)
        for (slong k = points->dim - 1, rest = i; k >= 0; rest /= given->sizes[k--])
            fmpq_set_si(flat_points_at(points, i) + k, rest % given->sizes[k],
                        (ulong) FLINT_MAX(given->sizes[k] - 1, 1));
}

static void fill_chebyshev(flat_points *points, const arguments *given)
{
    arb_t cosine;
    arb_init(cosine);
    for (slong i = 0; i < points->count; i++)
    {
        fmpq *x = points->x + i;
        fmpq_set_si(x, 2 * (given->sizes[0] - i) - 1, 2 * (ulong) given->sizes[0]);
        arb_cos_pi_fmpq(cosine, x, 512);
        arb_get_mid_arb(cosine, cosine);
        char *text = flat_decimal_places(cosine, CHEBYSHEV_DECIMALS);
        flat_number_parse(x, text, nullptr);
        flint_free(text);
        fmpq_add_si(x, x, 1);
        fmpq_div_2exp(x, x, 1);
    }
    arb_clear(cosine);
}

static void fill_halton(flat_points *points, const arguments *given)
{
    ulong base = 1;
    for (slong k = 0; k < given->dim; k++)
    {
        base = n_nextprime(base, 1);
        for (slong i = 0; i < points->count; i++)
        {
            ulong reversed = 0, scale = 1;
            for (ulong rest = (ulong) i + 1; rest; rest /= base, scale *= base)
                reversed = reversed * base + rest % base;
            fmpq_set_ui(flat_points_at(points, i) + k, reversed, scale);
        }
    }
}

static void fill_random(flat_points *points, const arguments *given)
{
    uint64_t state = (uint64_t) given->seed;
    for (slong i = 0; i < points->count * points->dim; i++)
        fmpq_set_ui(points->x + i, flat_random_next(&state) % RANDOM_DENOMINATOR,
                    RANDOM_DENOMINATOR);
}

typedef struct
{
    const char *name, *usage;
    bool size_for_each_axis;
    void (*fill)(flat_points *, const arguments *);
} design;

static const design designs[] = {
    {"equispaced", "equispaced(n, from=0, to=1)", false, fill_grid},
    {"chebyshev", "chebyshev(n, from=0, to=1)", false, fill_chebyshev},
    {"grid", "grid(n1, n2, .., from=0, to=1)", true, fill_grid},
    {"halton", "halton(n, dim=1, from=0, to=1)", false, fill_halton},
    {"random", "random(n, dim=1, seed=1, from=0, to=1)", false, fill_random},
};

static bool take_count(slong *res, const fmpq_t x, slong least)
{
    if (!fmpz_is_one(fmpq_denref(x)) || fmpq_cmp_si(x, least) < 0 || !fmpz_fits_si(fmpq_numref(x)))
        return false;
    *res = fmpz_get_si(fmpq_numref(x));
    return true;
}

static bool take_argument(arguments *given, const design *chosen, const char *name, const fmpq_t x)
{
    if (!*name || strcmp(name, "n") == 0)
    {
        if (given->size_count >= (chosen->size_for_each_axis ? FLAT_MAX_DIMENSION : 1))
            return false;
        return take_count(given->sizes + given->size_count++, x, 1);
    }
    if (strcmp(name, "dim") == 0 && strstr(chosen->usage, "dim="))
        return take_count(&given->dim, x, 1);
    if (strcmp(name, "seed") == 0 && strstr(chosen->usage, "seed="))
        return take_count(&given->seed, x, 0);
    fmpq *end = strcmp(name, "from") == 0 ? given->from
                : strcmp(name, "to") == 0 ? given->to
                                          : nullptr;
    if (end)
        fmpq_set(end, x);
    return end;
}

/* text follows the opening bracket. */
static flat_status parse_arguments(arguments *given, const design *chosen, const char *text,
                                   flat_error *err)
{
    flat_status status = FLAT_OK;
    fmpq_t x;
    fmpq_init(x);
    for (bool more = true; more && status == FLAT_OK;)
    {
        size_t length = strcspn(text, ",)"), split = strcspn(text, "=");
        size_t start = split < length ? split + 1 : 0;
        char *name = flat_trimmed(text, start ? split : 0);
        char *value = flat_trimmed(text + start, length - start);
        more = text[length] == ',';
        bool closed = text[length] == ')' && !text[length + 1 + strspn(text + length + 1, " ")];
        if (!more && !closed)
            status = FLAT_FAIL(err, FLAT_INPUT, "a design ends with its closing bracket; write %s",
                               chosen->usage);
        else if (flat_number_parse(x, value, nullptr) != FLAT_OK ||
                 !take_argument(given, chosen, name, x))
            status = FLAT_FAIL(err, FLAT_INPUT, "bad argument \"%.*s\"; write %s",
                               (int) FLINT_MIN(length, 60), text, chosen->usage);
        text += length + more;
        flint_free(name);
        flint_free(value);
    }
    fmpq_clear(x);
    if (status == FLAT_OK && given->size_count == 0)
        return FLAT_FAIL(err, FLAT_INPUT, "the number of points is missing; write %s",
                         chosen->usage);
    return status;
}

static flat_status build(flat_points *points, const design *chosen, arguments *given,
                         flat_error *err)
{
    double count = 1;
    for (slong k = 0; k < given->size_count; k++)
        count *= (double) given->sizes[k];
    slong dim = chosen->size_for_each_axis ? given->size_count : given->dim;
    if (count > FLAT_MAX_POINTS || dim > FLAT_MAX_DIMENSION)
        return FLAT_FAIL(err, FLAT_LIMIT, "the limit is %d points of %d coordinates",
                         FLAT_MAX_POINTS, FLAT_MAX_DIMENSION);
    flat_status status = flat_check_room(FLINT_BITS, 2 * count * (double) dim, err);
    if (status != FLAT_OK)
        return status;
    flat_points_clear(points);
    flat_points_init(points, (slong) count, dim);
    chosen->fill(points, given);
    fmpq_sub(given->to, given->to, given->from);
    bool moves = !fmpq_is_zero(given->from) || !fmpq_is_one(given->to);
    for (fmpq *x = points->x; moves && x < flat_points_at(points, points->count); x++)
    {
        fmpq_mul(x, x, given->to);
        fmpq_add(x, x, given->from);
    }
    return FLAT_OK;
}

flat_status flat_points_design(flat_points *points, const char *text, flat_error *err)
{
    FLAT_ENTER(err, points, text);
    size_t length = strcspn(text, "(");
    char *name = flat_trimmed(text, length);
    const design *chosen = nullptr;
    for (size_t i = 0; i < sizeof designs / sizeof *designs; i++)
        if (text[length] && strcmp(name, designs[i].name) == 0)
            chosen = designs + i;
    flint_free(name);
    if (!chosen)
        return FLAT_FAIL(err, FLAT_INPUT,
                         "\"%.60s\" is no design; use equispaced(n), chebyshev(n), grid(n1, n2), "
                         "halton(n, dim=) or random(n, dim=, seed=)",
                         text);
    arguments given = {.dim = 1, .seed = 1};
    fmpq_init(given.from);
    fmpq_init(given.to);
    fmpq_one(given.to);
    flat_status status = parse_arguments(&given, chosen, text + length + 1, err);
    if (status == FLAT_OK)
        status = build(points, chosen, &given, err);
    fmpq_clear(given.from);
    fmpq_clear(given.to);
    return status;
}
