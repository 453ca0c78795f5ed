/* Regression at eps = 0: which model is the limit, and the fields that it gives. */
#ifndef FLAT_REGIME_H
#define FLAT_REGIME_H

#include "gp/laurent.h"
#include "gp/polynomial.h"
#include "gp/regress.h"

/* A group of the kernel's expansion, of size eps^exponent, times log(1/eps) if `logarithmic`. */
typedef struct
{
    slong degree; /* monomials below it come earlier */
    bool rough, logarithmic;
    fmpq_t exponent;
} flat_level;

struct flat_regime
{
    const flat_problem *problem;
    const flat_observations *o;
    flat_profile profile;
    flat_grading grading;
    flat_limit terms; /* in place of the grading, if the model is spectral */
    bool tensor;      /* they are those of a rough tensor product on a grid */
    bool interpolates;
    flat_level top; /* the last level that the sites reach */
    int growth;     /* of that level against the noise, if it interpolates: -1, 0 or 1 */

    /* By prediction point: the lowest degree of a polynomial that vanishes on the sites but not
     * there, or WORD_MAX if none is listed. NULL if the model is spectral. */
    slong *unseen;
    flat_laurent *laurent;

    /* Some polynomial that the model leaves out vanishes on the sites, so the model's own
     * polynomial is the limit there only. The true one comes from series, if it is wanted. */
    bool blind;
    flat_polynomial *polynomial;
};

/* Sets the regression's regime, model and `noisy`. */
flat_status flat_regime_choose(flat_regression *r, flat_error *err);

/* The same from the limiting eigenvectors, where polynomials and one rough term do not serve. */
flat_status flat_regime_choose_spectral(flat_regression *r, flat_error *err);
bool flat_regression_is_tensor(const flat_regression *r);

/* Whether the Wronskian formula gives every eigenvalue on the sites. */
bool flat_regression_has_levels(const flat_regression *r);
/* Without this, a limit that is blind has no polynomial. */
void flat_regime_want_polynomial(flat_regime *regime, const flat_model *m);

void flat_regime_free(flat_regime *regime);

/* The level of that degree; past the regularity it is the rough one. */
void flat_level_init(flat_level *level, const flat_profile *profile, slong degree);
void flat_level_clear(flat_level *level);

/* Initialises the index-th level after the trend, and returns how many eigenvalues it has. */
slong flat_regime_level(flat_level *level, const flat_regime *regime, slong index);

/* Whether eps^-p times the level vanishes (-1), stays (0) or grows without bound (1). */
int flat_level_growth(const flat_level *level, const fmpq_t p);

/* Initialises the model in which the levels that grow are free, and one that stays is the process.
 */
void flat_regime_noisy_model(flat_model *m, const flat_regime *regime, const fmpq_t amplitude);

/* Initialises the model whose process is that level. */
void flat_regime_level_model(flat_model *m, const flat_regime *regime, const flat_level *level,
                             const fmpq_t amplitude);

const char *flat_regime_name(const flat_regime *regime, const flat_model *m);

/* The order in eps of the distance to the limit, as convergence.h has it. */
double flat_regime_rate(const flat_regime *regime);

/* All the fields of the limit, given the fit of its model. */
flat_status flat_regime_fill(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                             const flat_fill *fill, flat_error *err);

/* Those of the likelihood, and those of the prediction points. */
void flat_regime_likelihood(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                            const flat_fill *fill);
flat_status flat_regime_predict(flat_block *block, const flat_regime *regime, const flat_fit *fit,
                                const flat_fill *fill, flat_error *err);

#endif
