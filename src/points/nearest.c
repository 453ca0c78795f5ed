/* Nearest neighbours through a k-d tree, in exact arithmetic. */
#include <stdlib.h>

#include <flatlimit/stencil.h>

#include "core/call.h"
#include "core/parallel.h"
#include "core/support.h"
#include "points/points.h"

static constexpr int LEAF_POINTS = 6;
static constexpr int MOST_SCALE_BITS = 512;

typedef struct
{
    fmpq key; /* a coordinate, which is borrowed, or a squared distance */
    slong row;
} ranked;

typedef struct cell
{
    const ranked *members;
    slong count, least_row;
    const fmpq **low, **high; /* the box around the members */
    struct cell *halves;      /* two, or NULL */
} cell;

typedef struct
{
    flat_points nodes, targets;
    cell root;
    slong wanted, *res;
} tree;

typedef struct
{
    const tree *tree;
    const fmpq *x;
    ranked *best; /* ascending, with room for one more than is wanted */
    slong found;
    fmpq_t gap;
} search;

static int by_rank(const void *left, const void *right)
{
    const ranked *a = left, *b = right;
    int order = fmpq_cmp(&a->key, &b->key);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

/* Returns the axis along which the box is longest. */
static slong enclose(cell *c, const flat_points *nodes)
{
    slong longest = 0;
    fmpq *sides = flat_rationals_new(nodes->dim);
    c->low = flat_alloc(2 * nodes->dim, sizeof(fmpq *));
    c->high = c->low + nodes->dim;
    for (slong k = 0; k < nodes->dim; k++)
    {
        for (slong i = 0; i < c->count; i++)
        {
            const fmpq *x = flat_points_at(nodes, c->members[i].row) + k;
            c->low[k] = i == 0 || fmpq_cmp(x, c->low[k]) < 0 ? x : c->low[k];
            c->high[k] = i == 0 || fmpq_cmp(x, c->high[k]) > 0 ? x : c->high[k];
            c->least_row = FLINT_MIN(c->least_row, c->members[i].row);
        }
        fmpq_sub(sides + k, c->high[k], c->low[k]);
        longest = fmpq_cmp(sides + k, sides + longest) > 0 ? k : longest;
    }
    flat_rationals_free(sides, nodes->dim);
    return longest;
}

static void build(cell *c, ranked *members, slong count, const flat_points *nodes)
{
    *c = (cell){members, count, WORD_MAX};
    slong axis = enclose(c, nodes);
    if (count <= LEAF_POINTS)
        return;
    for (slong i = 0; i < count; i++)
        members[i].key = flat_points_at(nodes, members[i].row)[axis];
    qsort(members, (size_t) count, sizeof *members, by_rank);
    c->halves = flat_alloc(2, sizeof(cell));
    build(c->halves, members, count / 2, nodes);
    build(c->halves + 1, members + count / 2, count - count / 2, nodes);
}

static void fell(cell *c)
{
    for (int k = 0; c->halves && k < 2; k++)
        fell(c->halves + k);
    flint_free(c->halves);
    flint_free(c->low);
}

static void add_square(fmpq_t res, search *s, slong axis, const fmpq_t other)
{
    fmpq_sub(s->gap, s->x + axis, other);
    fmpq_pow_si(s->gap, s->gap, 2);
    fmpq_add(res, res, s->gap);
}

static void consider(search *s, slong row)
{
    const flat_points *nodes = &s->tree->nodes;
    ranked *spare = s->best + s->found;
    fmpq_zero(&spare->key);
    for (slong k = 0; k < nodes->dim; k++)
        add_square(&spare->key, s, k, flat_points_at(nodes, row) + k);
    spare->row = row;
    ranked moved = *spare;
    for (; spare > s->best && by_rank(&moved, spare - 1) < 0; spare--)
        *spare = spare[-1];
    *spare = moved;
    s->found += s->found < s->tree->wanted;
}

/* No member of the cell ranks before res. */
static void bound(ranked *res, search *s, const cell *c)
{
    fmpq_init(&res->key);
    res->row = c->least_row;
    for (slong k = 0; k < s->tree->nodes.dim; k++)
        if (fmpq_cmp(s->x + k, c->low[k]) < 0)
            add_square(&res->key, s, k, c->low[k]);
        else if (fmpq_cmp(s->x + k, c->high[k]) > 0)
            add_square(&res->key, s, k, c->high[k]);
}

static void visit(search *s, const cell *c)
{
    for (slong i = 0; !c->halves && i < c->count; i++)
        consider(s, c->members[i].row);
    if (!c->halves)
        return;
    ranked bounds[2];
    bound(bounds, s, c->halves);
    bound(bounds + 1, s, c->halves + 1);
    for (int k = 0, half = by_rank(bounds + 1, bounds) < 0; k < 2; k++, half = !half)
    {
        if (s->found < s->tree->wanted || by_rank(bounds + half, s->best + s->found - 1) < 0)
            visit(s, c->halves + half);
        fmpq_clear(&bounds[half].key);
    }
}

static void search_target(void *context, slong i)
{
    const tree *t = context;
    search s = {t, flat_points_at(&t->targets, i), flat_alloc(t->wanted + 1, sizeof(ranked))};
    fmpq_init(s.gap);
    for (slong k = 0; k <= t->wanted; k++)
        fmpq_init(&s.best[k].key);
    visit(&s, &t->root);
    for (slong k = 0; k < t->wanted; k++)
        t->res[i * t->wanted + k] = s.best[k].row;
    for (slong k = 0; k <= t->wanted; k++)
        fmpq_clear(&s.best[k].key);
    fmpq_clear(s.gap);
    flint_free(s.best);
}

/* Integers need no common divisors taken. Unrelated denominators would make them too long. */
static void clear_denominators(flat_points *all)
{
    fmpz_t scale;
    fmpz_init_set_ui(scale, 1);
    for (slong i = 0; i < all->count * all->dim && fmpz_bits(scale) <= MOST_SCALE_BITS; i++)
        fmpz_lcm(scale, scale, fmpq_denref(all->x + i));
    for (slong i = 0; i < all->count * all->dim && fmpz_bits(scale) <= MOST_SCALE_BITS; i++)
        fmpq_mul_fmpz(all->x + i, all->x + i, scale);
    fmpz_clear(scale);
}

flat_status flat_points_nearest(slong *res, const flat_points *nodes, const flat_points *targets,
                                slong count, flat_error *err)
{
    FLAT_ENTER(err, res, nodes, targets);
    if (nodes->dim != targets->dim || nodes->dim < 1)
        return FLAT_FAIL(err, FLAT_INPUT, "the nodes and the targets differ in dimension");
    if (count < 1 || count > nodes->count)
        return FLAT_FAIL(err, FLAT_INPUT, "cannot take %ld neighbours from %ld nodes", count,
                         nodes->count);
    flat_points all;
    flat_points_join(&all, nodes, targets);
    clear_denominators(&all);
    tree t = {.nodes = {nodes->count, all.dim, all.x},
              .targets = {targets->count, all.dim, flat_points_at(&all, nodes->count)},
              .wanted = count,
              .res = res};
    ranked *members = flat_alloc(nodes->count, sizeof *members);
    for (slong i = 0; i < nodes->count; i++)
        members[i].row = i;
    build(&t.root, members, nodes->count, &t.nodes);
    bool done = flat_parallel_try(search_target, &t, targets->count, 2e3 * (double) count);
    fell(&t.root);
    flint_free(members);
    flat_points_clear(&all);
    return done ? FLAT_OK : FLAT_CANCELLED;
}
