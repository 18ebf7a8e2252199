#!/usr/bin/env bats
# splitlines --state and --commit.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

# news LINE...: a run gives these lines, and is committed. $logs are its operands and options.
news() {
	gives "splitlines --state s ${logs:-app.log} | tuplecat --no-header && splitlines --state s --commit" "$@"
}

@test "a run gives what came after the last commit" {
	printf 'a1\na2\n' >app.log
	gives 'splitlines --state s app.log | tuplecat' a1 a2
	news a1 a2
	news
	echo a3 >>app.log
	logs='-c _line,_offset,line app.log' news '3\t6\ta3'
	fails 1 'nothing to commit' 'splitlines --state s --commit'
}

@test "a log that had no file at the last run is still followed into its rotations" {
	: >app.log
	news
	mv app.log app.log.1
	news
	news
	mv app.log.1 app.log.2 && echo a >app.log.1 && echo b >app.log
	news a b

	local logs="'day-*.log'"
	news
	echo c >day-1.log.1 && echo d >day-1.log
	news c d
}

@test "a file that logrotate set aside to create the new one is read" {
	echo a >app.log
	news a
	mv app.log app.log.1 && echo b >app.log-2027010210.backup && echo other >app.log.backup && echo c >app.log
	news b c
}

@test "copy-and-truncate, with the new file longer than the old" {
	printf 'a1\na2\n' >app.log
	news a1 a2
	echo a3 >>app.log
	cp app.log app.log.1
	printf 'b%s\n' 1 2 3 4 >app.log
	news a3 b1 b2 b3 b4
	news
}

@test "several rotations between runs, by number, date and extension, compressed or not" {
	local names
	for names in 'app.log.3.gz app.log.2.gz app.log.1' 'app.log-20270101.xz app.log-20270102.bz2 app.log-20270103' \
		'app.3.log app.2.log app.1.log' 'app-2027-01-01.0.log.gz app-2027-01-01.1.log app-2027-01-02.0.log'; do
		rm -f app* s
		echo old >app.log.9
		echo other >app-1.log
		echo a1 >app.log
		news a1
		local name number=0
		for name in $names; do
			echo "b$((++number))" >>app.log
			case $name in
			*.gz) gzip <app.log >"$name" ;;
			*.xz) xz <app.log >"$name" ;;
			*.bz2) bzip2 <app.log >"$name" ;;
			*) cp app.log "$name" ;;
			esac
			rm app.log
		done
		echo c >app.log
		echo more >>app-1.log
		news b1 b2 b3 c
		gzip app.log.9
		news
	done
}

@test "files that begin with the same lines are told apart" {
	seq 2000 >banner
	cp banner app.log
	splitlines --state s app.log >/dev/null && splitlines --state s --commit
	echo a >>app.log
	cp app.log app.log.1
	{ cat banner && echo b; } >app.log
	same 'echo a; cat banner; echo b' 'splitlines --state s app.log | tuplecat && splitlines --state s --commit'
	mv app.log.1 app.log.2 && mv app.log app.log.1 && gzip app.log.1
	{ cat banner && echo b && echo c; } >app.log
	same 'cat app.log' 'splitlines --state s app.log | tuplecat'
}

@test "a copy is not read twice, nor a file that is still being compressed" {
	printf 'a1\na2\n' >app.log
	news a1 a2
	echo a3 >>app.log
	cp app.log app.log.1
	echo a4 >>app.log
	news a3 a4
	mv app.log.1 app.log.2 && mv app.log app.log.1
	echo a5 >>app.log.1
	gzip <app.log.1 | head -c 20 >app.log.1.gz
	echo b1 >app.log
	news a5 b1
	gzip -f app.log.1
	news
}

@test "a half-written line waits, until its writer has moved on" {
	printf 'a1\nha' >app.log
	news a1
	printf 'lf\ncut' >>app.log
	mv app.log app.log.1
	news half
	echo b1 >app.log
	news cut b1
}

@test "an unfinished stack trace, quoted field or container line waits" {
	printf '2026-03-01 10:00:0%s INFO %s\n' 0 one 1 two >app.log
	logs='-c message app.log' news one
	printf ' at there\n2026-03-01 10:00:02 INFO three\n' >>app.log
	logs='-c message app.log' news 'two\n at there'
	logs='-c message app.log' news three
	printf 'id,note\n1,a\n2,"b\n' >t.csv
	logs=t.csv news '1\ta'
	printf 'c"\n' >>t.csv
	mv t.csv t.csv.1
	printf 'id,note\n3,d\n' >t.csv
	logs=t.csv news '2\tb\nc' '3\td'
	printf '2026-03-01T10:00:00Z stdout %s\n' 'F one' 'P tw' >pod.log
	logs='--unwrap cri pod.log' news one
	printf '2026-03-01T10:00:00Z stdout %s\n' 'F o' >>pod.log
	logs='--unwrap cri pod.log' news two
	logs=t.csv news
}

@test "names from a pattern or the shell, a link, and a log that moves to any name" {
	echo a1 >app.log
	logs='app.log*' news a1
	echo a2 >>app.log && mv app.log app.log.1 && echo b1 >app.log
	logs='app.log*' news a2 b1
	echo b2 >>app.log && mv app.log saved && echo c1 >app.log
	logs='app.log*' news b2 c1
	echo d1 >day-1.log && ln -s day-1.log current
	logs=current news d1
	echo d2 >>day-1.log && echo e1 >day-2.log && ln -sf day-2.log current
	logs=current news d2 e1
	rm s
	logs="'day-*.log'" news d1 d2 e1
	echo f1 >day-3.log && rm day-1.log
	logs="'day-*.log'" news f1
}

@test "a log that was truncated without a copy is reported once, and read anew" {
	printf 'a1\na2\n' >app.log
	news a1 a2
	printf 'b1\nb2\nb3\n' >app.log
	fails 0 vanished 'splitlines --state s app.log | tuplecat && splitlines --state s --commit'
	printed b1 b2 b3
	news
}

@test "bad records are saved once, and do not block the job" {
	{ access_line 10:00:00 /a 200 1 && access_line 10:00:00 /b 200 1 && echo junk; } >app.log
	gives 'splitlines --state s -c path app.log | tuplecat' path /a /b
	logs='-c path app.log' news /a /b
	mv app.log app.log.1 && echo 'more junk' >app.log
	logs='-c path app.log' news
	gives 'cat s.rejects' junk 'more junk'
}

@test "a run that was cut short leaves nothing to commit" {
	seq 1000000 >app.log
	splitlines --state s app.log >/dev/null
	gives 'splitlines --state s app.log | tuplecat | head -n 1' 1
	fails 1 'nothing to commit' 'splitlines --state s --commit'
	echo a >small.log
	gives 'splitlines --state s small.log | sleep 0.2'
	fails 1 'nothing to commit' 'splitlines --state s --commit'
}

@test "two runs at once do not both read" {
	seq 1000000 >app.log
	splitlines --state s app.log | { head -c 1 >started && eventually '[ -e finished ]'; } 3>&- &
	eventually '[ -s started ]'
	fails 1 'another run' 'splitlines --state s app.log | tuplecat'
	fails 1 'another run' 'splitlines --state s --commit'
	touch finished
	wait
}

@test "a missing log, a pipe, and a state file that is damaged or is none" {
	fails 1 'No such file' 'splitlines --state s app.log | tuplecat'
	fails 2 pipe 'echo a | splitlines --state s | tuplecat'
	echo a >app.log
	fails 1 'not a state file' 'splitlines --state app.log app.log | tuplecat'
	news a
	printf x | dd of=s bs=1 seek=30 conv=notrunc status=none
	fails 1 damaged 'splitlines --state s app.log | tuplecat'
}

@test "a live writer, logrotate in every mode and kill -9 lose and repeat nothing" {
	gives "$BATS_TEST_DIRNAME/rotate.sh ${ROTATE_ROUNDS:-60} ${ROTATE_SEED:-1}" '12 modes tried'
}
