#include "kernel/twins.h"

#include <flint/nmod.h>

#include "core/support.h"

static const fmpz *row_point(const flat_evaluator *e, slong i)
{
    return e->integers + i * e->program->dim;
}

static bool same_distance(const flat_evaluator *e, slong one, slong other)
{
    slong n = e->columns;
    fmpz_t first, second;
    fmpz_init(first);
    fmpz_init(second);
    flat_square_distance(first, row_point(e, one / n), row_point(e, one % n), e->program->dim);
    flat_square_distance(second, row_point(e, other / n), row_point(e, other % n), e->program->dim);
    bool same = fmpz_equal(first, second);
    fmpz_clear(first);
    fmpz_clear(second);
    return same;
}

/* Hashes the squared distances in word arithmetic, and confirms each match exactly. */
slong *flat_twins_new(const flat_kernel *kernel, const flat_evaluator *e)
{
    if (!flat_kernel_traits(kernel, e->program->dim).isotropic)
        return nullptr;
    slong n = e->columns, dim = e->program->dim, cells = flat_triangle_cell(n, 0);
    int bits = (int) FLINT_BIT_COUNT((ulong) cells) + 1;
    struct
    {
        ulong key;
        slong place; /* 1 + i n + j */
    } *slots = flat_alloc(WORD(1) << bits, sizeof *slots);
    ulong *low = flat_alloc(n * dim, sizeof(ulong));
    slong *twin = flat_alloc(cells, sizeof(slong));
    for (slong i = 0; i < n * dim; i++)
        low[i] = fmpz_fdiv_ui(row_point(e, 0) + i, FLAT_WORD_PRIME);
    nmod_t mod;
    nmod_init(&mod, FLAT_WORD_PRIME);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
        {
            ulong key = 0;
            for (slong k = 0; k < dim; k++)
            {
                ulong difference = nmod_sub(low[i * dim + k], low[j * dim + k], mod);
                key = nmod_add(key, nmod_mul(difference, difference, mod), mod);
            }
            /* The multiplier is 2^64 over the golden ratio, which spreads the keys. */
            ulong slot = key * UWORD(0x9E3779B97F4A7C15) >> (FLINT_BITS - bits);
            while (slots[slot].place &&
                   (slots[slot].key != key || !same_distance(e, slots[slot].place - 1, i * n + j)))
                slot = (slot + 1) & ((UWORD(1) << bits) - 1);
            if (!slots[slot].place)
                slots[slot].place = 1 + i * n + j;
            slots[slot].key = key;
            twin[flat_triangle_cell(i, j)] = slots[slot].place - 1;
        }
    flint_free(slots);
    flint_free(low);
    return twin;
}
