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

char *flat_kernel_glossary(const flat_kernel *kernel)
{
    char *text = flat_format("l = 1 unless it is given");
    for (const flat_family *const *f = flat_families; *f; f++)
        if (uses(kernel->text, (*f)->name))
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
