#!/usr/bin/env bats
# splitlines -F.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

# Starts a pipeline as a terminal would, in a process group of its own, with its output in `seen`.
follow() {
	setsid env --default-signal=INT bash -c "trap : INT; echo \$\$ >group; { $1; } >seen 2>said; echo \$? >status" 3>&- &
	disown
	eventually '[ -s group ] && [ -e seen ]'
}

sees() {
	local expected
	expected=$(printf '%s\n' "${@//\\t/$'\t'}")
	eventually "[ \"\$(cat seen)\" = '$expected' ]" || { cat seen said && false; }
}

press_ctrl_c() {
	kill -INT -- "-$(cat group)"
	eventually '[ -s status ]'
	[ "$(cat status)" = 0 ]
}

teardown() {
	if [ -s group ]; then kill -KILL -- "-$(cat group)" 2>/dev/null || true; fi
}

now_line() {
	printf '192.0.2.7 - - [%s] "GET / HTTP/1.1" %s 1 "-" "curl"\n' "$(date '+%d/%b/%Y:%T %z')" "$1"
}

@test "follows through rename, compression, copy-and-truncate and removal" {
	printf 'a1\nha' >app.log
	follow 'splitlines -F app.log | tuplecat'
	sees a1
	echo lf >>app.log && mv app.log app.log.1 && echo a3 >>app.log.1 && echo b1 >app.log
	sees a1 half a3 b1
	echo b2 >>app.log && mv app.log.1 app.log.2 && cp app.log app.log.1 && printf 'c%s\n' 1 2 3 >app.log && gzip app.log.[12]
	sees a1 half a3 b1 b2 c1 c2 c3
	echo c4 >>app.log && rm app.log
	sees a1 half a3 b1 b2 c1 c2 c3 c4
	echo d1 >app.log
	sees a1 half a3 b1 b2 c1 c2 c3 c4 d1
	press_ctrl_c
	[ ! -s said ]
}

@test "waits for a file that does not exist yet, and takes new files that fit a pattern" {
	follow "splitlines -F -c _file,line first.log 'day-*.log' | tuplecat --no-header"
	eventually 'grep -q waiting said'
	echo a >first.log
	sees 'first.log\ta'
	echo b >day-1.log
	sees 'first.log\ta' 'day-1.log\tb'
	press_ctrl_c
}

@test "a window is written once time has passed it, though no later line comes" {
	{ now_line 200 && now_line 200 && now_line 404; } >access.log
	follow "splitlines -F access.log | colscan --window 2s -g status | colscan -c status,count | tuplecat --no-header"
	eventually "[ \"\$(awk '{ n[\$1] += \$2 } END { print n[200], n[404] }' seen)\" = '2 1' ]"
	press_ctrl_c
}

@test "a replayed log closes its windows by its own time, and Ctrl-C writes the open one" {
	{ access_line 10:00:01 /a 200 1 && access_line 10:00:59 /a 200 1 && access_line 10:01:30 /a 200 1; } >access.log
	follow 'splitlines -F access.log | colscan --window 1m -g status | tuplecat --no-header'
	sees '2021-03-04T10:00:00Z\t200\t2'
	access_line 10:00:30 /late 500 1 >>access.log
	press_ctrl_c
	gives 'sort seen' '2021-03-04T10:00:00Z\t200\t2' '2021-03-04T10:00:00Z\t500\t1' '2021-03-04T10:01:00Z\t200\t1'
}

@test "a list in an open window keeps its order while other windows close" {
	{ access_line 10:00:01 /a 200 1 && access_line 10:01:30 /a 200 2 && access_line 10:01:31 /a 200 3; } >access.log
	follow "splitlines -F access.log | colscan --window 1m -a 'list(bytes)' | tuplecat --no-header"
	sees '2021-03-04T10:00:00Z\t[1]'
	{ access_line 10:01:20 /a 200 4 && access_line 10:02:30 /a 200 5; } >>access.log
	sees '2021-03-04T10:00:00Z\t[1]' '2021-03-04T10:01:00Z\t[2,3,4]'
	access_line 10:02:10 /a 200 6 >>access.log
	press_ctrl_c
	gives 'tail -n 1 seen' '2021-03-04T10:02:00Z\t[5,6]'
}

@test "Ctrl-C leaves a whole output file, with the last record" {
	echo '2026-03-01 10:00:00 INFO one' >app.log
	follow 'splitlines -F -c message app.log | tee stream | tuplecat -o out.csv'
	eventually '[ -s stream ]'
	sleep 0.2
	pkill -TERM -g "$(cat group)" -f '^[^ ]*( [^ ]*/)?splitlines -F'
	eventually '[ -s status ]'
	gives 'cat status out.csv' 0 message one
}

@test "two signals at once, as timeout sends them, still end the stream whole" {
	seq 3 >app.log
	follow 'splitlines -F app.log | tuplecat'
	sees 1 2 3
	local follower
	follower=$(pgrep -g "$(cat group)" -f '^[^ ]*( [^ ]*/)?splitlines -F')
	kill -STOP "$follower" && kill -TERM "$follower" && kill -HUP "$follower" && kill -CONT "$follower"
	eventually '[ -s status ]'
	gives 'cat status said' 0
}

@test "heartbeats let --merge pass a quiet log, and a pipe can be followed" {
	access_line 10:00:00 /quiet 200 1 >quiet.log
	{ access_line 09:00:00 /a 200 1 && access_line 11:00:00 /b 200 1; } >busy.log
	follow 'tuplecat --merge --no-header <(splitlines -F -c time,path quiet.log) <(tail -f busy.log | splitlines -F -c time,path)'
	sees '2021-03-04T09:00:00Z\t/a' '2021-03-04T10:00:00Z\t/quiet' '2021-03-04T11:00:00Z\t/b'
}

@test "a follower ends when its reader does" {
	seq 3 >app.log
	gives 'splitlines -F app.log | tuplecat -n 2' 1 2
}
