/* The integral of a factor that is differentiated at the site. Where the factor is stationary, one
 * derivative along an axis undoes the integral along it, and leaves the two faces of the box. That
 * avoids x = y, where the derivatives of a radial formula may read 0/0. */
#include "core/support.h"
#include "kernel/integral/factor.h"
#include "kernel/matrix.h"
#include "kernel/program/apply.h"

static constexpr int MOST_HELD_AXES = 10;

static const flat_node unit = {FLAT_NUMBER, .number = {{1, 1}}};

/* It points into itself, so it must stay where it is. */
typedef struct
{
    const flat_region *whole;
    flat_operator op; /* what remains of the derivative */
    flat_operator_term term;
    slong held; /* axes */
    flat_points box;
    flat_region region; /* over that box, which is one face */
} faces;

static bool holds(const faces *f, slong axis)
{
    return f->whole->factor->stationary && f->whole->orders[axis] > 0;
}

static void faces_init(faces *f, const flat_region *r)
{
    slong dim = r->box->dim;
    *f = (faces){r,
                 {.dim = dim, .terms = &f->term, .count = 1},
                 {flat_alloc(dim, sizeof(int)), &unit},
                 .box = {2, dim, flat_rationals_new(2 * dim)},
                 .region = {r->factor, &f->box, r->y}};
    for (slong k = 0; k < r->factor->dim; k++)
    {
        slong axis = r->factor->axes[k];
        f->held += holds(f, axis);
        f->op.order += f->term.exponents[axis] = r->orders[axis] - holds(f, axis);
    }
}

static void faces_clear(faces *f)
{
    flint_free(f->term.exponents);
    flat_rationals_free(f->box.x, 2 * f->box.dim);
}

/* Each bit of `choice` is the end at which an axis is held. Returns the sign of that face, or 0 if
 * the integrand is odd in a gap that is 0 on it. */
static int choose_face(faces *f, slong choice)
{
    const flat_region *r = f->whole;
    int sign = 1;
    for (slong k = 0; k < r->factor->dim; k++)
    {
        slong axis = r->factor->axes[k];
        int upper = (int) (choice & 1);
        for (int end = 0; end < 2; end++)
            fmpq_set(flat_points_at(&f->box, end) + axis,
                     flat_region_end(r, k, holds(f, axis) ? upper : end));
        if (!holds(f, axis))
            continue;
        choice /= 2;
        sign = upper ? -sign : sign;
        if (f->term.exponents[axis] % 2 && fmpq_equal(f->box.x + axis, r->y + axis))
            sign = 0;
    }
    return sign;
}

static bool may_jump(const flat_program *p)
{
    for (slong i = 0; i < p->count; i++)
        if (p->ops[i].kind == FLAT_OP_KINK)
            return true;
    return false;
}

/* A derivative passes under the integral if it has no cusp, and no kink, which no cell accepts. The
 * faces would miss a jump between them. */
static flat_status differentiate(flat_program *res, const faces *f)
{
    flat_program_init_by_distances(res, &f->whole->factor->kernel, f->box.dim);
    flat_status status = flat_program_apply(res, nullptr, &f->op, nullptr);
    bool refused = res->cusp_count || f->held > MOST_HELD_AXES || (f->held > 0 && may_jump(res));
    return status == FLAT_OK && refused ? FLAT_LIMIT : status;
}

static flat_status at_corner(arb_t res, const faces *f, const fmpq_t eps, slong prec)
{
    const flat_points x = {1, f->box.dim, f->box.x}, y = {1, f->box.dim, (fmpq *) f->whole->y};
    arb_mat_t value;
    arb_mat_init(value, 1, 1);
    flat_status status =
        flat_operator_matrix(value, &f->whole->factor->kernel, nullptr,
                             f->op.order ? &f->op : nullptr, &x, &y, eps, nullptr, prec, nullptr);
    arb_swap(res, arb_mat_entry(value, 0, 0));
    arb_mat_clear(value);
    return status;
}

bool flat_faces_integrate(arb_t res, flat_cubature *q, const flat_region *r, const fmpq_t eps)
{
    faces f;
    flat_program program;
    flat_continuation c;
    arb_t part;
    arb_init(part);
    faces_init(&f, r);
    q->status = differentiate(&program, &f);
    flat_continuation_take(&c, program, r->factor->kernel.values, eps, q->prec);
    arb_zero(res);
    for (slong choice = 0; q->status == FLAT_OK && choice < WORD(1) << f.held; choice++)
    {
        int sign = choose_face(&f, choice);
        if (!sign)
            continue;
        if (f.held == r->factor->dim)
            q->status = at_corner(part, &f, eps, q->prec);
        else
            flat_pieces_integrate(part, q, &c, &f.region, FLAT_MOST_NODES);
        arb_addmul_si(res, part, sign, q->prec);
    }
    flat_continuation_clear(&c);
    faces_clear(&f);
    arb_clear(part);
    return q->status == FLAT_OK;
}

void flat_faces_expand(flat_series *res, const flat_pair_expander *e, const flat_region *r,
                       flat_series_context *context)
{
    faces f;
    flat_program program;
    flat_series *sum = flat_series_new(2, context), *part = sum + 1;
    faces_init(&f, r);
    context->failed |= differentiate(&program, &f) != FLAT_OK;
    for (slong choice = 0; !context->failed && !context->too_short && choice < WORD(1) << f.held;
         choice++)
    {
        int sign = choose_face(&f, choice);
        if (!sign)
            continue;
        if (f.held == r->factor->dim)
            flat_program_expand(part, &program, e->program.count ? nullptr : e->formulas, f.box.x,
                                r->y, context);
        else
            flat_pieces_expand(part, &f.region, &program, context);
        flat_series_scale(part, part, &(flat_value){true, {{sign, 1}}}, context);
        flat_series_add(sum, sum, part, context);
    }
    flat_series_set(res, sum, context);
    flat_program_clear(&program);
    faces_clear(&f);
    flat_series_free(sum, 2);
}
