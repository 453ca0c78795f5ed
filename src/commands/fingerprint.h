/* The data that a report's settings do not list. It goes into the number that the shards of one run
 * share, so that those of other data cannot be merged with them. */
#ifndef FLAT_FINGERPRINT_H
#define FLAT_FINGERPRINT_H

#include <flatlimit/kernel.h>
#include <flatlimit/report.h>
#include <flatlimit/table.h>

/* The entries of a kernel that is a matrix. Any other changes nothing. */
void flat_shard_add_kernel(flat_shard *shard, const flat_kernel *kernel);

/* All series of a screen, and not only the shard's own. */
void flat_shard_add_series(flat_shard *shard, const flat_time_series *series);

#endif
