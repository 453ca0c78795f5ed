#ifndef FLAT_MARKOV_MOMENTS_H
#define FLAT_MARKOV_MOMENTS_H

#include "gp/factorisation.h"

/* The `moments` of flat_markov_method. It declines solves that cost more than the dense method. */
flat_status flat_markov_moments(flat_target_moments *res, const flat_factorisation *f,
                                flat_model *part, const flat_functionals *targets, flat_error *err);

#endif
