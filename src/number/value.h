/* A real number that stays an exact rational for as long as it can, and is a ball after that.
 * Exactness is what decides that a series coefficient or a kernel value is zero. */
#ifndef FLAT_VALUE_H
#define FLAT_VALUE_H

#include <flatlimit/arb.h>

typedef struct
{
    bool exact;
    fmpq_t rational; /* if exact */
    arb_t ball;      /* if not */
} flat_value;

/* Starts as an exact zero. Results may alias operands throughout. */
void flat_value_init(flat_value *v);
void flat_value_clear(flat_value *v);
flat_value *flat_values_new(slong count);
void flat_values_free(flat_value *values, slong count);

void flat_value_set(flat_value *res, const flat_value *v);
void flat_value_set_rational(flat_value *res, const fmpq_t x);
void flat_value_set_fraction(flat_value *res, slong numerator, slong denominator);
void flat_value_get_ball(arb_t res, const flat_value *v, slong prec);

/* Gives up exactness, and returns the ball for the caller to read or overwrite. */
arb_ptr flat_value_blur(flat_value *v, slong prec);

bool flat_value_is_zero(const flat_value *v);
bool flat_value_is_finite(const flat_value *v);

/* Whether v cannot be told from zero, and is below 2^(-prec/2). */
bool flat_value_is_negligible(const flat_value *v, slong prec);

/* 1 or -1 if that is proved, else 0. */
int flat_value_sign(const flat_value *v);

void flat_value_add(flat_value *res, const flat_value *a, const flat_value *b, slong prec);
void flat_value_mul(flat_value *res, const flat_value *a, const flat_value *b, slong prec);
void flat_value_max(flat_value *res, const flat_value *a, const flat_value *b, slong prec);

/* res += a factor. It is exact if both are, however long that makes it. */
void flat_value_add_multiple(flat_value *res, const flat_value *a, const fmpq_t factor, slong prec);

/* res = a numerator / denominator. */
void flat_value_scale(flat_value *res, const flat_value *a, slong numerator, slong denominator,
                      slong prec);

/* Not finite where the real power is undefined. */
void flat_value_pow_rational(flat_value *res, const flat_value *a, const fmpq_t power, slong prec);
void flat_value_pow(flat_value *res, const flat_value *a, const flat_value *power, slong prec);

#endif
