#include "gp/markov/passes.h"

#include "core/cancel.h"
#include "core/parallel.h"
#include "core/support.h"

enum
{
    LEFT,
    RIGHT
};

static slong kept_place(const flat_passes *s, slong k)
{
    return FLINT_MIN(k * FLAT_STRETCH, s->chain.n - 1);
}

static void pass(void *context, slong side)
{
    const flat_passes *s = context;
    slong way = side == LEFT ? 1 : -1, k = side == LEFT ? 0 : s->stretches;
    flat_kalman w;
    flat_kalman_init(&w, &s->chain);
    flat_message *m = flat_messages_new(&s->chain, 1);
    for (slong done = 0; done < s->stretches && !flat_cancelled(); done++, k += way)
    {
        for (slong place = kept_place(s, k); place != kept_place(s, k + way); place += way)
            flat_kalman_step(m, &w, m, place, place + way);
        flat_message_set(s->kept[side] + k + way, m, &s->chain);
    }
    flat_messages_free(m, &s->chain, 1);
    flat_kalman_clear(&w);
}

bool flat_passes_run(flat_passes *s)
{
    s->stretches = (s->chain.n - 2) / FLAT_STRETCH + 1;
    s->energy = _mag_vec_init(s->chain.columns);
    for (int side = LEFT; side <= RIGHT; side++)
        s->kept[side] = flat_messages_new(&s->chain, s->stretches + 1);
    flat_parallel_for(pass, s, 2, 3000 * (double) s->chain.n);
    return !flat_cancelled();
}

void flat_passes_clear(flat_passes *s)
{
    for (int side = LEFT; side <= RIGHT; side++)
        flat_messages_free(s->kept[side], &s->chain, s->stretches + 1);
    if (s->energy)
        _mag_vec_clear(s->energy, s->chain.columns);
    flat_chain_clear(&s->chain);
}

void flat_visitor_init(flat_visitor *v, const flat_passes *s)
{
    *v = (flat_visitor){s, .stretch = -1};
    flat_kalman_init(&v->filter, &s->chain);
    for (int side = LEFT; side <= RIGHT; side++)
        v->found[side] = flat_messages_new(&s->chain, FLAT_STRETCH + 2);
    mag_init(v->linked);
}

void flat_visitor_clear(flat_visitor *v)
{
    flat_kalman_clear(&v->filter);
    for (int side = LEFT; side <= RIGHT; side++)
        flat_messages_free(v->found[side], &v->s->chain, FLAT_STRETCH + 2);
    mag_clear(v->linked);
}

static void enter(flat_visitor *v, slong place)
{
    slong stretch = flat_stretch_of(v->s, place);
    for (int side = LEFT; side <= RIGHT && stretch != v->stretch; side++)
    {
        v->reached[side] = kept_place(v->s, stretch + side);
        flat_message_set(v->found[side] + v->reached[side] - stretch * FLAT_STRETCH,
                         v->s->kept[side] + stretch + side, &v->s->chain);
    }
    v->stretch = stretch;
}

/* At a site of the stretch that was entered. */
static const flat_message *message_at(flat_visitor *v, int side, slong place)
{
    slong way = side == LEFT ? 1 : -1, first = v->stretch * FLAT_STRETCH;
    for (slong *at = v->reached + side; (place - *at) * way > 0; *at += way)
        flat_kalman_step(v->found[side] + (*at + way - first), &v->filter,
                         v->found[side] + (*at - first), *at, *at + way);
    return v->found[side] + (place - first);
}

void flat_visit_site(flat_visitor *v, slong place)
{
    enter(v, place);
    const flat_message *left = message_at(v, LEFT, place);
    flat_kalman_join(&v->filter, left, message_at(v, RIGHT, place));
}

/* From the neighbour of x on that side, if there is one. */
static const flat_message *message_from(flat_visitor *v, int side, slong place, const fmpq_t x)
{
    const flat_chain *c = &v->s->chain;
    if (place < 0 || place == c->n)
        return v->s->kept[LEFT];
    flat_message *res = v->found[side] + FLAT_STRETCH + 1;
    flat_kalman_advance(res, &v->filter, message_at(v, side, place), place, x);
    mag_t largest;
    mag_init(largest);
    _arb_vec_get_mag(largest, v->filter.b, c->size * c->size);
    mag_mul_ui(largest, largest, (ulong) c->size);
    mag_add(v->linked, v->linked, largest);
    mag_clear(largest);
    return res;
}

bool flat_visit_point(flat_visitor *v, const fmpq_t x, slong before)
{
    const flat_chain *c = &v->s->chain;
    if (before < c->n && fmpq_equal(x, flat_chain_point(c, before)))
    {
        flat_visit_site(v, before);
        flat_kalman_take_site(&v->filter, before);
        return false;
    }
    enter(v, FLINT_MAX(before - 1, 0));
    mag_zero(v->linked);
    const flat_message *left = message_from(v, LEFT, before - 1, x);
    flat_kalman_join(&v->filter, left, message_from(v, RIGHT, before, x));
    return true;
}

slong flat_sites_before(const flat_chain *c, const fmpq_t x)
{
    slong low = 0, high = c->n;
    while (low < high)
    {
        slong middle = low + (high - low) / 2;
        if (fmpq_cmp(flat_chain_point(c, middle), x) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
