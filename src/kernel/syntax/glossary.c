/* A kernel's names spelled out, for readers who do not have the manual. */
#include <string.h>

#include "core/support.h"
#include "kernel/syntax/parser.h"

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

char *flat_kernel_glossary(const flat_kernel *kernel)
{
    char *text = flat_format("l = 1 unless it is given");
    for (const flat_family *f = flat_families; f < flat_families + flat_family_count; f++)
        if (uses(kernel->text, f->name))
            flat_append(&text,
                        f->by_axis ? "; %s = the product over the axes of %s with r = |x_i - y_i|"
                                   : "; %s = %s with r = |(x - y) / l|",
                        f->name,
                        f->formula ? f->formula
                        : f->parameter
                            ? "2^(1-nu) z^nu BesselK(nu, z) / Gamma(nu), z = sqrt(2 nu) r,"
                            : "its formula");
    for (const flat_form *form = flat_forms; form->name; form++)
        if (uses(kernel->text, form->name))
            flat_append(&text, "; %s = %s", form->name, form->meaning);
    return text;
}
