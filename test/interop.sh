#!/bin/sh
# Runs the tests that compare tuplekit with DuckDB, pyarrow and Spark, which it installs from conda-forge once.
set -eu

environment=${XDG_CACHE_HOME:-$HOME/.cache}/tuplekit-interop
if [ ! -x "$environment/bin/spark-submit" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "The interop tests need micromamba, to install DuckDB, pyarrow and Spark from conda-forge." >&2
		exit 1
	fi
	micromamba create -y -q -p "$environment" -c conda-forge python=3.12 python-duckdb pyarrow pytest pytz pyspark openjdk=17
fi
"$(dirname "$0")/deps.sh" parallel openssh-server openssh-client
export JAVA_HOME="$environment/lib/jvm" SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=localhost SPARK_SCALA_VERSION=2.13
PATH=$BUILD/bin:$BUILD/bench:$environment/bin:$PATH PYSPARK_PYTHON=$environment/bin/python TZ=UTC PYTHONDONTWRITEBYTECODE=1 \
	"$environment/bin/python" -m pytest -q -p no:cacheprovider "$(dirname "$0")/interop" "$@"
