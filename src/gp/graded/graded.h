/* What the two methods for a flat, smooth kernel share. */
#ifndef FLAT_GP_GRADED_H
#define FLAT_GP_GRADED_H

#include "gp/factorisation.h"
#include "kernel/taylor.h"
#include "linalg/least_norm.h"

/* Whether the model is a kernel's whose sites observe values. A gradient in parameters cancels as
 * many bits as the dense method loses. */
static inline bool flat_graded_fits(const flat_model *model)
{
    return !model->cut && !model->kernel->root->free && !model->o->observed.by_point &&
           model->free < model->o->n;
}

/* Whether the dense method loses enough for an estimate to be worth its own time. */
static inline bool flat_graded_may_pay(const flat_model *model, const flat_demand *demand)
{
    return flat_graded_fits(model) && model->o->n >= 24 && demand->lost_bits >= 96;
}

/* Whether a response is zero at all sites. Its results must then be exactly zero, as the dense
 * method's are. */
bool flat_graded_is_zero(const flat_factorisation *f, slong column);

/* Whether f's method is still the cheaper at f->prec bits. */
bool flat_graded_pays(const flat_factorisation *f);

/* Sets the radius of a box around the targets. False unless they are values or derivatives of the
 * whole model, and near enough to the sites. */
bool flat_graded_reaches(mag_t radius, const flat_taylor *t, const flat_factorisation *f,
                         const flat_model *part, const flat_functionals *targets);

/* On a line, V1^-1 V and V1^-1 y have closed forms. Column b of the first is u^b modulo the sites'
 * own polynomial, and its entries are at most this number to the power b. */
static constexpr int FLAT_LINE_GROWTH = 3;

/* Fills v, which has one stem and is zero. */
void flat_line_reduce(flat_wide *v, const flat_taylor *t);

/* Replaces values at the sites by the coefficients of their polynomial in u. */
void flat_line_interpolate(arb_ptr y, const flat_taylor *t, slong prec);

#endif
