/* The structures that callers allocate. A change here needs a new soname: see docs/library.md. */
#include "suites.h"

#define WORDS(type, count) {#type, sizeof(type), count}

static const struct
{
    const char *name;
    size_t bytes, words;
} sizes[] = {WORDS(flat_problem, 20),
             WORDS(flat_data, 14),
             WORDS(flat_spectrum_options, 9),
             WORDS(flat_regress_options, 11),
             WORDS(flat_fit_options, 16),
             WORDS(flat_dpp_options, 13),
             WORDS(flat_sample_options, 10),
             WORDS(flat_periodicity_options, 12),
             WORDS(flat_check_options, 12),
             WORDS(flat_plot_options, 12),
             WORDS(flat_eigen, 17),
             WORDS(flat_eigen_goal, 12),
             WORDS(flat_limit, 32),
             WORDS(flat_time_series, 16),
             WORDS(flat_array, 7),
             WORDS(flat_assumptions, 5),
             WORDS(flat_points, 3),
             WORDS(flat_list, 2),
             WORDS(flat_subset, 2),
             WORDS(flat_shard, 3),
             WORDS(flat_block, 4),
             WORDS(flat_error, 80)};

START_TEST(a_structure_keeps_its_size)
{
    ck_assert_msg(sizes[_i].bytes == 8 * sizes[_i].words, "%s has %zu bytes", sizes[_i].name,
                  sizes[_i].bytes);
}
END_TEST

void add_sizes_tests(TCase *tests)
{
    if (sizeof(void *) == 8)
        tcase_add_loop_test(tests, a_structure_keeps_its_size, 0, COUNT(sizes));
}
