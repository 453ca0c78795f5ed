/* What the parameters that are marked with ~ stand for. */
#include <stdio.h>
#include <string.h>

#include "kernel/syntax/tree.h"

/* The first parameter that multiplies the whole of a term, or -1. */
static slong find_amplitude(const flat_node *node)
{
    if (node->type != FLAT_MUL)
        return node->type == FLAT_PARAMETER ? node->position : -1;
    slong found = find_amplitude(node->left);
    return found < 0 ? find_amplitude(node->right) : found;
}

slong flat_kernel_amplitude(const flat_kernel *kernel, slong term)
{
    return find_amplitude(kernel->terms[term].root);
}

static const char *role_of(const flat_kernel *kernel, slong k)
{
    for (slong t = 0; t < kernel->term_count; t++)
        if (flat_kernel_amplitude(kernel, t) == k)
            return "amplitude";
    return kernel->parameters[k].name ? kernel->parameters[k].name : "constant";
}

void flat_kernel_label_parameters(flat_kernel *kernel)
{
    const char *roles[FLAT_MAX_PARAMETERS];
    for (slong k = 0; k < kernel->parameter_count; k++)
        roles[k] = role_of(kernel, k);
    for (slong k = 0; k < kernel->parameter_count; k++)
    {
        slong alike = 0, place = 0;
        for (slong j = 0; j < kernel->parameter_count; j++)
        {
            alike += strcmp(roles[j], roles[k]) == 0;
            place = j == k ? alike : place;
        }
        flat_parameter *own = kernel->parameters + k;
        snprintf(own->label, sizeof own->label, "%s%s%.0ld", roles[k], alike > 1 ? "_" : "",
                 alike > 1 ? place : 0);
    }
}

const char *flat_kernel_parameter(const flat_kernel *kernel, slong index)
{
    return kernel && index >= 0 && index < kernel->parameter_count ? kernel->parameters[index].label
                                                                   : nullptr;
}
