/* Writes a figure's data and script for gnuplot. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "core/support.h"
#include "files/file.h"
#include "plot/figure.h"

typedef struct
{
    const flat_figure *figure;
    const char *name; /* of the picture, without its folder */
} drawing;

const char *flat_figure_terminal(const char *path)
{
    static const char *const types[][2] = {
        {".svg", "svg"}, {".png", "pngcairo"}, {".pdf", "pdfcairo"}};
    const char *extension = strrchr(path, '.');
    for (size_t i = 0; extension && i < sizeof types / sizeof *types; i++)
        if (strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    return nullptr;
}

/* gnuplot expands backquotes and macros before it parses strings, so they go in as octal codes. */
static void write_quoted(FILE *stream, const char *before, const char *text, const char *after)
{
    fprintf(stream, "%s\"", before);
    for (; text && *text; text++)
        if (strchr("\"'\\`@#$", *text))
            fprintf(stream, "\\%03o", (unsigned) *text);
        else
            fputc((unsigned char) *text < ' ' ? ' ' : *text, stream);
    fprintf(stream, "\"%s", after);
}

static bool is_drawn(const flat_curve *curve)
{
    for (slong i = 0; i < curve->count; i++)
        if (!isnan(curve->points[i][1]))
            return true;
    return false;
}

static void write_data(FILE *stream, const void *context)
{
    const flat_figure *figure = ((const drawing *) context)->figure;
    slong index = 0;
    fputs("# A block for each curve. On a logarithmic axis these are decimal logarithms.\n",
          stream);
    for (const flat_panel *panel = figure->panels; panel < figure->panels + figure->count; panel++)
        for (slong c = 0; c < panel->count; c++)
        {
            const flat_curve *curve = panel->curves[c];
            if (!is_drawn(curve))
                continue;
            fprintf(stream, "# index %ld", index++);
            write_quoted(stream, " ", curve->title, "\n");
            bool third = curve->style >= FLAT_BAND && curve->style != FLAT_LABEL;
            for (double (*p)[3] = curve->points; p < curve->points + curve->count; p++)
                if (isnan((*p)[1]))
                    fputs("NaN NaN NaN\n", stream);
                else if (third)
                    fprintf(stream, "%.13g %.13g %.13g\n", (*p)[0], (*p)[1], (*p)[2]);
                else
                    fprintf(stream, "%.13g %.13g\n", (*p)[0], (*p)[1]);
            fputs("\n\n", stream);
        }
}

static void write_colour(FILE *stream, int colour)
{
    static const char *const named[] = {"#1a1a1a", "#8c8c8c", "#d1352b", "#1f5fa8"};
    if (colour >= FLAT_INK)
        fprintf(stream, " rgb '%s'", named[colour - FLAT_INK]);
    else
        fprintf(stream, " palette frac %.3f", 0.88 * colour / 999);
}

static void write_curve(FILE *stream, const flat_curve *curve, slong index)
{
    static const char *const styles[] = {
        [FLAT_LINE] = "1:2 with lines lw 1.6 lc",
        [FLAT_THICK_LINE] = "1:2 with lines lw 2.8 lc",
        [FLAT_DASHES] = "1:2 with lines lw 1.3 dt (8,6) lc",
        [FLAT_THICK_DASHES] = "1:2 with lines lw 2.4 dt (9,6) lc",
        [FLAT_MARKED_LINE] = "1:2 with linespoints lw 1.6 pt 7 ps 0.5*mark lc",
        [FLAT_DOTS] = "1:2 with points pt 7 ps 0.55*mark lc",
        [FLAT_CROSSES] = "1:2 with points pt 2 ps 0.7*mark lw 1.2 lc",
        [FLAT_CROSSED_LINE] = "1:2 with linespoints pt 2 ps 0.8*mark lw 1.4 lc",
        [FLAT_BAND] = "1:2:3 with filledcurves fs transparent solid 0.2 noborder fc",
        [FLAT_IMAGE] = "1:2:3 with image",
        [FLAT_SHADED] = "1:2:3 with points pt 7 ps 1.3*mark lc palette",
        [FLAT_LABEL] = "1:2:(",
    };
    fprintf(stream, "    data index %ld using %s", index, styles[curve->style]);
    if (curve->style == FLAT_LABEL)
        write_quoted(stream, "", curve->title, ") with labels noenhanced right offset -0.7,0 tc");
    if (curve->style != FLAT_IMAGE && curve->style != FLAT_SHADED)
        write_colour(stream, curve->colour);
    if (curve->title && curve->style != FLAT_LABEL)
        write_quoted(stream, " title ", curve->title, " noenhanced");
    else
        fputs(" notitle", stream);
}

static bool has_style(const flat_panel *panel, flat_style style)
{
    for (slong c = 0; c < panel->count; c++)
        if (panel->curves[c]->style == style)
            return true;
    return false;
}

static void write_axis(FILE *stream, const flat_panel *panel, int axis)
{
    char name = axis ? 'y' : 'x';
    bool logarithmic = axis ? panel->y_log : panel->x_log;
    double range[2] = {panel->y_range[0], panel->y_range[1]};
    if (!axis || range[0] == range[1])
        flat_panel_range(range, panel, axis);
    double span = range[1] - range[0];
    double margin = span > 0 ? 0.035 * span : logarithmic ? 1 : fmax(0.5 * fabs(range[0]), 0.5);
    if (has_style(panel, FLAT_IMAGE))
        fprintf(stream, "set %crange [*:*] %sreverse; set autoscale %cfix\n", name,
                axis && panel->y_reversed ? "" : "no", name);
    else
        fprintf(stream, "set %crange [%.13g:%.13g] noreverse\n", name,
                range[0] - (!axis && has_style(panel, FLAT_LABEL) ? 2.6 : 1) * margin,
                range[1] + margin);
    if (logarithmic && span >= 1)
    {
        double unit = pow(10, floor(log10(fmax(span / 7, 1)))), ratio = span / 7 / unit;
        fprintf(stream, "set %ctics %g format '10^{%%.0f}'\n", name,
                unit * (ratio <= 1   ? 1
                        : ratio <= 2 ? 2
                        : ratio <= 5 ? 5
                                     : 10));
    }
    else
        fprintf(stream, "set %ctics autofreq format '%s'\n", name, logarithmic ? "10^{%g}" : "%g");
    fprintf(stream, "set %clabel", name);
    write_quoted(stream, " ", axis ? panel->y_label : panel->x_label,
                 panel->markup ? " enhanced\n" : " noenhanced\n");
}

static void write_panel(FILE *stream, const flat_panel *panel, slong *index)
{
    bool shaded = has_style(panel, FLAT_IMAGE) || has_style(panel, FLAT_SHADED);
    slong first = *index;
    write_quoted(stream, "\nset title ", panel->title, " noenhanced\n");
    write_axis(stream, panel, 0);
    write_axis(stream, panel, 1);
    fputs(panel->to_scale ? "set size ratio -1\n" : "set size noratio\n", stream);
    fprintf(stream, "set key %s\n",
            panel->key ? panel->key : "at screen 0.5,0.012 center bottom horizontal font ',12'");
    if (shaded && panel->z_range[0] < panel->z_range[1])
        fprintf(stream, "set colorbox; set cbrange [%.6g:%.6g]; unset grid\n", panel->z_range[0],
                panel->z_range[1]);
    else
        fputs(shaded ? "set colorbox; set cbrange [*:*]; unset grid\n"
                     : "unset colorbox; set cbrange [0:1]; set grid\n",
              stream);
    fputs("plot \\\n", stream);
    for (slong c = 0; c < panel->count; c++)
        if (is_drawn(panel->curves[c]))
        {
            fputs(*index > first ? ", \\\n" : "", stream);
            write_curve(stream, panel->curves[c], (*index)++);
        }
    fputs(*index > first ? "\n" : "    NaN notitle\n", stream);
}

/* A guess at the inches that the labels and the key underneath take. */
static double bottom_margin(const flat_panel *panel, double width)
{
    double entries = 0, widest = 0;
    for (slong c = 0; c < panel->count; c++)
        if (panel->curves[c]->title)
        {
            entries++;
            widest = fmax(widest, (double) strlen(panel->curves[c]->title));
        }
    return fmin(0.85 + 0.13 * ceil(entries / fmax(floor(12.5 * width / (widest + 7)), 1)), 1.3);
}

static void write_script(FILE *stream, const void *context)
{
    const drawing *d = context;
    const char *terminal = flat_figure_terminal(d->name);
    slong count = d->figure->count, columns = count <= 3 ? count : count == 4 ? 2 : 3;
    columns = d->figure->stacked ? 1 : columns;
    slong rows = (count + columns - 1) / columns, index = 0;
    double width = count == 1 ? 6.4 : columns == 1 ? 8.5 : columns == 2 ? 10 : 11.4;
    double height =
        rows == 1 ? (columns == 1 ? 4.6 : 4.3) : (columns == 1 ? 2.3 : 3.3) * (double) rows + 0.4;
    height -= d->figure->panels->to_scale && count == 3 ? 0.9 : 0;
    fputs("# Edit freely, then run gnuplot on this file from its own folder.\n", stream);
    write_quoted(stream, "if (!exists('picture')) picture = './'.", d->name, "\n");
    write_quoted(stream, "data = './'.", d->name, ".'.dat'\nset encoding utf8\n");
    if (strcmp(terminal, "svg") == 0)
        fprintf(stream,
                "set terminal svg size %.0f,%.0f font 'sans,14' background 'white'\nmark = 1\n",
                100 * width, 100 * height);
    else if (strcmp(terminal, "pngcairo") == 0)
        fprintf(stream,
                "set terminal pngcairo size %.0f,%.0f font 'sans,15' linewidth 1.5 dashlength "
                "1.8\nmark = 1.8\n",
                150 * width, 150 * height);
    else
        fprintf(stream, "set terminal pdfcairo size %.1fin,%.1fin font 'sans,13'\nmark = 0.8\n",
                width, height);
    fputs("set output picture\n"
          "set palette defined (0 '#2d1160', 1 '#31688e', 2 '#1f9e89', 3 '#7ad151', 4 '#f5c518')\n"
          "set border 3 lc rgb '#4d4d4d'\n"
          "set tics nomirror out scale 0.6\n"
          "set grid lt 1 lw 0.6 lc rgb '#e8e8e8'\n"
          "set key Left reverse samplen 2 spacing 1.1\n",
          stream);
    fprintf(stream, "set multiplot layout %ld,%ld", rows, columns);
    /* Inches for the labels, the titles and the key underneath. */
    if (!d->figure->panels->key)
        fprintf(stream, " margins %.3f,%.3f,%.3f,%.3f spacing %.3f,%.3f", 1 / width,
                1 - 0.2 / width,
                (count == 1 ? bottom_margin(d->figure->panels, width) : 1.25) / height,
                1 - (d->figure->panels->title ? 0.75 : 0.4) / height, 1 / width, 1.1 / height);
    write_quoted(stream, " title ", d->figure->title, " noenhanced\n");
    for (slong i = 0; i < count; i++)
        write_panel(stream, d->figure->panels + i, &index);
    fputs("\nunset multiplot\n", stream);
}

flat_status flat_figure_draw(const flat_figure *figure, const char *path, flat_error *err)
{
    drawing d = {figure, flat_file_base(path)};
    char *data = flat_format("%s.dat", path), *script = flat_format("%s.gp", path);
    flat_status status = flat_file_write(data, write_data, &d, err);
    if (status == FLAT_OK)
        status = flat_file_write(script, write_script, &d, err);
    if (status == FLAT_OK)
        status = flat_gnuplot_run(path, err);
    flint_free(data);
    flint_free(script);
    return status;
}
