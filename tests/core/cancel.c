/* Whenever the flag is raised, a call gives its usual result or FLAT_CANCELLED. To reach every
 * stage on any machine, most tests raise it at a chosen one of the call's allocations. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "request/requests.h"

static flat_cancel_flag flag;
static _Atomic slong allocations, fatal_allocation;

static void *counted_calloc(size_t count, size_t size)
{
    if (++allocations == fatal_allocation)
        flat_cancel(&flag);
    return calloc(count, size);
}

static void cancel_at(slong allocation)
{
    flag = (flat_cancel_flag){};
    allocations = 0;
    fatal_allocation = allocation;
}

static void watch(void)
{
    cancel_at(0);
    flat_cancel_watch(&flag);
    __flint_set_memory_functions(malloc, counted_calloc, realloc, free);
}

static void stop_watching(void)
{
    flat_cancel_watch(nullptr);
    __flint_set_memory_functions(malloc, calloc, realloc, free);
}

static const char *const runs[] = {
    "spectrum =random(40,dim=2) kernel=se eps=1,1e-3 vectors",
    "spectrum =equispaced(20) kernel=se eps=1e-6 vectors compare-double",
    "rates =grid(3,3) kernel=matern(nu=3/2) vectors",
    "rates =grid(3,2) kernel=se*linear+iq eps=0",
    "regress =random(40,dim=3) y=3 kernel=se noise-var=1 eps=1,0 p=3 loo filter covariance",
    "regress =0,0,1;0,1,2;1,0,4;1,1,3;2,0,1;2,1,7 kernel=iq eps=0 at=0.5,0.3",
    "theorem =random(8,dim=2) y=2 kernel=se p=1,2 noise-var=1",
    "dpp =random(12) kernel=se size=3 eps=1,0 samples=5",
    "sample =random(20) kernel=exponential",
    "fit =random(15,dim=2) y=2 kernel=~1*se(l=~1) restarts=1",
    "periodicity =random(12,dim=2) y=2 period=0.5 digits=5",
    "reference =random(9) kernel=se"};

START_TEST(a_command_is_right_or_cancelled)
{
    char *usual = json_of(request_of(runs[_i]));
    flat_request *request = request_of(runs[_i]);
    slong total = allocations, cancelled = 0, tries = rounds(12);
    seed_round(_i);
    for (slong k = 0; k < tries; k++)
    {
        flat_report *report;
        flat_error err;
        cancel_at(1 + (total * k + random_between(0, total - 1)) / tries);
        flat_status status = flat_request_run(&report, request, &err);
        if (status == FLAT_OK)
        {
            char *text = json_of_report(report);
            ck_assert(strcmp(text, usual) == 0);
            free(text);
            continue;
        }
        ck_assert_int_eq(status, FLAT_CANCELLED);
        ck_assert_ptr_null(report);
        ck_assert_str_eq(err.message, "the call was cancelled");
        cancelled++;
    }
    ck_assert_int_gt(cancelled, tries / 2);
    cancel_at(0);
    char *again = json_of(request);
    ck_assert(strcmp(again, usual) == 0);
    free(again);
    free(usual);
}
END_TEST

static flat_status enclose(flat_limit *res, const fixture *f, bool limit)
{
    const flat_eigen_goal goal = {60, 15, true};
    const fmpq eps = {1, 10};
    flat_limit_init(res);
    return limit ? flat_limit_enclose(res, &f->problem, &goal, nullptr)
                 : flat_spectrum_enclose(&res->terms, &f->problem, &eps, &goal, nullptr);
}

static const char *const kernels[] = {"se", "matern(nu=3/2)", "se*linear+iq"};

/* These calls make no report, whose end would catch a cancelled step. */
START_TEST(an_enclosure_is_right_or_cancelled)
{
    fixture f;
    flat_limit usual, cut;
    fixture_init(&f, kernels[_i / 2], "grid(3,2)", nullptr);
    cancel_at(0);
    ck_assert_int_eq(enclose(&usual, &f, _i % 2), FLAT_OK);
    for (slong total = allocations, k = 1; k < total; k += 1 + total / rounds(30))
    {
        cancel_at(k);
        flat_status status = enclose(&cut, &f, _i % 2);
        ck_assert_msg(status == FLAT_CANCELLED || (status == FLAT_OK && k > 1),
                      "status %d at %ld of %ld", status, k, total);
        for (slong i = 0; status == FLAT_OK && i < usual.terms.n; i++)
            assert_agree(cut.terms.values + i, usual.terms.values + i, 50);
        flat_limit_clear(&cut);
    }
    flat_limit_clear(&usual);
    fixture_clear(&f);
}
END_TEST

static void on_signal(int)
{
    flat_cancel(&flag); /* NOLINT(bugprone-signal-handler) */
}

static void *signal_soon(void *unused)
{
    nanosleep(&(struct timespec){0, 200000000}, nullptr);
    raise(SIGUSR1);
    return unused;
}

/* Left alone, this would take hours. */
START_TEST(a_signal_on_another_thread_stops_a_long_run)
{
    pthread_t thread;
    flat_report *report;
    flat_request *request = request_of("spectrum =random(150,dim=2) kernel=iq eps=1:1e-30:2000");
    signal(SIGUSR1, on_signal);
    ck_assert_int_eq(pthread_create(&thread, nullptr, signal_soon, nullptr), 0);
    ck_assert_int_eq(flat_request_run(&report, request, nullptr), FLAT_CANCELLED);
    pthread_join(thread, nullptr);
    signal(SIGUSR1, SIG_DFL);
    flat_request_free(request);
}
END_TEST

void add_cancel_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, watch, stop_watching);
    tcase_add_loop_test(tests, a_command_is_right_or_cancelled, 0, COUNT(runs));
    tcase_add_loop_test(tests, an_enclosure_is_right_or_cancelled, 0, 2 * COUNT(kernels));
    tcase_add_test(tests, a_signal_on_another_thread_stops_a_long_run);
}
