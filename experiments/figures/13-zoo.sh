#!/usr/bin/env bash
# A zoo of kernels
#
# Three sample paths of each, from the same normal numbers and with nothing added to the covariance.
# The last two pictures are of a spectral mixture: its profile with its density, and a path in the
# plane.

# shellcheck source=experiments/common.sh
. "$(dirname "$0")/../common.sh"

mixture='spectral(frequency=2, l=0.5) + spectral(frequency=7, l=0.3)/3'
count=0
for kernel in 'se(l=0.1)' 'matern(nu=3/2, l=0.1)' 'exponential(l=0.1)' 'rq(alpha=1/2, l=0.1)' \
    'periodic(period=0.3)' brownian white '(1+4*linear)^3' "$mixture"; do
    draw "zoo-$((++count))" "$kernel" sample 'equispaced(161)' --kernel "$kernel"
done
draw zoo-density "$mixture" spectrum --points 0,1.5 --kernel "$mixture" --view profile
draw zoo-plane 'se(l=0.2) in the plane' sample 'grid(25,25)' --kernel 'se(l=0.2)' --samples 1
