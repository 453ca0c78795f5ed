/* Read first by each file of the library. What the public headers declare is then exported from the
 * shared library, and nothing else. */
#pragma GCC visibility push(default)
#include <flatlimit/flatlimit.h>
#pragma GCC visibility pop
