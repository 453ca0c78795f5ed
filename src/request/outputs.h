/* The files that a run will write, checked first so that a slip costs neither data nor a long run.
 */
#ifndef FLAT_REQUEST_OUTPUTS_H
#define FLAT_REQUEST_OUTPUTS_H

#include "request/command.h"

/* FLAT_INPUT if one is an input, is written twice or is not writable. */
flat_status flat_check_outputs(const flat_command_entry *command, const flat_arguments *arguments,
                               flat_error *err);

/* FLAT_INPUT if the arguments name that file as an input, or if `is_input` says that it is one. */
flat_status flat_spare_inputs(const char *path, const flat_arguments *arguments, bool is_input,
                              flat_error *err);

#endif
