#!/bin/sh
# run_pytest.sh PROGRAM TEST_FILE: runs the file with $SKERRY_TEST_PYTHON, or else with the first
# Python that has pytest and astropy.
# Exits with 77, which CTest shows as skipped, if there is none or every test was skipped.
export SKERRY="$1" PYTHONDONTWRITEBYTECODE=1
for python in ${SKERRY_TEST_PYTHON:+"$SKERRY_TEST_PYTHON"} python3 /usr/bin/python3; do
  if "$python" -c 'import astropy, pytest' 2>/dev/null; then
    exec "$python" -m pytest -q -rs -p no:cacheprovider "$2"
  fi
done
echo "skipped: no python3 has pytest and astropy (Debian: python3-pytest python3-astropy)"
exit 77
