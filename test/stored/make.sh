#!/bin/sh
# Writes a release's streams into the folder given. They are kept as they are, for every later release to read.
set -eu

rows() {
	printf '%s\n' \
		'{"k":"a","n":1,"d":0.5,"m":"1.25","at":"2026-03-01T10:00:00.5Z","day":"2026-03-01","b":true,"l":[1,null],"j":{"x":[1]}}' \
		'{"k":"a","n":300,"d":-1e300,"m":null,"j":"text"}' '{"k":"b","n":1,"late":7.10}' |
		splitlines -f jsonl --schema 'n:long,d:double,m:decimal(9,2),at:timestamp,day:date,b:boolean,l:list<int>'
}

mkdir -p "$1"
rows | tuplecat -o "$1/rows.tup"
rows | tuplecat -o "$1/rows.jsonl"
query='count(*), count(distinct n), sum(m), sum(d), avg(n), stddev(n), min(at), first(n), arg_max(k, n), list(n), median(n),
approx_quantile(n, 0.9), approx_count_distinct(n)'
echo "$query" >"$1/query"
rows | colscan -g k -a "$query" --partial -o "$1/partial.tup"
{ rows && rows; } | colscan -g k -a "$query" -o "$1/merged.jsonl"

# A state with a compressed, a rotated and a live file, whose last run is not committed.
target=$(realpath "$1")
mkdir /tmp/logs
cd /tmp/logs
seq 3000 | gzip >app.log.2.gz
seq 3001 6000 >app.log.1
printf 'a1\nha' >app.log
splitlines --state state app.log app.log.1 app.log.2.gz >/dev/null
splitlines --state state --commit
printf 'lf\n' >>app.log
splitlines --state state app.log >/dev/null
cp state "$target"
rm -r /tmp/logs
