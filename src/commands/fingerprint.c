#include "commands/fingerprint.h"

#include "kernel/syntax/tree.h"

static void add_numbers(flat_shard *shard, const fmpq *values, slong count)
{
    for (slong i = 0; i < count; i++)
    {
        char *text = fmpq_get_str(nullptr, 16, values + i);
        shard->job = flat_text_hash(shard->job, text);
        flint_free(text);
    }
}

void flat_shard_add_kernel(flat_shard *shard, const flat_kernel *kernel)
{
    const flat_given *given = kernel->root->given;
    if (shard->count > 0 && given)
        add_numbers(shard, given->matrix.x, given->matrix.count * given->matrix.dim);
}

void flat_shard_add_series(flat_shard *shard, const flat_time_series *series)
{
    for (slong i = 0; shard->count > 0 && i < series->values.count; i++)
    {
        shard->job = flat_text_hash(shard->job, series->names[i]);
        if (series->faults[i])
            shard->job = flat_text_hash(shard->job, series->faults[i]);
        else
            add_numbers(shard, flat_points_at(&series->values, i), series->values.dim);
    }
}
