#include "gp/markov/process.h"

#include "core/support.h"
#include "kernel/families/family.h"

static constexpr int MOST_STATES = 64;
#define SMOOTH (WORD_MAX / 2)

typedef struct flat_process_kind
{
    void (*move)(arb_ptr res, slong step, const flat_process *p, flat_stride stride, slong prec);
    void (*read)(arb_ptr res, const flat_process *p, const fmpq_t x, slong order, slong prec);
} kind;

/* A Matern kernel in the basis of Laguerre functions: with z = rate gap, diagonal k of the lower
 * triangle is exp(-z) L_k(2z), of the Laguerre polynomials with the parameter -1. */
static void move_matern(arb_ptr res, slong step, const flat_process *p, flat_stride stride,
                        slong prec)
{
    arb_t z, t;
    arb_init(z);
    arb_init(t);
    arb_mul(z, p->rate, stride.gap, prec);
    arb_neg(z, z);
    arb_exp(res, z, prec);
    arb_mul_2exp_si(z, z, 1);
    for (slong k = 1; k < p->size; k++)
    {
        arb_ptr row = res + k * step;
        arb_add_si(t, z, 2 * k - 2, prec);
        arb_mul(row, row - step, t, prec);
        if (k > 2)
            arb_submul_si(row, row - 2 * step, k - 2, prec);
        arb_div_si(row, row, k, prec);
        _arb_vec_set(row + 1, row - step, k);
    }
    for (slong k = 0; k < p->size; k++)
        _arb_vec_zero(res + k * step + k + 1, p->size - k - 1);
    arb_clear(z);
    arb_clear(t);
}

static void read_matern(arb_ptr res, const flat_process *p, const fmpq_t, slong order, slong)
{
    _arb_vec_set(res, p->rows + order * p->size, p->size);
}

/* H holds the binomial coefficients with alternating signs, at unit length. The generator is
 * -rate times the matrix with 1 on the diagonal and 2 below. */
static void set_matern_rows(flat_process *p, slong prec)
{
    slong size = p->size;
    arb_t below;
    arb_init(below);
    arb_ptr row = p->rows = flat_balls_new(size * size);
    arb_bin_uiui(row, 2 * (ulong) size - 2, (ulong) size - 1, prec);
    arb_rsqrt(row, row, prec);
    for (slong k = 1; k < size; k++)
    {
        arb_mul_si(row + k, row + k - 1, k - size, prec);
        arb_div_si(row + k, row + k, k, prec);
    }
    for (row += size; row < p->rows + size * size; row += size)
    {
        arb_zero(below);
        for (slong k = size - 1; k >= 0; k--)
        {
            arb_sub(row + k, below, row + k - size, prec);
            arb_mul(row + k, row + k, p->rate, prec);
            arb_submul_si(below, row + k - size, 2, prec);
        }
    }
    arb_clear(below);
}

static void move_cosine(arb_ptr res, slong step, const flat_process *p, flat_stride stride,
                        slong prec)
{
    arb_mul(res + step, p->rate, stride.gap, prec);
    arb_sin_cos(res + 1, res, res + step, prec);
    arb_neg(res + step, res + 1);
    arb_set(res + step + 1, res);
}

static void read_cosine(arb_ptr res, const flat_process *p, const fmpq_t, slong order, slong prec)
{
    arb_pow_ui(res + order % 2, p->rate, (ulong) order, prec);
    arb_zero(res + 1 - order % 2);
    if (order % 4 >= 2)
        _arb_vec_neg(res, res, 2);
}

static void stay(arb_ptr res, slong, const flat_process *, flat_stride, slong)
{
    arb_one(res);
}

static void read_constant(arb_ptr res, const flat_process *p, const fmpq_t, slong order, slong prec)
{
    arb_mul_si(res, p->rate, order == 0, prec);
}

static void read_linear(arb_ptr res, const flat_process *p, const fmpq_t x, slong order, slong prec)
{
    arb_set_fmpq(res, order == 0 ? x : &(fmpq){order == 1, 1}, prec);
    arb_mul(res, res, p->rate, prec);
}

/* z is Brownian motion over its standard deviation. */
static void move_brownian(arb_ptr res, slong, const flat_process *, flat_stride stride, slong prec)
{
    fmpq_t ratio;
    fmpq_init(ratio);
    fmpq_div(ratio, stride.from, stride.to);
    arb_set_fmpq(res, ratio, prec);
    arb_sqrt(res, res, prec);
    fmpq_clear(ratio);
}

static void read_brownian(arb_ptr res, const flat_process *p, const fmpq_t x, slong order,
                          slong prec)
{
    read_linear(res, p, x, order, prec);
    arb_sqrt(res, res, prec);
}

static void move_sum(arb_ptr res, slong step, const flat_process *p, flat_stride stride, slong prec)
{
    slong first = p->left->size;
    for (slong k = 0; k < p->size; k++)
        _arb_vec_zero(res + k * step + (k < first ? first : 0), k < first ? p->right->size : first);
    flat_process_move(res, step, p->left, stride, prec);
    flat_process_move(res + first * (step + 1), step, p->right, stride, prec);
}

static void read_sum(arb_ptr res, const flat_process *p, const fmpq_t x, slong order, slong prec)
{
    flat_process_read(res, p->left, x, order, prec);
    flat_process_read(res + p->left->size, p->right, x, order, prec);
}

/* The matrices of a product are Kronecker products. */
static void move_product(arb_ptr res, slong step, const flat_process *p, flat_stride stride,
                         slong prec)
{
    slong m = p->left->size, n = p->right->size;
    arb_ptr left = flat_balls_new(m * m + n * n), right = left + m * m;
    flat_process_move(left, m, p->left, stride, prec);
    flat_process_move(right, n, p->right, stride, prec);
    for (slong i = 0; i < p->size; i++)
        for (slong j = 0; j < m; j++)
            _arb_vec_scalar_mul(res + i * step + j * n, right + i % n * n, n, left + i / n * m + j,
                                prec);
    flat_balls_free(left, m * m + n * n);
}

static void read_product(arb_ptr res, const flat_process *p, const fmpq_t x, slong order,
                         slong prec)
{
    slong m = p->left->size, n = p->right->size;
    arb_ptr left = flat_balls_new(m + n + 1), right = left + m, binomial = right + n;
    _arb_vec_zero(res, p->size);
    for (slong k = 0; k <= order; k++)
    {
        flat_process_read(left, p->left, x, k, prec);
        flat_process_read(right, p->right, x, order - k, prec);
        arb_bin_uiui(binomial, (ulong) order, (ulong) k, prec);
        _arb_vec_scalar_mul(right, right, n, binomial, prec);
        for (slong i = 0; i < m; i++)
            _arb_vec_scalar_addmul(res + i * n, right, n, left + i, prec);
    }
    flat_balls_free(left, m + n + 1);
}

static const kind matern = {move_matern, read_matern}, cosine = {move_cosine, read_cosine},
                  constant = {stay, read_constant}, linear = {stay, read_linear},
                  brownian = {move_brownian, read_brownian}, sum = {move_sum, read_sum},
                  product = {move_product, read_product};

typedef struct
{
    const flat_kernel *kernel;
    arb_t eps;
    slong prec;
} setting;

static flat_process *made(flat_process fields)
{
    flat_process *p = flat_alloc(1, sizeof *p);
    *p = fields;
    arb_init(p->rate);
    return p;
}

/* Takes over its operands, of which either may be NULL. */
static flat_process *combined(const kind *how, flat_process *left, flat_process *right)
{
    slong size = !left || !right ? WORD_MAX
                 : how == &sum   ? left->size + right->size
                                 : left->size * right->size;
    if (size <= MOST_STATES && left->joints + right->joints < MOST_STATES)
        return made((flat_process){
            .kind = how,
            .size = size,
            .smoothness = FLINT_MIN(left->smoothness, right->smoothness),
            .rough = left->rough || right->rough,
            .stationary = left->stationary && right->stationary,
            .half_line = left->half_line || right->half_line,
            .rough_at_zero = (left->rough_at_zero && (how == &sum || right->stationary)) ||
                             (right->rough_at_zero && (how == &sum || left->stationary)),
            .joints = left->joints + right->joints + 1,
            .left = left,
            .right = right});
    flat_process_free(left);
    flat_process_free(right);
    return nullptr;
}

static flat_process *of_constant(const flat_node *node, const setting *s)
{
    flat_process *p = made((flat_process){&constant, 1, SMOOTH, .stationary = true});
    flat_kernel_constant(p->rate, s->kernel, node, s->prec);
    if (arb_is_positive(p->rate))
    {
        arb_sqrt(p->rate, p->rate, s->prec);
        return p;
    }
    flat_process_free(p);
    return nullptr;
}

static flat_process *of_radial(const flat_node *leaf, const setting *s)
{
    slong order = flat_node_markov_order(leaf);
    bool is_cosine = leaf->carrier && !leaf->family->density;
    if (!is_cosine && (order == 0 || order > MOST_STATES))
        return nullptr;
    flat_process *p =
        made(is_cosine ? (flat_process){&cosine, 2, SMOOTH, .stationary = true}
                       : (flat_process){&matern, order, order, true, true, .rough_at_zero = true});
    flat_kernel_constant(p->rate, s->kernel, leaf->weights[0], s->prec);
    arb_mul_si(p->rate, p->rate, is_cosine ? 1 : 2 * order - 1, s->prec);
    arb_sqrt(p->rate, p->rate, s->prec);
    arb_mul(p->rate, p->rate, s->eps, s->prec);
    if (!is_cosine)
        set_matern_rows(p, s->prec);
    return p;
}

static flat_process *of_node(const flat_node *node, const setting *s)
{
    flat_process *p = nullptr;
    if (!node->varies)
        return of_constant(node, s);
    switch (node->type)
    {
    case FLAT_ADD:
    case FLAT_MUL:
        p = of_node(node->left, s);
        return combined(node->type == FLAT_ADD ? &sum : &product, p,
                        p ? of_node(node->right, s) : nullptr);
    case FLAT_POW:
        p = fmpq_is_zero(node->right->number) ? nullptr : of_node(node->left, s);
        for (slong k = 1; p && fmpq_cmp_si(node->right->number, k) > 0; k++)
            p = combined(&product, p, of_node(node->left, s));
        return p;
    case FLAT_RADIAL:
        return of_radial(node, s);
    case FLAT_LINEAR:
    case FLAT_BROWNIAN:
        p = made(node->type == FLAT_LINEAR
                     ? (flat_process){&linear, 1, SMOOTH}
                     : (flat_process){&brownian, 1, 1, true, .half_line = true});
        arb_set(p->rate, s->eps);
        return p;
    default:
        return nullptr;
    }
}

flat_process *flat_process_new(const flat_kernel *kernel, const fmpq_t eps, slong prec)
{
    setting s = {kernel, .prec = prec};
    arb_init(s.eps);
    arb_set_fmpq(s.eps, eps, prec);
    flat_process *p = of_node(kernel->root, &s);
    arb_clear(s.eps);
    return p;
}

void flat_process_free(flat_process *p)
{
    if (!p)
        return;
    flat_process_free(p->left);
    flat_process_free(p->right);
    if (p->rows)
        flat_balls_free(p->rows, p->size * p->size);
    arb_clear(p->rate);
    flint_free(p);
}

void flat_process_move(arb_ptr res, slong step, const flat_process *p, flat_stride stride,
                       slong prec)
{
    p->kind->move(res, step, p, stride, prec);
}

void flat_process_read(arb_ptr res, const flat_process *p, const fmpq_t x, slong order, slong prec)
{
    p->kind->read(res, p, x, order, prec);
}
