/* The messages from the left and from the right at every site. Only those at the ends of short
 * stretches are kept, and the others are found again from them, so stretches are independent jobs.
 */
#ifndef FLAT_PASSES_H
#define FLAT_PASSES_H

#include "gp/markov/message.h"

/* Stretch s runs from site s FLAT_STRETCH to the first site of the next, or to the last of all. */
static constexpr int FLAT_STRETCH = 16;

typedef struct
{
    flat_chain chain;
    slong stretches;
    flat_message *kept[2]; /* from the left and from the right, at stretches + 1 sites */
    mag_ptr energy;        /* as flat_kalman_total sets it */
} flat_passes;

/* s->chain has its data. Runs both passes. False if the call was cancelled. */
bool flat_passes_run(flat_passes *s);
void flat_passes_clear(flat_passes *s);

static inline slong flat_stretch_of(const flat_passes *s, slong place)
{
    return FLINT_MIN(place / FLAT_STRETCH, s->stretches - 1);
}

/* One thread's view of the passes. It is quickest when the points that it visits ascend. */
typedef struct
{
    const flat_passes *s;
    flat_kalman filter;
    flat_message *found[2]; /* by site of the stretch, and then one for a point between two */
    slong stretch, reached[2];
    mag_t linked; /* the sum of the norms of B, from the last point's neighbours to it */
} flat_visitor;

void flat_visitor_init(flat_visitor *v, const flat_passes *s);
void flat_visitor_clear(flat_visitor *v);

/* Joins the messages at a site, without its own data. */
void flat_visit_site(flat_visitor *v, slong place);

/* Joins all the data at x, which has `before` sites on its left. False if x is a site. */
bool flat_visit_point(flat_visitor *v, const fmpq_t x, slong before);

/* The number of sites on the left of x. */
slong flat_sites_before(const flat_chain *c, const fmpq_t x);

#endif
