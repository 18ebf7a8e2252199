#!/usr/bin/env bash
# run.sh FOLDER SECONDS [TARGET...]: runs the fuzzers in FOLDER, where their corpora and any crashes stay.
# FUZZ_JOBS run at once. FUZZ_SEEDS may name a folder with further seed files, in a folder for each target.
set -euo pipefail
here=$(realpath "$(dirname "$0")")
folder=$(realpath "$1") seconds=$2
shift 2
[ $# -gt 0 ] || set -- tuples parquet csv json logs times expressions blocks state index

# Keeps standard input as a seed for each of the target's command lines.
seed() {
	local way name=$RANDOM$RANDOM
	cat >seed
	for way in 0 1 2 3 4 5 6 7 10; do { printf '%b' "\\0$way" && cat seed; } >"seeds/$name-$way"; done
}

make_seeds() {
	local each
	case $1 in
	tuples)
		seed <rows.tup
		colscan rows.tup -g k -a 'sum(n),median(n),list(n),stddev(n),min(k),approx_count_distinct(n)' --partial | seed
		;;
	parquet) seed <rows.parquet && generate csv 30 | splitlines -f csv | tuplecat -t parquet --bloom id | seed ;;
	csv) printf 'a,b,c,d\n1,"{(2)}",[k#1.5],(3)\r\n"x""\ny",1.234,NA,\n' | seed && printf 'title\n\na;b\n1,5;2\n' | seed ;;
	json) tuplecat -t json rows.tup | seed && generate jsonl 3 | seed && printf '%s\n' '{"log":"a\u00e9\n","stream":"stderr"}' | seed ;;
	logs)
		for each in access syslog log4j logfmt; do generate "$each" 3 | seed; done
		# shellcheck disable=SC2016 # nginx's variables
		printf '%s\n' '$remote_addr [$time_local] "$request" $status $upstream_response_time %h %t %>s %{X}i' \
			'::1 [01/Mar/2026:00:00:00 +0100] "GET / HTTP/1.1" 200 0.1, 0.2' '<34>1 2026-03-01T10:00:00Z h p 1 - [a b="c"] m' \
			'[Sun Dec 04 04:47:44 2005] [error] x' '2026-03-01T10:00:00Z stdout P a' | seed
		;;
	times) printf '%s\n' '%d.%m.%Y %H:%M:%S.%f %z' '01.03.2026 10:00:00.5 +0100' 1772323200 2026-03-29T02:30:00.123456789 | seed &&
		echo '1 day 2.5h' | seed && printf 'a,b,c\n2026-03-01,10:00,2026-03-01 10:00Z\n' | seed ;;
	expressions)
		for each in "n + m * 2 / d between 1 and 3 or k like 'a%'" "case when b then l[1] else j.x end" 'quantile(n, 0.5), count(distinct k)' \
			"cast(at + interval '1 day' as date) in (day, null)" 'unnest(l)'; do echo "$each" | seed; done
		grep -o '\b[a-z][a-z0-9_]*\b' "$here/../../man/colscan.1" | sort -u | sed 's/.*/"&("/' >words
		;;
	blocks) for each in gzip bzip2 xz zstd lz4; do
		{ seq 30 | tcompress -C "$each" && tcompress -C "$each" <rows.tup; } | seed
	done ;;
	state) splitlines --state state small.log -o out.txt && splitlines --state state --commit && seed <state ;;
	index)
		generate access 4000 | gzip >indexed.log.gz
		splitlines --index indexed.log.gz
		ln -sf cache/tuplekit/*.index index
		seed <index
		;;
	esac
}

fuzz() {
	local tool=splitlines each limit=4096
	case $1 in
	tuples | expressions) tool=colscan ;;
	parquet) tool=colscan limit=16384 ;;
	blocks) tool=tcompress ;;
	index) limit=65536 ;;
	esac
	mkdir -p "$folder/$1/corpus"
	cd "$folder/$1"
	rm -rf seeds cache state
	mkdir seeds
	export FUZZ_TARGET=$1 XDG_CACHE_HOME=$PWD/cache TZ=UTC ASAN_OPTIONS=quarantine_size_mb=32
	for each in txt tsv csv jsonl tup parquet; do ln -sf /dev/null "out.$each"; done
	generate access 20 >small.log
	cp "$here/../stored/version-1/rows.tup" .
	tuplecat rows.tup -o rows.parquet
	echo '"null"' >words
	make_seeds "$1"
	for each in "${FUZZ_SEEDS:-seeds}/$1"/*; do [ ! -f "$each" ] || seed <"$each"; done
	if "$folder/$tool" -max_total_time="$seconds" -max_len=$limit -timeout=25 -rss_limit_mb=3000 -close_fd_mask=3 -dict=words \
		corpus seeds >log 2>&1; then
		echo "ok - $1: $(tail -n 1 log)"
	else
		echo "not ok - $1" && grep -vE '^#|NEW_FUNC|^INFO' log | head -n 30
		return 1
	fi
}

failed=0 running=0
for target; do
	if ((running++ >= ${FUZZ_JOBS:-$(nproc)})); then wait -n || failed=1; fi
	fuzz "$target" &
done
for each in $(jobs -p); do wait "$each" || failed=1; done
exit "$failed"
