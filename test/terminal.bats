#!/usr/bin/env bats
# Completions in each shell, and the progress line, on a real terminal.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

screen() {
	tmux -S socket capture-pane -p -J
}

shows() {
	eventually "screen | grep -qE -- '$1'" || { screen && false; }
}

start() {
	HOME=$PWD XDG_CONFIG_HOME=$PWD XDG_DATA_HOME=$PWD LC_ALL=C.UTF-8 SHELL=/bin/sh \
		tmux -S socket -f /dev/null new-session -d -x 100 -y 30 "$1" 3>&-
}

teardown() {
	tmux -S socket kill-server 2>/dev/null || true
}

# completes TYPED RESULT [KEY...]: a tab, after any keys, turns the one into the other.
completes() {
	tmux -S socket send-keys C-e C-u
	tmux -S socket send-keys -l "$1"
	if [ $# -gt 2 ]; then tmux -S socket send-keys "${@:3}"; fi
	tmux -S socket send-keys Tab
	shows "$2"
}

try_completions() {
	# shellcheck disable=SC2016 # a column's name must never run
	printf '%s\n' 'country,amount,x$(touch${IFS}ran),xylem' a,1,2,3 >orders.csv
	splitlines orders.csv -o sales.parquet
	shows ready
	completes 'splitlines --unesc' '--unescape'
	completes 'splitlines -f sysl' '-f syslog'
	completes 'tuplecat --to=par' '--to=parquet'
	completes 'tcompress -C bz' '-C bzip2'
	completes 'splitlines ord' 'splitlines orders.csv'
	completes 'splitlines orders.csv -c country,am' 'country,amount'
	completes 'colscan sales.parquet -g cou' '-g country'
	completes 'splitlines orders.csv -c x' '-c xylem'
	[ ! -e ran ]
}

@test "completions in bash" {
	echo ". $BATS_TEST_DIRNAME/../completions/tuplekit.bash; echo ready" >rc
	start 'bash --rcfile rc'
	try_completions
	completes 'colscan -g cou sales.parquet' '-g country +sales' -N 14 Left
}

@test "completions in zsh, also of an earlier tool's file" {
	cp "$BATS_TEST_DIRNAME/../completions/tuplekit.zsh" _tuplekit
	echo "fpath+=($PWD); autoload compinit; compinit -u; bindkey -e; echo ready" >.zshrc
	start 'zsh -d'
	try_completions
	completes 'splitlines orders.csv | colscan -s amo' '-s amount'
}

@test "completions in fish, also of an earlier tool's file" {
	mkdir -p fish/generated_completions
	start "fish -C 'set fish_autosuggestion_enabled 0; source $BATS_TEST_DIRNAME/../completions/tuplekit.fish; echo ready'"
	try_completions
	completes 'splitlines orders.csv | colscan -s amo' '-s amount'
}

@test "long work shows one progress line, which gives way to the table" {
	start "bash -c '{ generate access 2000; until [ -e go ]; do sleep 0.1; done; } | splitlines | colscan -g method | tuplecat; echo done; read'"
	shows ' [0-9.]+ [kM]B read, '
	[ "$(screen | grep -c .)" -eq 1 ]
	touch go
	shows '^done'
	screen | head -n 1 | grep -qE '^method +count'
	! screen | grep -q 'B read' || false
}
