#!/usr/bin/env bats
# tuplecat: Parquet, --route and --merge.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "an untyped column gets the first type that holds every value" {
	cat >a.csv <<-'END'
		long,dec,dbl,bool,day,at,wall,zero,plus,huge,mixed,none
		1,1,1,true,2026-03-01,2026-03-01T10:00:00Z,2026-03-01,00731,+1,1e400,2026-03-01T10:00:00Z,
		-9223372036854775808,0.25,1e300,FALSE,0001-01-01,9999-01-01T00:00:00.5+01:00,2026-03-01 10:00:00,52,2,2,2026-03-01 10:00:00,
	END
	gives 'splitlines a.csv -o a.parquet; colscan a.parquet -c long,dec,dbl,bool,day,at,wall | tuplecat -t csv --no-header' \
		1,1.00,1.0,true,2026-03-01,2026-03-01T10:00:00Z,2026-03-01T00:00:00 \
		-9223372036854775808,0.25,1e+300,false,0001-01-01,9998-12-31T23:00:00.500Z,2026-03-01T10:00:00
	gives 'colscan a.parquet -c zero,plus,huge,mixed,none | tuplecat -t jsonl | head -n 1' \
		'{"zero":"00731","plus":"+1","huge":"1e400","mixed":"2026-03-01T10:00:00Z","none":null}'
}

@test "a value on the last row still changes the type, also into a pipe" {
	{ echo ms && yes 4 | head -n 30000 && echo 0.25; } >a.csv
	gives "splitlines a.csv | tuplecat -t parquet | cat >a.parquet; colscan a.parquet -a 'sum(ms)' | tuplecat --no-header" 120000.25
	{ yes '{"s":200}' | head -n 30000 && echo '{"s":500,"err":"disk"}'; } >a.jsonl
	gives 'splitlines a.jsonl -o b.parquet; colscan b.parquet -g err | tuplecat --no-header' 'disk\t1' '\t30000'
}

@test "several row groups come back as they went, and are skipped by their statistics" {
	generate csv 100000 >a.csv
	local columns=id,time,client,path,status,agent
	same "splitlines -c $columns a.csv | tuplecat" "splitlines a.csv -o a.parquet; colscan a.parquet -c $columns | tuplecat"
	{ echo id && seq 1200000; } >b.csv
	gives "splitlines b.csv -o b.parquet; colscan --stats b.parquet -w 'id = 1100000' 2>stats | tuplecat" id 1100000
	grep -q 'read 20000 rows.* skipped [1-9]' stats
}

@test "row groups that were encoded before a column's type changed are encoded again" {
	awk -v OFS=, 'BEGIN {
		print "zero,scale,big,day,empty,word"
		for (n = 0; n < 1100000; n++)
			print n == 1099999 ? "007" : n % 9, n == 700000 ? 0.125 : n % 5 ".5", n == 600000 ? "1e300" : n % 3,
				n == 1000000 ? "2026-01-01 10:00" : "2026-01-01", n == 1050000 ? 7 : "", n == 400000 ? "x" : "1.50"
	}' >a.csv
	splitlines a.csv | tuplecat -t parquet >a.parquet
	same 'splitlines -c zero,empty,word a.csv | tuplecat' 'colscan -c zero,empty,word a.parquet | tuplecat'
	gives "colscan a.parquet -a 'sum(scale), sum(big), max(day), count(day)' | tuplecat --no-header" \
		'2749999.625\t1e+300\t2026-01-01T10:00:00\t1100000'
	# --route settles the types before it encodes anything.
	same "splitlines a.csv | tuplecat --route b.parquet; colscan b.parquet | tuplecat -t jsonl" 'colscan a.parquet | tuplecat -t jsonl'
}

@test "a later stream in a pipe may widen, add and drop Parquet's columns" {
	yes '{"n":1,"s":"a","b":"é","r":{"x":1}}' | head -n 300000 | splitlines -f jsonl --schema 'n:int,s:string,b:string,r:struct<x:int>' >a.tup
	echo '{"n":0.5,"s":7,"b":"z","r":{"y":"q"},"new":2}' | splitlines -f jsonl --schema 'n:decimal(3,1),b:bytes,r:struct<y:string>' >b.tup
	cat a.tup b.tup a.tup | tuplecat -o piped.parquet
	tuplecat a.tup b.tup a.tup -o named.parquet
	same 'colscan named.parquet | tuplecat -t jsonl' 'colscan piped.parquet | tuplecat -t jsonl'
	gives "colscan piped.parquet -g 'n, s, r.x, r.y, new' | tuplecat --no-header" '0.5\t7\t\tq\t2\t1' '1.0\ta\t1\t\t\t600000'
}

@test "text that was escaped for Parquet does not pass for bytes" {
	{ echo b && yes $'caf\xe9 au lait' | head -n 600000; } | splitlines -f csv --schema b:string >a.tup
	printf 'b\nx\n' | splitlines -f csv --schema b:bytes >b.tup
	fails 1 'name the streams as operands' 'cat a.tup b.tup | tuplecat -o a.parquet'
	same 'tuplecat a.tup b.tup' 'tuplecat a.tup b.tup -t parquet | colscan | tuplecat'
}

@test "Bloom filters on request" {
	needs xxhash
	{ echo k && seq 1 2 9999; } >a.csv
	gives "splitlines a.csv | tuplecat --bloom k -o a.parquet; colscan a.parquet -w 'k = 5001' | tuplecat" k 5001
	gives "colscan --describe a.parquet | grep -ci bloom" 1
	fails 2 "'kk'" 'splitlines a.csv | tuplecat --bloom kk -o b.parquet'
}

@test "--schema-from pins types and order, keeps new columns, and refuses what does not fit" {
	printf 'code,ms,gone\nx1,0.25,1\n' >old.csv
	printf 'new,ms,code\ny,4,52\n' >new.csv
	printf 'ms\n0.125\n' >fine.csv
	splitlines old.csv -o old.parquet
	gives 'splitlines new.csv | tuplecat --schema-from old.parquet -o new.parquet; colscan new.parquet | tuplecat -t jsonl' \
		'{"code":"52","ms":4.00,"gone":null,"new":"y"}'
	fails 1 'cannot hold 0.125' 'splitlines fine.csv | tuplecat --schema-from old.parquet -o fine.parquet'
	[ ! -e fine.parquet ]
}

@test "Parquet of no rows keeps its columns, and bytes that are not UTF-8 are escaped" {
	gives "echo a,b | splitlines -f csv -o a.parquet; colscan a.parquet | tuplecat" 'a\tb'
	printf 'a\nca\xe9\n' >b.csv
	fails 0 --encoding 'splitlines b.csv -o b.parquet; colscan b.parquet | tuplecat -t lines'
	printed 'ca\xe9'
}

@test "routed Parquet files share a schema and read back as partitions" {
	printf 'k,v\na,1\nb/c,0.5\n,2\na,3\n' >a.csv
	gives "splitlines a.csv | tuplecat --route 'out/k={k}/part.parquet'; find out -type f | sort" \
		out/k=__HIVE_DEFAULT_PARTITION__/part.parquet out/k=a/part.parquet out/k=b%2fc/part.parquet
	gives 'colscan --check out; colscan out -c k,v -s v | tuplecat -t csv' k,v b/c,0.5 a,1.0 ,2.0 a,3.0
}

@test "no value climbs out of its folder" {
	printf '{"k":"%s"}\n' .. ../x /etc '' .hidden >a.jsonl
	mkdir in
	gives "cd in; splitlines ../a.jsonl | tuplecat --route '{k}/a.csv'; cd ..; find . -name a.csv | sort" \
		./in/%2e.%2fx/a.csv ./in/%2e./a.csv ./in/%2ehidden/a.csv ./in/%2fetc/a.csv ./in/__HIVE_DEFAULT_PARTITION__/a.csv
}

@test "--route replaces nothing without --force, and writes nothing if its input fails" {
	printf 'k\na\nb\n' >a.csv
	mkdir out
	echo old >out/b.csv
	chmod 600 out/b.csv
	fails 1 --force "splitlines a.csv | tuplecat --route 'out/{k}.csv'"
	fails 1 'cut short' "splitlines a.csv | head -c -40 | tuplecat --force --route 'out/{k}.csv'"
	gives 'ls -A out; cat out/b.csv' b.csv old
	gives "splitlines a.csv | tuplecat --force --route 'out/{k}.csv'; cat out/*; stat -c %a out/b.csv" k a k b 600
	gives "for i in 1 2; do splitlines a.csv | tuplecat --route 'new/{unique}.csv'; done; cat new/*" k a b k a b
	fails 2 "'kk'" "splitlines a.csv | tuplecat --route 'out/{kk}.csv'"
}

@test "many more targets than open files" {
	{ echo k,v && seq 30000 | awk '{ print $1 % 600 "," $1 }'; } >a.csv
	gives "ulimit -n 64; splitlines a.csv | tuplecat --route 'out/{k}.csv.gz'; find out -type f | wc -l" 600
	same "splitlines a.csv | colscan -s 'k, v' | tuplecat" "splitlines out/* | colscan -s 'k, v' | tuplecat"
}

@test "--merge interleaves by time, with each stream's own time column" {
	printf '{"ts":%s,"n":%s}\n' 1772359200 1 1772359202 3 1772359202 4 >a.jsonl
	printf 'time=2026-03-01T%s n=%s\n' 11:00:01+01:00 2 10:00:02Z 5 10:00:09Z 6 >b.log
	gives 'tuplecat --merge -t tuples <(splitlines a.jsonl) <(splitlines b.log) | colscan -c n | tuplecat' n 1 2 3 4 5 6
	printf 'n\n1\n' >c.csv
	fails 2 --time 'tuplecat --merge <(splitlines a.jsonl) <(splitlines c.csv)'
}

@test "merged streams are a stable sort of them all" {
	local seed
	for seed in 1 2 3 4 5; do generate access 9000 "$seed" | splitlines | colscan -s time -o "$seed.tup"; done
	same 'colscan -s time ./*.tup | tuplecat' 'tuplecat --merge ./*.tup'
	head -c -40 5.tup >cut.tup
	fails 1 'cut short' 'tuplecat --merge 1.tup cut.tup -o out.csv'
	[ ! -e out.csv ]
}

@test "awkward text survives each format that can hold it" {
	local seed format
	for seed in 1 2 3 4; do
		awk -v seed="$seed" 'BEGIN {
			srand(seed)
			count = split("a|,|\"\"|\t|\n|\r\n|\\|\\n| |=|é|日本|007|1.10|-5|true|{|;", pieces, "|")
			print "id,x,y"
			for (row = 0; row < 3000; row++) {
				printf "%d", row
				for (column = 0; column < 2; column++) {
					text = ""
					for (left = int(rand() * 4); left > 0; left--) text = text pieces[1 + int(rand() * count)]
					printf text == "" ? "," : ",\"%s\"", text
				}
				print ""
			}
		}' | splitlines -f csv -o a.tup
		for format in csv 'tsv --unescape' jsonl; do
			same 'tuplecat -t csv a.tup' "tuplecat -t ${format% *} a.tup | splitlines -f $format | tuplecat -t csv"
		done
		same 'tuplecat -t csv a.tup' 'tuplecat -t json a.tup | splitlines -f jsonl | tuplecat -t csv'
		same 'tuplecat -t csv a.tup' 'tuplecat a.tup -o a.parquet; colscan a.parquet | tuplecat -t csv'
	done
}

@test "random typed and nested tuples survive each format that can hold them" {
	local seed format schema read
	for seed in $(seq 12); do
		for format in tuples parquet jsonl json csv tsv pig; do
			# PigStorage has no escapes, and cannot tell an empty list from a list of one null.
			awk -v seed="$seed" -v rows=300 -v plain="$([ $format = pig ] && echo 1)" -v flat="$([ $format = pig ] && echo 1)" \
				-f "$BATS_TEST_DIRNAME/random_rows.awk" >rows
			schema=$(head -n 1 rows)
			splitlines -f jsonl --skip 1 --schema "$schema" rows -o rows.tup
			case $format in
			tuples | parquet) read=colscan ;;
			tsv) read="splitlines -f tsv --unescape --schema '$schema'" ;;
			*) read="splitlines -f ${format/%json/jsonl} --schema '$schema'" ;;
			esac
			same 'tuplecat -t jsonl rows.tup' "tuplecat -t $format rows.tup | $read | tuplecat -t jsonl"
		done
	done
}

@test "a signal while routed files are written leaves none of them" {
	{ echo n && seq 20000; } | splitlines -f csv -o many.tup
	tuplecat many.tup --route 'out/{n}.csv' 3>&- &
	eventually 'ls -A out 2>/dev/null | grep -q .'
	kill $!
	wait $! || code=$?
	[ "$code" -eq 143 ]
	gives 'ls -A out'
}

@test "a wide table with nested columns comes back from Parquet" {
	awk 'BEGIN {
		for (n = 0; n < 3000; n++)
			for (c = 0; c < 130; c++) {
				value = c % 48 == 0 ? "{\"a\":" n ",\"b\":[" c "]}" : c % 3 ? (n * c) % (c + 7) : "\"v" n % c "\""
				printf "%s\"c%d\":%s%s", c ? "," : "{", c, value, c == 129 ? "}\n" : ""
			}
	}' >a.jsonl
	local type='struct<a:long,b:list<int>>'
	splitlines --schema "c0:$type,c48:$type,c96:$type" a.jsonl -o a.parquet
	same 'cat a.jsonl' 'colscan a.parquet | tuplecat -t jsonl'
}

@test "short texts that differ only in trailing NULs stay apart in a Parquet dictionary" {
	for _ in $(seq 20); do printf 'a\na\0\na\0\0\n\0\n\na\0\0\0\0\0\0\0\na\0\0\0\0\0\0\0\0\n'; done >a.txt
	same 'cat a.txt' 'splitlines -f lines a.txt | tuplecat -t parquet | colscan | tuplecat'
}

@test "keys that keep appearing do not cut Parquet into small row groups" {
	awk 'BEGIN { for (n = 0; n < 60000; n++) printf "{\"id\":%d,\"s\":\"w%d\",\"k%d\":%d}\n", n, n, n / 400, n }' >a.jsonl
	splitlines a.jsonl -o a.parquet
	gives "colscan --describe a.parquet | grep -c '^row group'" 1
	same 'splitlines a.jsonl | tuplecat' 'colscan a.parquet | tuplecat'
}

@test "many columns with Bloom filters are encoded again in little memory" {
	needs xxhash
	[ -z "${SANITIZED:-}" ] || skip 'sanitizers need memory of their own'
	awk 'BEGIN {
		for (n = -1; n < 300000; n++)
			for (c = 0; c < 30; c++) printf "%s%s", n < 0 ? "c" c : n == 30000 ? 0.5 : n, c == 29 ? "\n" : ","
	}' | splitlines -f csv -o a.tup
	/usr/bin/time -f %M -o peak tuplecat -j 2 --bloom "$(seq -s, -f c%g 0 29)" a.tup -o a.parquet
	[ "$(cat peak)" -lt 65536 ]
	gives "colscan a.parquet -w 'c0 = 0.5 or c29 = 299999' -c c15 | tuplecat --no-header" 0.5 299999.0
}

@test "a late record with many keys does not widen the rows that wait for Parquet" {
	[ -z "${SANITIZED:-}" ] || skip 'sanitizers need memory of their own'
	{ echo id && seq 200000; } | splitlines -f csv -o a.tup
	{ seq -s, -f k%g 1500 && seq -s, 1500; } | splitlines -f csv -o b.tup
	cat a.tup b.tup | /usr/bin/time -f %M -o peak tuplecat -j 2 -o a.parquet
	[ "$(cat peak)" -lt 65536 ]
	gives "colscan a.parquet -a 'count(*), count(id), sum(k1500)' | tuplecat --no-header" '200001\t200000\t1500'
}

@test "--route takes names as long as the filesystem does" {
	local long
	long=$(printf 'x%.0s' {1..247})
	printf 'k\na%s\nb%s\n' "$long" "$long" >a.csv
	gives "splitlines a.csv | tuplecat --route 'out/{k}.csv.gz'; gzip -dc out/*" k "a$long" k "b$long"
}

@test "among short whole numbers, any other value keeps its meaning in Parquet" {
	local odd
	for odd in 0:0 07:'"07"' 00:'"00"' -5:-5 +5:'"+5"' 12345678:12345678 123456789:123456789 1x:'"1x"' 2.5:2.5; do
		# The filler puts the last row past those that a row group's types are first chosen from.
		{ echo n,filler && yes "4321,$(printf %0200d 0)" | head -n 30000 && echo "${odd%:*},0"; } | splitlines -f csv -o a.parquet
		gives 'colscan -c n a.parquet | tuplecat -t jsonl | tail -n 1' "{\"n\":${odd#*:}}"
	done
}

@test "--route keeps each file's rows in order, as its share of a batch grows and shrinks" {
	awk 'BEGIN { srand(12); print "k,n,text"
		for (n = 0; n < 200000; n++) printf "%d,%d,%s\n", (rand() < 0.6 ? int(n / 9000) % 4 : rand() * 150), n, n % 17 ? sprintf("%090d", n) : "" }' >a.csv
	gives "splitlines a.csv | tuplecat --no-header --route 'out/{k}.csv'"
	same 'sed 1d a.csv | sort -s -t , -k 1,1n' "cat \$(seq -f out/%g.csv 0 149)"
}
