#!/usr/bin/env bats
# splitlines on plain lines, and what holds for all its formats.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "LF, CR LF and CR each end a line, and the last needs none" {
	printf 'a\r\r\nb\r\nc' >text
	gives 'splitlines text | tuplecat' a '' b c
	gives 'splitlines -c _line,_offset,_file text | tuplecat -t csv --no-header' 1,0,text 2,2,text 3,4,text 4,7,text
}

@test "any bytes pass unchanged" {
	printf 'a\0b\t\\\377\n\0\n' >text
	same 'cat text' 'splitlines text | colscan | tuplecat'
}

@test "a byte-order mark is dropped only at the start" {
	printf '\357\273\277a\n\357\273\277b\n' >text
	gives 'splitlines text | tuplecat' a $'\357\273\277b'
}

@test "a custom separator replaces the line ends" {
	gives "printf 'a+++b++c\n' | splitlines --record-sep ++ | tuplecat -t jsonl" '{"line":"a"}' '{"line":"+b"}' '{"line":"c\n"}'
	gives "printf 'a\nb\0c\0' | splitlines -z | tuplecat -t tsv --no-header" 'a\nb' c
}

@test "a line over the limit is a bad record, unless it is truncated" {
	{ echo short && head -c 900000 /dev/zero | tr '\0' x && printf '\nlast\n'; } >text
	fails 3 'text: line 2: the record is longer than --max-line' 'splitlines --max-line 10 -c _line,_offset,line text | tuplecat -t csv'
	printed _line,_offset,line 1,0,short 3,900007,last
	gives 'splitlines --max-line 10 --truncate 3 text | tuplecat' sho xxx las
	same 'cat text' 'splitlines text | tuplecat'
	fails 3 'raise --max-line' 'splitlines --max-line 10 --rejects rejected text >/dev/null'
}

@test "--grep keeps the records that contain the text" {
	seq 30000 >numbers
	same 'grep -nF 123 numbers' 'splitlines --grep 123 -c _line,line numbers | tuplecat --no-header | tr "\t" :'
	gives "splitlines --grep \$'1\n2' numbers | tuplecat"
}

@test "each policy for bad records" {
	printf 'a,b\n1,2\n3\n4,5\n' >in.csv
	fails 3 'in.csv: line 3: 1 field, but the first row has 2: 3' 'splitlines in.csv | tuplecat -t csv'
	printed a,b 1,2 4,5
	fails 1 'in.csv: line 3' 'splitlines --bad fail in.csv | tuplecat -t csv'
	printed a,b 1,2
	gives 'splitlines --bad skip in.csv | tuplecat -t csv' a,b 1,2 4,5
	gives 'splitlines --bad keep in.csv | tuplecat -t csv' a,b,_unparsed 1,2, ,,3 4,5,
	gives 'splitlines --rejects rejected in.csv >/dev/null && cat rejected' 3
}

@test "only the first few bad records are shown, with their true lines" {
	seq 200000 | awk 'NR % 20000 == 0 {print; next} {print $0 ",x"}' >in.csv
	fails 3 '10 bad records were left out' 'splitlines -j 4 in.csv >/dev/null'
	gives "cut -d: -f3 <<<'$(head -n -1 "$err")'" ' line 20000' ' line 40000' ' line 60000' ' line 80000' ' line 100000'
}

@test "--schema declares types, whichever columns are kept" {
	printf 'id,at,price,ok\n007,2026-03-01 01:00,1.5,yes\nx,,,\n8,2026-02-30,,\n9,,1.555,\n' >in.csv
	fails 3 "column 'id': 'x' is not of type long" \
		"splitlines --tz Europe/Paris --schema 'id:long, at:datetime, price:decimal(5,2), ok:boolean' in.csv | tuplecat -t jsonl"
	printed '{"id":7,"at":"2026-03-01T00:00:00Z","price":1.50,"ok":true}'
	gives 'splitlines --schema id:long -c ok --bad skip in.csv | colscan -a "count(*)" | tuplecat --no-header' 3
	fails 2 "no column 'ids'" 'splitlines --schema ids:long in.csv'
	fails 2 "unknown type 'lung'" 'splitlines --schema id:lung in.csv'
}

@test "operands that come out as different formats are refused, but empty ones are not" {
	access_line 10:00:00 /a 200 5 >a.log
	echo hello >b.log
	touch empty.log
	fails 2 'choose one format with -f' 'splitlines a.log b.log | tuplecat'
	gives 'splitlines empty.log a.log empty.log -c path | tuplecat' path /a
	gives 'splitlines empty.log | colscan -w "status >= 500" -a "count(*) as n" | tuplecat' n 0
	gives 'splitlines --describe b.log' 'b.log: lines' '  line  untyped'
}

@test "other containers are refused by name" {
	fails 1 'zip archive' "printf 'PK\3\4....' | splitlines"
}

@test "among many operands, rows keep their order and the first fault is the one reported" {
	local n
	for n in $(seq 100 199); do access_line 10:00:00 "/$n" 200 1 >"$n.log"; done
	: >100.log
	: >150.log
	same 'seq 101 199 | grep -v 150' 'splitlines -j 4 -c path ./*.log | tuplecat --no-header | tr -d /'
	echo '{"a":1}' >160.log
	printf 'PK\3\4' >180.log
	fails 2 '160.log looks like jsonl' 'splitlines -j 4 ./*.log | tuplecat'
	printed
	rm 160.log
	fails 1 '180.log: is a zip' 'splitlines -j 4 ./*.log | tuplecat'
}
