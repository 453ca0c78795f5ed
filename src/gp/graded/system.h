/* What flat_graded_method keeps of the data, for its targets. */
#ifndef FLAT_GRADED_SYSTEM_H
#define FLAT_GRADED_SYSTEM_H

#include "gp/graded/graded.h"
#include "linalg/solver.h"
#include "spectrum/graded.h"

/* Targets at a time, unless their covariances are wanted. */
static constexpr int FLAT_GRADED_BLOCK = 256;

typedef struct
{
    flat_taylor taylor;
    flat_graded form; /* if it has a taylor */
    arb_t root;       /* of what multiplies the kernel */
    flat_solver solver;
    flat_images data, units;

    /* Rows of coefficients: of the polynomials through each further column of R, and through y. */
    arb_mat_t polynomials;
} flat_graded_system;

flat_status flat_graded_moments(flat_target_moments *res, const flat_factorisation *f,
                                flat_model *part, const flat_functionals *targets, flat_error *err);

#endif
