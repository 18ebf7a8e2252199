#!/usr/bin/env bats
# The man pages against the programs.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "each tool's man page names every option and choice" {
	local tool name choices choice page
	for tool in splitlines colscan tuplecat tcompress; do
		page=$BATS_TEST_DIRNAME/../man/$tool.1
		"$tool" --list-options | sed s,START:END,RANGE, >options
		[ "$(wc -l <options)" -gt 8 ]
		while IFS=: read -r _ name _ choices _; do
			grep -Eq -- "Fl -$name( |$)" "$page" || { echo "$tool.1 lacks --$name" && return 1; }
			for choice in $choices; do
				grep -Eq -- "Cm (.* )?$choice( |$)" "$page" || { echo "$tool.1 lacks --$name $choice" && return 1; }
			done
		done <options
	done
}

@test "each tool has every option that its man page lists" {
	local tool name
	for tool in splitlines colscan tuplecat tcompress; do
		"$tool" --list-options | sed s,START:END,RANGE, >options
		sed -n 's/^\.It .*Fl -\([a-z0-9-]*\).*/\1/p' "$BATS_TEST_DIRNAME/../man/$tool.1" >listed
		[ -s listed ]
		while read -r name; do
			grep -q "^.\?:$name:" options || { echo "$tool has no --$name" && return 1; }
		done <listed
	done
}
