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
