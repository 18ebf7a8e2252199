#!/usr/bin/env bash
# rotate.sh ROUNDS SEED: in the current folder, a writer, logrotate and a cron job that is killed at random all run at
# once. In the end, the committed runs must hold every line exactly once. The rounds are shared among logrotate's modes.
set -eu
rounds=$1
RANDOM=$2

modes=('create' 'create|compress' 'create|compress|delaycompress' 'nocreate' 'copytruncate' 'copytruncate|compress'
	'create|dateext|dateformat -%Y%m%d-%s' 'create|compress|dateext|dateformat -%Y%m%d-%s' 'create|extension .log'
	"create|compress|compresscmd $(command -v tcompress)" 'renamecopy|create' 'copy')

# Every file begins with the same lines, and every line is written in two parts.
write_lines() {
	local number=0 left
	until [ -e stop ]; do
		flock 9
		exec 8>>app.log
		if [ ! -s /dev/fd/8 ]; then
			printf '%s\nline %s\n' "$banner" $((++number)) >&8
			echo >>banners
		fi
		for ((left = RANDOM % 40; left > 0; left--)); do
			printf 'li' >&8
			printf 'ne %s\n' $((++number)) >&8
		done
		flock -u 9
		sleep 0.002
	done 9>writer.lock
	echo "$number" >written
}

# Copy-and-truncate itself loses what is written meanwhile, and compression loses what comes late, so those wait.
rotate() {
	local file
	printf '"%s/app.log" {\nrotate 30\nmissingok\n%s\n}\n' "$PWD" "${1//|/$'\n'}" >rotate.conf
	if [[ $1 = create || $1 = nocreate || $1 = 'create|extension .log' ]]; then
		logrotate -f -s rotate.status rotate.conf
	else
		flock writer.lock logrotate -f -s rotate.status rotate.conf
	fi 2>&1 | grep -v 'already exists' || true
	# logrotate would replace this one with the next of the same hour.
	for file in app.log-??????????.backup; do
		if [ -e "$file" ]; then mv "$file" "app.log-$(date +%s%N).backup"; fi
	done
}

kill_soon() {
	sleep "0.00$1"
	kill -9 "$2" 2>/dev/null || true
}

# The job of the manual's recipe. The stage to be killed is 0, 1, 2 or none.
run_job() {
	local victim=$2 delay=$3 pids status=0
	# Both ends are opened here, so that neither stage waits for one that is killed early.
	exec 5<>pipe
	exec 6>pipe
	exec 7<pipe 5>&-
	splitlines -f lines --state state app.log >&6 2>>messages 6>&- 7<&- &
	pids=($!)
	tuplecat -o "out/$1.new.txt" <&7 2>/dev/null 6>&- 7<&- &
	pids+=($!)
	exec 6>&- 7<&-
	if ((victim < 2)); then kill_soon "$delay" "${pids[victim]}"; fi
	wait "${pids[0]}" || status=$?
	wait "${pids[1]}" || status=$?
	((status == 0)) || return 0
	if ((victim == 2)); then
		splitlines --state state --commit &
		kill_soon "$((delay / 3))" $!
		wait $! || true
	fi
	splitlines --state state --commit 2>&1 | { grep -v 'nothing to commit' || true; } >>messages
	mv "out/$1.new.txt" "out/$1.committed"
}

try_mode() {
	local round times rotator writer
	mkdir out
	mkfifo pipe
	touch app.log
	run_job 0 9 0
	write_lines &
	writer=$!
	trap 'touch stop' EXIT
	for ((round = 1; round * ${#modes[@]} < rounds + ${#modes[@]}; round++)); do
		times=$((RANDOM % 4 ? 1 : 3))
		for (( ; times > 0; times--)); do rotate "$1"; done >>messages &
		rotator=$!
		((RANDOM % 2)) || wait "$rotator"
		sleep "0.00$((RANDOM % 10))"
		# Some jobs are spared, so that no file is rotated away unread.
		run_job "$round" $((round % 8 ? RANDOM % 6 : 9)) $((RANDOM % 10)) 2>/dev/null
		wait "$rotator"
	done
	touch stop
	wait "$writer"
	run_job last 9 0
	cat messages
	cat out/*.committed | grep -v '^starting' | sort -k 2n | diff - <(seq -f 'line %.0f' "$(cat written)") | head
	cat out/*.committed | grep -c '^starting' | diff - <(echo $((50 * $(wc -l <banners))))
}

banner=$(printf 'starting %0100d\n' $(seq 50))
for index in "${!modes[@]}"; do
	seed=$RANDOM
	mkdir "$index"
	(cd "$index" && RANDOM=$seed && try_mode "${modes[index]}") | sed "s/^/${modes[index]//[\/&]/ }: /"
done
echo "${#modes[@]} modes tried"
