/* What the data on one side say of the state z at a point: -2 log of their density given z is
 * z^T J z - 2 h^T z + c + log det, up to a constant. Radii would grow without bound along the
 * chain, so each step keeps only the midpoints of J and h and books what that changes.
 * docs/certificate.md shows how the booked errors bound those of the posterior. */
#ifndef FLAT_MESSAGE_H
#define FLAT_MESSAGE_H

#include "gp/markov/chain.h"

typedef struct
{
    arb_ptr form;      /* the rows of [J, h], with a column of h for each response */
    arb_ptr quadratic; /* c, by response */
    arb_ptr det;
    mag_ptr booked; /* the sums of the errors of J, and of each h, weighted by the chain's reach */
} flat_message;

/* They start as the message of no data. */
flat_message *flat_messages_new(const flat_chain *c, slong count);
void flat_messages_free(flat_message *messages, const flat_chain *c, slong count);
void flat_message_set(flat_message *res, const flat_message *m, const flat_chain *c);

/* For a message at a site: moves the radii of J and h into the booked errors. */
void flat_message_book(flat_message *res, const flat_chain *c);

/* The room that one thread works in. After flat_kalman_join it holds the distribution of a state.
 */
typedef struct
{
    const flat_chain *c;
    arb_ptr b, q, product, system;
    arb_ptr row, gain;   /* of a site: H, and a multiple of the state's covariance with its value */
    arb_ptr noise, y, t; /* t is scratch */
    flat_message *joined;
} flat_kalman;

void flat_kalman_init(flat_kalman *w, const flat_chain *c);
void flat_kalman_clear(flat_kalman *w);

/* m is at a site. Sets res, which may be m, to the message at x with that site's data too. */
void flat_kalman_advance(flat_message *res, flat_kalman *w, const flat_message *m, slong place,
                         const fmpq_t x);

/* The same to a neighbouring site, with its errors booked. */
void flat_kalman_step(flat_message *res, flat_kalman *w, const flat_message *m, slong place,
                      slong next);

/* Takes the prior and the messages from both sides of a point. w->joined then has the quadratic
 * form and the determinant of those data. */
void flat_kalman_join(flat_kalman *w, const flat_message *left, const flat_message *right);

/* After that, if the point is this site: takes its data too. */
void flat_kalman_take_site(flat_kalman *w, slong place);

/* The next three turn what was joined into enclosures for the true model. */

/* Sets energy[column] to a bound on sqrt(E) + offset, and the others to y^T P y and log |det M|.
 * All the data must have been taken. False if the booked errors are too large. */
bool flat_kalman_total(mag_ptr energy, arb_ptr quadratic, arb_t logdet, const flat_kalman *w);

/* The posterior of the row times the state. Unless it is NULL, `explained` bounds the standard
 * deviation of the part of that which the states at the sites determine. */
void flat_kalman_read(arb_ptr means, arb_t variance, flat_kalman *w, arb_srcptr row,
                      mag_srcptr energy, mag_srcptr explained);

/* Before flat_kalman_take_site: the site's entries of P y and of the diagonal of P. */
void flat_kalman_leave_out(arb_ptr weights, arb_t precision, flat_kalman *w, slong place,
                           mag_srcptr energy);

#endif
