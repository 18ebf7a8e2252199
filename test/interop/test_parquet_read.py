"""colscan on Parquet files that pyarrow and DuckDB write."""

import datetime as dt
import os
import random
import re

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tables
from common import assert_same_rows, rows, run

TABLE = tables.make(3000, seed=1)
SMALL_PAGES = {"data_page_size": 500, "write_batch_size": 50, "row_group_size": 1100}
ENCODINGS = {"id": "DELTA_BINARY_PACKED", "i": "DELTA_BINARY_PACKED", "l": "BYTE_STREAM_SPLIT", "d": "BYTE_STREAM_SPLIT", "f": "BYTE_STREAM_SPLIT",
             "s": "DELTA_LENGTH_BYTE_ARRAY", "u": "DELTA_BYTE_ARRAY", "fixed": "DELTA_BYTE_ARRAY", "big": "BYTE_STREAM_SPLIT", "b": "RLE", "u64": "DELTA_BINARY_PACKED"}
STYLES = [
    {},
    {"compression": "none", "use_dictionary": False, **SMALL_PAGES},
    {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True, **SMALL_PAGES},
    {"compression": "gzip", "dictionary_pagesize_limit": 300, "write_page_index": True, **SMALL_PAGES},
    {"compression": "brotli", "use_dictionary": False, "column_encoding": ENCODINGS, **SMALL_PAGES},
    {"compression": "lz4", "use_compliant_nested_type": False, "store_decimal_as_integer": True, "use_deprecated_int96_timestamps": True},
]


def stats(result):
    return [int(number) for number in re.findall(rb"\d+", result.stderr)]


@pytest.mark.parametrize("style", STYLES)
def test_every_type_encoding_and_codec(tmp_path, style):
    path = tmp_path / "t.parquet"
    pq.write_table(TABLE, path, **style)
    expected = TABLE.to_pylist()
    assert_same_rows(rows(["colscan", path]), expected)
    assert_same_rows(rows(["colscan", path, "-j", 5, "-w", "id % 97 < 2"], env={**os.environ, "TUPLEKIT_CPU": "portable"}),
                     [row for row in expected if row["id"] % 97 < 2])
    assert_same_rows(rows(["cat", path], ["colscan", "-c", "point.x, list[1], map['m'].x"]),
                     [((row["point"] or {}).get("x"), (row["list"] or [None])[0], (dict(row["map"] or []).get("m") or {}).get("x")) for row in expected])
    run(["colscan", "--check", path])


@pytest.mark.parametrize("options", ["", ", parquet_version v2, compression zstd, row_group_size 2048"])
def test_files_from_duckdb(tmp_path, options):
    path, table = tmp_path / "t.parquet", TABLE.drop_columns(["huge", "nothing"])
    duckdb.connect().register("t", table).execute(f"copy t to '{path}' (format parquet{options})")
    assert_same_rows(rows(["colscan", path]), table.to_pylist())


def random_filter(rng, prefix, depth=0):
    if depth < 2 and rng.random() < 0.45:
        return rng.choice(["({} and {})", "({} or {})", "not ({} and {})", "not ({} or {})"]).format(random_filter(rng, prefix, depth + 1), random_filter(rng, prefix, depth + 1))
    column, value = rng.choice([
        ("id", lambda: rng.randrange(-9, 9000)), ("id", lambda: rng.randrange(90000) / 10), ("i", lambda: rng.randrange(-7, 25)),
        ("gaps", lambda: rng.randrange(9000)), ("d", lambda: rng.randrange(-60, 60)), ("m", lambda: rng.randrange(-200, 200) / 2),
        ("s", lambda: repr(rng.choice(tables.WORDS + ["b", "zz"]))), ("u", lambda: f"'key{rng.randrange(1300):05}'"),
        ("t", lambda: f"'2026-0{rng.randrange(3, 7)}-1{rng.randrange(9)} 00:00:00'"), ("day", lambda: f"'2026-0{rng.randrange(1, 8)}-01'"),
    ])
    return prefix + rng.choice([f"{column} {rng.choice(['=', '=', '!=', '<', '<=', '>', '>='])} {value()}"] * 4 + [
        f"{column} in ({value()}, {value()})", f"{column} not in ({value()}, {value()})", f"{column} between {value()} and {value()}",
        f"{column} is null", f"{column} is not null", f"u like 'key0{rng.randrange(130):03}%'", "b"])


@pytest.mark.parametrize("writer", ["pyarrow", "duckdb"])
@pytest.mark.parametrize("prefix", ["", "r."])
def test_skipping_never_changes_the_rows(tmp_path, writer, prefix):
    path, table, database = tmp_path / "t.parquet", tables.make(9000, seed=2, nested=False), duckdb.connect()
    if prefix:
        missing = pa.array([i % 41 == 0 or 3000 <= i < 5500 for i in range(9000)])
        fields = pa.StructArray.from_arrays([column.combine_chunks() for column in table.columns], table.column_names, mask=missing)
        table = table.select(["id", "u"]).append_column("r", fields)
    database.register("arrow", table).execute("create table t as from arrow")
    if writer == "pyarrow":
        pq.write_table(table, path, write_page_index=True, **SMALL_PAGES)
    else:
        database.execute(f"copy t to '{path}' (format parquet, row_group_size 2048, dictionary_size_limit 100000)")
    rng, skipped = random.Random(3), 0
    for _ in range(250):
        condition = random_filter(rng, prefix)
        query = ["colscan", path, "-w", condition, "-a", "count(*), sum(id), count(u)"]
        result = run(query + ["--stats"], check=False)
        skipped += stats(result)[0] < 9000
        expected = database.execute(f"select count(*), sum(id), count(u) from t where {condition}").fetchall()
        assert_same_rows(rows(query), expected, condition)
        assert_same_rows(rows(query, env={**os.environ, "TUPLEKIT_NO_SKIPPING": "1"}), expected, condition)
    assert skipped > 50


def test_only_the_needed_bytes_are_read(tmp_path):
    path, count = tmp_path / "t.parquet", 40000
    table = pa.table({"id": range(count), "even": [i % 500 * 2 for i in range(count)], "s": [{"a": 1, "b": str(i**9)} for i in range(count)]})
    pq.write_table(table, path, row_group_size=10000, data_page_size=1000, write_batch_size=100, write_page_index=True, use_dictionary=["even"])

    def read(*options):
        return stats(run(["colscan", path, "--stats", *options], check=False))

    assert read("-w", "id = 25000")[0] <= 200
    assert read("-w", "even = 3")[0] == 0
    assert read("-a", "count(*)")[1] == 0
    assert read("-a", "sum(s.a)")[1] * 10 < read("-a", "max(s.b)")[1]
    duckdb.connect().register("t", table).execute(f"copy t to '{path}' (format parquet)")
    assert read("-w", "even = 3")[:2] == [0, 0]  # by the Bloom filter


def test_nan_is_not_lost_to_statistics(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"x": [7.5, float("nan"), 7.5, None]}), path, write_page_index=True, use_dictionary=False)
    for condition in ["x != 7.5", "x > 8", "not x <= 7.5", "x = 'NaN'"]:
        assert rows(["colscan", path, "-w", condition]) == [{"x": "NaN"}]


def test_int96_outside_the_range_of_nanoseconds(tmp_path):
    path = tmp_path / "t.parquet"
    times = pa.array([dt.datetime(1600, 1, 2), dt.datetime(3000, 7, 2, 12)], pa.timestamp("us"))
    pq.write_table(pa.table({"t": times}), path, use_deprecated_int96_timestamps=True)
    assert rows(["colscan", path]) == [{"t": "1600-01-02T00:00:00Z"}, {"t": "3000-07-02T12:00:00Z"}]
    assert rows(["colscan", path, "--int96-tz", "Asia/Tokyo", "-w", "year(t) = 3000"]) == [{"t": "3000-07-02T03:00:00Z"}]


def test_days_from_old_spark_keep_their_written_date(tmp_path):
    path = tmp_path / "t.parquet"
    table = pa.table({"day": pa.array([-141428, -719164, 0], pa.date32())})
    pq.write_table(table.replace_schema_metadata({"org.apache.spark.version": "2.4.8"}), path)
    assert [row["day"] for row in rows(["colscan", path])] == ["1582-10-04", "0001-01-01", "1970-01-01"]


def test_old_signed_statistics_are_ignored_for_strings(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"s": ["m", "z", "ña"]}), path, compression="none", use_dictionary=False)
    data = path.read_bytes()
    # null_count (3), max_value (5) and min_value (6) become max (1), min (2) and null_count (3), in signed order.
    new, old = b"\x36\x00\x28\x03\xc3\xb1a\x18\x01m", b"\x18\x01z\x18\x03\xc3\xb1a\x16\x00"
    assert new in data
    path.write_bytes(data.replace(new + b"\x11\x11", old + b"\x41\x11"))
    assert path.read_bytes() != data
    assert rows(["colscan", path, "-w", "s = 'm'"]) == [{"s": "m"}]


def test_folders_become_columns_and_are_pruned(tmp_path):
    for folder, table in [("day=2026-03-01/k=a%2Fb", {"x": [1]}), ("day=2026-03-02/k=__HIVE_DEFAULT_PARTITION__", {"y": ["z"], "x": [2]})]:
        (tmp_path / folder).mkdir(parents=True)
        pq.write_table(pa.table(table), tmp_path / folder / "part.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert rows(["colscan", tmp_path]) == [{"x": 1, "day": "2026-03-01", "k": "a/b", "y": None}, {"x": 2, "day": "2026-03-02", "k": None, "y": "z"}]
    assert b"schema differs" in run(["colscan", "--check", tmp_path], check=False).stderr
    (tmp_path / "day=2026-03-01/broken.parquet").write_text("PAR1")
    assert rows(["colscan", tmp_path, "-w", "day > '2026-03-01' and x > 0", "-c", "x"]) == [{"x": 2}]
    assert rows(["colscan", tmp_path, "-w", "day > '2027-01-01'", "-a", "count(*) as n"]) == [{"n": 0}]


def test_splits_add_up(tmp_path):
    paths = [tmp_path / f"{n}.parquet" for n in range(3)]
    for n, path in enumerate(paths):
        pq.write_table(pa.table({"id": range(n * 1000, n * 1000 + 1000)}), path, row_group_size=90)
    for parts in [1, 2, 7, 50]:
        pieces = [rows(["colscan", *paths, "--split", f"{k + 1}/{parts}"]) for k in range(parts)]
        assert [row["id"] for piece in pieces for row in piece] == list(range(3000))
        assert max(map(len, pieces)) <= 3000 / parts + 400


def test_damage_never_crashes_or_passes_a_checksum(tmp_path):
    path = tmp_path / "t.parquet"
    pq.write_table(TABLE.slice(0, 200), path, write_page_checksum=True, store_schema=False)
    checked = path.read_bytes()
    pq.write_table(TABLE.slice(0, 200), path, compression="none", store_schema=False, use_dictionary=["s", "list.list.element.list.element"],
                   column_encoding={k: v for k, v in ENCODINGS.items() if k != "s"}, write_page_index=True)
    bare, rng = path.read_bytes(), random.Random(4)
    for size in [0, 3, 4, 11, 500, len(checked) - 1]:
        path.write_bytes(checked[:size])
        assert run(["colscan", path], check=False).returncode == 1
    path.write_bytes(checked[:100] + b"!" + checked[101:])
    assert b"row group 1: column 'id'" in run(["colscan", "--check", path], check=False).stderr
    for attempt in range(600):
        data = bytearray(bare if attempt % 3 else checked)
        data[rng.randrange(len(data)) if attempt % 2 else -rng.randrange(1, 4000)] = rng.choice([0, 1, 127, 255, rng.randrange(256)])
        path.write_bytes(data)
        result = run(["colscan", path, "-w", "id >= 0 or s = 'a'", "-o", tmp_path / "out.jsonl"], check=False)
        assert result.returncode in (0, 1, 2) and b"Sanitizer" not in result.stderr and b"runtime error" not in result.stderr, result.stderr
