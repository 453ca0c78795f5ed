/* Calls each public function that returns a status with NULL for each pointer that it needs. */
#include <stdlib.h>
#include <string.h>

#include <flatlimit/flatlimit.h>

/* Makes the call once for each P in it, with that one NULL. */
#define TRY(call)                                                                                  \
    for (hole = 0, seen = 1; hole < seen; hole++)                                                  \
    judge((start(), call), #call)

static int hole, seen, failures;
static flat_error err;
static flat_report *made;

static flat_kernel *kernel;
static flat_table *table;
static flat_report *report;
static flat_points x, y;
static flat_problem problem;
static fmpq one = {1, 1};

static void *P(const void *pointer)
{
    return seen++ == hole ? nullptr : (void *) pointer;
}

/* A place for a new report, which a failure must set to NULL. */
static flat_report **new_report(void)
{
    flat_report **place = P(&made);
    if (place)
        made = report;
    return place;
}

static void start(void)
{
    seen = 0;
    made = nullptr;
    err.message[0] = '\0';
}

static void judge(flat_status status, const char *call)
{
    if (status == FLAT_INPUT && err.message[0] && !made)
        return;
    fprintf(stderr, "%s with pointer %d NULL: status %d, \"%s\"\n", call, hole, status,
            err.message);
    failures++;
}

/* Pointers within the arguments. */
static const flat_problem *problem_of(const flat_kernel *k, const flat_points *points)
{
    static flat_problem copy;
    copy = problem;
    copy.kernel = k;
    copy.points = points;
    return P(&copy);
}

#define PROBLEM problem_of(P(kernel), P(&x))
#define DATA P(&(flat_data){P(&y), P(&one), 1})

static void try_input(void)
{
    fmpq number = {0, 1};
    flat_list list = {};
    flat_points points = {};
    flat_kernel *parsed;
    flat_formula *formula;
    flat_operator *of;
    flat_table *opened;
    flat_time_series series;
    slong column = 0, count;
    unsigned quantities;
    TRY(flat_number_parse(P(&number), P("1"), &err));
    TRY(flat_number_round_to_double(P(&number), P(&one), &err));
    TRY(flat_number_from_double(P(&number), 1, &err));
    TRY(flat_list_parse(P(&list), P("1"), &err));
    TRY(flat_points_design(P(&points), P("grid(2)"), &err));
    TRY(flat_points_from_doubles(P(&points), P(&(double){1}), 1, 1, &err));
    TRY(flat_points_round_to_double(P(&x), &err));
    TRY(flat_points_read(P(&points), P("1"), &err));
    TRY(flat_points_parse(P(&points), P("1"), &err));
    TRY(flat_points_cover(P(&points), P(&x), &err));
    TRY(flat_points_cover_by(P(&points), P(&x), 3, &err));
    TRY(flat_kernel_parse(P(&parsed), P("se"), false, &err));
    TRY(flat_operator_parse(P(&of), P("d"), 1, &err));
    TRY(flat_formula_parse(P(&formula), P("x"), 1, &err));
    TRY(flat_kernel_parse_free(P(&parsed), P("~1*se"), false, &err));
    TRY(flat_kernel_from_matrix(P(&parsed), P(&points), P(&x), &err));
    TRY(flat_table_open(P(&opened), P("1"), nullptr, &err));
    TRY(flat_table_match(P(&column), P(&(bool){false}), P(table), P(table), P(&column), 1, &err));
    TRY(flat_table_find(P(&column), P(&count), P(table), P("1"), &err));
    TRY(flat_table_extract(P(&points), nullptr, P(table), P(&column), 1, nullptr, &err));
    TRY(flat_table_series(P(&series), P(table), nullptr, &err));
    TRY(flat_quantities_parse(P(&quantities), P("matrix"), &err));
}

static void try_enclosures(void)
{
    arb_mat_t k;
    flat_eigen eigen;
    flat_limit limit;
    flat_eigen_goal goal = {60, 15};
    mpfr_t number;
    double d[8] = {};
    char *text;
    arb_mat_init(k, x.count, x.count);
    flat_eigen_init(&eigen);
    flat_limit_init(&limit);
    TRY(flat_kernel_matrix(P(k), P(kernel), P(&x), P(&x), P(&one), nullptr, 64, &err));
    TRY(flat_kernel_diagonal(P(k), P(kernel), P(&x), P(&one), nullptr, 64, &err));
    TRY(flat_spectrum_enclose(P(&eigen), PROBLEM, P(&one), P(&goal), &err));
    TRY(flat_limit_enclose(P(&limit), PROBLEM, P(&goal), &err));
    TRY(flat_eigenvalues_arb(P(arb_mat_entry(k, 0, 0)), P(kernel), P(&x), P(&one), 64, &err));
    TRY(flat_eigenvalues_mpfr(P(number), P(kernel), P(&x), P(&one), &err));
    TRY(flat_eigenvalues_double(P(d), P(kernel), P(&x), P(&one), &err));
    TRY(flat_simple_eigenvalues(P(d), P("se"), P(d), 1, 1, 1, &err));
    TRY(flat_simple_matrix_eigenvalues(P(d), P(d), 1, &err));
    TRY(flat_simple_posterior(P(d), P(d), P("se"), P(d), P(d), 1, 1, 1, 1, P(d), 1, &err));
    TRY(flat_simple_spectrum(P(&text), P("se"), P("1"), P("1"), 9, &err));
    arb_mat_clear(k);
    flat_eigen_clear(&eigen);
    flat_limit_clear(&limit);
}

static void try_commands(void)
{
    flat_spectrum_options spectrum = {};
    flat_periodicity_options rhythm = {};
    flat_fit fit = {};
    flat_split split = {};
    flat_time_series series = {x, {1, x.count, y.x}, (char *[]){"a"}, (char *[]){nullptr}};
    TRY(flat_gram(new_report(), PROBLEM, &err));
    TRY(flat_spectrum(new_report(), PROBLEM, P(&spectrum), &err));
    TRY(flat_rates(new_report(), PROBLEM, P(&spectrum), &err));
    TRY(flat_regress(new_report(), PROBLEM, DATA, P(&(flat_regress_options){}), &err));
    TRY(flat_theorem(new_report(), PROBLEM, DATA, P(&(flat_list){&one, 1}), nullptr, &err));
    flat_posterior *posterior, *other;
    flat_posterior_new(&posterior, &problem, &(flat_data){&y}, &one, nullptr);
    TRY(flat_posterior_new(P(&other), PROBLEM, P(&(flat_data){P(&y)}), P(&one), &err));
    TRY(flat_posterior_predict(P(&(flat_prediction){}), P(posterior), P(&x), false, &err));
    TRY(flat_posterior_predict_of(P(&(flat_prediction){}), P(posterior), nullptr, P(&x), false,
                                  &err));
    TRY(flat_posterior_leave_one_out(P(&(flat_left_out){}), P(posterior), &err));
    TRY(flat_posterior_likelihood(P(&(flat_likelihood){}), P(posterior), &err));
    TRY(flat_posterior_profile_likelihood(P(&(flat_array){}), P(posterior), &err));
    TRY(flat_posterior_native_norm(P(&(flat_array){}), P(posterior), &err));
    TRY(flat_posterior_gradient(P(&(flat_array){}), P(posterior), FLAT_LOO_MSE, true, &err));
    flat_posterior_free(posterior);
    flat_stencil_goal goal = {};
    TRY(flat_stencils_find(P(&(flat_stencils){}), PROBLEM, P(&goal), P(&one), &err));
    TRY(flat_stencil(new_report(), PROBLEM, P(&goal), P(&(flat_stencil_options){}), &err));
    TRY(flat_points_nearest(P(&(slong){0}), P(&x), P(&x), 1, &err));
    TRY(flat_sample_enclose(P(&(flat_paths){}), PROBLEM, nullptr, P(&one),
                            P(&(flat_sample_options){1}), &err));
    TRY(flat_dpp_enclose(P(&(flat_point_process){}), PROBLEM, P(&one), P(&(flat_dpp_options){}),
                         &err));
    TRY(flat_sample(new_report(), PROBLEM, nullptr, P(&(flat_sample_options){1}), &err));
    TRY(flat_dpp(new_report(), PROBLEM,
                 P(&(flat_dpp_options){0, P(&(flat_subset){P(&(slong){0}), 1}), 1}), &err));
    TRY(flat_fit_kernels(new_report(), problem_of(nullptr, P(&x)), DATA,
                         P(&(flat_fit_options){P((const char *[]){P("~1*se")}), 1}), &err));
    TRY(flat_fit_kernel(P(&fit), P("~1*se"), problem_of(nullptr, P(&x)), DATA,
                        P(&(flat_fit_options){}), &err));
    TRY(flat_split_series(P(&split), problem_of(kernel, P(&x)), P(y.x), nullptr, P(&rhythm), &err));
    TRY(flat_periodicity(new_report(), problem_of(kernel, P(&x)), P(y.x), nullptr, P(&rhythm),
                         &err));
    TRY(flat_periodicity_screen(new_report(), problem_of(kernel, nullptr), P(&series), P(&rhythm),
                                &err));
    TRY(flat_reference(new_report(), PROBLEM, DATA, FLAT_POSTERIOR, P("a"), &err));
    flat_fit_clear(&fit);
    flat_split_clear(&split);
}

static void try_files(void)
{
    TRY(flat_report_write(P(stdout), P(report), FLAT_JSON, &err));
    TRY(flat_report_save(P("a.json"), P(report), FLAT_JSON, &err));
    TRY(flat_report_merge(new_report(), P((const char *[]){P("a.json")}), 1, &err));
    TRY(flat_report_plot(P("a.svg"), P(report), P(&(flat_plot_options){}), &err));
    TRY(flat_plot_check(P("a.svg"), P("spectrum"), nullptr, &err));
    TRY(flat_reference_save(P("a"), nullptr, &err));
    TRY(flat_reference_suite(new_report(), P("a"), 20, P(&(flat_shard){}), &err));
    TRY(flat_check(new_report(), P("a"), P("b"), P(&(flat_check_options){}), &err));
}

static void try_requests(void)
{
    flat_request *request;
    flat_time_series series = {x, {1, x.count, y.x}, (char *[]){"a"}, (char *[]){nullptr}};
    TRY(flat_request_new(P(&request), P("periodicity"), &err));
    flat_request_new(&request, "periodicity", nullptr);
    TRY(flat_request_set(P(request), P("digits"), P("5"), &err));
    TRY(flat_request_add_operand(P(request), P("1"), &err));
    TRY(flat_request_set_points(P(request), P("x"), P(&x), &err));
    TRY(flat_request_set_series(P(request), P(&series), &err));
    TRY(flat_request_set_kernel(P(request), P(kernel), &err));
    TRY(flat_request_run(new_report(), P(request), &err));
    TRY(flat_request_deliver(P(request), P(report), nullptr, &err));
    flat_request_free(request);
}

int main(void)
{
    if (flat_kernel_parse(&kernel, "matern(nu=3/2)", false, nullptr) ||
        flat_points_parse(&x, "0,1,2,3,4,5,6,7", nullptr) ||
        flat_points_parse(&y, "1,3,2,5,1,4,2,6", nullptr) ||
        flat_table_open(&table, "1,2;3,4", nullptr, nullptr))
        return EXIT_FAILURE;
    flat_problem_init(&problem, kernel, &x);
    if (flat_spectrum(&report, &problem, &(flat_spectrum_options){}, nullptr))
        return EXIT_FAILURE;
    try_input();
    try_enclosures();
    try_commands();
    try_files();
    try_requests();
    flat_gram(&made, nullptr, &err);
    puts(err.message);
    flat_cleanup();
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
