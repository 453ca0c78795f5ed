#include "plot/figure.h"

#include <math.h>
#include <stdlib.h>

#include "core/support.h"

int flat_colour(slong index, slong count)
{
    return count > 1 ? (int) (999 * index / (count - 1)) : FLAT_BLUE;
}

flat_panel *flat_figure_panel(flat_figure *figure, const char *x_label, const char *y_label)
{
    flat_panel *panel = figure->panels + figure->count++;
    *panel = (flat_panel){.x_label = x_label, .y_label = y_label, .key = "top right"};
    return panel;
}

flat_curve *flat_panel_curve(flat_panel *panel, flat_style style, int colour, char *title)
{
    flat_curve *curve = flat_alloc(1, sizeof *curve);
    *curve = (flat_curve){.style = style, .colour = colour, .title = title};
    panel->curves = flat_grow(panel->curves, panel->count, sizeof(flat_curve *));
    return panel->curves[panel->count++] = curve;
}

void flat_curve_add(flat_curve *curve, double x, double y, double z)
{
    curve->points = flat_grow(curve->points, curve->count, sizeof *curve->points);
    double *point = curve->points[curve->count++];
    point[0] = x;
    point[1] = isfinite(x) && isfinite(y) && isfinite(z) ? y : NAN;
    point[2] = z;
}

static int by_abscissa(const void *left, const void *right)
{
    double a = *(const double *) left, b = *(const double *) right;
    return (a > b) - (a < b);
}

void flat_curve_sort(flat_curve *curve)
{
    if (curve->count > 0)
        qsort(curve->points, (size_t) curve->count, sizeof *curve->points, by_abscissa);
}

void flat_panel_range(double range[2], const flat_panel *panel, int axis)
{
    range[0] = INFINITY;
    range[1] = -INFINITY;
    for (slong c = 0; c < panel->count; c++)
        for (slong i = 0; i < panel->curves[c]->count; i++)
        {
            const double *point = panel->curves[c]->points[i];
            double other =
                axis == 1 && panel->curves[c]->style == FLAT_BAND ? point[2] : point[axis];
            range[0] = isnan(point[1]) ? range[0] : fmin(range[0], fmin(point[axis], other));
            range[1] = isnan(point[1]) ? range[1] : fmax(range[1], fmax(point[axis], other));
        }
    if (range[0] > range[1])
        range[0] = range[1] = 0;
}

void flat_figure_clear(flat_figure *figure)
{
    for (flat_panel *panel = figure->panels; panel < figure->panels + figure->count; panel++)
    {
        for (slong i = 0; i < panel->count; i++)
        {
            flint_free(panel->curves[i]->title);
            flint_free(panel->curves[i]->points);
            flint_free(panel->curves[i]);
        }
        flint_free(panel->curves);
        flint_free(panel->title);
    }
    flint_free(figure->title);
}
