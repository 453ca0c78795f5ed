/* The recursive-descent parser: operators in parse.c, functions and variables in parse_names.c,
 * named kernels in parse_families.c, and the forms around a kernel in parse_forms.c.
 * A function that returns NULL has set the status. */
#ifndef FLAT_PARSER_H
#define FLAT_PARSER_H

#include "kernel/syntax/tree.h"

#define FLAT_NAME_SIZE 40

/* What is being read, and so which names are known. */
typedef enum
{
    FLAT_IN_KERNEL,
    FLAT_IN_RADIUS,     /* a formula in r */
    FLAT_IN_COORDINATES /* a formula in x, or in x1, x2, .. */
} flat_parser_mode;

typedef struct
{
    flat_kernel *kernel;
    const char *text, *cursor;
    bool as_double;
    bool allow_free;
    const fmpq *rescaling; /* if not NULL, each l becomes [0] l^[1] */
    flat_parser_mode mode;
    bool mapped;                /* inside a form that moves the points */
    bool bare_x;                /* a formula has used it */
    const char *role;           /* the name for a free parameter here */
    const char *parameter_name; /* these three are known in a family's own formula */
    const flat_node *parameter, *scale;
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
const flat_node *flat_parse_in(flat_parser *p, flat_parser_mode mode);
const flat_node *flat_parse_name(flat_parser *p);
const flat_node *flat_parse_family(flat_parser *p, const char *place, const flat_family *family);

/* The forms by name, up to a NULL one. */
typedef struct
{
    const char *name;
    const flat_node *(*parse)(flat_parser *p, const char *place, flat_node_type type);
    flat_node_type type;
    const char *meaning;
} flat_form;

extern const flat_form flat_forms[];

/* Reads a name, in lower case, which may be empty. */
void flat_parser_scan_name(flat_parser *p, char name[FLAT_NAME_SIZE]);

/* Reads "name =" if that comes next, and else leaves the name empty. Returns where it started. */
const char *flat_parser_scan_label(flat_parser *p, char name[FLAT_NAME_SIZE]);

/* A settled constant, or one that is also positive. name must outlive the kernel. */
const flat_node *flat_parse_constant(flat_parser *p, const char *name);
const flat_node *flat_parse_positive(flat_parser *p, const char *name);

typedef struct
{
    const flat_node **nodes;
    slong count;
} flat_nodes;

/* Appends the node, unless it is NULL; then it returns false. */
bool flat_nodes_add(flat_nodes *list, const flat_node *node);

/* Appends one item, or several in square brackets. */
bool flat_parse_list(flat_nodes *list, flat_parser *p,
                     const flat_node *(*item)(flat_parser *, const char *), const char *name);

/* A node on the coordinates of the enclosing on(..), which takes over the parts. */
flat_node *flat_parser_leaf(flat_parser *p, flat_node_type type, const flat_node *left,
                            flat_nodes parts);

/* A constant as the kernel will use it: checked to be finite, and rounded under as_double. */
const flat_node *flat_parser_settle(flat_parser *p, const char *place, const flat_node *constant);

const flat_node *flat_parser_negate(flat_parser *p, const flat_node *a);
const flat_node *flat_parser_minimum(flat_parser *p, const flat_node *a, const flat_node *b);
const flat_node *flat_parser_power(flat_parser *p, const flat_node *a, slong above, ulong below);

#endif
