#!/usr/bin/env bats
# What each version of the stream format stored, made by stored/make.sh.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "stored rows read whole, and stored partial results merge with new ones" {
	local version
	for version in "$BATS_TEST_DIRNAME"/stored/version-*; do
		cp "$version"/* .
		same 'cat rows.jsonl' 'tuplecat -t jsonl rows.tup'
		colscan rows.tup -g k -a "$(cat query)" --partial -o new.tup
		same 'cat merged.jsonl' "colscan partial.tup new.tup -g k -a \"\$(cat query)\" --merge | tuplecat -t jsonl"
	done
}

@test "a stored state knows what was read, and what was only waiting for its commit" {
	local state
	seq 3001 6000 >app.log.1
	printf 'a1\nhalf\nnew\n' >app.log
	for state in "$BATS_TEST_DIRNAME"/stored/version-*/state; do
		cp "$state" state
		gives 'splitlines --state state app.log app.log.1 | tuplecat' half new
		cp "$state" state
		gives 'splitlines --state state --commit && splitlines --state state app.log app.log.1 | tuplecat' new
	done
}
