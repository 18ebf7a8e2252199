# The timed jobs, for run.sh. The tests check the answers; this only takes the time.
# shellcheck shell=bash disable=SC2016 # awk's and Miller's dollars

access="read_csv('@', delim=' ', header=false, quote='\"', auto_detect=false, compression=CODEC,
	columns={a:'text',b:'text',c:'text',d:'text',e:'text',f:'text',status:'int',bytes:'bigint',g:'text',h:'text'})"
by_status="colscan -g status -a 'count(*), sum(bytes)' | tuplecat"
sql_by_status='select status, count(*), sum(bytes) from'
awk_by_status="mawk '{ n[\$9]++; b[\$9] += \$10 } END { for (s in n) print s, n[s], b[s] }'"
top="-w 'status >= 500' -g path -a 'count(*) as n, avg(latency)' -s 'n desc' -n 10"
sql_top="select path, count(*) n, avg(latency) from '@' where status >= 500 group by 1 order by n desc limit 10"
polars_top=".filter(c('status') >= 500).group_by('path').agg(pl.len(), c('latency').mean()).top_k(10, by='len').collect()"
window='--since 2026-03-01T14:00Z --until 2026-03-01T14:10Z -c _raw'
rg_window="rg -F '[01/Mar/2026:14:0'"

job 'read access' access.log "splitlines @ | $by_status" duckdb "$sql_by_status ${access/CODEC/none} group by 1" mawk "$awk_by_status @"
job 'read access, gzip' access.log.gz "splitlines @ | $by_status" duckdb "$sql_by_status ${access/CODEC/gzip} group by 1"
job 'read access, zstd' access.log.zst "splitlines @ | $by_status" duckdb "$sql_by_status ${access/CODEC/zstd} group by 1"
job 'read 10,000 files' small "splitlines @/* | $by_status" mawk "$awk_by_status @/*"
for format in csv tsv jsonl; do
	case $format in
	jsonl) scan="pl.scan_ndjson('@')" ;;
	csv) scan="pl.scan_csv('@')" ;;
	tsv) scan="pl.scan_csv('@', separator='\t')" ;;
	esac
	job "read $format" "events.$format" "splitlines -f $format @ | colscan $top | tuplecat" duckdb "$sql_top" polars "$scan$polars_top"
done
job 'read logfmt' logfmt.log "splitlines @ | $by_status" mlr 'mlr --idkvp --ifs space stats1 -a count,sum -f bytes -g status @'
job 'read syslog' syslog.log 'splitlines @ | colscan -g program | tuplecat' mawk "mawk '{ n[\$5]++ } END { print length(n) }' @"
job 'read log4j' log4j.log 'splitlines @ | colscan -g level | tuplecat' mawk "mawk '{ n[\$3]++ } END { print length(n) }' @"
job 'read lines' access.log "splitlines -f lines --grep /login @ | tuplecat" rg 'rg -F /login @'
job 'read regex' access.log "splitlines --regex '\" (?<status>\d+) (?<bytes>\d+)' @ | $by_status" mawk "$awk_by_status @"
job 'read log-format' access.log "splitlines --log-format '%h %l %u %t \"%r\" %>s %b \"%{Referer}i\" \"%{User-agent}i\"' @ | $by_status" \
	duckdb "$sql_by_status ${access/CODEC/none} group by 1"

job 'slice exact' access.log "splitlines $window @ | tuplecat" rg "$rg_window @ || true"
job 'slice sorted' access.log "splitlines $window --sorted @ | tuplecat" rg "$rg_window @ || true"
job 'slice indexed gzip' access.log.indexed "splitlines $window @ | tuplecat" igzip "igzip -dc <@ | $rg_window || true"
job 'slice jsonl' events.jsonl "splitlines $window @ | tuplecat" rg 'rg -F T14:0 @ || true'

job 'shape quoted' quoted.csv "splitlines -f csv @ | colscan $top | tuplecat" duckdb "$sql_top" polars "pl.scan_csv('@')$polars_top"
job 'shape 1,000 columns' wide.csv "splitlines -f csv @ | colscan -a 'sum(c1), sum(c900)' | tuplecat" \
	duckdb "select sum(c1), sum(c900) from '@'" polars "pl.scan_csv('@').select(c('c1', 'c900').sum()).collect()"
job 'shape 1,000 columns to Parquet' wide.csv 'splitlines -f csv @ | tuplecat -t parquet' \
	duckdb "copy (from '@') to '/dev/stdout' (format parquet)" polars "pl.scan_csv('@').sink_parquet(out)"
job 'shape nulls' nulls.csv 'splitlines -f csv @ | tuplecat -t csv' duckdb "copy (from '@') to '/dev/stdout'" \
	polars "pl.scan_csv('@', infer_schema=False).sink_csv(out)"
job 'shape 1 MB lines' long.txt "splitlines @ | colscan -a 'sum(length(line))' | tuplecat" mawk "mawk '{ n += length } END { print n }' @"
job 'shape deep JSON' deep.jsonl "splitlines @ | colscan -a 'sum(a.a.a.n)' | tuplecat" duckdb "select sum(a.a.a.n) from '@'"
for each in events snappy plain tiny; do
	if [ $each = events ] || is_installed duckdb; then
		job "parquet $each" $each.parquet "colscan @ $top | tuplecat" duckdb "$sql_top" polars "pl.scan_parquet('@')$polars_top"
	fi
done
if is_installed duckdb; then
	fields="-g http.response.status -a 'sum(http.response.bytes)' | tuplecat"
	sql_fields="select http.response.status, sum(http.response.bytes) from '@' group by 1"
	job 'shape JSON fields' nested.jsonl "splitlines @ | colscan $fields" duckdb "$sql_fields"
	job 'parquet fields' nested.parquet "colscan @ $fields" duckdb "$sql_fields"
	job 'parquet lists' nested.parquet "colscan @ -a 'sum(numbers[2])' | tuplecat" duckdb "select sum(numbers[2]) from '@'"
	job 'write nested parquet' nested.parquet 'colscan @ | tuplecat -t parquet' duckdb "copy (from '@') to '/dev/stdout' (format parquet)"
fi

for format in csv tsv excel jsonl json pig table parquet; do
	case $format in
	jsonl | json) options='format json' sink=sink_ndjson ;;
	parquet) options='format parquet' sink=sink_parquet ;;
	*) options='format csv' sink=sink_csv ;;
	esac
	job "write $format" events.csv "splitlines -f csv @ | tuplecat -t $format" duckdb "copy (from '@') to '/dev/stdout' ($options)" \
		polars "pl.scan_csv('@').$sink(out)"
done
job 'write csv from parquet' events.parquet 'colscan @ | tuplecat -t csv' duckdb "copy (from '@') to '/dev/stdout'" \
	polars "pl.scan_parquet('@').sink_csv(out)"
job 'write routed' events.csv "splitlines -f csv @ | tuplecat --force --route 'routed/{status}.csv'" \
	duckdb "copy (from '@') to 'partitioned' (format csv, partition_by (status), overwrite)"
job 'sort latest ten' events.parquet "colscan @ -s 'time desc' -n 10 | tuplecat" duckdb "from '@' order by time desc limit 10"
job 'sort' events.csv "splitlines -f csv @ | colscan -s 'bytes, id' | tuplecat -t csv" \
	duckdb "copy (from '@' order by bytes, id) to '/dev/stdout'" polars "pl.scan_csv('@').sort('bytes', 'id').sink_csv(out)"
job 'sort two numbers' events.parquet "colscan @ -c 'id, latency' -s latency | tuplecat -t csv" \
	duckdb "copy (select id, latency from '@' order by latency) to '/dev/stdout'"

# query NAME OURS [SQL]: aggregates over Parquet, where reading costs least.
query() {
	job "$1" events.parquet "colscan @ -a \"$2\" | tuplecat" duckdb "select ${3:-$2} from '@'"
}
query 'function numbers' 'sum(round(sqrt(bytes) + ln(bytes + 1) * latency, 2))'
query 'function logic' 'sum(case when status in (404, 500) then bytes else coalesce(id, 0) % 7 end)'
query 'function text' "max(upper(substr(path, 2, 8))), count_if(contains(client, '.1')), max(replace(path, '/', '-'))"
query 'function patterns' "max(regexp_extract(path, '[0-9]+')), count_if(regexp_matches(client, '1\.2'))"
query 'function web' "count(url_param(path, 'page')), max(url_decode(path))" "count(regexp_extract(path, 'page=(.*)', 1)), max(url_decode(path))"
query 'function time' "max(date_trunc('hour', time)), sum(hour(time)), max(strftime(time, '%d %H:%M'))"
query 'function cast' 'max(cast(bytes as varchar)), sum(cast(latency as double))'
job 'function JSON' events.jsonl "splitlines -f lines @ | colscan -a \"max(json_extract_string(line, '\\\$.path'))\" | tuplecat" \
	duckdb "select max(json_extract_string(json, '\$.path')) from read_json_objects('@')"
for each in 'sum(bytes), avg(latency)' 'stddev(bytes)' 'min(path), max(bytes)' 'first(path), last(id)' 'arg_max(path, bytes)' \
	'count(distinct client)' 'approx_count_distinct(client)' 'median(bytes)' 'approx_quantile(bytes, 0.99)' 'list(id)'; do
	job "aggregate ${each%%(*}" events.parquet "colscan @ -g status -a '$each' | tuplecat" duckdb "select status, $each from '@' group by 1"
done
for each in 'quantile(latency, 0.99)' 'approx_quantile(latency, 0.99)' 'count(distinct client)' 'approx_count_distinct(client)' 'list(status)'; do
	job "aggregate ${each%%(*} by path" events.parquet "colscan @ -g path -a '$each' | tuplecat" duckdb "select path, $each from '@' group by 1"
done
query 'aggregate all distinct' 'count(distinct id), count(distinct user)'
job 'aggregate summary' events.parquet 'colscan @ --summary | tuplecat' duckdb "summarize from '@'"
job 'aggregate many groups' events.parquet "colscan @ -g id -a 'sum(bytes) as b' -s 'b desc' -n 10 | tuplecat" \
	duckdb "select id, sum(bytes) b from '@' group by 1 order by b desc limit 10"
job 'aggregate pairs' events.parquet 'colscan @ -g client,path | tuplecat -t csv' \
	duckdb "copy (select client, path, count(*) from '@' group by all) to '/dev/stdout'"

job 'compress gzip' access.log 'tcompress -c @' bgzip "bgzip --threads $(nproc) -c @" pigz 'pigz -c @'
job 'compress zstd' access.log 'tcompress -C zstd -c @' zstd 'zstd -T0 -c @'
job 'compress lz4' access.log 'tcompress -C lz4 -c @' lz4 'lz4 -c @'
job 'compress bzip2' access.log 'tcompress -C bzip2 -c @' lbzip2 'lbzip2 -c @' bzip2 'bzip2 -c @'
job 'compress xz' access.log 'tcompress -C xz -1 -c @' xz 'xz -1 -T0 -c @'
job 'decompress gzip' access.log.gz 'tcompress -dc @' igzip 'igzip -dc @' gzip 'gzip -dc @'
job 'decompress BGZF' access.log.bgz 'tcompress -dc @' igzip 'igzip -dc <@' bgzip "bgzip --threads $(nproc) -dc <@"
job 'decompress zstd' access.log.zst 'tcompress -dc @' zstd 'zstd -dc @'
job 'decompress lz4' access.log.lz4 'tcompress -dc @' lz4 'lz4 -dc @'
job 'decompress bzip2' access.log.bz2 'tcompress -dc @' lbzip2 'lbzip2 -dc @'
job 'decompress xz' access.log.xz 'tcompress -dc @' xz 'xz -T0 -dc @'
