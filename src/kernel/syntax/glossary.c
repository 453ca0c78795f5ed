/* A kernel's names spelled out, for readers who do not have the manual. */
#include <string.h>

#include "core/support.h"
#include "kernel/families/family.h"

static bool uses(const char *text, const char *wanted)
{
    for (flat_parser p = {.cursor = text}; *p.cursor;)
    {
        char name[FLAT_NAME_SIZE];
        flat_parser_scan_name(&p, name);
        if (strcmp(name, wanted) == 0)
            return true;
        p.cursor += !*name && *p.cursor;
    }
    return false;
}

/* Lists the formulas that were written for the family's parameters. True if no leaf needs more. */
static bool list_written(char **text, const flat_kernel *kernel, const flat_family *family)
{
    bool all = true;
    for (slong i = 0; i < kernel->count; i++)
    {
        const flat_node *leaf = kernel->nodes[i];
        if (leaf->family != family)
            continue;
        all &= leaf->meaning != nullptr;
        if (leaf->meaning && !strstr(*text, leaf->meaning))
            flat_append(text, "; %s with r = |(x - y) / l|", leaf->meaning);
    }
    return all;
}

char *flat_kernel_glossary(const flat_kernel *kernel)
{
    char *text = flat_format("l = 1 unless it is given");
    for (const flat_family *const *f = flat_families; *f; f++)
        if (uses(kernel->text, (*f)->name) && !list_written(&text, kernel, *f))
            flat_append(&text,
                        (*f)->by_axis
                            ? "; %s = the product over the axes of %s with r = |x_i - y_i|"
                            : "; %s = %s with r = |(x - y) / l|",
                        (*f)->name, (*f)->formula ? (*f)->formula : "its formula");
    for (const flat_construct *c = flat_constructs; c->name; c++)
        if (uses(kernel->text, c->name))
            flat_append(&text, "; %s = %s", c->name, c->meaning);
    return text;
}
