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

# example PAGE NUMBER [SECTION], with its absolute paths moved into the test's folder.
example() {
	awk -v number="$2" -v section="${3:-}" -f "$BATS_TEST_DIRNAME/example.awk" "$BATS_TEST_DIRNAME/../$1" |
		sed "s|/var/|$PWD/var/|g; s|/usr/local/bin|$PWD/bin|g"
}

make_example_files() {
	mkdir -p bin var/log/nginx var/lib/access
	ln -s "$BUILD"/bin/* bin
	generate access 3000 | tee var/log/nginx/access.log web1.log web2.log monday.log >access.log
	gzip <access.log >access.log.2.gz
	splitlines access.log | colscan -c '*, method as country' -o events.parquet
	printf 'id;price\n1;2,5\n' >orders.csv
	echo 'backup took 12ms' >jobs.log
}

@test "every example in the README and the man pages runs" {
	local page number text count=0
	make_example_files
	for page in README.md man/{splitlines,colscan,tuplecat,tcompress}.1 man/tuplekit.7; do
		for number in $(seq "$(example "$page" 0)"); do
			text=$(example "$page" "$number")
			case $text in
			# These have tests of their own: below, in interop/, and in what the README's make targets run.
			'#!'* | '*/5'* | '['* | *lastaction* | *--sshlogin* | spark-submit* | make*) continue ;;
			*--regex* | *regexp_* | *zst* | *--bloom*) splitlines --version | grep -q 'zstd.*pcre2.*xxhash' || continue ;;
			*' -F '*) text=${text/splitlines/timeout --preserve-status 2 splitlines} ;;
			esac
			attempt "set -e -o pipefail; $text"
			[[ $code = 0 && ! -s $err ]] || complain "example $number of $page" "$text"
			count=$((count + 1))
		done
	done
	[ "$count" -ge 15 ]
}

@test "the recipes for cron, systemd and logrotate work together" {
	make_example_files
	example man/tuplekit.7 1 'from cron' >bin/save-access
	chmod +x bin/save-access
	gives "env -i PATH=/usr/bin:/bin sh -c '$(example man/tuplekit.7 2 'from cron' | cut -d ' ' -f 6-)'"

	example man/tuplekit.7 1 logrotate | sed '/pkill/d' >rotate.conf
	for seed in 2 3; do
		generate access 3000 "$seed" | tee -a access.log >>var/log/nginx/access.log
		gives 'logrotate -f -s status rotate.conf'
	done
	gives 'splitlines var/log/nginx/access.log.2.gz --stats --since 2027-01-01 2>&1 >/dev/null | grep -c "read 0 rows"' 1

	example man/tuplekit.7 1 systemd >save-access.service
	example man/tuplekit.7 2 systemd >save-access.timer
	if command -v systemd-analyze; then gives 'systemd-analyze verify --man=no ./save-access.timer ./save-access.service'; fi
	gives "$(sed -n 's/^ExecStart=//p' save-access.service)"
	same 'splitlines access.log | tuplecat' 'colscan var/lib/access/*.parquet | tuplecat'
}
