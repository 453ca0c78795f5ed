#include <stdlib.h>

#include "suites.h"

static uint64_t state;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, nullptr, 10) : 1;
}

int rounds(int usual)
{
    return usual * (int) setting("FLAT_ROUNDS");
}

void seed_round(int round)
{
    state = (uint64_t) setting("FLAT_SEED") * 1000003 + (uint64_t) round;
}

slong random_between(slong low, slong high)
{
    return low + (slong) (flat_random_next(&state) % (uint64_t) (high - low + 1));
}

int main(void)
{
    static const struct
    {
        const char *name;
        void (*add)(TCase *);
    } groups[] = {
        {"number", add_number_tests},       {"product", add_product_tests},
        {"eigen", add_eigen_tests},         {"solver", add_solver_tests},
        {"kernel", add_kernel_tests},       {"spectrum", add_spectrum_tests},
        {"limit", add_limit_tests},         {"regression", add_regression_tests},
        {"regime", add_regime_tests},       {"routes", add_route_tests},
        {"posterior", add_posterior_tests}, {"markov", add_markov_tests},
        {"truth", add_truth_tests},         {"dpp", add_dpp_tests},
        {"language", add_language_tests},   {"sample", add_sample_tests},
        {"search", add_search_tests},       {"interface", add_interface_tests},
        {"series", add_series_tests},       {"elimination", add_elimination_tests},
        {"table", add_table_tests},         {"request", add_request_tests},
        {"cancel", add_cancel_tests},       {"sizes", add_sizes_tests},
        {"split", add_split_tests},         {"gradient", add_gradient_tests},
        {"stencil", add_stencil_tests},     {"observed", add_observed_tests},
        {"sites", add_sites_tests},         {"low_rank", add_low_rank_tests},
        {"many_rows", add_many_rows_tests}, {"root", add_root_tests},
        {"graded", add_graded_tests},       {"least_norm", add_least_norm_tests},
    };
    Suite *suite = suite_create("flatlimit");
    for (int i = 0; i < COUNT(groups); i++)
    {
        TCase *tests = tcase_create(groups[i].name);
        groups[i].add(tests);
        suite_add_tcase(suite, tests);
    }
    /* A forked child would hide leaks. */
    SRunner *runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_NOFORK);
    printf("FLAT_SEED=%ld\n", setting("FLAT_SEED"));
    flat_threads_set(2);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    flat_cleanup();
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
