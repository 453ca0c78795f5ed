/* A picture as panels of curves, and its rendering through gnuplot. */
#ifndef FLAT_FIGURE_H
#define FLAT_FIGURE_H

#include <flatlimit/output.h>

static constexpr int FLAT_MOST_PANELS = 9;

typedef enum
{
    FLAT_LINE,
    FLAT_THICK_LINE,
    FLAT_DASHES,
    FLAT_THICK_DASHES,
    FLAT_MARKED_LINE,
    FLAT_DOTS,
    FLAT_CROSSES,
    FLAT_CROSSED_LINE,
    FLAT_BAND,   /* between y and z */
    FLAT_IMAGE,  /* z as colour, on a regular grid */
    FLAT_SHADED, /* z as the colour of dots */
    FLAT_LABEL   /* the curve's title, at its points */
} flat_style;

/* Colours below 1000 run through a scale from dark to light. */
static constexpr int FLAT_INK = 1000;
static constexpr int FLAT_GREY = 1001;
static constexpr int FLAT_RED = 1002;
static constexpr int FLAT_BLUE = 1003;

/* The colour of the index-th of count related curves. */
int flat_colour(slong index, slong count);

typedef struct
{
    flat_style style;
    int colour;
    char *title; /* for the key, or NULL; always plain text */
    double (*points)[3];
    slong count;
} flat_curve;

typedef struct
{
    char *title;
    const char *x_label, *y_label; /* plain text, unless `markup` */
    bool markup;
    bool x_log, y_log; /* the values are decimal logarithms */
    bool y_reversed;
    bool to_scale;     /* a unit is equally long on both axes */
    double y_range[2]; /* automatic if equal */
    double z_range[2];
    const char *key; /* gnuplot's words for the key's corner, or NULL for a line under the figure */
    flat_curve **curves;
    slong count;
} flat_panel;

typedef struct
{
    char *title;
    bool stacked; /* the panels stand in one column */
    flat_panel panels[FLAT_MOST_PANELS];
    slong count;
} flat_figure;

flat_panel *flat_figure_panel(flat_figure *figure, const char *x_label, const char *y_label);

/* Takes over the title, which flat_format made. */
flat_curve *flat_panel_curve(flat_panel *panel, flat_style style, int colour, char *title);

/* A point with a coordinate that is not finite breaks the line. */
void flat_curve_add(flat_curve *curve, double x, double y, double z);

/* Orders the points by x. */
void flat_curve_sort(flat_curve *curve);

/* The range of the panel's points along x (axis 0) or y (axis 1). */
void flat_panel_range(double range[2], const flat_panel *panel, int axis);

void flat_figure_clear(flat_figure *figure);

/* gnuplot's terminal for the file's extension, or NULL. */
const char *flat_figure_terminal(const char *path);

/* Draws the picture at path from the script beside it. */
flat_status flat_gnuplot_run(const char *path, flat_error *err);

flat_status flat_figure_draw(const flat_figure *figure, const char *path, flat_error *err);

#endif
