/* What the suites that go through requests share. */
#ifndef FLAT_TEST_REQUESTS_H
#define FLAT_TEST_REQUESTS_H

#include "suites.h"

/* From "command option=value flag", with no blank inside a value. The option "" is an operand. */
flat_request *request_of(const char *line);

/* Each frees its argument, and gives the report's JSON. Release that with free. */
char *json_of_report(flat_report *report);
char *json_of(flat_request *request);

#endif
