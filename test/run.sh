#!/usr/bin/env bash
# Runs the unit tests at each CPU level, then the bats files named, or all of them. BUILD is the build folder.
set -u

cd "$(dirname "$0")" || exit
export BUILD=${BUILD:-$PWD/../build}
results=$(mktemp)
trap 'rm -f "$results"' EXIT

# Programs for another machine are reached through scripts that start its emulator.
if [ "${EMULATOR:-}" ]; then
	for program in "$BUILD"/{bin,bench,test,faulty}/*; do
		script=$BUILD/emulated${program#"$BUILD"}
		mkdir -p "${script%/*}"
		printf '#!/bin/sh\nexec %s "%s" "$@"\n' "$EMULATOR" "$program" >"$script"
		chmod +x "$script"
	done
	BUILD+=/emulated
fi

run_all() {
	local source level
	for source in unit/*_test.c; do
		for level in best avx2 portable; do
			TUPLEKIT_CPU=$level "$BUILD/test/$(basename "$source" .c)" || echo "not ok - $source ($level)"
		done
	done
	bats --tap --print-output-on-failure "$@" || echo "not ok - bats"
}

[ $# -gt 0 ] || set -- ./*.bats
run_all "$@" 2>&1 | tee "$results" | grep -Ev '^(ok |[0-9]+\.\.[0-9]+$)'
skipped=$(grep -c '^ok .* # skip' "$results")
failed=$(grep -c '^not ok' "$results")
echo "$(($(grep -c '^ok ' "$results") - skipped)) passed, $failed failed, $skipped skipped"
[ "$failed" -eq 0 ]
