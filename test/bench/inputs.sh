# The benchmark's inputs, each made when a job first needs it, from $rows seeded records or as many bytes.
# shellcheck shell=bash disable=SC2154 # run.sh sets rows

# shape BYTES PROGRAM: runs the awk statements once for each record of about that many bytes.
shape() {
	awk -v count=$(((rows * 200 + $1 - 1) / $1)) "BEGIN { srand(1); for (n = 0; n < count; n++) { $2 } }"
}

rewrite() {
	duckdb -c "copy (from 'events.parquet') to '$1' (format parquet, $2)"
}

write_input() {
	case $1 in
	*.log.*)
		make_input "${1%.*}"
		case $1 in
		*.gz | *.indexed) gzip <"${1%.*}" ;;
		*.bgz) tcompress <"${1%.*}" ;;
		*.bz2) tcompress -C bzip2 <"${1%.*}" ;;
		*.xz) xz -1 -T0 <"${1%.*}" ;;
		*.zst) zstd <"${1%.*}" ;;
		*.lz4) lz4 <"${1%.*}" ;;
		esac
		;;
	*.log) generate "${1%.log}" "$rows" ;;
	events.csv | events.jsonl) generate "${1#*.}" "$rows" ;;
	events.tsv) make_input events.csv && splitlines events.csv | tuplecat ;;
	events.parquet) make_input events.csv && splitlines events.csv | tuplecat -t parquet ;;
	quoted.csv) make_input events.tsv && sed 's/\t/","/g; s/.*/"&"/' events.tsv ;;
	wide.csv) seq -f 'c%.0f' -s , 1000 && shape 4000 'for (c = 1; c <= 1000; c++) printf "%d%s", rand() * 1000, c < 1000 ? "," : "\n"' ;;
	nulls.csv) seq -f 'c%.0f' -s , 50 && shape 56 'for (c = 1; c <= 50; c++) printf "%s%s", rand() < 0.03 ? n % 999 : "", c < 50 ? "," : "\n"' ;;
	long.txt) shape 1000000 'for (c = 0; c < 100000; c++) printf "%09d ", rand() * 1e9; print ""' ;;
	deep.jsonl) shape 300 'printf "{\"id\":%d,\"a\":", n; for (c = 0; c < 20; c++) printf "{\"n\":%d,\"a\":", c
		printf "[%d]", rand() * 100; for (c = 0; c <= 20; c++) printf "}"; print ""' ;;
	esac
}

make_input() {
	[ ! -e "$1" ] || return 0
	case $1 in
	small)
		make_input access.log && mkdir small.new
		split -a 4 -d -l $(((rows + 9999) / 10000)) access.log small.new/ && mv small.new small
		;;
	plain.parquet) make_input events.parquet && rewrite "$1" 'dictionary_size_limit 1, compression snappy' ;;
	tiny.parquet) make_input events.parquet && rewrite "$1" 'row_group_size 2048' ;;
	snappy.parquet) make_input events.parquet && rewrite "$1" 'compression snappy' ;;
	nested.parquet | nested.jsonl)
		make_input events.parquet
		duckdb -c "copy (select time, {request: {method: method, path: path, agent: agent}, response: {status: status, bytes: bytes}} as http,
			[status, bytes, user] as numbers from 'events.parquet') to '$1'"
		;;
	*) write_input "$1" >"$1.new" && mv "$1.new" "$1" ;;
	esac
	[[ $1 != *.indexed ]] || splitlines --index "$1"
}
