#!/usr/bin/env bats
# splitlines --since and --until.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "lines out of order are sliced exactly, and --until is exclusive" {
	{ access_line 10:01:02 /a 200 1 && access_line 10:00:58 /b 200 1 && access_line 10:01:00 /c 200 1; } >a.log
	gives 'splitlines --until 2021-03-04T10:01:00 -c path a.log | tuplecat' path /b
	gives "splitlines --since '2021-03-04 11:01' --tz Europe/Berlin a.log | colscan -c path | tuplecat" path /a /c
}

@test "every format's slice is what a filter on its time gives" {
	local format from=2026-03-01T00:01:00Z to=2026-03-01T00:02:30Z
	for format in access csv jsonl logfmt syslog log4j; do
		generate "$format" 5000 >a.log
		local read="splitlines -f $format --year 2026 a.log"
		if [ "$format" = csv ]; then read="$read --time time"; fi
		same "$read -c '*,_line' | colscan -w \"time >= timestamp '$from' and time < timestamp '$to'\" -c _line | tuplecat --no-header" \
			"TUPLEKIT_CHUNK_SIZE=3000 $read --since $from --until $to -c _line | tuplecat --no-header"
	done
}

@test "spans ago, today and yesterday" {
	local now
	now=$(date +%s)
	printf '{"ts":%s,"n":%s}\n' $((now - 3 * 86400)) 1 $((now - 3 * 3600)) 2 $((now + 600)) 3 >a.jsonl
	gives 'splitlines --since 2h -c n a.jsonl | tuplecat' n 3
	gives 'splitlines --since 4d --until yesterday -c n a.jsonl | tuplecat' n 1
	gives 'splitlines --since today a.jsonl | colscan -a "max(n) as n" | tuplecat' n 3
}

@test "a record without a readable time is bad, and a format without one is a usage error" {
	printf '%s\n' '{"n":1}' '{"n":2,"time":"soon"}' '{"n":3,"time":"2026-03-01"}' >a.jsonl
	fails 3 '2 bad records' 'splitlines --since 2026-01-01 -c n a.jsonl | tuplecat'
	printed n 3
	printf 'at\n2026-03-01\n' >a.csv
	fails 2 --time 'splitlines --since 2h a.csv | tuplecat'
	fails 2 "'soon'" 'splitlines --since soon a.jsonl | tuplecat'
	fails 2 later 'splitlines --since 1h --until 2h a.jsonl | tuplecat'
}

# Prints COUNT seeded windows within the day of a generated log, as options.
windows() {
	awk -v count="$1" 'BEGIN {
		srand(7)
		for (; count > 0; count--) {
			from = int(rand() * 1200); to = from + int(rand() ^ 3 * 200)
			printf "--since 2026-03-01T%02d:%02d:00.%dZ --until 2026-03-01T%02d:%02d:00.9Z\n", from / 60, from % 60, count % 2 * 5, to / 60, to % 60
		}
	}'
}

# skips COMMAND: by its --stats, it skipped more bytes than it read.
skips() {
	attempt "$1 --stats >/dev/null"
	awk '{ exit !($9 > $5) }' "$err" || complain 'expected it to skip most' "$1"
}

@test "--sorted keeps a line that is a little late" {
	{ access_line 10:01:02 /a 200 1 && access_line 10:00:58 /b 200 1 && access_line 10:01:03 /c 200 1; } >a.log
	gives 'TUPLEKIT_CHUNK_SIZE=1 splitlines --sorted --until 2021-03-04T10:01:00 -c path a.log | tuplecat' path /b
}

@test "random windows give the same rows by scan, bisection and index" {
	local file window
	for file in access.log log4j.log.gz syslog.log.bz2 jsonl.log.xz logfmt.log csv.log; do
		generate "${file%%.*}" 20000 >"${file%%.*}.log"
		[[ $file = *.log ]] || tcompress -1 "${file%%.*}.log" -o "$file"
	done
	gzip -k log4j.log -S .gzip csv.log
	{ head -c 1000000 access.log | gzip && head -c 1000 /dev/zero && tail -c +1000001 access.log | gzip -1; } >access.log.gz
	for file in access.log access.log.gz log4j.log.gz log4j.log.gzip syslog.log.bz2 jsonl.log.xz logfmt.log csv.log csv.log.gzip; do
		local read="splitlines --year 2026 -f ${file%%.*} $file"
		if [[ $file = csv* ]]; then read="$read --time time"; fi
		gives "XDG_CACHE_HOME=indexes $read --index"
		while read -r window; do
			same "$read $window | tuplecat" "$read $window --sorted=10s | tuplecat"
			same "$read $window -c '*,_line,_offset' | tuplecat" "XDG_CACHE_HOME=indexes $read $window -c '*,_line,_offset' | tuplecat"
		done < <(windows 6)
		same "$read | tuplecat" "XDG_CACHE_HOME=indexes $read -j 3 | tuplecat"
		skips "XDG_CACHE_HOME=indexes $read --since 2026-03-01T05:00:00Z --until 2026-03-01T05:10:00Z"
	done
	skips 'splitlines --sorted=10s access.log --since 2026-03-01T05:00:00Z --until 2026-03-01T05:10:00Z'
	skips 'splitlines --sorted=10s log4j.log.gz --since 2026-03-01T23:00:00Z'
}

@test "--sorted splits add up, and a false promise is not believed quietly" {
	generate access 20000 >a.log
	local window='--since 2026-03-01T05:00:00Z --until 2026-03-01T07:00:00Z -c _raw'
	same "splitlines $window a.log | tuplecat" "for k in 1 2 3 4 5; do splitlines $window --sorted=10s --split \$k/5 a.log; done | tuplecat"
	tac a.log >backwards.log
	same "splitlines $window backwards.log | tuplecat" "splitlines $window --sorted=10s backwards.log | tuplecat"
	awk 'NR == 1 { first = $0 } { print } /2026:06:00:/ { print first }' a.log >late.log
	fails 3 'out of order' "splitlines $window --sorted=10s late.log | tuplecat"
	fails 2 --sorted 'splitlines --sorted=soon a.log | tuplecat'
}

@test "an index serves any order of lines, and still reports bad records" {
	generate access 20000 | awk '{ print } NR == 9000 { print "junk" }' >sorted.log
	{ tail -n +15001 sorted.log && head -n 15000 sorted.log | tac; } | gzip >a.log.gz
	local slice='splitlines --since 2026-03-01T01:00:00Z --until 2026-03-01T01:30:00Z a.log.gz'
	fails 3 'line 11001: ' "$slice | tuplecat"
	mv "$out" scanned
	gives 'splitlines --index a.log.gz'
	fails 3 'line 11001: ' "$slice | tuplecat"
	cmp scanned "$out"
	skips "$slice --bad skip"
}

@test "an index is small and private, survives a rename and growth, and never a change" {
	generate access 30000 >all.log
	head -n 20000 all.log >a.log
	gzip -k a.log
	gives 'splitlines --index a.log a.log.gz'
	gives "find $XDG_CACHE_HOME/tuplekit -printf '%m\n'" 700 600 600
	[ "$(cat "$XDG_CACHE_HOME"/tuplekit/* | wc -c)" -lt $(($(wc -c <a.log) / 50)) ]
	local slice='splitlines --since 2026-03-01T12:00:00Z --until 2026-03-01T15:00:00Z -c _line,path'
	mv a.log b.log && mv a.log.gz b.log.gz
	skips "$slice b.log.gz"
	tail -n +20001 all.log >>b.log
	same "$slice all.log | tuplecat" "$slice b.log | tuplecat"
	skips "$slice b.log"
	attempt 'splitlines --index --stats b.log'
	awk '{ exit !($3 > 9999 && $3 < 11000) }' "$err"
	same "$slice all.log | tuplecat" "$slice b.log | tuplecat"

	touch -r b.log stamp
	printf ':13:00:00' | dd of=b.log bs=1 conv=notrunc status=none seek="$(grep -bo -m 1 ':02:00:' b.log | cut -d: -f1)"
	touch -r stamp b.log
	same "XDG_CACHE_HOME=none $slice b.log | tuplecat" "$slice b.log | tuplecat"
	rm b.log.gz
	gives "splitlines --index b.log && ls $XDG_CACHE_HOME/tuplekit | wc -l" 1
}

@test "an index is for its own time options, and a damaged one is passed over" {
	generate syslog 20000 | gzip >a.log.gz
	touch -d 2026-03-02 a.log.gz
	gives 'splitlines --index a.log.gz'
	local slice='splitlines --since 2026-03-01T05:00:00Z --until 2026-03-01T05:10:00Z a.log.gz' index at
	same "XDG_CACHE_HOME=none $slice --tz +03:00 | tuplecat" "$slice --tz +03:00 | tuplecat"
	index=$(echo "$XDG_CACHE_HOME"/tuplekit/*)
	cp "$index" sound
	for at in $(seq 0 997 "$(wc -c <sound)"); do
		cp sound "$index"
		printf '\377\001' | dd of="$index" bs=1 seek="$at" conv=notrunc status=none
		same "XDG_CACHE_HOME=none $slice | tuplecat" "$slice | tuplecat"
	done
	cp sound "$index"
	touch -d 2027-03-02 a.log.gz
	same "XDG_CACHE_HOME=none ${slice//2026/2027} | tuplecat" "${slice//2026/2027} | tuplecat"
}

@test "lines outside the bounds hide no late line or bad record, and may be truncated meanwhile" {
	generate access 100000 | awk '{ print } NR == 70000 { print "junk" } NR == 90000 { print first } NR == 1 { first = $0 }' >a.log
	local slice='splitlines --until 2026-03-01T00:01:00Z -c _offset,_raw'
	fails 3 'line 70001: ' "cat a.log | $slice | tuplecat"
	mv "$out" piped
	fails 3 'line 70001: ' "$slice a.log | tuplecat"
	cmp piped "$out"
	for delay in 1 2 3 4 5 6; do
		cp a.log b.log
		gives "$slice --bad skip b.log >/dev/null & sleep 0.00$delay; : >b.log; wait \$!"
	done
}

@test "every spelling of a line's start and of an ISO time is sliced by its own time" {
	local start time window='--since 2021-03-04T10:00:00Z --until 2021-03-04T10:00:01Z'
	for start in '::1 - -' '192.168.100.200 - -' '2001:db8::aaaa:1 - -' '2001:db8:aaaa:bbbb::1 - -' '10.0.0.1 - ann'; do
		printf '%s [04/Mar/2021:%s +0000] "GET / HTTP/1.1" 200 %s\n' "$start" 09:59:59 0 "$start" 10:00:00 1 "$start" 10:00:01 0
	done >a.log
	gives "splitlines $window a.log | colscan -g bytes | tuplecat --no-header" '1\t5'
	for time in 09:59:59Z 09:59:59.999999999Z 10:00:00Z 10:00:00.5Z 10:00:00.12345678Z 11:00:00+01:00 10:00:00+01:00 10:00:01Z; do
		printf '{"time":"2021-03-%sT%s"}\n' 04 "$time" 04 "$time" 05 "$time"
	done >a.jsonl
	gives "splitlines $window a.jsonl | colscan -a 'count(*), count(distinct time)' | tuplecat --no-header" '8\t4'
	printf '{"time":"2021-03-04T%s"}\n' 09:00:00Z 09:00:00.xZ 25:00:00Z >b.jsonl
	fails 3 '2 bad records' "splitlines $window b.jsonl | tuplecat"
}

@test "of two time keys in a record, the last counts, as in its column" {
	local early=2026-03-01T01:00:00Z late=2026-03-01T05:00:00Z
	printf '{"time":"%s","n":%d,"time":"%s"}\n' $early 1 $late $late 2 $early >a.jsonl
	printf 'time=%s n=%d time=%s\n' $early 1 $late $late 2 $early >a.log
	gives 'splitlines --since 2026-03-01T04:00Z a.jsonl | tuplecat --no-header' "$late\t1"
	gives 'splitlines --until 2026-03-01T04:00Z -f logfmt a.log | tuplecat --no-header' "$early\t2"
}

@test "text that only looks like the time's key does not decide the slice" {
	local early=2026-03-01T01:00:00Z late=2026-03-01T05:00:00Z shape
	for shape in '"time":"@","a":{"time":"#"}' '"a":{"b":1,"time":"#"},"time":"@"' '"a":"{" , "time" : "@"' \
		'"time":"@","a":",\"time\":\"#\""' '"time":"@","a":["time"]' '"time":"@","uptime":"#"' '"time":"@","a\"time":"#"'; do
		shape="{${shape//@/$late}}"
		printf '%s\n' "${shape//#/$early}"
	done >a.jsonl
	for shape in 'time=@ a="b time=# c"' 'a="b time=#" time="@"' 'time=@ up_time=#' 'time=@ a.time=#' 'a=b"c time=@ d=time=#'; do
		shape=${shape//@/$late}
		printf '%s\n' "${shape//#/$early}"
	done >a.log
	same 'cat a.jsonl' 'splitlines --since 2026-03-01T04:00Z -c _raw a.jsonl | tuplecat'
	same 'cat a.log' 'splitlines --since 2026-03-01T04:00Z -c _raw -f logfmt a.log | tuplecat'
	printf '{"a":{"b":1,"time":"%s"}}\n' $early >>a.jsonl
	fails 3 'line 8: it has no readable time' 'splitlines --since 2026-03-01T04:00Z a.jsonl | tuplecat'
}

@test "a stamp that differs from the last in one byte is read afresh" {
	local line at
	line=$(access_line 10:00:00 / 200 1)
	for at in $(seq 15 43); do
		printf '%s\n' "$line" "${line:0:at}1${line:at+1}" "$line" "${line:0:at}:${line:at+1}"
	done >a.log
	same "splitlines --bad keep -c _raw,time a.log | colscan -w \"time is null or time > '2021-03-04 10:00:00'\" -c _raw | tuplecat" \
		'splitlines --bad keep --since 2021-03-04T10:00:01Z -c _raw,time a.log | colscan -c _raw | tuplecat'
}
