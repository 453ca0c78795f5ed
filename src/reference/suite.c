/* The standard suite. Its inputs are short binary fractions and each eps is a power of two, so that
 * a library can take 1/eps for its length scale with no rounding. */
#include <string.h>

#include <flatlimit/table.h>

#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "reference/reference.h"

static constexpr int GRID_BITS = 10;
static constexpr int VALUE_BITS = 20;

#define DISTANCES "0,0x1p-30,0x1p-10,0.125,0.375,1,1.5,2.75,5,12,26.625,38.5,100,720,1000"
#define FEW_EPS "1,0x1p-10,0x1p-30"
#define SWEEP "32,16,8,4,2,1,0x1p-1,0x1p-2,0x1p-3,0x1p-4,0x1p-6,0x1p-8,0x1p-12,0x1p-20,0x1p-40,0"
#define LINE "halton(8)"
#define PLANE "halton(12, dim=2)"
#define MATERN_3 "matern(nu=3/2)"
#define MATERN_5 "matern(nu=5/2)"

static const struct
{
    const char *name, *kernel, *points, *eps;
    unsigned groups;
    const char *noise, *p;
} problems[] = {
    {"values-se", "se", DISTANCES, FEW_EPS, FLAT_VALUES},
    {"values-exponential", "exponential", DISTANCES, FEW_EPS, FLAT_VALUES},
    {"values-matern32", MATERN_3, DISTANCES, FEW_EPS, FLAT_VALUES},
    {"values-matern52", MATERN_5, DISTANCES, FEW_EPS, FLAT_VALUES},
    {"values-matern1", "matern(nu=1)", DISTANCES, FEW_EPS, FLAT_VALUES},
    {"values-matern94", "matern(nu=9/4)", DISTANCES, FEW_EPS, FLAT_VALUES},
    {"values-rq", "rq(alpha=2)", DISTANCES, FEW_EPS, FLAT_VALUES},
    {"values-periodic", "periodic(period=2, l=3/4)", DISTANCES, FEW_EPS, FLAT_VALUES},
    {"gram-se-2d", "se", PLANE, "4,1,0x1p-20", FLAT_MATRIX},
    {"gram-matern52-2d", MATERN_5, PLANE, "4,1,0x1p-20", FLAT_MATRIX},
    {"gram-anisotropic-3d", "2*rq(alpha=2, l=[1,2,4])", "halton(10, dim=3)", "4,1,0x1p-20",
     FLAT_MATRIX},
    {"spectrum-se-1d", "se", LINE, SWEEP, FLAT_SPECTRUM},
    {"spectrum-se-1d-40", "se", "halton(40)", SWEEP, FLAT_SPECTRUM},
    {"spectrum-se-2d", "se", PLANE, SWEEP, FLAT_SPECTRUM},
    {"spectrum-iq-1d", "iq", LINE, SWEEP, FLAT_SPECTRUM},
    {"spectrum-exponential-1d", "exponential", LINE, SWEEP, FLAT_SPECTRUM},
    {"spectrum-matern32-2d", MATERN_3, PLANE, SWEEP, FLAT_SPECTRUM},
    {"interpolation-se-1d", "se", LINE, SWEEP, FLAT_POSTERIOR, "0"},
    {"interpolation-gaussian-1d", "gaussian", LINE, SWEEP, FLAT_POSTERIOR, "0"},
    {"interpolation-gaussian-2d", "gaussian", PLANE, SWEEP, FLAT_POSTERIOR, "0"},
    {"interpolation-iq-2d", "iq", PLANE, SWEEP, FLAT_POSTERIOR, "0"},
    {"interpolation-imq-1d", "imq", LINE, SWEEP, FLAT_POSTERIOR, "0"},
    {"interpolation-matern32-1d", MATERN_3, LINE, SWEEP, FLAT_POSTERIOR, "0"},
    {"interpolation-matern52-2d", MATERN_5, PLANE, SWEEP, FLAT_POSTERIOR, "0"},
    {"posterior-se-1d", "se", "halton(30)", SWEEP, FLAT_POSTERIOR, "0x1p-10"},
    {"posterior-se-2d", "se", "halton(60, dim=2)", SWEEP, FLAT_POSTERIOR, "0x1p-20"},
    {"posterior-matern52-2d", MATERN_5, "halton(60, dim=2)", SWEEP, FLAT_POSTERIOR, "0x1p-10"},
    {"posterior-rq-1d", "rq(alpha=2)", "halton(30)", SWEEP, FLAT_POSTERIOR, "0x1p-10"},
    {"limit-polynomial", "gaussian", "halton(20)", SWEEP, FLAT_POSTERIOR, "0x1p-6", "5"},
    {"limit-penalised-polynomial", "se", "halton(20)", SWEEP, FLAT_POSTERIOR, "0x1p-6", "4"},
    {"limit-spline", MATERN_3, "halton(20)", SWEEP, FLAT_POSTERIOR, "0x1p-6", "3"},
};
#define PROBLEM_COUNT ((slong) (sizeof problems / sizeof *problems))

static void truncate_to_bits(fmpq_t x, ulong bits)
{
    fmpq_mul_2exp(x, x, bits);
    fmpz_fdiv_q(fmpq_numref(x), fmpq_numref(x), fmpq_denref(x));
    fmpz_one(fmpq_denref(x));
    fmpq_div_2exp(x, x, bits);
}

/* y = 1 + 1 / (1 + s^2), with s = 3 x1 + 2 x2 - 1, which stays clear of zero. */
static void observe(flat_points *y, flat_points *points)
{
    flat_points_init(y, points->count, 1);
    for (slong i = 0; i < points->count; i++)
    {
        fmpq *value = y->x + i;
        fmpq_set_si(value, -1, 1);
        for (slong k = 0; k < points->dim; k++)
            fmpq_addmul(value, flat_points_at(points, i) + k, &(fmpq){3 - k, 1});
        fmpq_mul(value, value, value);
        fmpq_add_si(value, value, 1);
        fmpq_inv(value, value);
        fmpq_add_si(value, value, 1);
        truncate_to_bits(value, VALUE_BITS);
    }
}

static bool is_whole(const char *path, const char *command)
{
    json_t *root;
    flat_json_load_sealed(&root, path, "", nullptr);
    const char *made_by = json_string_value(json_object_get(root, "make"));
    bool whole = made_by && strcmp(made_by, command) == 0;
    json_decref(root);
    return whole;
}

static flat_status save_problem(flat_block *line, slong index, const char *folder, slong digits,
                                flat_error *err)
{
    const char *name = problems[index].name;
    flat_points points = {}, y, at = {}, noise = {};
    flat_kernel *kernel;
    flat_problem problem;
    flat_report *report = nullptr;
    flat_kernel_parse(&kernel, problems[index].kernel, true, nullptr);
    flat_problem_init(&problem, kernel, &points);
    flat_points_parse(&points, problems[index].points, nullptr);
    for (slong i = 0; points.dim > 1 && i < points.count * points.dim; i++)
        truncate_to_bits(points.x + i, GRID_BITS);
    observe(&y, &points);
    flat_points_parse(&at,
                      points.dim == 1 ? "0.0078125,0.296875,0.546875,0.8203125"
                                      : "0.203125,0.6875;0.46875,0.40625;0.84375,0.15625",
                      nullptr);
    flat_points_parse(&noise, problems[index].noise ? problems[index].noise : "0", nullptr);
    flat_list_parse(&problem.eps, problems[index].eps, nullptr);
    flat_number_parse(problem.p, problems[index].p ? problems[index].p : "0", nullptr);
    problem.digits = digits;
    flat_data data = {&y, noise.x, 1, 0, &at};
    char *path = flat_format("%s/%s.json", folder, name);
    char *command = flat_reference_command(&problem, &data, problems[index].groups, name);
    bool kept = is_whole(path, command);
    flat_status status =
        kept ? FLAT_OK
             : flat_reference(&report, &problem, &data, problems[index].groups, name, err);
    if (report)
        status = flat_report_save(path, report, FLAT_JSON, err);
    flat_block_words(line, "file", "%s", path);
    flat_block_words(line, "kernel", "%s", problems[index].kernel);
    flat_block_count(line, "n", points.count);
    flat_block_words(line, "state", kept ? "kept" : "written");
    flint_free(path);
    flint_free(command);
    flat_report_free(report);
    flat_problem_clear(&problem);
    flat_kernel_free(kernel);
    flat_points *owned[] = {&points, &y, &at, &noise};
    for (int k = 0; k < 4; k++)
        flat_points_clear(owned[k]);
    return status;
}

flat_status flat_reference_suite(flat_report **res, const char *folder, slong digits,
                                 const flat_shard *shard, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, folder, shard);
    flat_report *report = flat_report_new("suite", 0);
    flat_status status = flat_shard_check(shard, err);
    if (status == FLAT_OK)
        status = flat_reference_save(folder, nullptr, err);
    for (slong i = 0; i < PROBLEM_COUNT && status == FLAT_OK; i++)
        if (i >= flat_shard_start(shard, PROBLEM_COUNT, false) &&
            i < flat_shard_start(shard, PROBLEM_COUNT, true))
        {
            flat_report_resize(report, report->count + 1);
            status = save_problem(report->results + report->count - 1, i, folder, digits, err);
        }
    return flat_report_finish(res, report, status);
}
