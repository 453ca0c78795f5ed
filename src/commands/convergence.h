/* Choosing a sweep towards a limit, and judging what it measures. A rate is the power of eps by
 * which errors should fall, or 0 if they should fall like 1/log(1/eps). */
#ifndef FLAT_CONVERGENCE_H
#define FLAT_CONVERGENCE_H

#include <flatlimit/problem.h>
#include <flatlimit/report.h>

/* Appends powers of ten from where the kernel becomes flat on the points, far enough apart for
 * errors to fall by a decade or two at each step. */
void flat_sweep_choose(flat_list *eps, const flat_problem *problem, double rate, slong count);

/* A slope needs two eps, so a list with one value only gets twice that value appended. */
void flat_sweep_add_companion(flat_list *eps);

/* Appends the eps that is `steps` further than the last of such a sweep. */
void flat_sweep_extend(flat_list *eps, double rate, slong steps);

/* From better to worse. */
typedef enum
{
    FLAT_CONFIRMED,
    FLAT_INCONCLUSIVE, /* the caller's sweep does not show the limit */
    FLAT_REFUTED       /* nor does a sweep that was carried on until it should have */
} flat_verdict;

/* An error at two values of eps. All are decimal logarithms; an error is NaN if it is below
 * 10^-digits. */
typedef struct
{
    double eps[2], error[2]; /* the smaller eps second */
    bool unknown;            /* one of the errors has no value */
} flat_error_pair;

/* The order that the pair shows, in the sense of the rate; NaN if an error is too small to see. */
double flat_observed_order(const flat_error_pair *pair, double rate);

/* Confirmed if the error is small and falls at the rate, or is too small to see. */
flat_verdict flat_judge(const flat_error_pair *pair, double rate, bool own_sweep);

const char *flat_verdict_text(flat_verdict verdict);

void flat_report_explain_verdict(flat_report *report, flat_verdict verdict);

/* The indices of the two smallest distinct eps, the smallest second. False if there is one only. */
bool flat_sweep_end(slong last[2], const flat_list *eps);

/* log10 of a positive rational. */
double flat_approx_decades(const fmpq_t x);

#endif
