#!/usr/bin/env bats
# tcompress, and the codecs in all the tools.
# shellcheck source=test/helpers.bash
. "$BATS_TEST_DIRNAME/helpers.bash"

@test "the standard tools read what it writes, and it reads theirs" {
	generate access 14000 >big
	: >empty
	printf 'aaaab%.0s' $(seq 40000) >runs
	for tool in gzip bzip2 xz zstd lz4; do
		splitlines --version | grep -qw "${tool/[gx]*/zlib}" || continue
		for file in big empty runs; do
			gives "tcompress -1 -C $tool <$file >packed && $tool -dc packed | cmp - $file"
			gives "tcompress -j 3 -dc packed | cmp - $file"
			gives "$tool -1 <$file | tcompress -d | cmp - $file"
		done
	done
	gives 'tcompress big && bgzip -t big.gz && bgzip -dc big.gz | cmp - big && bgzip <big | tcompress -d | cmp - big'
	gives 'xz -1 -T2 --block-size=200K <big | tcompress -d | cmp - big'
	same 'tcompress -j 1 -c big' 'cat big | tcompress -j 5'
}

@test "Hadoop's formats go by their names" {
	needs snappy
	seq 200000 >n
	for codec in deflate:deflate hadoop-snappy:snappy hadoop-lz4:lz4; do
		gives "tcompress -C ${codec%:*} n && splitlines n.${codec#*:} | tuplecat | cmp - n"
	done
}

@test "every proper prefix of a small gzip file, and cuts of a large one, fail" {
	seq 20 | gzip >theirs
	seq 20 | tcompress >ours
	for file in theirs ours; do
		for size in $(seq $(($(wc -c <$file) - 1))); do
			head -c "$size" $file >cut.gz
			run -1 tcompress -t cut.gz
			run -1 splitlines cut.gz -o out.txt
		done
	done
	generate access 20000 >big
	for file in "$(tcompress big && echo big.gz)" "$(tcompress -1 -C bzip2 big && echo big.bz2)" "$(tcompress -1 -C xz big && echo big.xz)"; do
		for less in 1 28 29 5000 100000; do
			head -c -$less "$file" >part
			fails 1 'cut short' 'tcompress -j 1 -t part'
			fails 1 'cut short' 'splitlines -j 4 <part | colscan -g status | tuplecat'
		done
	done
}

# A bzip2 block lists the bytes that it uses in a bitmap, so a choice of bytes can spell a marker there.
@test "bits in a bzip2 block that look like a marker do no harm" {
	for marker in 314159265359 177245385090; do
		awk -v marker=$marker 'BEGIN {
			for (i = 0; i < 48; i++)
				if (int((index("0123456789abcdef", substr(marker, 1 + int(i / 4), 1)) - 1) / 2 ^ (3 - i % 4)) % 2) used[n++] = 64 + i
			for (i = 1; i <= 450000; i++) {
				pick = (pick + 1 + int(rand() * (n - 1))) % n
				printf "%c", i % 50 ? used[pick] : 10
			}
		}' >text
		bzip2 -1 -kf text
		for jobs in 1 4; do same 'cat text' "tcompress -j $jobs -dc text.bz2"; done
		same 'cat text' "for k in \$(seq 23); do splitlines --split \$k/23 text.bz2 | tuplecat || exit; done"
	done
}

@test "both of bzip2's checksums count" {
	seq 50000 | bzip2 -1 >n.bz2
	for offset in 11 $(($(wc -c <n.bz2) - 3)); do
		cp n.bz2 bad.bz2
		printf '\125' | dd of=bad.bz2 bs=1 seek="$offset" conv=notrunc status=none
		fails 1 'damaged bzip2 data' 'tcompress -t bad.bz2'
	done
}

@test "files keep their sources, mode and times, and replace nothing without -f" {
	seq 9 >a
	chmod 604 a
	touch -d '2020-02-02 02:02:02' a
	gives 'tcompress a && ls && stat -c "%a %y" a.gz' a a.gz '604 2020-02-02 02:02:02.000000000 +0000'
	fails 1 'a.gz: already exists' 'tcompress a'
	fails 1 'a: already exists' 'tcompress -d a.gz'
	gives 'tcompress -f --rm a && tcompress --rm -C xz a.gz && ls && tcompress -d --rm a.xz && ls && stat -c %a a' a.xz a 604
	fails 1 'missing: No such file' 'tcompress missing a'
	gives 'tcompress -dc a.gz | tail -n 1' 9
	fails 1 'not in a compressed format' 'tcompress -dc a'
	same 'cat a a' 'tcompress -dcf a a.gz'
}

@test "--rm keeps a source that had other bytes, and a failure keeps it too" {
	{ seq 9 | gzip && echo junk; } >a.gz
	fails 3 'a.gz: not removed' 'tcompress -d --rm a.gz'
	seq 300000 >b
	fails 1 'File too large' 'ulimit -f 8; tcompress --rm b'
	gives 'ls -A' a a.gz b
}

@test "--rm keeps a source that grows meanwhile, and a signal leaves nothing behind" {
	# A sanitizer opens an unnamed file of its own, in another folder, before the program starts.
	is_writing() { readlink "/proc/$1/fd/"* | grep -F "$(pwd -P)/" | grep -q deleted; }
	generate access 40000 >log
	tcompress -j 1 -C xz --rm log 2>message &
	eventually "is_writing $!"
	echo more >>log
	wait $! || echo "status $?" >>message
	gives 'cat message; tail -n 1 log' 'tcompress: log: not removed, as it changed while it was read' 'status 1' more
	rm log.xz message
	tcompress -j 1 -C xz --rm log &
	eventually "is_writing $!"
	kill $!
	wait $! || true
	gives 'ls -A' log
}

@test "-l shows what a file is" {
	generate access 3000 >a
	gzip <a >plain.gz
	tcompress a
	# shellcheck disable=SC2016 # the inner shell expands it
	gives 'tcompress -lq a.gz plain.gz | awk "{print \$1, \$3, (\$5 > 1), \$6}"' "gzip $(wc -c <a) 1 yes" "gzip $(wc -c <a) 0 no"
}

@test "a tuple stream is checked, and its status passed on" {
	printf 'a,b\n1,2\n3\n' >bad.csv
	fails 3 'line 3' 'splitlines bad.csv | tcompress >bad.tup.gz'
	fails 3 'was written with status 3' 'tcompress -t bad.tup.gz'
	fails 1 'No such file' 'splitlines missing | tcompress -o out.tup.gz'
	fails 1 'cut short' 'seq 9 | splitlines | head -c -8 | tcompress -o out.tup.gz'
	[ ! -e out.tup.gz ]
	generate csv 9000 | splitlines -f csv >a.tup
	seq 9 | splitlines --schema line:int >b.tup
	same 'cat a.tup b.tup a.tup' 'cat a.tup b.tup a.tup | tcompress -1 | gzip -d'
}

@test "compressed bytes are not written to a terminal, and zip files are refused" {
	seq 9 >a
	run on_terminal 'tcompress -c a'
	[[ $output == *'will not write binary data to a terminal'* ]]
	printf 'PK\3\4....' >a.zip
	fails 1 'a.zip: is a zip archive' 'tcompress -d a.zip'
}

@test "it serves tar and logrotate" {
	mkdir tree
	seq 50000 >tree/a
	gives 'tar -I tcompress -cf t.tgz tree && tar -xzOf t.tgz | cmp - tree/a'
	gives "tar -I 'tcompress -C xz' -cf t.txz tree && tar -I 'tcompress -C xz' -xOf t.txz | cmp - tree/a"
	cp tree/a app.log
	printf '%s {\nrotate 2\ncompress\ncompresscmd %s\ncompressext .gz\n}\n' "$PWD/app.log" "$(command -v tcompress)" >rotation
	chmod go-w . rotation
	gives "PATH=\$PATH:/usr/sbin logrotate -f -s state rotation && bgzip -dc app.log.1.gz | cmp - tree/a"
}

@test "a slow input is flushed through the codec" {
	mkfifo feed
	tcompress <feed | splitlines | tuplecat >rows 3>&- &
	exec 8>feed
	for line in one two; do
		echo $line >&8
		eventually "grep -qx $line rows"
	done
	exec 8>&-
}
