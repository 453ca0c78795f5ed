/* libFuzzer's way into each parser. FUZZ_TARGET names one: number, kernel, table or reference. */
#include <stdlib.h>
#include <string.h>

#include "core/support.h"
#include "kernel/syntax/formula.h"
#include "kernel/syntax/tree.h"
#include "reference/reference.h"
#include "table/table.h"

/* NOLINTNEXTLINE(misc-use-internal-linkage): libFuzzer calls it. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What is read is written, and read again, as the same number. */
static void fuzz_number(char *text)
{
    fmpq *x = flat_rationals_new(2);
    flat_list list = {};
    flat_points points = {};
    if (flat_number_parse(x, text, nullptr) == FLAT_OK && fmpq_height_bits(x) < 20000)
    {
        char *written = flat_number_text(x);
        if (flat_number_parse(x + 1, written, nullptr) != FLAT_OK || !fmpq_equal(x, x + 1))
            abort();
        flint_free(written);
        flat_number_round_to_double(x, x, nullptr);
    }
    flat_list_parse(&list, text, nullptr);
    flat_points_parse(&points, text, nullptr);
    flat_points_clear(&points);
    flat_list_clear(&list);
    flat_rationals_free(x, 2);
}

static void fuzz_kernel(char *text)
{
    flat_kernel *kernel;
    flat_points points = {};
    arb_mat_t k;
    flat_formula *formula;
    flat_formula_parse_named(&formula, text, 2, (const char *[]){"a.b", "T", "t", nullptr},
                             nullptr);
    flat_formula_free(formula);
    flat_operator *of;
    flat_operator_parse(&of, text, 2, nullptr);
    flat_operator_free(of);
    if (flat_kernel_parse_free(&kernel, text, *text == ' ', nullptr) != FLAT_OK)
        return;
    flat_points_parse(&points, strlen(text) % 2 ? "0,1/3" : "0,1;1/2,2", nullptr);
    arb_mat_init(k, 2, 2);
    flat_kernel_traits(kernel, points.dim);
    flat_kernel_matrix(k, kernel, &points, &points, &(fmpq){1, 2}, nullptr, 64, nullptr);
    flint_free(flat_kernel_glossary(kernel));
    arb_mat_clear(k);
    flat_points_clear(&points);
    flat_kernel_free(kernel);
}

static void fuzz_table(char *text)
{
    flat_table *table;
    flat_points points = {};
    flat_time_series series;
    slong count;
    if (flat_table_parse(&table, text, "table", nullptr) != FLAT_OK)
        return;
    slong *columns = flat_alloc(flat_table_columns(table) + 1, sizeof(slong));
    if (flat_table_find(columns, &count, table, "1,y", nullptr) == FLAT_OK ||
        flat_table_find(columns, &count, table, "1", nullptr) == FLAT_OK)
        flat_table_extract(&points, nullptr, table, columns, count, "-99", nullptr);
    flat_table_series(&series, table, nullptr, nullptr);
    flat_time_series_clear(&series);
    flat_points_clear(&points);
    flint_free(columns);
    flat_table_free(table);
}

/* A reference file, a form feed, and answers. The checksum is mended, or nothing would get past it.
 */
static void fuzz_reference(char *text)
{
    char *answers = strchr(text, '\f');
    json_t *root;
    if (!answers)
        return;
    *answers++ = '\0';
    flat_json_parse_sealed(&root, text, "reference", "reference file", nullptr);
    json_decref(root);
    root = json_loads(text, 0, nullptr);
    if (!json_is_object(root))
    {
        json_decref(root);
        return;
    }
    json_object_set_new(root, "checksum", flat_json_checksum(root));
    char *sealed = json_dumps(root, 0);
    flat_reference_file f;
    flat_report *report = flat_report_new("check", 0);
    json_t *summary = json_array(), *parsed = nullptr;
    if (flat_reference_parse(&f, sealed, "reference", nullptr) == FLAT_OK)
    {
        char *copy = flat_format("%s", answers);
        /* The search for another problem solves the file's own, which may rightly take long. */
        if (strcmp(flat_kernel_text(f.kernel), "se") == 0 && fmpq_is_zero(f.problem.p) &&
            !strstr(sealed, "e-") && f.problem.digits < 100)
            flat_check_text(report, summary, &f, copy, "answers",
                            &(flat_check_options){&(fmpq){1, 1000}}, nullptr);
        flat_answers_parse(&parsed, answers, "answers", &f, nullptr, report, nullptr);
        flint_free(copy);
    }
    flat_reference_clear(&f);
    flat_report_free(report);
    json_decref(parsed);
    json_decref(summary);
    json_decref(root);
    free(sealed);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct
    {
        const char *name;
        void (*run)(char *);
    } targets[] = {{"number", fuzz_number},
                   {"kernel", fuzz_kernel},
                   {"table", fuzz_table},
                   {"reference", fuzz_reference}};
    const char *chosen = getenv("FUZZ_TARGET");
    char *text = memcpy(flat_alloc((slong) size + 1, 1), data, size);
    for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
        if (chosen && strcmp(chosen, targets[i].name) == 0)
            targets[i].run(text);
    flint_free(text);
    return 0;
}
