#!/usr/bin/env bash
# The convergence theorem
#
# The distance to the limit on the motorcycle data falls at the predicted order. The mean computed
# in doubles follows it at first and then breaks away, often before the limit has appeared at all.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

draw theorem 'Matérn 3/2 on the motorcycle data' theorem "$motorcycle" --noise-var 500 \
    --kernel 'matern(nu=3/2)' --p 1,2,3,4
