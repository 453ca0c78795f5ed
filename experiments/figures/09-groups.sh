#!/usr/bin/env bash
# Eigenvalue groups in the plane
#
# The slopes stay 0, 2, 4 and so on, but the number of eigenvalues with each depends on the
# points: 1, 2, 3, 3 for nine generic ones, 1, 2, 3, 2, 1 on a grid and 1, 2, 2, 2, 2 on a circle.
#

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

circle='1,0;24/25,7/25;4/5,3/5;3/5,4/5;7/25,24/25;0,1;-3/5,4/5;-24/25,7/25;12/13,-5/13'
rates=(rates --kernel iq --eps 1:1e-3:13 --points)
draw groups-generic 'Nine generic points: groups of 1, 2, 3, 3' "${rates[@]}" 'halton(9, dim=2)'
draw groups-grid 'A 3 × 3 grid: groups of 1, 2, 3, 2, 1' "${rates[@]}" '0,0;0,1;0,3;1,0;1,1;1,3;2,0;2,1;2,3'
draw groups-circle 'Nine points on a circle: groups of 1, 2, 2, 2, 2' "${rates[@]}" "$circle"
