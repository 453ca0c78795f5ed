/* Whether a problem can be started. */
#ifndef FLAT_PROBLEM_H
#define FLAT_PROBLEM_H

#include <flatlimit/problem.h>

/* FLAT_INPUT or FLAT_LIMIT unless the problem is well formed. That is enough before a posterior,
 * whose factorisation knows what memory it takes. */
flat_status flat_problem_check_form(const flat_problem *problem, bool allow_zero_eps,
                                    flat_error *err);

/* The same, and its matrix must fit in memory. */
flat_status flat_problem_check_observed(const flat_problem *problem, bool allow_zero_eps,
                                        flat_error *err);
/* The same with that eps in place of its own. */
flat_status flat_problem_check_at(const flat_problem *problem, const fmpq_t eps,
                                  bool allow_zero_eps, flat_error *err);

/* The first, for what needs each row to observe a value. */
flat_status flat_problem_check(const flat_problem *problem, bool allow_zero_eps, flat_error *err);

flat_status flat_shard_check(const flat_shard *shard, flat_error *err);

#endif
