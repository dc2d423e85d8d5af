#!/bin/sh
# run_pytest.sh PYTHON PACKAGE_FOLDER. Exits with 77, which CTest shows as skipped, if that Python
# lacks what the tests need.
export PYTHONPATH="$2${PYTHONPATH:+:$PYTHONPATH}" PYTHONDONTWRITEBYTECODE=1
if ! "$1" -c 'import astropy, netCDF4, pytest' 2>/dev/null; then
  echo "skipped: $1 lacks astropy, netCDF4 or pytest"
  exit 77
fi
exec "$1" -m pytest -q -rs -p no:cacheprovider "$(dirname "$0")"
