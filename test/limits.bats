#!/usr/bin/env bats
# Input past each limit in tuplekit(7) is refused in little memory.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

# refuses STATUS TEXT COMMAND: under a cap of 1 GB, which sanitizers and emulators cannot start in.
refuses() {
	if [ "${SANITIZED:-}" ]; then fails "$@"; else fails "$1" "$2" "ulimit -v 1000000; $3"; fi
}

repeat() {
	yes "$1" | head -n "$2" | tr -d '\n'
}

@test "a line" {
	refuses 1 --max-line "head -c 200M /dev/zero | tr '\0' x | splitlines --bad fail | tuplecat"
}

@test "columns and keys" {
	seq -s , 100000 >a.csv
	refuses 1 'limit of 65536' 'splitlines a.csv | tuplecat'
	seq -f '{"k%.0f":1}' 100000 >a.jsonl
	refuses 1 'the limit' 'splitlines a.jsonl | tuplecat'
}

@test "nesting of JSON, types and expressions" {
	{ echo '{"a":1}' && printf '{"a":' && repeat '[' 1000000; } >a.jsonl
	refuses 3 'more than 1024 deep' 'splitlines a.jsonl | tuplecat'
	refuses 2 'nested' "splitlines --schema 'a:$(repeat 'list<' 10000)' a.jsonl"
	echo a | splitlines -o a.tup
	refuses 2 'nested' "colscan -w '$(repeat '(' 50000)' a.tup"
	refuses 2 'nested' "colscan -c '1$(repeat '+1' 50000)' a.tup"
	refuses 2 'nested' "colscan -w '$(repeat 'not ' 20000)true' a.tup"
}

@test "a tuple frame" {
	echo a | splitlines -o a.tup
	{ head -c 24 a.tup && printf '\211\124\125\120\0\0\0\200\0\0\0\0\2\1\176\64'; } >b.tup
	refuses 1 'limit' 'tuplecat b.tup'
}

@test "a Parquet page and footer" {
	printf PAR1 >b.parquet && truncate -s 2G b.parquet && printf '\0\0\0\100PAR1' >>b.parquet
	refuses 1 'footer' 'colscan b.parquet | tuplecat'
	needs zstd
	seq 1000 | splitlines -o a.parquet
	printf '\25\0\25\200\200\200\200\10\25\2\54\25\2\25\0\25\6\25\6\0\0' | dd of=a.parquet bs=1 seek=4 conv=notrunc status=none
	refuses 1 '512 MiB' 'colscan a.parquet | tuplecat'
}

@test "a codec's window" {
	echo a | xz --lzma2=dict=1GiB,mf=hc3 >a.xz
	refuses 1 'window' 'tcompress -dc a.xz'
	needs zstd
	echo a | zstd --long=31 >a.zst
	refuses 1 'window' 'tcompress -dc a.zst'
}

@test "json_extract_string refuses the depth that json_valid does" {
	local depth
	for depth in 1023 1024; do echo "{\"a\":1,\"b\":$(repeat '[' $depth)$(repeat ']' $depth)}" >$depth.txt; done
	gives "splitlines -f lines 1023.txt 1024.txt | colscan -c 'json_valid(line)' | tuplecat --no-header" true false
	gives "splitlines -f lines 1023.txt | colscan -c \"json_extract_string(line, 'a')\" | tuplecat --no-header" 1
	refuses 1 'is not valid JSON' "splitlines -f lines 1024.txt | colscan -c \"json_extract_string(line, 'a')\" | tuplecat"
}
