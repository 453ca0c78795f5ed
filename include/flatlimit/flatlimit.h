/* flatlimit: kernel matrices and Gaussian-process regression with proved digits. */
#ifndef FLATLIMIT_H
#define FLATLIMIT_H

#include <flatlimit/arb.h>
#include <flatlimit/array.h>
#include <flatlimit/dpp.h>
#include <flatlimit/eigen.h>
#include <flatlimit/fit.h>
#include <flatlimit/formula.h>
#include <flatlimit/kernel.h>
#include <flatlimit/number.h>
#include <flatlimit/operator.h>
#include <flatlimit/output.h>
#include <flatlimit/periodicity.h>
#include <flatlimit/points.h>
#include <flatlimit/posterior.h>
#include <flatlimit/problem.h>
#include <flatlimit/rates.h>
#include <flatlimit/reference.h>
#include <flatlimit/regress.h>
#include <flatlimit/report.h>
#include <flatlimit/request.h>
#include <flatlimit/runtime.h>
#include <flatlimit/sample.h>
#include <flatlimit/simple.h>
#include <flatlimit/spectrum.h>
#include <flatlimit/status.h>
#include <flatlimit/stencil.h>
#include <flatlimit/table.h>

#endif
