/* Every command through a request, with data as text and in memory, and the defaults of C. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "request/requests.h"

#define X "0,1,2,3,4,5,6,7,8,9"
#define Y "1.1,3,2,0.5,1.4,3.2,2.1,0.3,1,2.7"
#define XY "0,1.1;1,3;2,2;3,0.5;4,1.4;5,3.2;6,2.1;7,0.3;8,1;9,2.7"
#define DO(call) ck_assert_msg((call) == FLAT_OK, "%s", err.message)

static flat_error err;
static flat_points x, y;

static void read_data(void)
{
    x = y = (flat_points){};
    read_points(&x, X);
    read_points(&y, Y);
}

static void clear_data(void)
{
    flat_points_clear(&x);
    flat_points_clear(&y);
}

flat_request *request_of(const char *line)
{
    flat_request *request;
    char *words = flat_format("%s", line), *rest;
    DO(flat_request_new(&request, strtok_r(words, " ", &rest), &err));
    for (char *word; (word = strtok_r(nullptr, " ", &rest));)
    {
        char *value = strchr(word, '=');
        if (value)
            *value++ = '\0';
        DO(*word ? flat_request_set(request, word, value, &err)
                 : flat_request_add_operand(request, value, &err));
    }
    flint_free(words);
    return request;
}

char *json_of_report(flat_report *report)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    DO(flat_report_write(stream, report, FLAT_JSON, &err));
    fclose(stream);
    flat_report_free(report);
    return text;
}

char *json_of(flat_request *request)
{
    flat_report *report;
    DO(flat_request_run(&report, request, &err));
    DO(flat_request_deliver(request, report, nullptr, &err));
    flat_request_free(request);
    return json_of_report(report);
}

static void assert_same(char *one, char *other)
{
    ck_assert_msg(strcmp(one, other) == 0, "%.900s\nis not\n%.900s", one, other);
    free(one);
    free(other);
}

static const struct
{
    const char *line;
    bool has_y;
} problems[] = {{"gram kernel=se shard=1/2 eps=1,2"},
                {"spectrum kernel=iq vectors"},
                {"rates kernel=se eps=0"},
                {"regress kernel=se at=0.1,4 noise-var=0.1 loo as-double", true},
                {"theorem kernel=exponential p=1 noise-var=1 eps=1e-3,1e-4", true},
                {"dpp kernel=se size=2 samples=3"},
                {"sample kernel=se at=0.5 noise-var=1", true},
                {"fit kernel=~1*se(l=~1) digits=5", true},
                {"periodicity period=4 digits=5", true},
                {"stencil kernel=se of=d at=0.5"},
                {"reference kernel=se"}};

START_TEST(data_in_memory_give_what_text_gives)
{
    flat_request *text = request_of(problems[_i].line), *memory = request_of(problems[_i].line);
    DO(flat_request_add_operand(text, problems[_i].has_y ? XY : X, &err));
    DO(flat_request_set_points(memory, "x", &x, &err));
    if (problems[_i].has_y)
        DO(flat_request_set_points(memory, "y", &y, &err));
    assert_same(json_of(text), json_of(memory));
    ck_assert(fmpz_equal_si(fmpq_denref(y.x), 10)); /* as-double rounded a copy */
    ck_assert_int_eq(strncmp(problems[_i].line, flat_command_at(_i)->name, 3), 0);
}
END_TEST

START_TEST(the_other_inputs_in_memory)
{
    flat_points pairs = {};
    flat_kernel *kernel;
    read_points(&pairs, "2,1;1,3");
    flat_request *r = request_of("spectrum");
    DO(flat_request_set_points(r, "matrix", &pairs, &err));
    assert_same(json_of(r), json_of(request_of("spectrum matrix =2,1;1,3")));

    r = request_of("fit kernel=~1*se =" XY);
    DO(flat_request_set_points(r, "test", &pairs, &err));
    assert_same(json_of(r), json_of(request_of("fit kernel=~1*se test=2,1;1,3 =" XY)));

    r = request_of("regress");
    DO(flat_kernel_parse(&kernel, "iq", false, &err));
    DO(flat_request_set_kernel(r, kernel, &err));
    DO(flat_request_set_points(r, "x", &(flat_points){2, 1, x.x}, &err));
    DO(flat_request_set_points(r, "y", &(flat_points){2, 1, y.x}, &err));
    DO(flat_request_set_points(r, "noise-column", &(flat_points){2, 1, pairs.x}, &err));
    DO(flat_request_set_points(r, "at", &x, &err));
    assert_same(json_of(r),
                json_of(request_of("regress kernel=iq =0,1.1,2;1,3,1 noise-column=3 at=" X)));

    flat_time_series series = {x, {1, x.count, y.x}, (char *[]){"1"}, (char *[]){nullptr}};
    r = request_of("periodicity period=4 as-double");
    DO(flat_request_set_series(r, &series, &err));
    assert_same(json_of(r), json_of(request_of("periodicity period=4 as-double rows =" X ";" Y)));
    flat_kernel_free(kernel);
    flat_points_clear(&pairs);
}
END_TEST

START_TEST(files_are_delivered_merged_and_checked)
{
    char folder[] = "/tmp/flatlimit-XXXXXX", home[4096];
    ck_assert(getcwd(home, sizeof home) && mkdtemp(folder) && chdir(folder) == 0);
    free(json_of(request_of("gram =0,1 kernel=se eps=1,2 shard=1/2 output=a.json")));
    free(json_of(request_of("gram =0,1 kernel=se eps=1,2 shard=2/2 output=b.json")));
    assert_same(json_of(request_of("merge =b.json =a.json")),
                json_of(request_of("gram =0,1 kernel=se eps=1,2")));
    free(json_of(request_of("reference =0,1 kernel=se output=a.json")));

    flat_report *report;
    flat_request *r = request_of("check =a.json =a.json");
    DO(flat_request_run(&report, r, &err));
    ck_assert(!report->failed);
    DO(flat_request_set(r, "output", "a.json", &err));
    ck_assert_int_eq(flat_request_deliver(r, report, nullptr, &err), FLAT_INPUT);
    flat_report_free(report);
    flat_request_free(r);
    ck_assert(!unlink("a.json") && !unlink("b.json") && !chdir(home) && !rmdir(folder));
}
END_TEST

static void hear(void *context, const char *text)
{
    flat_append(context, "%s.", text);
}

START_TEST(remarks_reach_the_caller)
{
    char *heard = flat_format("%s", "");
    flat_request *r = request_of("gram kernel=se =1,7,2,8,3 missing=7 missing=8");
    flat_request_listen(r, nullptr, hear, &heard);
    free(json_of(r));
    ck_assert_str_eq(heard, "skipped 2 of 5 rows for a missing value.");
    flint_free(heard);
}
END_TEST

static const char *const misfits[][2] = {
    {"regress kernel=se", "y is missing"}, {"regress kernel=se y=2", "y is missing"},
    {"gram kernel=se =1,2", "in memory"},  {"gram kernel=se missing=1", "in memory"},
    {"periodicity rows", "in memory"},     {"gram kernel=s(", "--kernel"}};

START_TEST(input_that_does_not_fit_is_refused)
{
    flat_report *report;
    flat_request *r = request_of(misfits[_i][0]);
    DO(flat_request_set_points(r, "x", &x, &err));
    ck_assert_int_eq(flat_request_run(&report, r, nullptr), FLAT_INPUT);
    ck_assert_int_eq(flat_request_run(&report, r, &err), FLAT_INPUT);
    ck_assert_msg(!report && strstr(err.message, misfits[_i][1]), "%s", err.message);
    ck_assert_int_eq(flat_request_set(r, "size", "1", nullptr), FLAT_INPUT);
    ck_assert_int_eq(flat_request_set(r, "as-double", "false", nullptr), FLAT_INPUT);
    ck_assert_int_eq(flat_request_set_points(r, "digits", &x, nullptr), FLAT_INPUT);
    flat_request_free(r);
}
END_TEST

START_TEST(zeroed_options_are_the_commands_defaults)
{
    fixture f;
    flat_report *report;
    fixture_init(&f, "se", X, nullptr);
    flat_fit_options fit = {(const char *[]){"~1*se(l=~1)"}, 1};
    DO(flat_fit_kernels(&report, &f.problem, &(flat_data){&y}, &fit, &err));
    assert_same(json_of_report(report), json_of(request_of("fit kernel=~1*se(l=~1) =" XY)));
    fit.as_given = true;
    DO(flat_fit_kernels(&report, &f.problem, &(flat_data){&y}, &fit, &err));
    assert_same(json_of_report(report),
                json_of(request_of("fit kernel=~1*se(l=~1) restarts=0 seed=0 noise-var=0 =" XY)));
    DO(flat_sample(&report, &f.problem, nullptr, &(flat_sample_options){}, &err));
    assert_same(json_of_report(report), json_of(request_of("sample kernel=se =" X)));
    DO(flat_sample(&report, &f.problem, nullptr, &(flat_sample_options){2, 0}, &err));
    assert_same(json_of_report(report),
                json_of(request_of("sample kernel=se samples=2 seed=0 =" X)));
    DO(flat_dpp(&report, &f.problem, &(flat_dpp_options){}, &err));
    assert_same(json_of_report(report), json_of(request_of("dpp kernel=se =" X)));
    f.problem.kernel = nullptr;
    DO(flat_periodicity(&report, &f.problem, y.x, nullptr, &(flat_periodicity_options){}, &err));
    assert_same(json_of_report(report), json_of(request_of("periodicity =" XY)));
    fixture_clear(&f);
}
END_TEST

void add_request_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, read_data, clear_data);
    tcase_add_loop_test(tests, data_in_memory_give_what_text_gives, 0, COUNT(problems));
    tcase_add_test(tests, the_other_inputs_in_memory);
    tcase_add_test(tests, files_are_delivered_merged_and_checked);
    tcase_add_test(tests, remarks_reach_the_caller);
    tcase_add_loop_test(tests, input_that_does_not_fit_is_refused, 0, COUNT(misfits));
    tcase_add_test(tests, zeroed_options_are_the_commands_defaults);
}
