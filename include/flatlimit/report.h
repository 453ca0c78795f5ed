/* The result of a command: named tables of proved numbers, ready for any output format. */
#ifndef FLATLIMIT_REPORT_H
#define FLATLIMIT_REPORT_H

#include <flatlimit/array.h>

FLAT_BEGIN_DECLARATIONS

typedef enum
{
    FLAT_SIGNIFICANT, /* proved, to the significant digits asked for */
    FLAT_PLACES,      /* proved, to that many decimal places */
    FLAT_DEVIATION,   /* proved, to 3 significant digits; 0e-D when below 10^-D */
    FLAT_EXACT,       /* an exact number */
    FLAT_COUNT,       /* an integer setting or index */
    FLAT_WORDS,       /* text */
    FLAT_UNPROVED     /* a number with no bound, such as a double-precision result */
} flat_kind;

/* A scalar (no axes), a vector (row_axis only) or a matrix. Cells are stored row by row. */
typedef struct
{
    const char *name;
    flat_kind kind;
    const char *row_axis; /* what a row stands for: "eigenvalue", "point", "row", .. */
    const char *column_axis;
    slong rows, columns;
    arb_ptr balls;      /* the enclosure of each numeric cell */
    char **text;        /* each cell as printed; the empty string where it has no value */
    bool nonzero;       /* each cell is exactly zero or known not to be, so none is left at 0e-N */
    flat_state *states; /* of each cell as printed. Words that are present count as enclosed */
} flat_field;

typedef struct
{
    flat_field **fields;
    slong count;
    char **notes; /* those that its fields call for; the report has them too */
    slong note_count;
} flat_block;

#define FLAT_MAX_SHARDS 100000

/* Part `index`, from 1, of `count` consecutive and nearly equal parts. A count of 0 is the whole.
 */
typedef struct
{
    slong index, count;
    ulong job; /* any number that the parts of one run share, and other runs do not */
} flat_shard;

typedef struct
{
    const char *command;
    flat_block settings;
    flat_block limit;    /* what was computed directly at eps = 0, if anything */
    flat_block *results; /* one for each eps */
    slong count;
    flat_block summary; /* a verdict and its grounds, if the command has one */
    char **notes;       /* sentences that say what a number means or what is not proved */
    slong note_count;
    bool failed; /* the verdict is negative */
    bool brief;  /* the sweep was not the caller's, so a table lists only its last eps in full */
    bool grid_is_drawn; /* the prediction points serve a picture, so a table leaves them out */
    bool shares_rows;   /* a shard has a share of the rows of every result */
    flat_shard shard;
    void *source; /* of a report that was read: it holds the names */
    void (*release)(void *source);
} flat_report;

/* Continues the 64-bit FNV-1a hash of some texts, which starts at 0, by one more. */
ulong flat_text_hash(ulong hash, const char *text);

void flat_report_free(flat_report *report);

/* The field of that name, or NULL. */
const flat_field *flat_block_find(const flat_block *block, const char *name);

/* A cell as a double, and the decimal logarithm of its magnitude, which does not underflow.
 * Both are NaN for a cell with no value; the logarithm also where zero is not excluded. */
double flat_field_approx_value(const flat_field *field, slong cell);
double flat_field_approx_log10(const flat_field *field, slong cell);

FLAT_END_DECLARATIONS

#endif
