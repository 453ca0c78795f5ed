/* Gives the declarations of each header C linkage in C++. */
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

#endif
