#!/usr/bin/env bats
# --split and --range: the parts add up to the whole.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

# every_cut FILE OPTIONS: two ranges give the whole, wherever they meet.
every_cut() {
	local size
	size=$(wc -c <"$1")
	same "for cut in \$(seq 0 $size); do splitlines $2 $1 | tuplecat --no-header -t tsv; done" \
		"for cut in \$(seq 0 $size); do for range in 0:\$cut \$cut:$size; do splitlines $2 --range \$range $1 | tuplecat --no-header -t tsv || exit; done; done"
}

# in_parts N COMMAND: its N splits give the whole. The split's option replaces @.
in_parts() {
	same "${2/@/}" "for k in \$(seq $1); do ${2/@/--split \$k/$1} || exit; done"
}

@test "line ends cut at every offset" {
	printf 'a\r\r\nb\r\nc' >text
	every_cut text ''
	gives 'splitlines --range 0:3 text | tuplecat' a ''
	gives 'splitlines --range 3:4 text | tuplecat' b
	printf '\357\273\277\n\nab\n\rcd\r' >text
	every_cut text '-c line,_offset'
	every_cut text '-c line,_line --skip 1'
}

@test "custom separators cut at every offset, even those that overlap themselves" {
	printf 'a<>b<><<>c<' >text
	every_cut text "--record-sep '<>'"
	printf 'a+++b++++c+++' >text
	every_cut text '--record-sep ++'
	printf 'xaaabyaab\0z' >text
	every_cut text '--record-sep aab'
	every_cut text -z
}

@test "CSV with quoted newlines cut at every offset" {
	printf 'a,b\r\n1,"x\n2,y\n"\r\n\r\n"3\n",z"\nbad\n4,w' >in.csv
	every_cut in.csv '--bad keep'
	TUPLEKIT_CHUNK_SIZE=3 every_cut in.csv '--bad keep -c "*,_line"'
}

@test "a bad record is reported by one split, with its offset" {
	{ access_line 10:00:00 /a 200 5 && access_line 10:00:00 /a 200 5 && echo noise; } >a.log
	gives 'splitlines --split 1/3 a.log >/dev/null'
	fails 3 'a.log: offset 156: not an access log line' 'splitlines --split 3/3 a.log >/dev/null'
}

@test "each codec's files add up, alone and end to end" {
	generate access 25000 >a.log
	gzip -1 <a.log >whole.gz
	tcompress -1 a.log
	bzip2 -1 -k a.log
	xz -0 -k -T2 --block-size=300K a.log
	bgzip <a.log >other.gz
	cat a.log.gz whole.gz other.gz >mixed.gz
	cat a.log.xz a.log.xz >twice.xz
	files='a.log a.log.gz other.gz whole.gz mixed.gz a.log.bz2 twice.xz'
	if splitlines --version | grep -qw zstd; then
		tcompress -1 -C zstd a.log
		split -b 200K --filter 'zstd -1' a.log >frames.zst
		files="$files a.log.zst frames.zst"
	fi
	for file in $files; do
		in_parts 7 "splitlines @ -c _raw $file | tuplecat"
	done
	in_parts 40 "tcompress @ -dcf $files"
	in_parts 5 'splitlines @ -c _line,_offset,bytes a.log.gz a.log | tuplecat --no-header'
	in_parts 5 'tcompress -1 @ -c a.log | gzip -d'
}

@test "a split reads about its own share" {
	generate access 100000 >a.log
	tcompress -1 a.log
	splitlines a.log -o a.tup
	tcompress -1 a.tup
	for job in 'splitlines a.log' 'splitlines a.log.gz' 'tuplecat a.tup' 'colscan a.tup.gz'; do
		attempt "$job --split 9/10 --stats >/dev/null"
		bytes=$(sed -n 's/.* rows, \([0-9]*\) bytes.*/\1/p' "$err")
		[ "$bytes" -gt 1000000 ]
		[ "$bytes" -lt 2800000 ]
	done
}

@test "tuple streams add up, joined and compressed too" {
	generate csv 20000 | splitlines -f csv >a.tup
	seq 5 | splitlines >b.tup
	cat a.tup b.tup a.tup >all.tup
	tcompress -1 a.tup
	in_parts 9 'tuplecat @ --no-header all.tup a.tup.gz b.tup'
	in_parts 4 'colscan @ -w "status > 200" -c id all.tup | tuplecat --no-header'
	job="-g level -a 'count(*), median(bytes), first(id)'"
	same "colscan $job a.tup | tuplecat" "for k in 1 2 3; do colscan $job --partial --split \$k/3 a.tup; done | colscan $job --merge | tuplecat"
}

@test "the last split of a cut file fails" {
	seq 300000 | tcompress | head -c -28 >cut.gz
	fails 1 'cut short' 'splitlines --split 3/3 cut.gz >/dev/null'
	seq 300000 | splitlines | head -c -50 >cut.tup
	fails 1 'cut short' 'tuplecat --split 3/3 cut.tup'
}

@test "a pipe cannot be split" {
	fails 2 'need a regular file' 'seq 9 | splitlines --split 1/2'
	fails 2 'with K from 1 to N' 'seq 9 >n; splitlines --split 0/2 n'
}

@test "each split of several Parquet files has the columns of them all, however long their schemas" {
	{ seq -f 'a_long_column_name_%.0f' -s , 600 && seq -s , 600; } | splitlines -f csv -o 1.parquet
	generate csv 2000 | splitlines -f csv -o 2.parquet
	printf 'last\n1\n' | splitlines -f csv -o 3.parquet
	same 'colscan ./?.parquet | tuplecat --no-header' \
		"for part in 1 2 3 4 5; do colscan --split \$part/5 ./?.parquet | tuplecat --no-header; done"
}
