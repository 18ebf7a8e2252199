#!/usr/bin/env bash
# splits.sh FOLDER: the CPU time of one run over 4 GB of access log, and of its 64 splits with their merge.
set -euo pipefail
mkdir -p "$1"
cd "$1"

generate access 2000000 >day.log
tcompress -f day.log
tcompress -f -C bzip2 day.log
for ending in log log.gz log.bz2; do
	for _ in $(seq 10); do cat "day.$ending"; done >"all.$ending"
done
splitlines all.log -o all.parquet
# A folder of as many bytes as the text has.
mkdir -p all.many.parquet
for copy in $(seq 16); do ln -f all.parquet "all.many.parquet/$copy.parquet"; done

query=(-j 1 -g status -a 'count(*), sum(bytes)')
scan() {
	if [[ $file = *.parquet ]]; then
		colscan "${query[@]}" "$@" --partial "$file"
	else
		splitlines -j 1 "$@" "$file" | colscan "${query[@]}" --partial
	fi
}
cpu_seconds() {
	local TIMEFORMAT='%U %S'
	{ time for part in $(seq "$1"); do scan --split "$part/$1"; done | colscan "${query[@]}" --merge -o "$1.tsv"; } 2>&1 |
		awk '{ print $1 + $2 }'
}

printf 'file\tMB\tone run (s)\t64 splits (s)\tratio\tper split (ms)\n'
for file in all.log all.log.gz all.log.bz2 all.parquet all.many.parquet; do
	echo "$file $(du -lbs "$file" | cut -f 1) $(cpu_seconds 1) $(cpu_seconds 64)" |
		awk '{ printf "%s\t%d\t%.2f\t%.2f\t%.2f\t%.1f\n", $1, $2 / 1e6, $3, $4, $4 / $3, ($4 - $3) / 64 * 1000 }'
	cmp 1.tsv 64.tsv
done
rm -r day.log* all.*
