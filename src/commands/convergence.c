#include "commands/convergence.h"

#include <math.h>

#include "core/support.h"
#include "kernel/estimate.h"
#include "report/fill.h"

static constexpr int MOST_DECADES_A_STEP = 200;
/* An order that is measured at a finite eps, or against a logarithm, falls a little short. */
static constexpr double LEAST_SHARE_OF_ORDER = 0.8;
static constexpr double LARGEST_CONFIRMED_ERROR = 0.1;

double flat_approx_decades(const fmpq_t x)
{
    return flat_rational_approx_log2(x) * log10(2.0);
}

static void append_power(flat_list *eps, slong exponent)
{
    fmpq_t x;
    fmpq_init(x);
    flat_power_of_ten(x, exponent);
    flat_list_append(eps, x);
    fmpq_clear(x);
}

void flat_sweep_extend(flat_list *eps, double rate, slong steps)
{
    double last = round(flat_approx_decades(eps->values + eps->count - 1));
    double step = rate > 0 ? fmin(ceil(1 / rate - 1e-9) * (double) steps, MOST_DECADES_A_STEP)
                           : fmax(-last, 4);
    append_power(eps, (slong) (last - step));
}

void flat_sweep_choose(flat_list *eps, const flat_problem *problem, double rate, slong count)
{
    double flat = flat_approx_log_flat_eps(problem->kernel, problem->points) * log10(2.0);
    append_power(eps, (slong) floor(flat + 1e-6) - 1);
    while (eps->count < count)
        flat_sweep_extend(eps, rate, 1);
}

void flat_sweep_add_companion(flat_list *eps)
{
    slong last[2];
    if (flat_sweep_end(last, eps))
        return;
    fmpq_t twice;
    fmpq_init(twice);
    fmpq_mul_2exp(twice, eps->values, 1);
    flat_list_append(eps, twice);
    fmpq_clear(twice);
}

double flat_observed_order(const flat_error_pair *pair, double rate)
{
    double run = rate > 0 ? pair->eps[1] - pair->eps[0]
                          : log10(fmax(-pair->eps[0], 0.1) / fmax(-pair->eps[1], 0.1));
    return (pair->error[1] - pair->error[0]) / run;
}

flat_verdict flat_judge(const flat_error_pair *pair, double rate, bool own_sweep)
{
    bool falls = flat_observed_order(pair, rate) >= LEAST_SHARE_OF_ORDER * (rate > 0 ? rate : 1);
    if (pair->unknown)
        return FLAT_INCONCLUSIVE;
    if (isnan(pair->error[1]) || (falls && pair->error[1] < log10(LARGEST_CONFIRMED_ERROR)))
        return FLAT_CONFIRMED;
    return own_sweep && !falls ? FLAT_REFUTED : FLAT_INCONCLUSIVE;
}

const char *flat_verdict_text(flat_verdict verdict)
{
    static const char *const words[] = {"confirmed", "inconclusive", "refuted"};
    return words[verdict];
}

void flat_report_explain_verdict(flat_report *report, flat_verdict verdict)
{
    if (verdict == FLAT_INCONCLUSIVE)
        flat_report_note(report, "The sweep ends before the limit shows. Add smaller eps, or leave "
                                 "--eps out.");
}

bool flat_sweep_end(slong last[2], const flat_list *eps)
{
    last[0] = -1;
    last[1] = 0;
    for (slong i = 1; i < eps->count; i++)
        if (fmpq_cmp(eps->values + i, eps->values + last[1]) < 0)
            last[1] = i;
    for (slong i = 0; i < eps->count; i++)
        if (!fmpq_equal(eps->values + i, eps->values + last[1]) &&
            (last[0] < 0 || fmpq_cmp(eps->values + i, eps->values + last[0]) < 0))
            last[0] = i;
    return last[0] >= 0;
}
