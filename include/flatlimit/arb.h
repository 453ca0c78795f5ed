/* The FLINT and Arb types of the interface, under FLINT 2.9 with Arb 2.23 or under FLINT 3. */
#ifndef FLATLIMIT_ARB_H
#define FLATLIMIT_ARB_H

#include <stdbool.h>
#include <stdio.h>

#include <gmp.h>
#include <mpfr.h>

#include <flint/flint.h>
#include <flint/fmpq.h>
#include <flint/fmpq_vec.h>
#include <flint/fmpz.h>
#include <flint/fmpz_vec.h>

#if __FLINT_RELEASE >= 30000
#include <flint/arb.h>
#include <flint/arb_hypgeom.h>
#include <flint/arb_mat.h>
#else
#include <arb.h>
#include <arb_hypgeom.h>
#include <arb_mat.h>
#endif

#include <flatlimit/linkage.h>

#endif
