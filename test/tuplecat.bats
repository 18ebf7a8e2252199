#!/usr/bin/env bats
# tuplecat's formats.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

# Makes in.tup, of one row, from expressions.
row() {
	echo | splitlines | colscan -c "$1" >in.tup
}

@test "each text format escapes in its own way" {
	printf 'a,b,c\n"x\ty\\\n""z"",",,\001é\n' | splitlines -f csv >in.tup
	gives 'tuplecat in.tup | tr "\t\001" "|^" | sed s/\\\\t/TAB/' 'a|b|c' 'xTABy\\\n"z",||^é'
	gives 'tuplecat -t csv in.tup' a,b,c "\"x\\ty\\" $'""z"",",,\001é'
	gives 'tuplecat -t jsonl in.tup | sed s/\\\\t/TAB/' '{"a":"xTABy\\\n\"z\",","b":null,"c":"\u0001é"}'
	fails 1 "column 'a': Pig's text has no way" 'tuplecat -t pig in.tup'
}

@test "typed values" {
	row "1e0 as a, 0.1::float as b, 1.50 as c, 1/0 as d, true as e, date '0001-02-03' as f, time '04:05:06.5' as g, '' as h,
		timestamp '9999-12-31 23:59:59.123456789Z' as i, '2026-03-01 00:00'::local_timestamp as j"
	gives 'tuplecat -t jsonl in.tup' '{"a":1.0,"b":0.1,"c":1.50,"d":"Infinity","e":true,"f":"0001-02-03","g":"04:05:06.500","h":"","i":"9999-12-31T23:59:59.123456789Z","j":"2026-03-01T00:00:00"}'
	gives 'colscan -c h,i,j in.tup | tuplecat -t csv --no-header --tz America/St_Johns' '"",9999-12-31T20:29:59.123456789-03:30,2026-03-01T00:00:00'
}

@test "a row of nulls survives CSV" {
	row 'null as a, null as b'
	gives 'tuplecat -t csv in.tup | splitlines -f csv | tuplecat -t jsonl' '{"a":null,"b":null}'
}

@test "json is one array, even of nothing" {
	gives 'seq 2 | splitlines | tuplecat -t json' '[' '{"line":1},' '{"line":2}' ']'
	gives 'seq 2 | splitlines | tuplecat -t json -n 0' '[]'
}

@test "a header is written even without rows" {
	gives 'echo a,b | splitlines -f csv | tuplecat' 'a\tb'
	gives 'printf "a,b\n1,2\n" | splitlines -f csv | colscan -n 0 | tuplecat' 'a\tb'
}

@test "in excel no text runs as a formula, and numbers stay numbers" {
	printf '=a,b,c,d,e\n=1+1,-5.20,-2+3, @x,\tq\n' | splitlines -d , >in.tup
	gives 'tuplecat -t excel in.tup' $'\357\273\277"\'=a",b,c,d,e\r' $'"\'=1+1",-5.20,"\'-2+3","\' @x","\'\tq"\r'
}

@test "a table fits the terminal by cutting text, never numbers" {
	row "'$(printf 'x%.0s' $(seq 90))' as long, 12345678901234567890 as n"
	gives "on_terminal 'tuplecat in.tup'" "long$(printf ' %.0s' $(seq 55))n" "$(printf 'x%.0s' $(seq 37))…  12345678901234567890"
	fails 2 'will not write binary' "on_terminal 'tuplecat -t tuples in.tup' >&2; exit 2"
}

@test "--bar draws a chart" {
	printf 'k,n\na,40\nb,10.5\nc,0\n' | splitlines -f csv >in.tup
	gives 'tuplecat --bar n in.tup' 'k     n' "a    40  $(printf '█%.0s' $(seq 40))" 'b  10.5  ██████████▌' 'c     0'
	fails 2 "no column 'm'" 'tuplecat --bar m in.tup'
}

@test "a table shows an overlong form of a line end as the bytes that it is" {
	printf 'a\xe0\x80\x8ab\n' | splitlines -f lines | tuplecat -t table --no-header >out
	[ "$(cat out)" = 'a\xe0\x80\x8ab' ]
}
