/* Starting points for many series at once. The overall variance has a closed form, so a model of
 * the grid costs each series only one quadratic form. */
#include <math.h>
#include <string.h>

#include "core/blas.h"
#include "core/parallel.h"
#include "core/support.h"
#include "periodicity/model.h"

/* Frequencies are LEAST_CYCLES, and on in steps of 1 / OVERSAMPLING, over the span of the times. */
static constexpr double LEAST_CYCLES = 1.5;
static constexpr int OVERSAMPLING = 4;
static constexpr int PEAKS = 3;

/* The periodic part hardly varies over times that fall near one phase. Its size is at least this
 * share of its prior variance, so that its amplitude stays in bounds. */
static constexpr double LEAST_SIZE = 1e-3;

/* The periodic part's share of the signal's variance, and the noise against the signal. */
static const double shares[] = {0.003, 0.1, 0.5, 0.9, 0.997};
static const double noises[] = {1e-3, 0.05, 1};
/* Model k of the grid has share k % SHARES and noise k / SHARES. */
#define SHARES ((slong) (sizeof shares / sizeof *shares))
#define MODELS (SHARES * (slong) (sizeof noises / sizeof *noises))

typedef struct
{
    const flat_split_model *m;
    flat_split_start *starts;
    double *data; /* by series */
    slong (*peaks)[PEAKS];
    slong frequencies, frequency;
    double theta[FLAT_SPLIT_PARAMETERS];
    double *parts[2], sizes[2]; /* the two matrices at unit amplitude, and their variances */
    double *inverses, logdets[MODELS];
} grid_job;

static double cycles(slong frequency)
{
    return LEAST_CYCLES + (double) frequency / OVERSAMPLING;
}

/* The highest peaks of the periodogram about the least-squares line, times 1, f and f^2, since a
 * drift favours the low frequencies. */
static void find_peaks(void *context, slong series)
{
    const grid_job *job = context;
    slong n = job->m->criterion.n;
    const double *t = job->m->criterion.plans->centred, *y = job->data + series * n;
    double middle = 0, mean = 0, moment = 0, spread = 0, highest[PEAKS] = {};
    for (slong i = 0; i < n; i++)
    {
        middle += t[i] / (double) n;
        mean += y[i] / (double) n;
    }
    for (slong i = 0; i < n; i++)
    {
        moment += (t[i] - middle) * y[i];
        spread += (t[i] - middle) * (t[i] - middle);
    }
    for (slong f = 0; f < job->frequencies; f++)
    {
        double real = 0, imaginary = 0;
        for (slong i = 0; i < n; i++)
        {
            double rest = y[i] - mean - moment / spread * (t[i] - middle);
            double phase = 2 * M_PI * cycles(f) * t[i] / job->m->span;
            real += rest * cos(phase);
            imaginary += rest * sin(phase);
        }
        for (int k = 0; k < PEAKS; k++)
        {
            double power = (real * real + imaginary * imaginary) * pow(cycles(f), k);
            job->peaks[series][k] = power > highest[k] ? f : job->peaks[series][k];
            highest[k] = fmax(highest[k], power);
        }
    }
}

static bool wants(const grid_job *job, slong series)
{
    bool wanted = false;
    for (int k = 0; k < PEAKS; k++)
        wanted |= job->peaks[series][k] == job->frequency;
    return wanted && job->starts[series].y;
}

static double amplitude(const grid_job *job, slong model, int part)
{
    return (part == FLAT_PERIODIC ? shares[model % SHARES] : 1 - shares[model % SHARES]) /
           job->sizes[part];
}

static void invert_model(void *context, slong model)
{
    grid_job *job = context;
    slong n = job->m->criterion.n;
    double *k = job->inverses + model * n * n, a = amplitude(job, model, FLAT_PERIODIC),
           b = amplitude(job, model, FLAT_APERIODIC);
    for (slong i = 0; i < n; i++)
        for (slong j = 0; j <= i; j++)
            k[i * n + j] = a * job->parts[FLAT_PERIODIC][i * n + j] +
                           b * job->parts[FLAT_APERIODIC][i * n + j] +
                           (i == j ? noises[model / SHARES] : 0);
    if (!flat_criterion_approx_invert(k, job->logdets + model, &job->m->criterion))
        job->logdets[model] = INFINITY;
}

static void score_series(void *context, slong series)
{
    const grid_job *job = context;
    const flat_split_model *m = job->m;
    flat_split_start *start = job->starts + series;
    slong n = m->criterion.n;
    const double *y = job->data + series * n;
    for (slong model = 0; model < MODELS && wants(job, series); model++)
    {
        const double *p = job->inverses + model * n * n;
        double form = 0;
        for (slong i = 0; i < n; i++)
            form += y[i] * (2 * flat_ddot((int) i, p + i * n, 1, y, 1) + p[i * n + i] * y[i]);
        double variance = form / (double) (n - 1);
        double score = ((double) (n - 1) * log(variance) + job->logdets[model]) / 2;
        int kind = shares[model % SHARES] >= 0.5 ? FLAT_PERIODIC : FLAT_APERIODIC;
        if (!(score < start->score[kind]))
            continue;
        start->score[kind] = score;
        start->model[kind] = m;
        memcpy(start->theta[kind], job->theta, sizeof job->theta);
        for (int part = 0; part < 2; part++)
            start->theta[kind][m->at.variance[part]] = variance * amplitude(job, model, part);
        start->theta[kind][m->kernel->parameter_count] = variance * noises[model / SHARES];
    }
}

/* A part's size is its variance about its mean over the times. */
static void assemble_parts(grid_job *job)
{
    const flat_split_model *m = job->m;
    slong n = m->criterion.n;
    for (int part = 0; part < 2; part++)
    {
        flat_approx_state state;
        const double *k = job->parts[part];
        job->theta[m->at.variance[part]] = 1;
        job->theta[m->at.variance[1 - part]] = 0;
        flat_approx_state_init(&state, m->criterion.plans, job->theta);
        flat_approx_matrix(job->parts[part], &state);
        flat_approx_state_clear(&state);
        job->sizes[part] = part == FLAT_PERIODIC ? LEAST_SIZE * k[0] : 0;
        for (slong i = 0; i < n; i++)
            for (slong j = 0; j < i; j++)
                job->sizes[part] +=
                    (k[i * n + i] + k[j * n + j] - 2 * k[i * n + j]) / (double) (n * n);
    }
}

static void try_frequency(grid_job *job, slong count)
{
    const flat_split_model *m = job->m;
    double n = (double) m->criterion.n;
    double period =
        m->options->period ? fmpq_get_d(m->options->period) : m->span / cycles(job->frequency);
    /* The aperiodic part's scale: short, long, and their geometric mean. */
    double scales[] = {2 * m->gap, sqrt(2 * m->gap * m->span), m->span};
    for (int part = 0; !m->options->period && part < 2; part++)
        job->theta[m->at.period[part]] = period;
    job->theta[m->at.scale[FLAT_PERIODIC]] = period / 2;
    for (int k = 0; k < 3; k++)
    {
        job->theta[m->at.scale[FLAT_APERIODIC]] = scales[k];
        assemble_parts(job);
        flat_parallel_for(invert_model, job, MODELS, n * n * (n / 20 + 20));
        flat_parallel_for(score_series, job, count, MODELS * n * (n + 10));
    }
}

void flat_split_approx_starts(flat_split_start *starts, slong count, const flat_split_model *m)
{
    slong n = m->criterion.n;
    grid_job job = {.m = m,
                    .starts = starts,
                    .data = flat_alloc(count * n, sizeof(double)),
                    .peaks = flat_alloc(count, sizeof *job.peaks),
                    .frequencies = 1,
                    .parts = {flat_alloc(n * n, sizeof(double)), flat_alloc(n * n, sizeof(double))},
                    .inverses = flat_alloc(MODELS * n * n, sizeof(double))};
    for (slong series = 0; series < count; series++)
    {
        starts[series].score[0] = starts[series].score[1] = INFINITY;
        if (starts[series].y)
            flat_criterion_approx_data(job.data + series * n, &m->criterion, starts[series].y);
    }
    while (!m->options->period &&
           m->span / cycles(job.frequencies) >= flat_split_least_period(m, 1))
        job.frequencies++;
    if (!m->options->period)
        flat_parallel_for(find_peaks, &job, count, 50 * (double) (n * job.frequencies));
    for (; job.frequency < job.frequencies; job.frequency++)
    {
        slong series = 0;
        while (series < count && !wants(&job, series))
            series++;
        while (job.m->fewer && !flat_split_is_resolved(job.m, m->span / cycles(job.frequency)))
            job.m = job.m->fewer;
        if (series < count)
            try_frequency(&job, count);
    }
    flint_free(job.data);
    flint_free(job.peaks);
    flint_free(job.parts[0]);
    flint_free(job.parts[1]);
    flint_free(job.inverses);
}
