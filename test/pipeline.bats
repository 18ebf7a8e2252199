#!/usr/bin/env bats
# The rules that all the tools share.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "the main job agrees with awk, on any number of threads and CPU level" {
	generate access 40000 1 >access.log
	generate access 30000 2 | gzip >access.log.2.gz
	gzip -dc access.log.2.gz | cat access.log - |
		awk '$9 >= 500 {n[$7]++; b[$7] += $10} END {for (p in n) print p "\t" n[p] "\t" b[p]}' | sort -k2,2nr -k1,1 | head -n 10 >expected
	for options in '-j 1' '-j 7' ''; do
		same 'cat expected' "${options:+TUPLEKIT_CPU=portable} splitlines $options access.log access.log.2.gz |
			colscan $options -w 'status >= 500' -g path -a 'count(*) as n, sum(bytes)' -s 'n desc' -n 10 | tuplecat --no-header"
	done
}

@test "a producer sends only the columns that its reader names, and all of them through anything else" {
	generate access 60000 >a.log
	attempt "{ sleep 0.3; cat a.log; } | splitlines | colscan --stats -g status | tuplecat"
	narrow=$(sed -n 's/.* rows, \([0-9]*\) bytes.*/\1/p' "$err")
	[ "$narrow" -lt 1000000 ]
	same 'splitlines a.log | colscan -g status | tuplecat' 'splitlines a.log | tee all.tup | colscan -g STATUS | tuplecat'
	same 'splitlines a.log | tuplecat' 'tuplecat all.tup'
}

@test "two gzip members or bzip2 streams joined in mid-line are one text" {
	for tool in gzip bzip2 xz; do
		{ printf 'a\nb' | $tool && printf 'c\nd\n' | $tool; } >joined
		gives 'splitlines joined | tuplecat' a bc d
		gives 'cat joined | splitlines | tuplecat' a bc d
	done
}

@test "zstd is recognised by content" {
	needs zstd
	seq 3 | zstd >numbers
	gives 'splitlines numbers | tuplecat' 1 2 3
}

@test "text that only starts like a compressed file is text" {
	gives "echo 'BZh9 and more' | splitlines | tuplecat" 'BZh9 and more'
	gives "printf '(' | splitlines | tuplecat" '('
}

@test "trailing zeros after compressed data are fine, and other bytes are status 3" {
	{ seq 2 | gzip && head -c 600 /dev/zero; } >zeros.gz
	{ seq 2 | gzip && echo junk; } >junk.gz
	gives 'splitlines zeros.gz | tuplecat' 1 2
	fails 3 'junk.gz: offset 24' 'splitlines junk.gz | tuplecat'
	printed 1 2
}

@test "a failure travels down the pipe, and is told once" {
	fails 1 'missing.log: No such file' 'splitlines missing.log | colscan -g status | tuplecat'
	printed
	fails 2 'did you mean --grep?' 'splitlines --gerp x | colscan | tuplecat'
	printf 'a,b\n1,2\n3\n' >bad.csv
	fails 3 'bad.csv: line 3' 'splitlines bad.csv | colscan -a "sum(a)" | tuplecat -t tuples | tuplecat --no-header'
	printed 1
	fails 2 "no column 'c'" 'splitlines bad.csv | colscan -c c | tuplecat'
}

@test "a stored stream repeats its status and its message" {
	printf 'a,b\n1,2\n3\n' >bad.csv
	attempt 'splitlines bad.csv -o bad.tup; echo a,b | splitlines -f csv >good.tup'
	fails 3 'bad.csv: line 3' 'tuplecat bad.tup'
	fails 3 'was written with status 3' 'cat good.tup bad.tup good.tup | tuplecat'
}

@test "killing the first stage fails the last, and leaves the target of -o as it was" {
	echo old >target.csv
	mkfifo feed
	{ splitlines <feed & echo $! >pid; wait; } | colscan -w 'line > 1' | { tuplecat -o target.csv || echo $? >code; } 2>/dev/null &
	exec 8>feed
	seq 200000 >&8
	eventually '[ -s pid ]'
	kill -9 "$(cat pid)"
	exec 8>&-
	eventually '[ -s code ]'
	[ "$(cat code)" = 1 ]
	[ "$(cat target.csv)" = old ]
	gives 'ls -A' code feed pid target.csv
}

@test "empty input, text and a cut stream are not tuple streams" {
	fails 1 'empty input' 'true | tuplecat'
	fails 1 'splitlines' 'seq 9 | colscan | tuplecat'
	fails 1 'cut short' 'seq 9 | splitlines | head -c -8 | colscan -a "count(*)" | tuplecat'
	printed
	fails 1 'tuple stream already' 'seq 9 | splitlines | splitlines | tuplecat'
}

@test "a pipeline into head ends at once, quietly, and leaves nothing behind" {
	gives 'yes 2>&- | splitlines | colscan -w "line = line" | tuplecat | head -n 1' y
	gives 'set -o pipefail; seq 300000 >n; splitlines n | colscan -n 2 | tuplecat' 1 2
	gives "ls -A '$TMPDIR'"
}

@test "a closed pipe also ends tools that are waiting for input" {
	mkfifo feed
	{ splitlines <feed | colscan | tuplecat | head -n 1 >first; touch ended; } 3>&- &
	exec 8>feed
	echo one >&8
	eventually '[ -e ended ]'
	exec 8>&-
	[ "$(cat first)" = one ]
}

@test "-n still reports the bad records seen so far" {
	{ printf 'a,b\n1\n' && seq -f '%g,x' 300000; } >bad.csv
	fails 3 'line 2' 'splitlines bad.csv | colscan -n 1 | tuplecat --no-header'
	printed '1\tx'
}

@test "each line of a slow input comes out before the next goes in" {
	mkfifo feed
	splitlines <feed | colscan -w 'status = 200' -c path | tuplecat >rows 3>&- &
	exec 8>feed
	for page in 1 2 3; do
		access_line 10:00:00 "/$page" 200 5 >&8
		eventually "grep -qx /$page rows"
	done
	exec 8>&-
}

@test "-o picks format and codec by its ending, and keeps a replaced file's mode" {
	printf 'a,b\n1,x\n' >in.csv
	touch out.csv.gz
	chmod 640 out.csv.gz
	gives 'splitlines in.csv -o out.csv.gz && gzip -dc out.csv.gz && stat -c %a out.csv.gz' a,b 1,x 640
	gives 'splitlines in.csv | colscan -o out.jsonl && cat out.jsonl' '{"a":1,"b":"x"}'
	gives 'splitlines in.csv -o out.tup.bz2 && tuplecat out.tup.bz2' 'a\tb' '1\tx'
	gives 'umask 027; splitlines in.csv -o new.tsv && stat -c %a new.tsv' 640
}

@test "-o may name its own input, a symbolic link, a device or a FIFO" {
	printf 'a;b\n1;x\n' >in.csv
	ln -s in.csv link.csv
	gives 'splitlines in.csv -o link.csv && test -L link.csv && cat in.csv' a,b 1,x
	gives 'splitlines in.csv | tuplecat -o /dev/stdout' 'a\tb' '1\tx'
	gives 'mkfifo fifo.csv; splitlines in.csv -o fifo.csv & cat fifo.csv' a,b 1,x
}

@test "a full disk is a failure, and leaves no file" {
	seq 100000 >numbers
	fails 1 'No space left' 'splitlines numbers | tuplecat >/dev/full'
	fails 1 'File too large' 'ulimit -f 8; splitlines numbers -o out.txt'
	fails 1 'File too large' 'ulimit -f 8; splitlines numbers -o out.txt.gz'
	gives 'ls -A' numbers
}

@test "on a terminal there is a table, with control characters escaped" {
	printf 'name,n\n\033[2Jx,5\n東京,1234\n' >in.csv
	for job in 'splitlines in.csv' 'splitlines in.csv | colscan' 'splitlines in.csv | tuplecat'; do
		gives "on_terminal '$job'" 'name         n' '\x1b[2Jx     5' '東京      1234'
	done
	gives "on_terminal 'splitlines in.csv | tuplecat -n 1 -t csv'" name,n '\x1b[2Jx,5'
	fails 1 '\x1b[2J: No such file' "splitlines \$'\\033[2J'"
}

@test "memory stays small however long the input is" {
	[ -z "${SANITIZED:-}" ] || skip 'sanitizers need memory of their own'
	generate csv 20000 >part.csv
	measure='/usr/bin/time -f %M -a -o peaks'
	gives "{ cat part.csv; for i in \$(seq 60); do tail -n +2 part.csv; done; } | $measure splitlines -j 2 -f csv |
		$measure colscan -j 2 -w 'status > 0' | $measure tuplecat -j 2 -t jsonl | wc -l" 1220000
	[ "$(sort -n peaks | tail -n 1)" -lt 65536 ]
}

@test "a late record with many keys does not widen the rows around it" {
	[ -z "${SANITIZED:-}" ] || skip 'sanitizers need memory of their own'
	{ seq -f '{"id":%g}' 30000 && echo "{$(seq -s, -f '"k%g":7' 3000)}" && seq -f '{"id":%g}' 30000; } >a.jsonl
	measure='/usr/bin/time -f %M -a -o peaks'
	same 'cat a.jsonl' "$measure splitlines -j 2 a.jsonl | $measure colscan -j 2 | $measure tuplecat -j 2 -t jsonl"
	[ "$(sort -n peaks | tail -n 1)" -lt 65536 ]
}

@test "options are checked" {
	fails 2 'not a whole number' 'colscan -n ten'
	fails 2 'is not one of table, tsv' 'tuplecat -t xml'
	fails 2 'given twice' 'splitlines --grep a --grep b'
	fails 2 'needs a value' 'splitlines -c'
	fails 2 'unknown time zone' 'tuplecat --tz Mars/Olympus'
	fails 2 '--jobs takes 1' 'tuplecat -j 0'
}
