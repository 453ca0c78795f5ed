/* What lets compiled callers link: C linkage in C++, and structures that keep their size. */
#ifndef FLATLIMIT_LINKAGE_H
#define FLATLIMIT_LINKAGE_H

#ifdef __cplusplus
#define FLAT_BEGIN_DECLARATIONS                                                                    \
    extern "C"                                                                                     \
    {
#define FLAT_END_DECLARATIONS }
#else
#define FLAT_BEGIN_DECLARATIONS
#define FLAT_END_DECLARATIONS
#endif

/* Ends a structure that callers allocate. Leave it zero, as any initialiser does: later versions
 * take new members from it, and zero will mean what the structure means today. */
#define FLAT_RESERVED(words) void *reserved[words] /* NOLINT(bugprone-macro-parentheses) */

#endif
