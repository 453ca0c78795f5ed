/* What every command is given: the kernel eps^-p k(eps x, eps y), the points and a list of eps. */
#ifndef FLATLIMIT_PROBLEM_H
#define FLATLIMIT_PROBLEM_H

#include <flatlimit/kernel.h>
#include <flatlimit/number.h>
#include <flatlimit/operator.h>
#include <flatlimit/report.h>

FLAT_BEGIN_DECLARATIONS

#define FLAT_MAX_P 10000 /* in magnitude */

typedef struct
{
    const flat_kernel *kernel; /* not owned */
    const flat_points *points; /* not owned */
    flat_list eps;             /* if empty: 1, or a sweep of the command's choice */
    fmpq_t p;
    slong digits;

    /* Optional. Called, from any thread, as each eps is finished. */
    void (*progress)(void *context, slong done, slong total);
    void *progress_context;

    /* Optional. The report then has only this share of the results: of the eps, of theorem's p, or
     * of a screen's series. flat_report_merge joins the shares. */
    flat_shard shard;

    /* Optional, and not owned. For each point, the derivative that its row observes, or NULL for
     * the value. Matrices, spectra, their limits, regressions and posterior paths take it. The rest
     * fail with FLAT_INPUT, as all do if the kernel's paths lack one of these derivatives. */
    const flat_operator *const *observed;
    FLAT_RESERVED(7);
} flat_problem;

/* Starts with no eps, p = 0 and 20 digits. */
void flat_problem_init(flat_problem *problem, const flat_kernel *kernel, const flat_points *points);
void flat_problem_clear(flat_problem *problem);

FLAT_END_DECLARATIONS

#endif
