#!/bin/sh
# run_fortran.sh PROGRAM DATA_FOLDER BACKEND: a good run must end cleanly and say nothing else, and
# a bad one must stop with its message. Exits with 77, for skipped, if the backend is absent.
export SKERRY_BACKEND="$3"
output=$("$1" "$2" 2>&1)
status=$?
echo "$output"
case $output in *"this build has no"* | *"no usable GPU"*) exit 77 ;; esac
[ $status -eq 0 ] && [ "$output" = passed ] || exit 1

# As one of two ranks on a host, whose OpenMP settings must stay.
for mode in "" chosen-threads dynamic-threads; do
  env -u OMP_NUM_THREADS OMP_WAIT_POLICY=passive OMPI_COMM_WORLD_LOCAL_SIZE=2 "$1" "$2" "$mode" || exit 1
done

stops_with() {
  output=$("$1" "$2" "$3" 2>&1)
  status=$?
  echo "$output"
  [ $status -eq 1 ] && echo "$output" | grep -q "skerry wsm5: .*$4"
}
stops_with "$1" "$2" bad-bounds "outside the memory" &&
  stops_with "$1" "$2" bad-step-in-threads "time step" &&
  SKERRY_BACKEND=abacus stops_with "$1" "$2" "" "SKERRY_BACKEND: unknown backend"
