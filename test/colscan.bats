#!/usr/bin/env bats
# colscan's queries.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

table() {
	printf '%s\n' "$@" >in.csv
}

# query OPTIONS LINE...: on in.csv, gives these rows of CSV.
query() {
	gives "splitlines ${SCHEMA:+--schema $SCHEMA} in.csv | colscan $1 | tuplecat -t csv --no-header" "${@:2}"
}

refuses() {
	fails "$1" "$2" "splitlines ${SCHEMA:+--schema $SCHEMA} in.csv | colscan $3 | tuplecat"
}

@test "leading zeros are never octal" {
	table n 012 019
	query '-a "sum(n)"' 31
}

@test "a fraction on the last row is not lost" {
	{ echo ms && yes 4 | head -n 30000 && echo 0.25; } >in.csv
	query '-a "sum(ms)"' 120000.25
}

@test "untyped values compare as what they meet" {
	table v 10 9 010 1e1 ''
	query "-w 'v = 10'" 10 010 1e1
	query "-w \"v = '10'\"" 10
	query "-w \"v < '10'\"" 9 010
	query "-w 'v in (9, null)'" 9
	query "-w 'v not in (9, null)'"
	query "-w 'v is null or not v >= 10'" 9 ''
	query '-g v' 9,1 010,1 10,1 1e1,1 ,1
	table t '2026-03-01T01:00:00+02:00' '2026-03-01 00:30'
	query "-w \"t >= '2026-03-01'\"" '2026-03-01 00:30'
}

@test "numbers sort before text, nulls last, and ties keep their order" {
	table v,i b,1 10,2 ,3 -2.5,4 B,5 10,6 9,7
	query '-s v -c i' 4 7 2 6 5 1 3
	query '-s "v desc" -c i' 1 5 2 6 7 4 3
	query '-s "v desc" -n 3 -c i' 1 5 2
	query '-a "min(v), max(v), count(v), count(distinct v), count(*)"' -2.5,b,6,5,7
}

@test "a value that is not a number names its column, unless a guard keeps it out" {
	table v 1 n/a 3
	refuses 1 "column v: 'n/a' is not a number; try_cast" '-a "sum(v)"'
	printed
	query "-w \"v != 'n/a' and v > 1\"" 3
	query "-c \"case when v like 'n%' then 0 else v + 1 end\"" 2 0 4
	query '-a "sum(try_cast(v as int))"' 4
	query '-w "v > 0" -n 1' 1
}

@test "arithmetic is exact, and overflow is an error" {
	table a,b 0.1,0.2 9223372036854775807,1
	query '-c "a + b, a * 2"' 0.3,0.2 9223372036854775808,18446744073709551614
	table a 9223372036854775807 1
	SCHEMA=a:long refuses 1 'a + 1: overflow' '-c "a + 1"'
	SCHEMA=a:long query '-a "sum(a)"' 9223372036854775808
	query '-n 1 -c "7 / 2, 7 // 2, -7 % 2, 1 // 0, 1 / 0"' 3.5,3,-1,,Infinity
}

@test "a float sum does not depend on the order, the threads or the batches" {
	awk 'BEGIN {srand(1); print "x"; for (i = 0; i < 30000; i++) printf "%.17g\n", (rand() - 0.5) * 10 ^ int(rand() * 80 - 40)}' >in.csv
	{ echo x && tail -n +2 in.csv | sort; } >sorted.csv
	job='colscan -a "sum(x), avg(x), stddev(x)"'
	same "splitlines --schema x:double in.csv | $job -j 1 | tuplecat" "TUPLEKIT_CHUNK_SIZE=999 splitlines --schema x:double sorted.csv | $job -j 8 | tuplecat"
	table x 1e100 1 -1e100 0.1e0
	query '-a "sum(x)"' 1.1
}

@test "like matches characters, and ilike ignores case" {
	table s /api/x 100% é_ ÉCOLE
	query "-w \"s like '/%/_'\"" /api/x
	query "-w \"s like '__'\"" é_
	query "-w \"s like '%!%' escape '!'\"" 100%
	query "-w \"s ilike 'é%e'\"" ÉCOLE
}

@test "groups come out as keys then aggregates, in key order" {
	table k,j,v b,1,1 a,2,2 ,1,3 a,10, a,2,4
	gives 'splitlines in.csv | colscan -g "K, j" -a "count(v) as n, avg(v), sum(v) / n as mean" | tuplecat -t csv' \
		'k,j,n,avg(v),mean' a,2,2,3.0,3.0 a,10,0,, b,1,1,1.0,1.0 ,1,1,3.0,3.0
	query '-g k --having "sum(v) > 1" -s "count, k desc"' ,1 a,3
	query '-c "upper(k) as u" -g u -s 2 -n 1' B,1
	query '-w "v > 99" -a "count(*), sum(v)"' 0,
	query '-w "v > 99" -g k'
}

@test "a star stands for every column, and a computed one can replace one" {
	table 'a,odd name,x.y' 1,2,3
	gives "splitlines in.csv | colscan -c '*, a + \"odd name\" as a, x.y as z' | tuplecat -t csv" 'a,odd name,x.y,z' 3,2,3,3
	query '-c "a + 1 as b" -w "b = 2"' 2
}

@test "mistakes in a query are pointed at" {
	table status,path 200,/
	refuses 2 "no column 'statsu' (did you mean 'status'?); the columns are status, path" '-g statsu'
	refuses 2 "did you mean 'lower'?" '-c "lowr(path)"'
	refuses 2 '            ^' '-w "status >= > 5"'
	refuses 2 'a date goes in single quotes' '-w "status > 2026-03-01"'
	refuses 2 "'path' is not a key" '-g status -a path'
	refuses 2 'belongs in -a' '-w "sum(status) > 1"'
	refuses 2 'nested more than 256 deep' "-w '$(printf '(%.0s' $(seq 5000))'"
}

@test "columns match by name across streams, and types widen or fail" {
	printf 'a,b\n1,x\n' | splitlines -f csv --schema a:int >1.tup
	printf 'c,a\ny,2.5\n' | splitlines -f csv --schema a:decimal >2.tup
	printf 'a\nz\n' | splitlines -f csv --schema a:string >3.tup
	cat 1.tup 2.tup >both.tup
	for input in 'colscan 1.tup 2.tup' 'cat both.tup | colscan' 'colscan both.tup' 'colscan <(cat 1.tup) <(cat 2.tup)'; do
		gives "$input | tuplecat -t csv" a,b,c 1,x, 2.5,,y
	done
	gives 'colscan 1.tup 2.tup -c "_file, c" | tuplecat -t csv' _file,c 1.tup, 2.tup,y
	fails 1 "3.tup: column 'a' is string here but int in an earlier input" 'colscan 1.tup 3.tup | tuplecat'
}

@test "--fail-if turns a result into an alert" {
	table v 1
	refuses 4 'the result has 1 row' '--fail-if any'
	printed v 1
	refuses 4 'no rows' '-w "v > 1" --fail-if none'
	query '--fail-if none' 1
}

@test "--summary profiles each column" {
	table a,b 1,x 3, 3,y
	query --summary a,untyped,3,0,2,1,3,2.3333333333333335 b,untyped,2,1,2,x,y,
}

@test "--window groups by time first" {
	{ access_line 10:00:59 /a 200 1 && access_line 10:01:00 /a 200 2 && access_line 10:00:01 /a 200 4; } >a.log
	gives 'splitlines a.log | colscan --window 1m -a "sum(bytes) as b" | tuplecat -t csv' window,b 2021-03-04T10:00:00Z,5 2021-03-04T10:01:00Z,2
	gives 'splitlines a.log | colscan --tz Asia/Tokyo --window 1d | tuplecat -t csv' window,count 2021-03-03T15:00:00Z,3
}

EVERY_AGGREGATE='count(*), count(distinct client), count_if(status > 200), sum(latency), avg(bytes), stddev(bytes), min(path), max(latency),
	first(id), last(id), arg_min(id, status), arg_max(id, status), list(user), median(bytes), quantile(latency, 0.9), sum(distinct status),
	approx_quantile(bytes, 0.5), approx_count_distinct(user)'

@test "sorting and grouping give the same in any memory" {
	generate csv 60000 | splitlines -f csv >in.tup
	for job in '-s "status desc, path"' '-s "agent, bytes" -n 20000' '-g "user, method" -a "sum(bytes), max(path)"' "-g level -a '$EVERY_AGGREGATE'" \
		"-g path -a '$EVERY_AGGREGATE' -s 2"; do
		same "colscan -j 1 $job in.tup | tuplecat" "colscan -j 3 --memory 64K $job in.tup | tuplecat"
	done
	same 'tuplecat --no-header in.tup | sort -s -t "	" -k9,9nr -k7,7' 'colscan -s "bytes desc, path" in.tup | tuplecat --no-header'
	fails 1 'TMPDIR' 'ulimit -f 64; colscan --memory 64K -s path in.tup | tuplecat'
	fails 1 'TMPDIR' 'TMPDIR=/nowhere colscan --memory 64K -g id in.tup | tuplecat'
	gives "ls -A '$TMPDIR'"
}

@test "the top rows are those of a whole sort, where keys rise, fall, tie or are null" {
	awk 'BEGIN { srand(8); print "id,rising,gappy,text"
		for (n = 0; n < 40000; n++) printf "%d,%d,%s,t%06d\n", n, n / 7 + rand() * 9, rand() < 0.3 ? "" : int(n / 3), 40000 - n + rand() * 50 }' >a.csv
	splitlines a.csv -o a.tup && splitlines a.csv -o a.parquet
	local key count
	for key in rising 'rising desc' 'gappy desc' 'gappy desc, id desc' text 'id / 3 desc'; do
		colscan a.tup -s "$key" | tuplecat --no-header >sorted
		for count in 1 10 700; do
			same "head -n $count sorted" "colscan a.tup -s '$key' -n $count | tuplecat --no-header"
			same "head -n $count sorted" "colscan a.parquet -s '$key' -n $count | tuplecat --no-header"
		done
	done
}

@test "first, last, arg_min and arg_max choose the right rows across batches and threads" {
	awk 'BEGIN { srand(9); print "g,id,key"
		for (n = 0; n < 90000; n++) printf "%d,%d,%s\n", rand() ^ 3 * 12000, n, n % 11 ? int(rand() * 40) : "" }' >a.csv
	awk -F, -v OFS='\t' 'NR > 1 { if (!($1 in first)) first[$1] = $2; last[$1] = $2 }
		NR > 1 && $3 != "" { if (!($1 in low) || $3 < low[$1]) { low[$1] = $3; least[$1] = $2 }
			if (!($1 in high) || $3 > high[$1]) { high[$1] = $3; most[$1] = $2 } }
		END { for (g in first) print g, first[g], last[g], least[g], most[g] }' a.csv | sort -n >expected
	splitlines a.csv -o a.tup && splitlines a.csv -o a.parquet
	for input in '-j 1 a.parquet' '-j 3 a.tup'; do
		for key in key 'cast(key as long)' 'key / 1'; do
			same 'cat expected' "colscan $input -g g -a 'first(id), last(id), arg_min(id, $key), arg_max(id, $key)' | tuplecat --no-header"
		done
	done
}

@test "greatest, least and abs treat whole columns as they do single values" {
	table a,b 1,-5 -7,3 4,4
	local job="-c 'greatest(cast(a as long), cast(b as int)), least(cast(a as long), cast(b as int)), abs(b), -a'"
	query "$job" 1,-5,5,-1 3,-7,3,7 4,4,4,-4
	table a,b 1, ,-3 -2,9
	query "$job" 1,1,,-1 -3,-3,3, 9,-2,9,2
	table a 1 -9223372036854775808
	refuses 1 overflow "-c 'abs(cast(a as long))'"
}

@test "quantiles and distinct counts of many values are the same whether listed, counted or spilled" {
	awk 'BEGIN { srand(7); print "g,whole,fine,odd"
		for (n = 0; n < 120000; n++) printf "%d,%d,%.*f,%s\n", rand() ^ 4 * 900, rand() * 60000 - 9000, n / 20000, rand() * 200 - 100,
			n == 110000 ? "1e300" : n % 9 ? n * 7919 % 100003 : "" }' | splitlines -f csv >in.tup
	local value job options
	for value in whole fine odd 'cast(whole as long) * 100000000000000' 'whole / 4' 'to_timestamp(whole)' \
		"case whole % 50 when 0 then cast('nan' as double) when 1 then cast('-inf' as double) else -0.0 * whole / 3 + fine / 1 end"; do
		job="-g g -a \"quantile($value, 0), quantile($value, 0.99), median($value), quantile_cont($value, 1), count(distinct $value)\""
		gives "colscan -j 1 --memory 256K $job in.tup -o sorted.tsv"
		for options in '-j 1' '-j 2' '-j 9' '-j 1 --memory 50M'; do
			same 'cat sorted.tsv' "colscan $options $job in.tup | tuplecat"
		done
	done
	same "tuplecat --no-header in.tup | cut -f 2 | sort -n | sed -n 108000p" \
		"colscan -a 'quantile(whole, 0.9)' in.tup | tuplecat --no-header"
}

@test "partial results add up to the whole, in one step or two" {
	for day in 1 2 3; do generate csv 4000 $day | splitlines -f csv >$day.tup; done
	for keys in '' '-g "level, method"'; do
		job="$keys -a '$EVERY_AGGREGATE'"
		for day in 1 2 3; do gives "colscan $job --partial $day.tup -o $day.part.tup"; done
		same "colscan $job ?.tup | tuplecat" "cat ?.part.tup | colscan $job --merge | tuplecat"
		same "colscan $job ?.tup | tuplecat" "colscan $job --merge --partial [12].part.tup | colscan $job --merge - 3.part.tup | tuplecat"
	done
	fails 2 'the partial results are for -g level,method' 'colscan -g level --merge 1.part.tup'
	fails 2 'plain rows' 'colscan -g level --merge 1.tup'
	fails 2 'finish them with --merge' 'colscan -g _1 1.part.tup'
}

@test "the approximate aggregates keep to their stated errors" {
	gives "seq 300000 | splitlines | colscan -a 'abs(approx_count_distinct(line) / 300000 - 1) < 0.025,
		abs(approx_quantile(line, 0.99) / 297000 - 1) < 0.01' | tuplecat -t csv --no-header" true,true
}

@test "approx_count_distinct is exact up to 256, and neither repeats nor the rows' order change it" {
	awk 'BEGIN { print "n,v"; for (n = 1; n < 1300; n += n < 20 || n > 250 && n < 260 ? 1 : 1 + int(n / 20)) for (v = 0; v < n; v++) print n "," v }' >once.csv
	awk 'BEGIN { srand(2); print "0 n,v" } NR > 1 { for (k = 0; k < 9; k++) print 1 + rand(), $0 }' once.csv | sort -n | cut -d ' ' -f 2 >often.csv
	local job="-g n -a 'approx_count_distinct(v) as about'"
	gives "splitlines once.csv | colscan $job -o once.tup"
	gives "colscan once.tup -w 'n <= 256 and about != n or abs(about / n - 1) > 0.03' | tuplecat --no-header"
	for options in '-j 1' '-j 3' '--memory 64K'; do
		same 'tuplecat once.tup' "splitlines often.csv | colscan $options $job | tuplecat"
		same "splitlines once.csv | colscan $job --partial | tuplecat" "splitlines often.csv | colscan $options $job --partial | tuplecat"
	done
}

@test "lists can be made, indexed and unnested" {
	table k,v a,1 b,2 a,3
	gives 'splitlines in.csv | colscan -g k -a "list(v) as l" >l.tup; tuplecat -t jsonl l.tup' '{"k":"a","l":[1,3]}' '{"k":"b","l":[2]}'
	gives 'colscan -c "l[2], l[-1], length(l)" l.tup | tuplecat -t csv --no-header' 3,3,2 ,2,1
	gives 'colscan -c "k, unnest(l) * 2 as d" -s "d desc" l.tup | tuplecat -t csv --no-header' a,6 b,4 a,2
	gives 'colscan -c "unnest(l) % 2 as odd" -g odd l.tup | tuplecat -t csv --no-header' 0,1 1,2
}

@test "a list keeps nulls and empty text" {
	printf '{"k":%s,"v":%s}\n' '"a"' null '"a"' '""' '"a"' '"x"' '""' '"y"' >in.jsonl
	gives 'splitlines in.jsonl | colscan -g k -a "list(v) as l, min(v) as m" | tuplecat -t jsonl' \
		'{"k":"","l":["y"],"m":"y"}' '{"k":"a","l":[null,"","x"],"m":""}'
}

@test "a nested field is found past objects of any size, whatever their strings hold" {
	awk 'function noise(depth, text, k) {
			if (!depth || rand() < 0.3) return "\"" substr("}{][,:} {{ padding padding padding padding", 1 + rand() * 30) (rand() < 0.02 ? "\\\"}" : "") "\""
			for (k = 0; k < rand() * 4; k++) text = text "\"b\":" noise(depth - 1) ","
			return rand() < 0.2 ? "[{" text "\"c\":0}]" : "{" text "\"c\":0}"
		}
		BEGIN { srand(10); for (n = 0; n < 20000; n++) {
			want = n < 10000 ? n : n % 5 ? "t" n : ""
			value = n < 10000 ? n : n % 5 ? "\"" (n > 19000 && n % 2 ? "\\u0074" : "t") n "\"" : "null"
			print n "\t" want >"expected"
			printf "{\"n\":%d,\"a\":%s}\n", n, (n >= 10000 && n % 10 == 0) ? "null" : "{\"x\":" noise(4) ",\"b\":{\"y\":" noise(3) ",\"c\":" value "},\"z\":" noise(2) "}"
		} }' >a.jsonl
	same 'cat expected' "splitlines a.jsonl | colscan -c 'n, a.b.c' | tuplecat --no-header"
	same "awk '\$1 % 29 == 3' expected" "splitlines a.jsonl | colscan -w 'n % 29 = 3' -c \"n, a.B['c']\" | tuplecat --no-header"
}

@test "a struct's fields give the same from Parquet as from a stream" {
	awk 'BEGIN { srand(11); for (n = 0; n < 30000; n++) printf "{\"n\":%d,\"l\":[%d,1],\"r\":%s}\n", n, n % 3, n % 13 == 0 ? "null" : \
		"{\"s\":\"v" n % 50 "\",\"in\":" (n % 7 ? "{\"x\":" n ",\"y\":" (n % 5 ? n % 9 : "null") "}" : "null") "}" }' >a.jsonl
	splitlines --schema 'n:long,l:list<int>,r:struct<s:string,in:struct<x:long,y:int>>' a.jsonl -o a.tup
	tuplecat a.tup -o a.parquet
	echo '{"n":-1,"r":{"s":"other"}}' | splitlines -f jsonl --schema 'n:long,r:struct<s:string>' -o b.tup
	tuplecat b.tup -o b.parquet
	local job
	for job in "-c 'r.s, r.in.x, R.IN.Y, r.in'" "-w 'r.in.x > 29000 or r.in.y is null'" "-w \"r.s like '%7' and r.in.y = 3\" -c 'n, r'" \
		"-g 'upper(r.s)' -a 'sum(r.in.x), count(r.in.y), max(r.in.x)'" "-c 'unnest(l) + r.in.y as k' -g k" "-c 'r.in.x, r.s' --summary" \
		"-w 'r.in.x is null' -c '\"r\".s'" "-s 'r.in.x desc' -n 3"; do
		same "colscan $job a.tup b.tup | tuplecat" "colscan $job a.parquet b.parquet | tuplecat"
	done
	fails 1 overflow "colscan -w 'r.in.y > 0' -c 'r.in.x * 922337203685477580' a.parquet | tuplecat --no-header >before"
	gives 'wc -l <before' 6
}

@test "the functions for logs" {
	table url,ip 'https://h.org/a%20b?q=x+y%26&e#f,::ffff:10.1.2.3' /c,2001:db8::1 '?z=1,nonsense'
	query "-c \"url_decode(url_path(url)), url_param(url, 'q'), url_param(url, 'e'), in_subnet(ip, '10.0.0.0/8'), in_subnet(ip, '2001:db8::/32')\"" \
		'/a b,x y&,"",true,false' /c,,,false,true '"",,,false,false'
}

@test "days and months follow the zone across daylight saving" {
	table t 2026-03-28T12:00:00Z
	query "--tz Europe/Paris -c \"t + interval '1 day', t + interval 24 hour, date_trunc('month', t), hour(t), strftime(t, '%a %e %b %H%z')\"" \
		'2026-03-29T11:00:00Z,2026-03-29T12:00:00Z,2026-02-28T23:00:00Z,13,Sat 28 Mar 13+01'
}

@test "regular expressions" {
	needs pcre2
	table s a12b345
	query "-c \"regexp_matches(s, '^A', 'i'), regexp_extract(s, 'b([0-9]+)', 1), regexp_replace(s, '([0-9]+)', '<\\1>', 'g')\"" 'true,345,a<12>b<345>'
	refuses 2 'at character' "-w \"regexp_matches(s, '(')\""
}

@test "lists keep the rows' order and distinct values count once, among many groups, threads and partial results" {
	awk 'BEGIN { srand(3); print "g,v"; for (n = 0; n < 140000; n++) print int(rand() * rand() * 700) "," int(rand() * 500) }' >a.csv
	awk -F, 'NR > 1 { all[$1] = all[$1] "," $2; if (!seen[$0]++) { n[$1]++; sum[$1] += $2 } }
		END { for (g in n) printf "%s\t%d\t%d\t[%s]\n", g, n[g], sum[g], substr(all[g], 2) }' a.csv | sort -n >expected
	local query="-g g -a 'count(distinct v), sum(distinct v), list(v)'"
	splitlines a.csv -o a.parquet
	for options in '-j 1' '-j 4' '-j 3 --memory 256K'; do
		same 'cat expected' "colscan $options a.parquet $query | tuplecat --no-header"
		same 'cut -f 1,4 expected' "splitlines a.csv | colscan $options -g g -a 'list(v)' | tuplecat --no-header"
	done
	same 'cut -f 1-3 expected' "colscan -j 4 a.parquet ${query/, list(v)/} | tuplecat --no-header"
	awk -F, -v OFS='\t' 'NR > 1 { n[$1 OFS $2]++ } END { for (key in n) print key, n[key] }' a.csv | sort -k 1,1n -k 2,2n >pairs
	for threads in 2 4; do same 'cat pairs' "colscan -j $threads a.parquet -g g,v | tuplecat --no-header"; done
	same 'cat expected' "for part in 1 2 3; do splitlines --split \$part/3 a.csv | colscan $query --partial; done |
		colscan $query --merge | tuplecat --no-header"
}

@test "distinct values of every shape count once across threads, with and without groups" {
	awk 'BEGIN { srand(6); print "g,small,large,short,long,time"
		for (n = 0; n < 150000; n++) printf "%d,%d,%d000000,s%d,a-longer-text-%d,2026-03-01T00:%02d:%02dZ\n",
			rand() * 3, rand() * 99999, rand() * 99999, rand() * 99999, rand() * 99999, n / 3000, n / 50 % 60 }' >a.csv
	splitlines a.csv >a.tup
	local place=1 value threads
	for value in 'cast(small as long)' 'cast(large as long)' short long 'cast(time as timestamp)'; do
		place=$((place + 1))
		sed 1d a.csv | cut -d , -f $place | sort -u | wc -l >all
		sed 1d a.csv | cut -d , -f 1,$place | sort -u | cut -d , -f 1 | uniq -c | awk '{ print $2 "\t" $1 }' >each
		for threads in 2 5; do
			same 'cat all' "colscan -j $threads a.tup -a 'count(distinct $value)' | tuplecat --no-header"
			same 'cat each' "colscan -j $threads a.tup -g g -a 'count(distinct $value)' | tuplecat --no-header"
		done
	done
}

@test "many groups are finished alike on any number of threads" {
	awk 'BEGIN { srand(4); print "k,t,x"; for (n = 0; n < 200000; n++) printf "%d,text-%d,%.3e\n", rand() * 90000, rand() * 3, rand() }' >a.csv
	awk -F, 'NR > 1 { n[$1]++; if ($2 > most[$1]) most[$1] = $2 } END { for (k in n) if (n[k] > 1) print k "\t" n[k] "\t" most[k] }' a.csv |
		sort -n >expected
	splitlines a.csv >a.tup
	for threads in 1 2 3 5 8; do
		same 'cat expected' "colscan -j $threads a.tup -g k -a 'count(*) as n, max(t)' --having 'n > 1' | tuplecat --no-header"
		colscan -j "$threads" a.tup -g t,k -a 'sum(x), stddev(x), first(x)' | tuplecat >"$threads.tsv"
		cmp 1.tsv "$threads.tsv"
	done
}

@test "a function gives the same for a dictionary's entries as for each row, and spares the rows that are left out" {
	awk 'BEGIN { srand(5); print "s,n"; for (n = 0; n < 50000; n++) print (rand() < 0.1 ? "" : n % 7 ? "00" int(rand() * 99) : "x") "," n % 7 }' >a.csv
	splitlines a.csv -o a.parquet
	local columns="concat(s, '!'), try_cast(s as long), nullif(upper(s), 'X'), case when n > 0 then cast(s as int) end"
	same "splitlines a.csv | colscan -c \"$columns\" | tuplecat" "colscan a.parquet -c \"$columns\" | tuplecat"
	fails 1 "'x'" "colscan a.parquet -a 'sum(cast(s as int))' | tuplecat"
}

@test "--summary of a computed column does not mix its values with those of the dictionary that it reads" {
	{ echo s && yes $'0100\n0300' | head -n 10000; } >a.csv
	splitlines a.csv -o a.parquet
	local before=
	for place in 1 2 3 4 5 6 7; do
		gives "colscan -j 1 a.parquet --summary -c '$before s, length(s) as n' | tuplecat | tail -n 2 | cut -f 1,6-" \
			's\t0100\t0300\t200.0' 'n\t4\t4\t4.0'
		before+="0 as c$place, "
	done
}
