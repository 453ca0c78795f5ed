/* A radix sort, on bits that rise with the double. */
#include "points/order.h"

#include <string.h>

#include "core/support.h"

static uint64_t rising_bits(double key)
{
    uint64_t bits;
    memcpy(&bits, &key, sizeof bits);
    return bits >> 63 ? ~bits : bits | UINT64_C(1) << 63;
}

typedef struct
{
    uint64_t bits;
    slong place;
} item;

static void sort_by_insertion(item *items, slong count)
{
    for (slong i = 1; i < count; i++)
    {
        item moved = items[i];
        slong j = i;
        for (; j > 0 && items[j - 1].bits > moved.bits; j--)
            items[j] = items[j - 1];
        items[j] = moved;
    }
}

/* Deals the items by the highest byte's worth of bits in which they differ. */
static void sort(item *items, item *spare, slong count)
{
    uint64_t differing = 0;
    if (count <= 32)
    {
        sort_by_insertion(items, count);
        return;
    }
    for (slong i = 1; i < count; i++)
        differing |= items[i].bits ^ items->bits;
    if (!differing)
        return;
    int shift = FLINT_MAX(56 - __builtin_clzll(differing), 0);
    slong next[257] = {};
    for (slong i = 0; i < count; i++)
        next[(items[i].bits >> shift & 255) + 1]++;
    for (int k = 1; k < 256; k++)
        next[k] += next[k - 1];
    for (slong i = 0; i < count; i++)
        spare[next[items[i].bits >> shift & 255]++] = items[i];
    memcpy(items, spare, (size_t) count * sizeof *items);
    for (slong k = 0, first = 0; k < 256; first = next[k++])
        sort(items + first, spare, next[k] - first);
}

slong *flat_order_of_doubles(const double *keys, slong count)
{
    item *items = flat_alloc(2 * count, sizeof *items);
    slong *order = flat_alloc(count, sizeof(slong));
    for (slong i = 0; i < count; i++)
        items[i] = (item){rising_bits(keys[i]), i};
    sort(items, items + count, count);
    for (slong i = 0; i < count; i++)
        order[i] = items[i].place;
    flint_free(items);
    return order;
}
