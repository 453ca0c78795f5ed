/* Point sets, beyond what flatlimit/points.h offers. */
#ifndef FLAT_POINTS_H
#define FLAT_POINTS_H

#include <flatlimit/points.h>

/* Writes the coordinates of a, then of b unless it is NULL, as integer multiples of unit. */
void flat_points_to_integers(fmpz *res, fmpq_t unit, const flat_points *a, const flat_points *b);

/* One side of the box around the points, and the longest. */
void flat_points_side(fmpq_t res, const flat_points *points, slong axis);
void flat_points_extent(fmpq_t res, const flat_points *points);

/* Replaces res by a valid design on the unit cube, stretched over the box around the points. */
void flat_points_fill_box(flat_points *res, const char *design, const flat_points *points);

/* Initialises res with those rows. */
void flat_points_select(flat_points *res, const flat_points *points, const slong *rows,
                        slong count);

/* Initialises res with the points of a, and then those of b. */
void flat_points_join(flat_points *res, const flat_points *a, const flat_points *b);

/* Its first coordinates, for a message. Release with flint_free. */
char *flat_point_text(const flat_points *points, slong i);

#endif
