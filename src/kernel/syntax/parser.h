/* The recursive-descent parser: operators in parse.c, functions and variables in parse_names.c,
 * named kernels in parse_families.c, and the constructs (linear, warp, on, ..) in
 * parse_constructs.c. A function that returns NULL has set the status. */
#ifndef FLAT_PARSER_H
#define FLAT_PARSER_H

#include "kernel/syntax/tree.h"

static constexpr int FLAT_NAME_SIZE = 40;

/* What is being read, and so which names are known. */
typedef enum
{
    FLAT_IN_KERNEL,
    FLAT_IN_RADIUS,      /* a formula in r */
    FLAT_IN_COORDINATES, /* a formula in x, or in x1, x2, .. */
    FLAT_IN_OPERATOR     /* the same, with d or d1, d2, .. and laplacian */
} flat_parser_mode;

/* A name that stands for a node in one of the library's own formulas. */
typedef struct
{
    const char *name;
    const flat_node *node;
} flat_binding;

typedef struct
{
    flat_kernel *kernel;
    const char *text, *cursor;
    bool as_double;
    bool allow_free;
    const fmpq *rescaling; /* if not NULL, each l becomes [0] l^[1] */
    flat_parser_mode mode;
    bool mapped;                  /* inside a construct that moves the points */
    bool bare_x;                  /* a formula has used it */
    const char *role;             /* the name for a free parameter here */
    const flat_binding *bindings; /* up to a NULL name; NULL in the user's text */
    const slong *axes;            /* those chosen by the enclosing on(..), or NULL */
    slong axis_count;
    const char *const *names;     /* of a table's columns, up to a NULL; or NULL */
    struct flat_formula *formula; /* which lists those that it uses */
    slong dim;                    /* of the points, if that is known already; else 0 */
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
const flat_node *flat_parse_family(flat_parser *p, const char *place,
                                   const struct flat_family *family);

/* Reads the name of a column if one comes next. Else NULL, with no fault unless it is ambiguous. */
const flat_node *flat_parse_column(flat_parser *p);
bool flat_parser_starts_column(const flat_parser *p, char c);

/* One of the library's own formulas, in r and the bound names. NULL if those make it too long. */
const flat_node *flat_parse_formula(flat_kernel *kernel, const char *text,
                                    const flat_binding *bindings);

/* Whole numbers from `low`, or rationals above it, up to `high`. */
typedef struct
{
    fmpq low;
    slong high;
    bool whole;
} flat_bounds;

/* A number that selects a function, and so is neither rounded to a double nor free. */
const flat_node *flat_parse_within(flat_parser *p, const char *name, flat_bounds bounds);

/* Fails with the limit on an expression's size. */
const flat_node *flat_parser_too_long(flat_parser *p, const char *place);

/* A construct is a kernel that is not radial, or a way to make a new kernel from an old one. */
typedef struct
{
    const char *name;
    const flat_node *(*parse)(flat_parser *p, const char *place, flat_node_type type);
    flat_node_type type;
    const char *meaning;
} flat_construct;

/* Up to a NULL name. */
extern const flat_construct flat_constructs[];

/* Reads a name, in lower case, which may be empty. */
void flat_parser_scan_name(flat_parser *p, char name[FLAT_NAME_SIZE]);

/* Reads "name =" if that comes next, and else leaves the name empty. Returns where it started. */
const char *flat_parser_scan_label(flat_parser *p, char name[FLAT_NAME_SIZE]);

/* Reads the value of an argument. name must outlive the kernel. */
typedef const flat_node *flat_item_parser(flat_parser *p, const char *name);

/* A constant as written, a settled one, and one that is also positive. */
flat_item_parser flat_parse_unsettled, flat_parse_constant, flat_parse_positive;

/* The constant, if it is not NULL and is proved positive. */
const flat_node *flat_parser_need_positive(flat_parser *p, const char *place,
                                           const flat_node *constant, const char *name);

typedef struct
{
    const flat_node **nodes;
    slong count;
} flat_nodes;

/* Appends the node, unless it is NULL; then it returns false. */
bool flat_nodes_add(flat_nodes *list, const flat_node *node);

/* Appends one item, or several in square brackets. */
bool flat_parse_list(flat_nodes *list, flat_parser *p, flat_item_parser *item, const char *name);

/* A node on the coordinates of the enclosing on(..), which takes over the parts. */
flat_node *flat_parser_leaf(flat_parser *p, flat_node_type type, const flat_node *left,
                            flat_nodes parts);

/* A constant as the kernel will use it: checked to be finite, and rounded under as_double. */
const flat_node *flat_parser_settle(flat_parser *p, const char *place, const flat_node *constant);

const flat_node *flat_parser_negate(flat_parser *p, const flat_node *a);
const flat_node *flat_parser_power(flat_parser *p, const flat_node *a, slong above, ulong below);

#endif
