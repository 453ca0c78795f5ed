set terminal pngcairo size 960,690 font 'sans,15' linewidth 1.5
set encoding utf8
set output 'divergence.png'
set title 'Interpolants on a 5 × 5 grid, at (0.3, 0.1)'
set datafile separator comma
set logscale xy
set format '10^{%L}'
set xrange [8e-4:4]
set border 3
set tics out nomirror scale 0.6
set grid lt 1 lw 0.6 lc rgb '#e8e8e8'
set xlabel 'ε'
set ylabel '|interpolant|'
set key Left reverse samplen 2
plot 'divergence-iq.csv' using 'eps':(abs(column('mean'))) with linespoints pt 7 lw 1.6 \
    lc rgb '#d1352b' title 'inverse quadratic', \
    'divergence-gaussian.csv' using 'eps':(abs(column('mean'))) with linespoints pt 7 lw 1.6 \
    lc rgb '#1f5fa8' title 'Gaussian'
