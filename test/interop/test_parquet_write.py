"""pyarrow and DuckDB on Parquet files that tuplecat writes."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import tables
from common import assert_same_rows, rows, run


def rewrite(table, folder, *options):
    theirs, ours = folder / "theirs.parquet", folder / "ours.parquet"
    pq.write_table(table, theirs)
    run(["colscan", theirs], ["tuplecat", "-o", ours, *options])
    return theirs, ours


@pytest.mark.parametrize("count, seed", [(0, 1), (1, 2), (3000, 3), (45000, 4)])
def test_every_value_reads_back(tmp_path, count, seed):
    theirs, ours = rewrite(tables.make(count, seed), tmp_path)
    expected = rows(["colscan", theirs])
    assert rows(["colscan", ours]) == expected
    assert_same_rows(expected, pq.read_table(ours, page_checksum_verification=True).to_pylist())
    for name in pq.read_schema(theirs).names:
        differing = duckdb.sql(f"""select count(*) from (select "{name}" a from '{theirs}') positional join
                                   (select "{name}" b from '{ours}') where a is distinct from b""")
        assert differing.fetchall() == [(0,)], name


def test_statistics_and_bloom_filters_hide_no_row(tmp_path):
    words = ["é" * 40 + str(n) if n % 2 else "x" * 70 + str(n) for n in range(50000)]
    table = pa.table({"n": range(-50000, 50000, 2), "s": words, "d": [float("nan") if n == 7 else 0.0 for n in range(50000)]})
    theirs, ours = rewrite(table, tmp_path, "--bloom", "n,s")
    duckdb.sql(f"create or replace table plain as from '{theirs}'")
    for condition in ["n = -50000", "n >= 49998", "s = '" + words[-1] + "'", "s = '" + words[-2] + "'", "s < '" + words[2] + "'", "d > 1"]:
        expected = duckdb.sql(f"select n from plain where {condition}").fetchall()
        assert expected and duckdb.sql(f"select n from '{ours}' where {condition}").fetchall() == expected
        assert_same_rows(rows(["colscan", ours, "-w", condition, "-c", "n"]), expected, condition)
    assert duckdb.sql(f"select bloom_filter_excludes from parquet_bloom_probe('{ours}', 'n', 1)").fetchall() == [(True,)]


def test_routed_folders_are_partitions(tmp_path):
    source, out = tmp_path / "a.csv", tmp_path / "out"
    source.write_text("status,host,n\n200,a b,1\n500,c/d,2\n200,a b,3\n")
    run(["splitlines", source], ["tuplecat", "--route", f"{out}/status={{status}}/host={{host}}/part.parquet"])
    expected = [(200, "a b", 1), (500, "c/d", 2), (200, "a b", 3)]
    assert duckdb.sql(f"select status, host, n from '{out}/*/*/*.parquet' order by n").fetchall() == expected
    assert [(row["status"], row["host"], row["n"]) for row in pq.read_table(out).sort_by("n").to_pylist()] == expected
