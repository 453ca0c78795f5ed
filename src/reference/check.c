/* The report of the check command, for a file or a folder of them. */
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <flatlimit/output.h>

#include "commands/sweep.h"
#include "core/call.h"
#include "core/support.h"
#include "files/file.h"
#include "reference/reference.h"

typedef struct
{
    flat_report *report;
    json_t *summary; /* a line for each file and quantity */
    const flat_check_options *options;
} check_job;

static bool is_folder(const char *path)
{
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISDIR(facts.st_mode);
}

static flat_status check_file(const check_job *job, const char *reference, const char *answers,
                              flat_error *err)
{
    char *texts[2] = {nullptr, nullptr};
    flat_reference_file f;
    flat_status status = flat_file_read(texts, reference, nullptr, err);
    if (status == FLAT_OK)
    {
        status = flat_reference_parse(&f, texts[0], flat_file_name(reference), err);
        if (status == FLAT_OK)
            status = flat_file_read(texts + 1, answers, job->options->encoding, err);
        if (status == FLAT_OK)
            status = flat_check_text(job->report, job->summary, &f, texts[1],
                                     flat_file_name(answers), job->options, err);
        flat_reference_clear(&f);
    }
    flint_free(texts[0]);
    flint_free(texts[1]);
    return status;
}

/* NAME.json, NAME.csv and the like answer NAME.json. */
static char *reference_for(const char *folder, const char *answers)
{
    const char *name = flat_file_base(answers), *end = strrchr(name, '.');
    return flat_format("%s/%.*s.json", folder, (int) (end ? end - name : (slong) strlen(name)),
                       name);
}

static flat_status check_named(const check_job *job, const char *folder, const char *answers,
                               bool must, flat_error *err)
{
    char *reference = reference_for(folder, answers);
    flat_status status = FLAT_OK;
    if (must || access(reference, F_OK) == 0)
        status = check_file(job, reference, answers, err);
    else
        flat_report_note(job->report, "%s answers no reference file, and was not checked.",
                         answers);
    flint_free(reference);
    return status;
}

static int is_answer(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strcmp(entry->d_name, FLAT_SCHEMA_NAME) != 0;
}

static int by_bytes(const struct dirent **a, const struct dirent **b)
{
    return strcmp((*a)->d_name, (*b)->d_name);
}

static flat_status check_folder(const check_job *job, const char *folder, const char *answers,
                                flat_error *err)
{
    struct dirent **entries;
    int count = scandir(answers, &entries, is_answer, by_bytes);
    if (count < 0)
        return FLAT_FAIL(err, FLAT_INPUT, "cannot read %s: %s", answers, strerror(errno));
    flat_status status = FLAT_OK;
    for (int i = 0; i < count; i++)
    {
        char *path = flat_format("%s/%s", answers, entries[i]->d_name);
        if (status == FLAT_OK)
            status = check_named(job, folder, path, false, err);
        flint_free(path);
        free(entries[i]);
    }
    free(entries);
    if (status == FLAT_OK && job->report->count == 0)
        return FLAT_FAIL(err, FLAT_INPUT, "no file in %s has the name of one in %s", answers,
                         folder);
    return status;
}

/* Whether path is a file in the folder that shares its NAME with a reference file. */
static bool folder_holds(const char *folder, const char *references, const char *path)
{
    DIR *stream = opendir(folder);
    bool held = false;
    for (const struct dirent *entry; stream && !held && (entry = readdir(stream));)
    {
        char *own = flat_format("%s/%s", folder, entry->d_name);
        char *reference = reference_for(references, own);
        held = flat_same_file(own, path) && access(reference, F_OK) == 0;
        flint_free(own);
        flint_free(reference);
    }
    if (stream)
        closedir(stream);
    return held;
}

bool flat_check_holds(const char *reference, const char *answers, const char *path)
{
    return folder_holds(reference, reference, path) || folder_holds(answers, reference, path);
}

static void summarise(flat_report *report, const json_t *lines)
{
    static const char *const names[] = {"files",        "quantities",    "best_digits",
                                        "worst_digits", "breaks_at_eps", "causes"};
    for (size_t k = 0; k < sizeof names / sizeof *names; k++)
    {
        bool counts = json_is_integer(json_array_get(json_array_get(lines, 0), k));
        flat_field *column =
            flat_block_vector(&report->summary, names[k], counts ? FLAT_COUNT : FLAT_WORDS, "check",
                              (slong) json_array_size(lines));
        for (slong row = 0; row < column->rows; row++)
        {
            const json_t *cell = json_array_get(json_array_get(lines, (size_t) row), k);
            if (counts)
                flat_field_set_count(column, row, json_integer_value(cell));
            else
                flat_field_set_words(column, row, json_string_value(cell));
        }
    }
    flat_block_words(&report->summary, "verdict", report->failed ? "failed" : "passed");
}

flat_status flat_check(flat_report **res, const char *reference, const char *answers,
                       const flat_check_options *given, flat_error *err)
{
    FLAT_ENTER_MAKING(err, res, reference, answers, given);
    const fmpq usual = {1, 100000000};
    flat_check_options completed = *given, *options = &completed;
    completed.tolerance = given->tolerance ? given->tolerance : &usual;
    check_job job = {flat_report_new("check", 0), json_array(), options};
    char *tolerance = flat_number_text(options->tolerance);
    flat_block_words(&job.report->settings, "tolerance", "%s",
                     options->stable ? "stable" : tolerance);
    flint_free(tolerance);
    flat_status status = fmpq_sgn(options->tolerance) < 0
                             ? FLAT_FAIL(err, FLAT_INPUT, "the tolerance must not be negative")
                         : !is_folder(reference) ? check_file(&job, reference, answers, err)
                         : is_folder(answers)    ? check_folder(&job, reference, answers, err)
                                                 : check_named(&job, reference, answers, true, err);
    if (status == FLAT_OK)
        summarise(job.report, job.summary);
    json_decref(job.summary);
    return flat_report_finish(res, job.report, status);
}
