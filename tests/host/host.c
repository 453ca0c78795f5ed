/* Programs that have the library inside them. `host NAME` plays one, and fails if it goes wrong. */
#include <dlfcn.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#ifdef __GLIBC__
#include <malloc.h>
#endif

#include <cblas.h>

#include <flatlimit/flatlimit.h>

#define EXPECT(claim) expect(claim, #claim)
static constexpr int POINTS = 70;
static constexpr int CALLERS = 4;
static constexpr int CHILD_SECONDS = 60;

static double expected[POINTS];
static _Atomic bool stopping;

static void expect(bool holds, const char *claim)
{
    if (holds)
        return;
    fprintf(stderr, "not so: %s\n", claim);
    _exit(EXIT_FAILURE);
}

/* Large enough for products on dgemm, LAPACK and shared loops. */
static void solve(double *values)
{
    double x[2 * POINTS];
    for (int i = 0; i < 2 * POINTS; i++)
        x[i] = sin(i * i);
    EXPECT(flat_simple_eigenvalues(values, "se", x, POINTS, 2, 1e-3, nullptr) == FLAT_OK);
}

static void *solve_again(void *unused)
{
    double values[POINTS];
    solve(values);
    for (int i = 0; i < POINTS; i++)
        EXPECT(values[i] == expected[i]);
    return unused;
}

static void on_threads(void *(*body)(void *), int count)
{
    pthread_t threads[CALLERS];
    for (int t = 0; t < count; t++)
        EXPECT(pthread_create(threads + t, nullptr, body, nullptr) == 0);
    for (int t = 0; t < count; t++)
        pthread_join(threads[t], nullptr);
}

static void in_child(void (*body)(void))
{
    int status;
    pid_t child = fork();
    if (child == 0)
    {
        alarm(CHILD_SECONDS);
        body();
        _exit(EXIT_SUCCESS);
    }
    EXPECT(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static long count_threads(void)
{
    char line[256];
    long count = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status))
        if (strncmp(line, "Threads:", 8) == 0)
            count = strtol(line + 8, nullptr, 10);
    if (status)
        fclose(status);
    return count;
}

static void name_blas(void)
{
    static const char *const names[] = {"serial", "pthread", "openmp"};
    puts(names[openblas_get_parallel()]);
}

static void *call_with_workers(void *unused)
{
    flat_threads_set(2);
    for (int round = 0; round < 3; round++)
        solve_again(nullptr);
    return unused;
}

/* An OpenMP build follows the calling thread's count. */
static int blas_threads(void)
{
    union
    {
        void *address;
        int (*get)(void);
    } own = {dlsym(RTLD_DEFAULT, "omp_get_max_threads")};
    return openblas_get_parallel() == OPENBLAS_OPENMP ? own.get() : openblas_get_num_threads();
}

static void share_blas(void)
{
    openblas_set_num_threads(3);
    int setting = blas_threads();
    long threads = count_threads();
    flat_threads_set(1);
    solve(expected);
    EXPECT(blas_threads() == setting && count_threads() == threads);
    on_threads(call_with_workers, CALLERS);
    EXPECT(blas_threads() == setting);
}

static void solve_once(void)
{
    solve_again(nullptr);
}

static void solve_and_fork(void)
{
    solve_once();
    flat_threads_set(3);
    solve_once();
    in_child(solve_once);
    flat_cleanup();
}

static void fork_in_every_order(void)
{
    solve(expected);
    in_child(solve_and_fork);
    flat_threads_set(2);
    in_child(solve_and_fork);
    solve_once();
    in_child(solve_and_fork);
    in_child(flat_cleanup);
    solve_once();
}

static void *solve_until_stopped(void *unused)
{
    for (flat_threads_set(2); !stopping;)
        solve_once();
    return unused;
}

static int hosts_blas_threads;

static void solve_with_hosts_blas(void)
{
    solve_once();
    EXPECT(blas_threads() == hosts_blas_threads);
}

static void fork_beside_a_call(void)
{
    pthread_t busy;
    hosts_blas_threads = blas_threads();
    flat_threads_set(2);
    solve(expected);
    EXPECT(pthread_create(&busy, nullptr, solve_until_stopped, nullptr) == 0);
    for (int round = 0; round < 8; round++)
        in_child(solve_with_hosts_blas);
    stopping = true;
    pthread_join(busy, nullptr);
}

static void ask_for_threads(void)
{
    solve(expected);
    flat_threads_set(4);
    solve_once();
}

static void keep_to_one_core(void)
{
#ifdef __linux__
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    EXPECT(sched_setaffinity(0, sizeof one, &one) == 0);
    long threads = count_threads();
    flat_threads_set(0);
    solve(expected);
    EXPECT(count_threads() == threads);
    flat_threads_set(2);
    solve_once();
    EXPECT(count_threads() > threads);
#endif
}

/* Elsewhere it is left to a leak checker. */
static size_t bytes_in_use(void)
{
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 33)
    return mallinfo2().uordblks + mallinfo2().hblkhd;
#else
    return 0;
#endif
}

static void end_threads(void)
{
    solve(expected);
    on_threads(solve_again, 1);
    size_t before = bytes_in_use();
    for (int round = 0; round < 5; round++)
        on_threads(solve_again, 1);
    EXPECT(bytes_in_use() < before + 20000);
}

/* Writes a report with a fractional rate and its picture, under the environment's locale. */
static void follow_the_locale(void)
{
    EXPECT(setlocale(LC_ALL, "") != nullptr);
    char before[8], after[8];
    flat_error err;
    flat_kernel *kernel;
    flat_points points = {};
    flat_problem problem;
    flat_report *report;
    snprintf(before, sizeof before, "%g", 0.5);
    flat_threads_set(2);
    EXPECT(flat_kernel_parse(&kernel, "matern(nu=5/4) + IQ", false, nullptr) == FLAT_OK);
    EXPECT(flat_points_parse(&points, "0,0.5,2,3", nullptr) == FLAT_OK);
    flat_problem_init(&problem, kernel, &points);
    EXPECT(flat_rates(&report, &problem, &(flat_spectrum_options){}, nullptr) == FLAT_OK);
    EXPECT(flat_report_save("rates.txt", report, FLAT_TABLE, nullptr) == FLAT_OK);
    EXPECT(flat_report_save("rates.json", report, FLAT_JSON, nullptr) == FLAT_OK);
    EXPECT(flat_report_plot("rates.svg", report, &(flat_plot_options){}, nullptr) == FLAT_OK);
    flat_error_set(&err, "%g", 0.5);
    EXPECT(strcmp(err.message, "0.5") == 0);
    snprintf(after, sizeof after, "%g", 0.5);
    printf("%s %s\n", before, after);
    flat_report_free(report);
    flat_problem_clear(&problem);
    flat_points_clear(&points);
    flat_kernel_free(kernel);
}

int main(int argc, char **argv)
{
    static const struct
    {
        const char *name;
        void (*play)(void);
    } hosts[] = {{"name_blas", name_blas},
                 {"share_blas", share_blas},
                 {"fork_in_every_order", fork_in_every_order},
                 {"fork_beside_a_call", fork_beside_a_call},
                 {"ask_for_threads", ask_for_threads},
                 {"keep_to_one_core", keep_to_one_core},
                 {"end_threads", end_threads},
                 {"follow_the_locale", follow_the_locale}};
    for (size_t i = 0; argc == 2 && i < sizeof hosts / sizeof *hosts; i++)
        if (strcmp(argv[1], hosts[i].name) == 0)
        {
            hosts[i].play();
            flat_cleanup();
            return EXIT_SUCCESS;
        }
    return EXIT_FAILURE;
}
