#include "request/deliver.h"

#include <string.h>

#include "report/writers.h"
#include "request/outputs.h"

/* Leaves res alone if no format is asked for. */
static flat_status choose_format(flat_format_kind *res, const flat_arguments *arguments,
                                 flat_error *err)
{

    const char *name = arguments->value[OPTION_FORMAT];
    if (!name)
        return FLAT_OK;
    for (*res = 0; flat_writers[*res].name; ++*res)
        if (strcmp(name, flat_writers[*res].name) == 0)
            return FLAT_OK;
    return FLAT_FAIL(err, FLAT_INPUT, "--format: \"%.60s\" is not table, csv, json or mtx", name);
}

flat_status flat_delivery_check(const flat_command_entry *command, const flat_arguments *arguments,
                                flat_error *err)
{
    const char *const *value = arguments->value, *plot = value[OPTION_PLOT];
    flat_format_kind format = FLAT_TABLE;
    flat_status status = choose_format(&format, arguments, err);
    const char *owner = flat_writers[format].command;
    if (owner && !command->any_view && strcmp(owner, command->about.name) != 0)
        return FLAT_FAIL(err, FLAT_INPUT, "--format: %s is for %s only", value[OPTION_FORMAT],
                         owner);
    if (status == FLAT_OK)
        status = flat_check_outputs(command, arguments, err);
    if (status == FLAT_OK && plot && !command->any_view)
        return flat_blame(OPTION_PLOT,
                          flat_plot_check(plot, command->about.name, value[OPTION_VIEW], err), err);
    if (status == FLAT_OK && !plot && (value[OPTION_VIEW] || value[OPTION_TITLE]))
        return FLAT_FAIL(err, FLAT_INPUT, "--view and --title are for a picture; add --plot FILE");
    return status;
}

flat_status flat_write_text(const char *path, FILE *stream, const flat_report *report,
                            flat_format_kind usual, const flat_arguments *arguments,
                            flat_error *err)
{
    flat_format_kind format = usual;
    flat_status status = choose_format(&format, arguments, err);
    if (status != FLAT_OK || (!path && !stream))
        return status;
    status = path ? flat_report_save(path, report, format, err)
                  : flat_report_write(stream, report, format, err);
    /* The notes must not be lost, for they may say what is not proved. */
    for (slong i = 0; !flat_writers[format].has_notes && i < report->note_count; i++)
        flat_remark(arguments, "%s", report->notes[i]);
    return status;
}

flat_status flat_deliver(FILE *stream, const flat_report *report, const flat_command_entry *command,
                         const flat_arguments *arguments, const char *const labels[2],
                         flat_error *err)
{
    const char *const *value = arguments->value;
    /* A merge reads only JSON. */
    flat_format_kind usual = value[OPTION_SHARD] ? FLAT_JSON : FLAT_TABLE;
    flat_status status = command->write ? command->write(stream, report, arguments, err)
                                        : flat_write_text(flat_option_output(arguments), stream,
                                                          report, usual, arguments, err);
    flat_plot_options plot = {value[OPTION_VIEW], value[OPTION_TITLE], labels[0], labels[1]};
    return status == FLAT_OK && value[OPTION_PLOT]
               ? flat_report_plot(value[OPTION_PLOT], report, &plot, err)
               : status;
}
