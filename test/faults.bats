#!/usr/bin/env bats
# Sweeps of things going wrong. Whatever does, a tool either fails with a message or gives the right answer.
# SWEEP_STEP=1 tries every place.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

make_inputs() {
	generate access 1500 >a.log
	generate csv 1500 >a.csv
	generate jsonl 1500 >a.jsonl
	generate log4j 1500 | bzip2 >java.log.bz2
	gzip -k a.log
	splitlines --index a.log.gz
	splitlines a.jsonl -o a.tup
	splitlines a.csv -o a.parquet
	tcompress -C xz a.log
	export TUPLEKIT_CHUNK_SIZE=60000
	jobs=('splitlines a.log -o result.csv.gz' 'splitlines a.csv --schema id:long -o result.parquet' 'splitlines a.jsonl -o result.tsv'
		'splitlines java.log.bz2 -o result.jsonl' 'splitlines --since 2026-03-01T10:00 a.log.gz -o result.tsv'
		'splitlines --since 2026-03-01T10:00 --sorted a.log -o result.tsv' 'splitlines --state state a.log -o result.tsv'
		"colscan a.tup -g 'status, upper(method)' -a 'sum(latency), median(bytes), count(distinct path)' -o result.tsv"
		"colscan a.parquet -w \"path like '/a%'\" -s 'bytes desc' --memory 1M -o result.json"
		'tuplecat --merge a.tup a.tup -t table -o result' 'tuplecat a.tup --route result/{method}.csv'
		'tcompress -d a.log.xz -o result' 'tcompress -C bzip2 a.log -o result')
}

result() {
	find result* -type f -print0 2>/dev/null | sort -z | xargs -0r cat | cksum
}

# sweep FAULT STATUS: for each job, the fault comes at each place in turn, until it no longer comes.
sweep() {
	local job right place
	make_inputs
	for job in "${jobs[@]}"; do
		rm -rf result* state
		gives "$job"
		right=$(result)
		for ((place = 1; place == 1 || faulted; place += ${SWEEP_STEP:-1 + place / 4})); do
			rm -rf result* state faulted
			attempt "FAULT=$1:$place exec $BUILD/faulty/$job"
			faulted=0
			if [ -e faulted ]; then faulted=1; fi
			case $code in
			0) [ "$(result)" = "$right" ] ;;
			"$2") [ "$(result)" = "$(cksum </dev/null)" ] && [[ $1 = signal || -s $err ]] || [[ $1 = signal && $(result) = "$right" ]] ;;
			*) false ;;
			esac || complain "wrong after $1:$place" "$job"
			[ -z "$(find . "$TMPDIR" -type f -name '.*' -o -name 'tuplekit-*')" ] || complain "files left after $1:$place" "$job"
		done
		[ "$place" -gt 2 ]
	done
}

@test "any allocation may fail" {
	sweep memory 1
}

@test "the disk may fill at any write" {
	sweep full 1
}

@test "a signal may come at any stage" {
	sweep signal 143
}

@test "reads and writes may be short" {
	local job right
	make_inputs
	for job in "${jobs[@]}"; do
		rm -rf result* state
		gives "$job"
		right=$(result)
		rm -rf result* state
		gives "FAULT=short:509 $BUILD/faulty/$job"
		[ "$(result)" = "$right" ] || complain 'another result' "$job"
	done
}

# damage FILE READER FROM TO: reads FILE cut at each offset, and with a bit flipped there. No cut, and no flip from
# FROM up to TO, may change the answer quietly.
damage() {
	local right at bytes
	right=$($2 "$1" | cksum)
	read -ra bytes <<<"$(od -An -v -tu1 "$1" | tr '\n' ' ')"
	for ((at = 1; at < ${#bytes[@]}; at += ${SWEEP_STEP:-17})); do
		head -c "$at" "$1" >"cut-$1"
		attempt "$2 cut-$1"
		[[ $code = 1 && -s $err ]] || [[ $code = [03] && $(cksum <"$out") = "$right" ]] || complain "cut at $at" "$2 $1"
		{ cat "cut-$1" && printf '%b' "\\0$(printf %o $((bytes[at] ^ 1 << at % 8)))" && tail -c +$((at + 2)) "$1"; } >"flipped-$1"
		attempt "$2 flipped-$1"
		[[ $code = [13] && -s $err ]] || [[ $code = 0 && ($at -lt $3 || $at -ge $4 || $(cksum <"$out") = "$right") ]] ||
			complain "flip at $at" "$2 $1"
	done
}

@test "a cut or flipped tuple stream is noticed" {
	generate jsonl 4 | splitlines -o a.tup
	damage a.tup 'tuplecat -t jsonl' 0 99999
}

@test "a cut or flipped compressed file is noticed" {
	local codec
	for codec in gzip bzip2 xz zstd lz4; do
		generate access 4 | tcompress -C "$codec" >"a.$codec" 2>/dev/null || continue
		damage "a.$codec" 'tcompress -dc' 0 99999
	done
}

@test "a cut Parquet file is noticed, and so is a flip in a page" {
	generate access 12 | splitlines -f lines -o a.parquet
	damage a.parquet 'colscan -o /dev/stdout' 40 400
}
