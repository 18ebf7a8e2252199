"""The Spark script on two executors, and our files against Spark's and Hadoop's own readers and writers."""

import os
import shlex
import subprocess

import pyarrow.parquet as pq
import pytest
from pyspark.sql import SparkSession

import tables
from cluster import KINDS, QUERY, ROOT, example, make_inputs, make_saboteur, one_machine
from common import assert_same_rows, rows, run

LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1", "spark.ui.enabled": "false",
            "spark.sql.session.timeZone": "UTC", "spark.log.level": "ERROR"}
SCRIPT = ROOT / "cmd/spark/tuplekit_spark.py"


def submit(folder, *words):
    settings = [word for key, value in LOOPBACK.items() for word in ("--conf", f"{key}={value}")]
    return subprocess.run(["spark-submit", "--master", "local-cluster[2,1,1024]", *settings, SCRIPT, *words],
                          cwd=folder, capture_output=True, timeout=300)


def recipe(number, folder):
    words = shlex.split(example("with Spark", number).replace("\\\n", "").replace("64", "5").replace("/shared", str(folder)))
    assert words[:2] == ["spark-submit", "/usr/local/share/tuplekit/tuplekit_spark.py"]
    return words[2:-1] + sorted(folder.glob(os.path.basename(words[-1])))


@pytest.mark.parametrize("kinds", [KINDS[:3], KINDS[3:]])
def test_merged_answer_is_one_machines_though_a_task_is_killed(tmp_path, kinds):
    for kind in kinds:
        (tmp_path / kind).mkdir()
        make_inputs(tmp_path / kind, kind)[0].rename(tmp_path / f"access.log.{kind} $(touch injected)")
    programs = make_saboteur(tmp_path / "programs")
    (programs / "armed").touch()
    result = submit(tmp_path, "--programs", programs, *recipe(1, tmp_path))
    assert (result.returncode, result.stdout) == (0, one_machine(sorted(tmp_path.glob("access*")), QUERY)), result.stderr
    assert not (programs / "armed").exists() and not list(tmp_path.rglob("injected"))


def test_parquet_parts_hold_each_row_once(tmp_path):
    inputs = make_inputs(tmp_path, "gzip")
    programs = make_saboteur(tmp_path / "programs")
    (programs / "armed").touch()
    result = submit(tmp_path, "--programs", programs, *recipe(2, tmp_path))
    assert result.returncode == 0 and not (programs / "armed").exists(), result.stderr
    assert run(["colscan", tmp_path / "errors"], ["tuplecat"]).stdout == one_machine(inputs, ["-w", "status >= 500"])
    assert len(list((tmp_path / "errors").glob("part-*"))) == 5 and not list(tmp_path.glob(".errors*"))


def test_parts_of_different_types_are_refused(tmp_path):
    (tmp_path / "a.csv").write_text("n\n" + "1\n" * 100 + "x\n")
    result = submit(tmp_path, "--splits", "2", "--parquet", "out", "a.csv")
    assert result.returncode == 1 and b"--schema" in result.stdout + result.stderr
    assert not list(tmp_path.glob("*out*"))


@pytest.mark.parametrize("words, message", [(["-w", "true"], b"--parquet"), (["-s", "a", "--parquet", "out"], b"only -w"),
                                            (["-g", "a", "--splitlines=--since 2h"], b"give a date")])
def test_queries_that_splits_would_get_wrong_are_refused(words, message):
    result = run(["python", SCRIPT, "--splits", "2", "a.log", *words], check=False)
    assert result.returncode == 2 and message in result.stderr


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    builder = SparkSession.builder.master("local[2]").config(map=LOOPBACK)
    with builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse"))).getOrCreate() as session:
        yield session


@pytest.mark.parametrize("codec, ending", [("gzip", "gz"), ("bzip2", "bz2"), ("deflate", "deflate"),
                                           ("hadoop-snappy", "snappy"), ("hadoop-lz4", "lz4")])
def test_hadoop_reads_what_tcompress_writes(spark, tmp_path, codec, ending):
    text = run(["generate", "access", 15000]).stdout
    path = tmp_path / f"a.log.{ending}"
    path.write_bytes(run(["generate", "access", 15000], ["tcompress", "-C", codec]).stdout)
    lines = spark.sparkContext.textFile(str(path), 4)
    assert lines.collect() == text.decode().splitlines()
    assert (lines.getNumPartitions() > 1) == (codec == "bzip2")


def test_spark_reads_our_parquet_and_we_read_sparks(spark, tmp_path):
    table = tables.make(3000, 5)
    # Spark has no type for these.
    table = table.drop_columns([field.name for field in table.schema
                                if any(word in str(field.type) for word in ("[ns", "time32", "time64", "decimal256", "null"))])
    pq.write_table(table, tmp_path / "first.parquet")
    run(["colscan", tmp_path / "first.parquet"], ["tuplecat", "-o", tmp_path / "ours.parquet"])
    expected = rows(["colscan", tmp_path / "ours.parquet"])
    assert_same_rows(expected, table.to_pylist())
    spark.conf.set("spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED")
    for codec, times in [("snappy", "INT96"), ("zstd", "TIMESTAMP_MICROS"), ("gzip", "INT96"), ("lz4", "INT96")]:
        spark.conf.set("spark.sql.parquet.outputTimestampType", times)
        spark.read.parquet(str(tmp_path / "ours.parquet")).write.parquet(str(tmp_path / codec), compression=codec)
        assert rows(["colscan", tmp_path / codec]) == expected, codec
