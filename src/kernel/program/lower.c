/* From the expression tree to a program: what each kernel means. */
#include "core/support.h"
#include "kernel/program/program.h"
#include "kernel/syntax/parser.h"

/* The two points as a kernel sees them, after the maps of the constructs around it. */
typedef struct
{
    slong dim;
    const slong *sides[2]; /* the operations that give x and y; NULL if they are not mapped */
    bool unlike;           /* the two went through different maps */
} view;

/* What the variables of a formula stand for. */
typedef struct
{
    slong square, radius; /* r^2, and r once it is needed; -1 before */
    const view *points;
    const flat_node *leaf; /* whose axes x1, x2, .. count */
    int side;
    slong axis;         /* the one that a bare x means */
    bool signed_radius; /* so its powers cannot come from r^2 */
} scope;

static slong lower_kernel(flat_program *p, const flat_node *node, const view *v);

static slong emit_eps(flat_program *p)
{
    return flat_emit(p, (flat_op){.kind = FLAT_OP_EPS}, nullptr, 0);
}

static slong plain_coordinate(flat_program *p, int side, slong axis)
{
    return flat_emit(p,
                     (flat_op){.kind = FLAT_OP_COORDINATE,
                               .stage = side ? FLAT_OF_Y : FLAT_OF_X,
                               .index = axis,
                               .axes = UWORD(1) << axis % FLINT_BITS},
                     nullptr, 0);
}

/* The k-th coordinate that the leaf reads. */
static slong coordinate(flat_program *p, const view *v, const flat_node *leaf, int side, slong k)
{
    slong axis = flat_leaf_axis(leaf, k);
    if (v->sides[side])
        return v->sides[side][axis];
    slong eps = emit_eps(p);
    return flat_emit_product(p, eps, plain_coordinate(p, side, axis));
}

/* r^power. Even powers need no root. */
static slong radius_power(flat_program *p, const scope *s, const fmpq_t power)
{
    fmpq_t half;
    fmpq_init(half);
    fmpq_div_2exp(half, power, 1);
    slong op = flat_emit_root(p, s->square, half);
    fmpq_clear(half);
    return op;
}

/* s is NULL for a constant. */
static slong lower_formula(flat_program *p, const flat_node *node, scope *s)
{
    if (node->type == FLAT_NUMBER)
        return flat_emit_number(p, node->number);
    if (node->type == FLAT_PI)
        return flat_emit(p, (flat_op){.operation = FLAT_PI}, nullptr, 0);
    if (node->type == FLAT_PARAMETER)
        return flat_emit(
            p, (flat_op){.kind = FLAT_OP_PARAMETER, .index = node->position, .node = node}, nullptr,
            0);
    if (s && node->type == FLAT_COORDINATE)
        return coordinate(p, s->points, s->leaf, s->side,
                          node->position < 0 ? s->axis : node->position);
    if (s && node->type == FLAT_PRIMITIVE)
        return flat_emit_primitive(p, node->primitive, s->square, node->number);
    if (s && node->type == FLAT_RADIUS)
        return s->radius = s->radius < 0 ? radius_power(p, s, &(fmpq){1, 1}) : s->radius;
    if (s && !s->signed_radius && node->type == FLAT_POW && node->left->type == FLAT_RADIUS &&
        node->right->type == FLAT_NUMBER)
        return radius_power(p, s, node->right->number);
    slong left = lower_formula(p, node->left, s);
    /* A product has a slope also where its factor cannot be told from zero, as sin(pi) cannot. */
    if (node->type == FLAT_POW && node->right->type == FLAT_NUMBER &&
        fmpq_cmp_ui(node->right->number, 2) == 0)
        return flat_emit_product(p, left, left);
    return node->right ? flat_emit_binary(p, node->type, left, lower_formula(p, node->right, s))
                       : flat_emit_call(p, node->function, left);
}

/* The two names are read as the coordinates of a mapped point. */
slong flat_emit_formula(flat_program *p, const char *text, slong a, slong f)
{
    flat_kernel *owner = flat_alloc(1, sizeof *owner);
    const flat_node x1 = {FLAT_COORDINATE, .varies = true},
                    x2 = {FLAT_COORDINATE, .varies = true, .position = 1};
    const flat_node *formula =
        flat_parse_formula(owner, text, (flat_binding[]){{"a", &x1}, {"f", &x2}, {nullptr}});
    slong op =
        lower_formula(p, formula, &(scope){.points = &(view){2, {(slong[]){a, f}}}, .leaf = &x1});
    flat_kernel_free(owner);
    return op;
}

/* Over `length` of the leaf's axes, from the first-th. */
static slong square_distance(flat_program *p, const view *v, const flat_node *leaf, slong first,
                             slong length)
{
    slong *list = flat_alloc(length, sizeof(slong));
    for (slong k = 0; k < length; k++)
    {
        list[k] = flat_leaf_axis(leaf, first + k);
        if (!v->sides[0])
            continue;
        slong ends[] = {v->sides[0][list[k]], v->sides[1][list[k]]};
        list[k] = v->unlike ? flat_emit_difference(p, ends[0], ends[1])
                            : flat_emit(p, (flat_op){.kind = FLAT_OP_GAP}, ends, 2);
    }
    slong op =
        v->sides[0] ? flat_emit_dot(p, list, list, length) : flat_emit_distance(p, list, length);
    flint_free(list);
    return op;
}

/* A formula such as sin(r)/r or r^2 log(r) takes its limit at 0. */
static slong value_at_zero(flat_program *p, const flat_node *formula)
{
    if (formula->type == FLAT_PRIMITIVE)
        return flat_emit_fraction(p, 1, 1);
    slong value = lower_formula(p, formula, &(scope){flat_emit_fraction(p, 0, 1), -1});
    return formula->free
               ? value
               : flat_emit(p, (flat_op){.kind = FLAT_OP_LIMIT, .node = formula}, &value, 1);
}

static slong emit_radial(flat_program *p, const flat_node *formula, slong square, slong at_zero,
                         slong elsewhere)
{
    return flat_emit(p, (flat_op){FLAT_OP_IF_ZERO, .node = formula},
                     (slong[]){square, at_zero, elsewhere}, 3);
}

static slong lower_radial(flat_program *p, const flat_node *leaf, const view *v)
{
    slong axes = flat_leaf_dim(leaf, v->dim) / leaf->weight_count, square = -1;
    for (slong k = 0; k < leaf->weight_count; k++)
    {
        slong part = square_distance(p, v, leaf, k * axes, axes);
        part = flat_emit_product(p, part, lower_formula(p, leaf->weights[k], nullptr));
        square = k ? flat_emit_sum(p, square, part) : part;
    }
    slong at_zero = value_at_zero(p, leaf->left);
    return emit_radial(p, leaf->left, square, at_zero,
                       lower_formula(p, leaf->left, &(scope){square, -1}));
}

static slong lower_minimum(flat_program *p, const flat_node *leaf, const view *v, slong k)
{
    static const flat_node radius = {FLAT_RADIUS, .varies = true};
    slong x = flat_emit_scaled(p, coordinate(p, v, leaf, 0, k), -1, 1);
    slong y = flat_emit_scaled(p, coordinate(p, v, leaf, 1, k), -1, 1);
    if (!p->by_distances)
        return flat_emit_scaled(p, flat_emit_binary(p, FLAT_MAXIMUM, x, y), -1, 1);
    slong square = square_distance(p, v, leaf, k, 1), zero = flat_emit_fraction(p, 0, 1);
    slong distance =
        emit_radial(p, &radius, square, zero, flat_emit_root(p, square, &(fmpq){1, 2}));
    return flat_emit_scaled(p, flat_emit_sum(p, flat_emit_sum(p, x, y), distance), -1, 2);
}

/* The kernels that are a product over the axes. */
static slong lower_by_axis(flat_program *p, const flat_node *leaf, const view *v)
{
    slong product = flat_emit_fraction(p, 1, 1);
    for (slong k = 0, factor, axis; k < flat_leaf_dim(leaf, v->dim); k++)
    {
        if (leaf->type == FLAT_BROWNIAN)
            factor = lower_minimum(p, leaf, v, k);
        else
        {
            flat_node one_axis = flat_leaf_factor(leaf, k, &axis);
            factor = lower_radial(p, &one_axis, v);
        }
        product = flat_emit_product(p, product, factor);
    }
    return product;
}

/* Sets res to the node's formulas at one of the points, or to the point itself if it has none. */
static void map_point(slong *res, slong count, flat_program *p, const flat_node *node,
                      const view *v, int side)
{
    for (slong k = 0; k < count; k++)
        res[k] = node->part_count == 0 ? coordinate(p, v, node, side, k)
                                       : lower_formula(p, node->parts[node->part_count > 1 ? k : 0],
                                                       &(scope){.points = v,
                                                                .leaf = node,
                                                                .side = side,
                                                                .axis = node->each_axis ? k : 0});
}

/* The mean of the kernel over each point and its image. */
static slong average_images(flat_program *p, const flat_node *node, const view *v,
                            const view *images)
{
    slong dim = images->dim, *plain = flat_alloc(2 * dim, sizeof(slong)), sum = -1;
    for (slong k = 0; k < 2 * dim; k++)
        plain[k] = coordinate(p, v, node, k >= dim, k % dim);
    for (int choice = 0; choice < 4; choice++)
    {
        view mixed = {
            dim,
            {choice & 1 ? images->sides[0] : plain, choice & 2 ? images->sides[1] : plain + dim},
            v->unlike || choice == 1 || choice == 2};
        slong term = lower_kernel(p, node->left, &mixed);
        sum = choice ? flat_emit_sum(p, sum, term) : term;
    }
    flint_free(plain);
    return flat_emit_scaled(p, sum, 1, 4);
}

/* The kernels of the points' images: their inner product, or another kernel. */
static slong lower_mapped(flat_program *p, const flat_node *node, const view *v)
{
    slong dim = flat_image_dim(node, v->dim), *x = flat_alloc(2 * dim, sizeof(slong)), *y = x + dim;
    map_point(x, dim, p, node, v, 0);
    map_point(y, dim, p, node, v, 1);
    view images = {dim, {x, y}, v->unlike};
    slong op = node->type == FLAT_WARP          ? lower_kernel(p, node->left, &images)
               : node->type == FLAT_SYMMETRIZED ? average_images(p, node, v, &images)
                                                : flat_emit_dot(p, x, y, dim);
    flint_free(x);
    return op;
}

static slong lower_periodic_part(flat_program *p, const flat_node *node)
{
    const flat_node *leaf = node->left;
    slong order = flat_node_markov_order(leaf), twice_nu = 2 * order - 1;
    slong square = flat_emit_scaled(p, lower_formula(p, leaf->weights[0], nullptr), twice_nu, 1);
    slong root = flat_emit_root(p, square, &(fmpq){1, 2});
    flat_periodic_inputs in = {.order = order, .harmonics = node->position};
    in.rate = flat_emit_product(p, root, emit_eps(p));
    in.period = lower_formula(p, node->parts[0], nullptr);
    in.from = lower_formula(p, node->parts[1], nullptr);
    in.to = lower_formula(p, node->parts[2], nullptr);
    in.x = plain_coordinate(p, 0, flat_leaf_axis(leaf, 0));
    in.y = plain_coordinate(p, 1, flat_leaf_axis(leaf, 0));
    return flat_emit_periodic_part(p, &in);
}

static slong lower_kernel(flat_program *p, const flat_node *node, const view *v)
{
    slong first;
    if (!node->varies)
        return lower_formula(p, node, nullptr);
    switch (node->type)
    {
    case FLAT_RADIAL:
        return node->part_count ? lower_by_axis(p, node, v) : lower_radial(p, node, v);
    case FLAT_BROWNIAN:
        return lower_by_axis(p, node, v);
    case FLAT_WHITE:
        first = square_distance(p, v, node, 0, flat_leaf_dim(node, v->dim));
        return emit_radial(p, node, first, flat_emit_fraction(p, 1, 1),
                           flat_emit_fraction(p, 0, 1));
    case FLAT_LINEAR:
    case FLAT_FEATURE:
    case FLAT_WARP:
    case FLAT_SYMMETRIZED:
        return lower_mapped(p, node, v);
    case FLAT_PERIODIC_PART:
        return lower_periodic_part(p, node);
    case FLAT_APERIODIC_PART:
        first = lower_radial(p, node->left, v);
        return flat_emit_difference(p, first, lower_periodic_part(p, node));
    case FLAT_GIVEN:
        return flat_emit(
            p,
            (flat_op){
                .kind = FLAT_OP_GIVEN, .stage = FLAT_OF_BOTH, .node = node, .axes = UWORD_MAX},
            nullptr, 0);
    default:
        first = lower_kernel(p, node->left, v);
        return flat_emit_binary(p, node->type, first, lower_kernel(p, node->right, v));
    }
}

void flat_program_init(flat_program *p, const flat_kernel *kernel, slong dim)
{
    *p = (flat_program){.dim = dim};
    p->value = lower_kernel(p, kernel->root, &(view){.dim = dim});
}

void flat_program_init_by_distances(flat_program *p, const flat_kernel *kernel, slong dim)
{
    *p = (flat_program){.dim = dim, .by_distances = true};
    p->value = lower_kernel(p, kernel->root, &(view){.dim = dim});
}

slong flat_emit_of_point(flat_program *p, const flat_node *formula, int side)
{
    slong *point = flat_alloc(p->dim, sizeof(slong));
    for (slong k = 0; formula->varies && k < p->dim; k++)
        point[k] = plain_coordinate(p, side, k);
    slong op = lower_formula(p, formula,
                             &(scope){.points = &(view){p->dim, {point}}, .leaf = &(flat_node){}});
    flint_free(point);
    return op;
}

slong flat_emit_of_radius(flat_program *p, const flat_node *formula, slong r)
{
    return lower_formula(p, formula,
                         &(scope){flat_emit_product(p, r, r), r, .signed_radius = true});
}

void flat_program_init_formula(flat_program *p, const flat_node *formula, slong dim)
{
    *p = (flat_program){.dim = dim};
    p->value = flat_emit_of_point(p, formula, 0);
}
