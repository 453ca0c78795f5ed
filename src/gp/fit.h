/* The one solver of regression. With L the process at the sites, T their pooled noise and V the
 * free monomials, it factors M = [L + T, V; V^T, 0]. P is the top left block of M^-1. */
#ifndef FLAT_FIT_H
#define FLAT_FIT_H

#include "gp/model.h"
#include "linalg/solver.h"

typedef struct
{
    flat_model *model;
    bool noisy; /* false: T is left out, as where the process outgrows the noise without bound */
    slong prec;
    flat_solver solver;
    slong *scale;       /* column k of V was multiplied by 2^scale[k] */
    flat_images data;   /* of the site averages */
    flat_images units;  /* of the unit vectors */
    arb_mat_t solution; /* by response: the weights P y, then the coefficients of the monomials */
    arb_ptr precision;  /* the diagonal of P */
} flat_fit;

void flat_fit_init(flat_fit *fit, flat_model *model, bool noisy);
void flat_fit_clear(flat_fit *fit);

/* One attempt. FLAT_UNDECIDED: M was not proved nonsingular. */
flat_status flat_fit_solve(flat_fit *fit, slong prec, slong *missing, flat_error *err);

/* The noise of a site as the fit has it. */
void flat_fit_noise(arb_t res, const flat_fit *fit, slong site);

/* log |det M|, and whether M has the signs of a positive definite model. */
bool flat_fit_logdet(arb_t res, const flat_fit *fit);

/* Initialises res with P. */
void flat_fit_precision_matrix(arb_mat_t res, const flat_fit *fit);

/* The images of the points' vectors of covariances and monomials. */
flat_status flat_fit_images(flat_images *res, const flat_fit *fit, const flat_points *points,
                            flat_error *err);

/* Posterior moments, a row for each prediction point. */
typedef struct
{
    arb_mat_t mean;
    arb_mat_t variance;   /* one column */
    arb_mat_t covariance; /* empty unless asked for */
} flat_prediction;

void flat_prediction_init(flat_prediction *p, const flat_observations *o, bool covariance);
void flat_prediction_clear(flat_prediction *p);

/* At a site the moments follow from P without cancellation, so they are exact where there is no
 * noise. There the true noise sets their size even if the fit leaves it out. */
flat_status flat_fit_predict(flat_prediction *res, const flat_fit *fit, flat_error *err);

#endif
