#!/bin/sh
# Runs the tests that compare tuplekit with DuckDB and pyarrow, which it installs from conda-forge once.
set -eu

environment=${XDG_CACHE_HOME:-$HOME/.cache}/tuplekit-interop
if [ ! -x "$environment/bin/pytest" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "The interop tests need micromamba, to install DuckDB and pyarrow from conda-forge." >&2
		exit 1
	fi
	micromamba create -y -q -p "$environment" -c conda-forge python=3.12 python-duckdb pyarrow pytest pytz
fi
PATH=$BUILD/bin:$BUILD/bench:$PATH TZ=UTC PYTHONDONTWRITEBYTECODE=1 \
	"$environment/bin/pytest" -q -p no:cacheprovider "$(dirname "$0")/interop" "$@"
