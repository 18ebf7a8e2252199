#!/usr/bin/env bats
# splitlines on CSV and TSV.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

as_json() {
	# shellcheck disable=SC2059 # the input is written with printf's escapes
	printf "$1" >in.csv
	gives "splitlines in.csv ${OPTIONS:-} | tuplecat -t jsonl" "${@:2}"
}

@test "an unclosed quote is reported at its line, and swallows nothing" {
	printf 'id,note\n1,"open\n2,ok\n3,12" pipe\n4,ok\n' >in.csv
	fails 3 'in.csv: line 2: a quoted field is never closed' 'splitlines in.csv | tuplecat --no-header'
	printed '2\tok' '3\t12" pipe' '4\tok'
	printf 'id,note\n1,ok\n2,"open\n3,ok\n' >in.csv
	fails 3 'line 3' 'splitlines in.csv | tuplecat --no-header'
	printed '1\tok' '3\tok'
}

@test "a quote inside a bare field is data" {
	as_json 'id,size\n1,12" pipe\n2,ok\n' '{"id":1,"size":"12\" pipe"}' '{"id":2,"size":"ok"}'
}

@test "a byte-order mark and CR LF leave no trace, gzipped or as a second operand" {
	printf '\xef\xbb\xbf"host","n"\r\nweb1,3\r\n' >a.csv
	gzip -k a.csv
	row='{"host":"web1","n":3}'
	gives 'splitlines a.csv a.csv.gz a.csv | tuplecat -t jsonl' "$row" "$row" "$row"
}

@test "text stays as it was spelled" {
	as_json 'code,x\n00731,1.10\n52,+5\n' '{"code":"00731","x":1.10}' '{"code":52,"x":"+5"}'
}

@test "random awkward tables read right at any chunk size" {
	for seed in 1 2 3 4 5 6; do
		awk -v seed=$seed -f "$BATS_TEST_DIRNAME/awkward_csv.awk"
		for size in 1 7 64 300 5000; do
			same 'cat expected' "TUPLEKIT_CHUNK_SIZE=$size splitlines -j 3 -c '_line,*' in.csv | tuplecat --no-header"
		done
		same 'cut -f 4 expected' 'TUPLEKIT_CPU=portable splitlines -c c in.csv | tuplecat --no-header'
		same 'cut -f 2- expected' 'splitlines in.csv | tuplecat -t csv | splitlines -f csv | tuplecat --no-header'
		same 'cut -f 2- expected' 'splitlines in.csv | tuplecat | splitlines -f tsv --unescape | tuplecat --no-header'
	done
}

@test "broken quoting is handled alike at any chunk size" {
	awk 'BEGIN {srand(1); print "a,b"; for (i = 0; i < 9000; i++) printf "%s", substr("\"\",,\n\nxx\r", 1 + int(rand() * 9), 1)}' >in.csv
	for size in 1 5 64 999; do
		same 'splitlines --bad keep -c "_line,*" in.csv | tuplecat' "TUPLEKIT_CHUNK_SIZE=$size splitlines --bad keep -c '_line,*' in.csv | tuplecat"
	done
}

@test "the header shows the separator" {
	for text in 'a;b\n1,5;x\n' 'a|b\n1,5|x\n' 'a\tb\n1,5\tx\n' 'sep=:\na:b\n1,5:x\n' 'a, b\n"1,5", "x"\n'; do
		as_json "$text" '{"a":"1,5","b":"x"}'
	done
	as_json 'name, first;n\nx;1\ny;2\n' '{"name, first":"x","n":1}' '{"name, first":"y","n":2}'
	OPTIONS='-d :' as_json 'a:b,c\n1:2\n' '{"a":1,"b,c":2}'
}

@test "titles and empty rows change nothing" {
	for text in 'Sales report\n\na,b\n1,2\n' 'Sales,\n,\na,b\n1,2\n,\n' '\n\na,b\n\n1,2\n\n' '# made today\na;b\n1;2\n' ' a ,b\n1,2\n\x1a'; do
		as_json "$text" '{"a":1,"b":2}'
	done
	OPTIONS='--skip 2' as_json 'x,y\nz,z\na,b\n1,2\n' '{"a":1,"b":2}'
}

@test "what could be a title or a one-column header is not guessed at" {
	printf 'name\nSmith, John\nDoe, Jane\n' >in.csv
	fails 3 'line 2: 2 fields, but the first row has 1 (for a title above the header use --skip' 'splitlines in.csv >/dev/null'
}

@test "blank lines are rows only in a table of one column" {
	as_json 'a\n1\n\n2\n' '{"a":1}' '{"a":null}' '{"a":2}'
}

@test "empty and repeated names are made distinct" {
	as_json 'a,,a,a_2\n1,2,3,4\n' '{"a":1,"c2":2,"a_3":3,"a_2":4}'
}

@test "without a header the columns are numbered, or named by --schema" {
	OPTIONS=--no-header as_json '1,2\n' '{"c1":1,"c2":2}'
	OPTIONS='--no-header --schema x:string' as_json '1,2\n' '{"x":"1","c2":2}'
	OPTIONS='--no-header --schema c2:string' as_json '1,2\n' '{"c1":1,"c2":"2"}'
}

@test "nulls, decimal commas and backslashes follow their options" {
	OPTIONS='--null NA --null -' as_json 'a,b,c,d\nNA,-,"",\\n\n' '{"a":null,"b":null,"c":null,"d":"\\n"}'
	OPTIONS=--decimal-comma as_json 'a;b;c;d\n-1.234,50;1.234;10.200.100.100;x,y\n' '{"a":-1234.50,"b":1234,"c":"10.200.100.100","d":"x,y"}'
}

@test "UTF-16 is known by its mark, and other encodings by --encoding" {
	printf 'a\tb\né\t1\n' | iconv -f UTF-8 -t UTF-16 >in.tsv
	gives 'splitlines in.tsv | tuplecat -t jsonl' '{"a":"é","b":1}'
	OPTIONS='--encoding latin1' as_json 'a\n\xe9\n' '{"a":"é"}'
	fails 0 '--encoding' 'splitlines in.csv | tuplecat -t jsonl'
	printed '{"a":"\\xe9"}'
	fails 1 'offset 2: not valid utf-8' 'echo >>in.csv; splitlines --encoding utf-8 in.csv'
}

@test "in TSV, quoting counts only where it is well formed" {
	printf 'a\tb\n"x\ny"\t"hi" she said\n"open\tz\n' >in.tsv
	gives 'splitlines in.tsv | tuplecat -t jsonl' '{"a":"x\ny","b":"\"hi\" she said"}' '{"a":"\"open","b":"z"}'
}

@test "files line up by column name" {
	printf 'a,b\n1,2\n' >1.csv
	printf 'C;B\n3;4\n' >2.csv
	gives 'splitlines 1.csv 2.csv | tuplecat -t csv' a,b,C 1,2, ,4,3
}

@test "a wide table" {
	for row in c ''; do seq -f "$row%g" -s , 20000; done >wide.csv
	same 'cat wide.csv' 'splitlines wide.csv | colscan | tuplecat -t csv'
	seq -s , 70000 >wider.csv
	fails 1 'limit of 65536' 'splitlines wider.csv'
}
