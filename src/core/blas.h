/* The one way to BLAS and LAPACK, each routine under a name of ours. A call runs on the calling
 * thread alone, so that its result does not depend on a thread count, and any thread may make one,
 * whichever build of OpenBLAS was loaded. */
#ifndef FLAT_BLAS_H
#define FLAT_BLAS_H

#include <cblas.h>
#include <lapacke.h>

/* Every build of OpenBLAS has buffers for this many calls at once. */
static constexpr int FLAT_BLAS_BUFFERS = 48;

/* Maps that many buffers now. OpenBLAS would do it on demand, and try for ever if that failed. */
void flat_blas_reserve(int count);

/* Keeps OpenBLAS from threading this thread's calls, until flat_blas_release gives the host its
 * setting back. The end of a public call does that. */
extern thread_local bool flat_blas_is_confined;
void flat_blas_confine(void);
void flat_blas_release(void);

/* Waits until OpenBLAS can take one more call that needs a buffer. The second passes info on. */
void flat_blas_enter(void);
lapack_int flat_blas_leave(lapack_int info);

#define FLAT_UNBUFFERED(call) (flat_blas_is_confined ? (void) 0 : flat_blas_confine(), call)
#define FLAT_BUFFERED(call) (flat_blas_enter(), call, (void) flat_blas_leave(0))
#define FLAT_LAPACK(call) flat_blas_leave((flat_blas_enter(), call))

#define flat_dasum(...) FLAT_UNBUFFERED(cblas_dasum(__VA_ARGS__))
#define flat_daxpy(...) FLAT_UNBUFFERED(cblas_daxpy(__VA_ARGS__))
#define flat_ddot(...) FLAT_UNBUFFERED(cblas_ddot(__VA_ARGS__))
#define flat_dnrm2(...) FLAT_UNBUFFERED(cblas_dnrm2(__VA_ARGS__))
#define flat_dscal(...) FLAT_UNBUFFERED(cblas_dscal(__VA_ARGS__))

#define flat_dgemm(...) FLAT_BUFFERED(cblas_dgemm(__VA_ARGS__))
#define flat_dgemv(...) FLAT_BUFFERED(cblas_dgemv(__VA_ARGS__))
#define flat_dsymm(...) FLAT_BUFFERED(cblas_dsymm(__VA_ARGS__))
#define flat_dsymv(...) FLAT_BUFFERED(cblas_dsymv(__VA_ARGS__))
#define flat_dsyr(...) FLAT_BUFFERED(cblas_dsyr(__VA_ARGS__))
#define flat_dsyr2(...) FLAT_BUFFERED(cblas_dsyr2(__VA_ARGS__))
#define flat_dsyrk(...) FLAT_BUFFERED(cblas_dsyrk(__VA_ARGS__))
#define flat_dtrsm(...) FLAT_BUFFERED(cblas_dtrsm(__VA_ARGS__))
#define flat_dsyr2k(...) FLAT_BUFFERED(cblas_dsyr2k(__VA_ARGS__))

#define flat_dgels(...) FLAT_LAPACK(LAPACKE_dgels(__VA_ARGS__))
#define flat_dgesv(...) FLAT_LAPACK(LAPACKE_dgesv(__VA_ARGS__))
#define flat_dposv(...) FLAT_LAPACK(LAPACKE_dposv(__VA_ARGS__))
#define flat_dpotrf_work(...) FLAT_LAPACK(LAPACKE_dpotrf_work(__VA_ARGS__))
#define flat_dpotri_work(...) FLAT_LAPACK(LAPACKE_dpotri_work(__VA_ARGS__))
#define flat_dsyev(...) FLAT_LAPACK(LAPACKE_dsyev(__VA_ARGS__))
#define flat_dsyevd(...) FLAT_LAPACK(LAPACKE_dsyevd(__VA_ARGS__))

#endif
