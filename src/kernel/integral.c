#include "kernel/functional.h"

const flat_functional_kind flat_integrals = {NULL};
