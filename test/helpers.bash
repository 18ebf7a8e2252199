# What the bats files share. Each test runs in an empty folder of its own.
bats_require_minimum_version 1.5.0

setup() {
	PATH=${BUILD:=$BATS_TEST_DIRNAME/../build}/bin:$BUILD/bench:$PATH
	export TZ=UTC LC_ALL=C TMPDIR=$BATS_TEST_TMPDIR/tmp XDG_CACHE_HOME=$BATS_TEST_TMPDIR/cache
	mkdir "$TMPDIR" "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
}

# Runs a command line without pipefail, and sets $code, with its output in the files $out and $err.
attempt() {
	out=$BATS_TEST_TMPDIR/out err=$BATS_TEST_TMPDIR/err code=0
	timeout 100 bash -c "$1" >"$out" 2>"$err" </dev/null || code=$?
}

complain() {
	printf '%s\n  command: %s\n  status %s; stderr:\n%s\n  stdout:\n%s\n' "$1" "$2" "$code" "$(head -n 12 "$err")" "$(head -n 20 "$out")"
	return 1
}

# printed LINE...: the last command's output was exactly these lines, in which \t is a tab.
printed() {
	local expected=$BATS_TEST_TMPDIR/expected
	if [ $# -gt 0 ]; then printf '%s\n' "${@//\\t/$'\t'}"; fi >"$expected"
	cmp -s "$expected" "$out" || complain "expected: $(cat "$expected")" ''
}

# gives COMMAND LINE...: it succeeds silently, and prints these lines.
gives() {
	attempt "$1"
	{ [ "$code" -eq 0 ] && [ ! -s "$err" ]; } || complain 'expected a silent success' "$1"
	printed "${@:2}" || complain '' "$1"
}

# fails STATUS TEXT COMMAND: it exits with STATUS, and exactly one line of its messages contains TEXT.
fails() {
	attempt "$3"
	{ [ "$code" -eq "$1" ] && [ "$(grep -cF -- "$2" "$err")" -eq 1 ]; } || complain "expected status $1 and once: $2" "$3"
}

# same COMMAND COMMAND: both succeed, and print the same, which is not nothing.
same() {
	attempt "$1"
	{ [ "$code" -eq 0 ] && [ -s "$out" ]; } || complain 'expected output' "$1"
	mv "$out" "$out.first"
	attempt "$2"
	{ [ "$code" -eq 0 ] && cmp "$out.first" "$out"; } || complain "differs from: $1" "$2"
}

# Runs a command line on a terminal of 60 columns.
on_terminal() {
	NO_COLOR=1 script -qec "stty cols 60; $1" /dev/null </dev/null | tr -d '\r'
}
export -f on_terminal

needs() {
	splitlines --version | grep -qw "$1" || skip "built without $1"
}

# Polls until the command succeeds, for up to ten seconds.
eventually() {
	local try
	for try in $(seq 200); do
		if eval "$1"; then return; fi
		sleep 0.05
	done
	echo "still false after $try tries: $1"
	return 1
}

# A line of an access log: access_line TIME PATH STATUS BYTES.
access_line() {
	printf '192.0.2.7 - - [04/Mar/2021:%s +0000] "GET %s HTTP/1.1" %s %s "-" "curl"\n' "$@"
}
