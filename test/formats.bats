#!/usr/bin/env bats
# JSON Lines, logfmt, and the log formats other than access logs.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "leading zeros survive the way to JSON" {
	printf 'code\n00731\n52\n' >a.csv
	gives 'splitlines a.csv | tuplecat -t jsonl' '{"code":"00731"}' '{"code":52}'
}

@test "a key that first appears after 30,000 lines becomes a column" {
	{ yes '{"s":200}' | head -n 30000 && echo '{"s":500,"err":"disk"}'; } >a.jsonl
	gives "splitlines a.jsonl | tuplecat -t csv | sed -n '1,2p;\$p'" s,err 200, 500,disk
	gives "splitlines a.jsonl -o a.csv; sed -n '1,2p;\$p' a.csv" s,err 200, 500,disk
	gives "splitlines a.jsonl | colscan -g err | tuplecat --no-header" 'disk\t1' '\t30000'
}

@test "JSON comes back as it was, whatever the order of its keys" {
	printf '%s\n' '{"a":1.10,"b":"x\"y","c":{"d":[1,null]}}' '{"a":"7","c":true}' '{"b":null}' >a.jsonl
	same 'cat a.jsonl' 'splitlines a.jsonl | tuplecat -t jsonl'
	printf '%s\n' '{"a":1,"b":2}' '{ "b" : 3 , "\u0061" : 4 }' >b.jsonl
	gives 'splitlines b.jsonl | tuplecat' 'a\tb' '1\t2' '4\t3'
	gives "splitlines a.jsonl | colscan -n 1 -c 'c.d[1] as x' | tuplecat" x 1
}

@test "invalid JSON is a bad record, even in a column that nobody asked for" {
	local bad
	for bad in '{"a":1,"b":01}' '{"a":1,"b":[1,]}' '{"a":1,"b":"\q"}' '{"a":1,"b":tru}' '{"a":1,}' '{"a":1} x' '{"a":1' '7'; do
		printf '%s\n' '{"a":1,"b":1}' "$bad" '{"a":2,"b":2}' >a.jsonl
		fails 3 'a.jsonl: line 2' 'splitlines -c a a.jsonl | tuplecat'
		printed a 1 2
	done
}

@test "one top-level array of objects reads as its rows" {
	printf '[\n  {\n    "a": 1,\n    "b": "]"\n  },\n  {"a": 2}\n]\n' >a.json
	gives 'splitlines -f jsonl a.json | tuplecat -t csv' a,b '1,]' 2,
}

@test "a million distinct keys are refused" {
	seq 1000000 | sed 's/.*/{"k&":1}/' >a.jsonl
	fails 1 '10000' 'splitlines a.jsonl | tuplecat -o out.csv'
	[ ! -e out.csv ]
}

@test "logfmt: quotes, escapes, empty values and keys that come and go" {
	printf '%s\n' 'level=info msg="said \"hi\" twice" n=3' 'level=warn msg= path=/a?b=c' >a.log
	gives 'splitlines a.log | tuplecat -t csv' level,msg,n,path 'info,"said ""hi"" twice",3,' 'warn,,,/a?b=c'
}

@test "a log's escaped surrogate pair is one character" {
	printf '%s\n' 'n=1 msg="caf\u00e9\ud83d\ude00"' >a.log
	gives 'splitlines -f logfmt -c msg a.log | tuplecat --no-header' 'café😀'
}

@test "a backslash and a u without four hex digits stay as they are in a log" {
	printf '%s\n' 'n=1 path="C:\users\Ann"' >a.log
	gives "splitlines -f logfmt -c path a.log | tuplecat -t csv | grep -cF 'C:\\users\\Ann'" 1
}

@test "syslog takes its year from the file, across New Year" {
	printf 'Dec 31 23:59:58 h p: a\nJan  1 00:00:03 h p[12]: b\n' >a.log
	touch -d '2022-01-01 00:10' a.log
	gives 'splitlines a.log | tuplecat -t csv' time,host,program,pid,message \
		2021-12-31T23:59:58Z,h,p,,a 2022-01-01T00:00:03Z,h,p,12,b
	gives 'splitlines --year 2015 -c time a.log | tuplecat' time 2015-12-31T23:59:58Z 2016-01-01T00:00:03Z
}

@test "syslog in rsyslog's ISO form and RFC 5424" {
	echo '2026-03-01T10:00:00.123456+01:00 web sshd[7]: hello' >a.log
	gives 'splitlines a.log | tuplecat -t csv --no-header' 2026-03-01T09:00:00.123456Z,web,sshd,7,hello
	echo '<165>1 2026-03-01T10:00:00Z web app 9 ID47 [x a="b\]"] hello' >b.log
	gives 'splitlines -c time,host,program,pid,message b.log | tuplecat -t csv --no-header' \
		2026-03-01T10:00:00Z,web,app,9,hello
}

@test "a time without a zone follows daylight saving" {
	printf '%s\n' '2026-03-29 01:59:59 INFO a' '2026-03-29 03:00:00 INFO b' >a.log
	gives 'splitlines --tz Europe/Berlin -c time a.log | tuplecat' time 2026-03-29T00:59:59Z 2026-03-29T01:00:00Z
}

@test "an impossible date is a bad record" {
	printf '%s\n' '2026-02-28 10:00:00 INFO a' '2026-02-30 10:00:00 INFO b' '2026-03-01 10:00:00 INFO c' >a.log
	fails 3 'a.log: line 2' 'splitlines -f log4j -c message a.log | tuplecat'
	printed message a c
}

@test "a stack trace joins its log4j message" {
	printf '2026-03-01 10:00:00,123 ERROR boom\n  at a.b(C.java:1)\n2026-03-01 10:00:01,000 INFO ok\n' >a.log
	gives 'splitlines a.log | tuplecat -t jsonl' \
		'{"time":"2026-03-01T10:00:00.123Z","level":"ERROR","message":"boom\n  at a.b(C.java:1)"}' \
		'{"time":"2026-03-01T10:00:01Z","level":"INFO","message":"ok"}'
}

@test "nginx's and Apache's error logs" {
	echo '2026/03/01 10:00:00 [error] 12#12: *1 open() failed' >a.log
	echo '[Sun Mar 01 10:00:00.500000 2026] [core:warn] [pid 7] slow' >b.log
	gives 'splitlines -c time,level a.log b.log | tuplecat -t csv' time,level 2026-03-01T10:00:00Z,error \
		2026-03-01T10:00:00.500Z,warn
}

@test "NUL bytes that copy-and-truncate left do not hide the lines after them" {
	{ head -c 300000 /dev/zero && access_line 10:00:00 /a 200 1 && access_line 10:00:01 /b 200 1; } >a.log
	gives 'splitlines -c client,path a.log | tuplecat --no-header' '192.0.2.7\t/a' '192.0.2.7\t/b'
}

@test "a pasted nginx log_format, with a retried upstream" {
	cat >format <<-'END'
		log_format main '$remote_addr [$time_local] "$request" '
		                '$status urt=$upstream_response_time';
	END
	printf '192.0.2.7 [04/Mar/2021:10:00:00 +0000] "GET /a HTTP/1.1" 200 urt=%s\n' '0.004, 0.120' 0.126 - >a.log
	gives "splitlines --log-format \"\$(cat format)\" a.log | colscan -g path -a 'avg(upstream_response_time)' |
		tuplecat --no-header" '/a\t0.125'
}

@test "a pasted Apache LogFormat" {
	echo '192.0.2.7 [04/Mar/2021:10:00:00 +0100] "GET /a HTTP/1.1" 404 -' >a.log
	gives "splitlines --log-format '%h %t \\\"%r\\\" %>s %b' -c time,path,status,bytes a.log | tuplecat -t csv" \
		time,path,status,bytes 2021-03-04T09:00:00Z,/a,404,
}

@test "a pattern's named groups are columns, and a line that does not match is bad" {
	needs pcre2
	printf '%s\n' 'load took 12ms' nonsense 'save took 30ms' >a.log
	fails 3 'a.log: line 2' "splitlines --regex '^(?<job>\\S+) took (?<ms>\\d+)ms' a.log | colscan -a 'sum(ms)' | tuplecat --no-header"
	printed 42
	gives "splitlines --record-start ' took ' a.log | tuplecat -t jsonl" '{"line":"load took 12ms\nnonsense"}' \
		'{"line":"save took 30ms"}'
}

@test "container wrappers come off, and partial lines are rejoined" {
	printf '{"log":"%s","stream":"%s","time":"2026-03-01T10:00:00Z"}\n' 'a=1 ' stdout 'a=3 b=4\n' stderr 'b=2\n' stdout >docker.log
	printf '2026-03-01T10:00:00Z %s\n' 'stdout P a=1 ' 'stderr F a=3 b=4' 'stdout F b=2' >cri.log
	gives 'splitlines --unwrap docker -f logfmt docker.log | tuplecat -t csv' a,b 3,4 1,2
	gives 'splitlines --unwrap cri -f logfmt cri.log | tuplecat -t csv' a,b 3,4 1,2
}

@test "PigStorage text with nested values reads and writes" {
	printf '1\t(2,x)\t{(3),(4)}\t[k#5]\n' >a.pig
	local read="splitlines -f pig --schema 'a:int,t:tuple(n:int,s:chararray),b:bag{(n:int)},m:map[int]' a.pig"
	gives "$read | tuplecat -t jsonl" '{"a":1,"t":{"n":2,"s":"x"},"b":[{"n":3},{"n":4}],"m":{"k":5}}'
	same 'cat a.pig' "$read | tuplecat -t pig"
}

@test "epochs and strptime codes give the time" {
	printf 'at,n\n1772359200500,1\n' >a.csv
	gives 'splitlines --time at --time-format epoch_ms a.csv | tuplecat -t csv' at,n 2026-03-01T10:00:00.500Z,1
	printf 'at,n\n01.03.2026 10:00,1\n' >b.csv
	gives "splitlines --time at --time-format '%d.%m.%Y %H:%M' b.csv | tuplecat -t csv" at,n 2026-03-01T10:00:00Z,1
	printf '{"ts":1772359200.25}\n' >c.jsonl
	gives 'splitlines c.jsonl | colscan --window 1h | tuplecat --no-header' '2026-03-01T10:00:00Z\t1'
}

@test "every format's splits add up, at any chunk size" {
	local format
	for format in jsonl logfmt syslog log4j; do
		generate "$format" 3000 >a.log
		gives "splitlines --describe a.log | grep -cw $format" 1
		same "splitlines -j 1 -c '*,_line' a.log | tuplecat -t jsonl" \
			"for k in \$(seq 23); do TUPLEKIT_CHUNK_SIZE=700 splitlines -c '*,_line' --split \$k/23 a.log; done | tuplecat -t jsonl"
	done
}

@test "operands of different formats are an error that names -f" {
	access_line 10:00:00 /a 200 1 >a.log
	echo 'Jan  1 00:00:03 h p: b' >b.log
	fails 2 ' -f' 'splitlines a.log b.log | tuplecat'
}

@test "logs that only look like syslog or have a comma after the time" {
	echo '2026-03-01 10:00:00.123 UTC [77] LOG:  checkpoint starting' >postgres.log
	gives 'splitlines --describe postgres.log | head -n 1' 'postgres.log: lines'
	echo '2016-09-28 04:30:30, Info   CBS Loaded' >windows.log
	gives 'splitlines -c level,message windows.log | tuplecat --no-header' 'Info\tCBS Loaded'
}

@test "a container's line with invalid nested JSON is a bad record" {
	printf '%s\n' '{"log":"a\n","attrs":{"k":[1]}}' '{"log":"b\n","attrs":{"k":}}' >a.log
	fails 3 'line 2' 'splitlines --unwrap docker -f lines a.log | tuplecat'
	printed a
}
