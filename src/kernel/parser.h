/* The recursive-descent parser: operators in parse.c, names and their arguments in parse_names.c.
 * A function that returns NULL has set the status,. */
#ifndef FLAT_PARSER_H
#define FLAT_PARSER_H

#include "kernel/tree.h"

typedef struct
{
    flat_kernel *kernel;
    const char *text, *cursor;
    bool as_double;
    bool in_formula; /* r is known, and kernels are not */
    const char *parameter_name;
    const flat_node *parameter;
    const slong *axes; /* those chosen by the enclosing on(..), or NULL */
    slong axis_count;
    slong depth;
    flat_status status;
    flat_error *err;
} flat_parser;

/* Records the first fault, with its column, and returns NULL. */
const flat_node *flat_parser_fail(flat_parser *p, const char *place, flat_status status,
                                  const char *format, ...) __attribute__((format(printf, 4, 5)));

/* The next character that is not a blank. */
char flat_parser_peek(flat_parser *p);
bool flat_parser_accept(flat_parser *p, char c);
bool flat_parser_expect(flat_parser *p, char c);

const flat_node *flat_parse_sum(flat_parser *p);
const flat_node *flat_parse_name(flat_parser *p);

/* A constant as the kernel will use it: checked to be finite, and rounded under as_double. */
const flat_node *flat_parser_settle(flat_parser *p, const char *place, const flat_node *constant);

const flat_node *flat_parser_negate(flat_parser *p, const flat_node *a);
const flat_node *flat_parser_power(flat_parser *p, const flat_node *a, slong above, ulong below);

#endif
