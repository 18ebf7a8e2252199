#!/usr/bin/env bash
# run.sh FOLDER: times the jobs in jobs.sh beside whichever peers are installed, and prints a table.
# SIZES: any of 1K 100M 1G 4G (default: 100M). ONLY: a pattern for the jobs' names. LAPS: runs to take the median of.
# PEERS=no leaves the peers out. PYTHON names a Python that has Polars.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
mkdir -p "$1"
folder=$(realpath "$1")
export TZ=UTC LC_ALL=C.UTF-8 XDG_CACHE_HOME=$folder/cache
# shellcheck source=test/bench/inputs.sh
. "$here/inputs.sh"

# Prints the median of the command's milliseconds.
measure() {
	local lap start
	for ((lap = 0; lap < ${LAPS:-3}; lap++)); do
		start=${EPOCHREALTIME/./}
		bash -o pipefail -c "$1" >/dev/null 2>errors || { echo "failed: $1: $(head -c 300 errors)" >&2 && return 1; }
		echo $((${EPOCHREALTIME/./} - start))
	done | sort -n | awk '{ all[NR] = $1 } END { if (NR) printf "%.1f", all[int((NR + 1) / 2)] / 1000 }'
}

is_installed() {
	case $1 in
	polars) "${PYTHON:-python3}" -c 'import polars' 2>/dev/null ;;
	*) command -v "$1" >/dev/null ;;
	esac
}

peer_command() {
	case $1 in
	duckdb) printf 'duckdb -csv -c %q' "$2" ;;
	polars) printf '%q -c %q' "${PYTHON:-python3}" "import sys, polars as pl; c = pl.col; out = sys.stdout.buffer; $2" ;;
	*) echo "$2" ;;
	esac
}

# job NAME INPUT COMMAND [PEER ITS_JOB]...: @ stands for the input.
job() {
	local name=$1 input=$2 ours=$3 file pipe=- single peak best=- best_name=- time
	[[ $name =~ ${ONLY:-.} ]] || return 0
	make_input "$input"
	file=$(measure "${ours//@/$input}")
	if [[ -f $input && $input != *.parquet && $ours != *--sorted* && $name != *index* ]]; then
		pipe=$(measure "cat $input | ${ours//@/-}")
	fi
	single=$(measure "taskset -c 0 bash -c $(printf %q "${ours//@/$input}")")
	/usr/bin/time -f %M -o peak bash -c "${ours//@/$input}" >/dev/null
	peak=$(($(cat peak) / 1024))
	for ((at = 4; at < $#; at += 2)); do
		local peer=${!at} next=$((at + 1))
		if [[ ${PEERS:-} = no ]] || ! is_installed "$peer"; then continue; fi
		time=$(measure "$(peer_command "$peer" "${!next//@/$input}")") || continue
		if [[ $best = - ]] || ((10#${time/./} < 10#${best/./})); then best=$time best_name=$peer; fi
	done
	awk -v OFS='\t' 'BEGIN { print ARGV[1], ARGV[2], ARGV[3], ARGV[4], sprintf("%.1f", ARGV[5] / ARGV[3]), ARGV[6], ARGV[7], ARGV[8],
		ARGV[8] == "-" ? "-" : sprintf("%.1f", ARGV[8] / ARGV[3]) }' "$name" "$size" "$file" "$pipe" "$single" "$peak" "$best_name" "$best"
}

printf 'job\tsize\tms\tfrom a pipe\tgain from CPUs\tpeak MB\tfastest peer\tits ms\tratio\n'
for size in ${SIZES:-100M}; do
	case $size in
	1K) rows=5 ;;
	100M) rows=500000 ;;
	1G) rows=5000000 ;;
	4G) rows=20000000 ;;
	*) echo "SIZES takes 1K, 100M, 1G and 4G" >&2 && exit 2 ;;
	esac
	mkdir -p "$folder/$size"
	cd "$folder/$size"
	# shellcheck source=test/bench/jobs.sh
	. "$here/jobs.sh"
done
