#!/bin/sh
# run_fortran.sh PROGRAM SCHEME DATA_FOLDER BACKEND: a good run must name its device, end cleanly and
# say nothing else, and a bad one must stop with its message. Exits with 77, for skipped, if the
# backend is absent.
program=$1 scheme=$2 data=$3
export SKERRY_BACKEND="$4"
output=$("$program" "$scheme" "$data" 2>&1)
status=$?
echo "$output"
case $output in *"this build has no"* | *"no usable GPU"*) exit 77 ;; esac
case $SKERRY_BACKEND in serial | openmp) device="the CPU" ;; *) device="GPU [0-9]*" ;; esac
line="^skerry [0-9.]* runs WSM[56] .*on $device, .* ($SKERRY_BACKEND)\$"
[ $status -eq 0 ] && [ "$(echo "$output" | grep -v "$line")" = passed ] || exit 1
echo "$output" | head -n 1 | grep -qi "runs $scheme" || exit 1

# As one of two ranks on a host, whose OpenMP settings must stay.
for mode in "" chosen-threads dynamic-threads; do
  env -u OMP_NUM_THREADS OMP_WAIT_POLICY=passive OMPI_COMM_WORLD_LOCAL_SIZE=2 \
    "$program" "$scheme" "$data" "$mode" || exit 1
done

stops_with() {
  output=$("$program" "$scheme" "$data" "$1" 2>&1)
  status=$?
  echo "$output"
  [ $status -eq 1 ] && echo "$output" | grep -q "skerry $scheme: .*$2"
}
[ "$scheme" = wsm5 ] || stops_with not-started "has been called" || exit 1
stops_with bad-bounds "outside the memory" &&
  stops_with bad-step-in-threads "time step" &&
  SKERRY_BACKEND=abacus stops_with "" "SKERRY_BACKEND: unknown backend"
