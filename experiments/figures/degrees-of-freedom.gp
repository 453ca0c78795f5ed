set terminal pngcairo size 1050,750 font 'sans,15' linewidth 1.5
set encoding utf8
set output 'dof.png'
set title 'Degrees of freedom of the Gaussian kernel on the motorcycle data'
set palette defined (0 '#2d1160', 1 '#31688e', 2 '#1f9e89', 3 '#7ad151', 4 '#f5c518')
set view map
set pm3d interpolate 8,8
set xlabel 'ε'
set ylabel 'amplitude' offset -1,0
set xrange [-4:log10(0.3)]
set yrange [0:30]
set tics out nomirror scale 0.6
set xtics 1 format '10^{%.0f}'
set ytics format '10^{%.0f}'
set logscale cb
set cbrange [1:70]
set cbtics (1, 2, 5, 10, 20, 50)
unset key
# A contour is labelled at the first of its points that is low enough.
labelled = 0
label_here(dof, height) = dof != labelled && height < 27.5 ? (labelled = dof, height) : NaN
splot 'dof.dat' using (log10($2)):1:3 with pm3d, \
    'dof-contours.dat' using (log10($1)):(log10($2)):(0) with lines lc rgb 'white', \
    '' using (log10($1)):(label_here($3, log10($2))):(0):3 with labels left offset 0.5,0.4 \
    tc rgb 'white' font 'sans,12'
