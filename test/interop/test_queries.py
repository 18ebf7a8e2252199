"""Random queries agree with DuckDB, on typed input and on the same values as untyped text."""

import random

import duckdb
import pyarrow.parquet as pq
import pytest

import tables
from common import assert_same_rows, rows, run

TEXTS = [repr(word) for word in tables.WORDS if word and '"' not in word]


class Queries:
    def __init__(self, seed):
        self.rng = random.Random(seed)

    def pick(self, depth, leaves, forms):
        """Fills a form's {n}umbers, {i}ntegers, {s}trings, {b}ooleans and {t}imes."""
        form = self.rng.choice(leaves if depth <= 0 or self.rng.random() < 0.2 else forms)
        makers = {"{n}": self.number, "{i}": self.integer, "{s}": self.text, "{b}": self.condition, "{t}": self.time,
                  "{k}": lambda _: str(self.rng.randrange(1, 5)), "{w}": lambda _: self.rng.choice(TEXTS),
                  "{op}": lambda _: self.rng.choice(["=", "!=", "<", "<=", ">", ">="])}
        for mark, maker in makers.items():
            while mark in form:
                form = form.replace(mark, maker(depth - 1), 1)
        return form

    def integer(self, depth):
        return self.pick(depth, ["(i + 0)", "(id % 9)", "{k}"], [
            "({i} + {i})", "({i} - {i})", "({i} * {k})", "({i} // {k})", "({i} % {i})", "abs({i})", "length({s})", "hour({t})", "day({t})",
            "month({t})", "minute({t})", "coalesce({i}, {i})", "nullif({i}, {k})", "case when {b} then {i} else {i} end", "cast(m as int)",
            "greatest({i}, {i})", "case {i} when 1 then {i} when 2 then 7 end", "try_cast(substr(u, 4, 5) as int)"])

    def number(self, depth):
        return self.pick(depth, ["(m + 0)", "cast(d as double)", "{i}", "1.5"], [
            "({n} + {n})", "({n} - {n})", "({n} * 2.5)", "({n} / {k})", "(- {n})", "floor(m * {k})", "ceil(m)", "round(m, 1)", "round(m)", "sqrt(abs({n}))",
            "ln(1 + abs({n}))", "pow({i}, 2)", "least({n}, {n})", "coalesce({n}, 0)", "epoch({t})", "cast(m as decimal(9, 1))", "(l + 0)"])

    def text(self, depth):
        return self.pick(depth, ["cast(s as varchar)", "cast(u as varchar)", "{w}"], [
            "lower({s})", "upper({s})", "trim({s})", "substr({s}, {k}, {k})", "substr({s}, -{k})", "replace({s}, {w}, {w})", "concat({s}, {i}, {s})",
            "({s} || {s})", "split_part({s}, '/', {k})", "split_part({s}, 'a', -1)", "regexp_extract({s}, '([a-z]+)(.)', 2)", "trim({s}, 'kz/')",
            "regexp_replace({s}, '[a0]+', '<\\0>', 'g')", "regexp_replace({s}, 'x*', '-', 'g')", "strftime({t}, '%Y/%m/%d %H:%M:%S %j %a %b')",
            "coalesce({s}, {w})", "cast({i} as varchar)"])

    def time(self, depth):
        return self.pick(depth, ["cast(t as timestamptz)"], [
            "date_trunc('hour', {t})", "date_trunc('week', {t})", "date_trunc('month', {t})", "time_bucket(interval '15 minutes', {t})",
            "({t} + interval '{k} days')", "({t} - interval {k} month)", "to_timestamp(id * 1000)"])

    def condition(self, depth):
        return self.pick(depth, ["i {op} {k}", "m {op} 1.5", "d {op} 10", "s = {w}", "s is null", "(b = true)", "t > '2026-03-09 12:00:00'", "i in (1, 2, null)"], [
            "({b} and {b})", "({b} or {b})", "(not {b})", "({i} {op} {i})", "({s} {op} {s})", "({t} {op} {t})", "({i} between {k} and 9)",
            "({s} in ({w}, {w}))", "({i} not in ({k}, {i}))", "({s} like '%a_%')", "({s} ilike 'A%')", "({s} not like '%z')", "({n} is not null)",
            "starts_with({s}, {w})", "ends_with({s}, {w})", "contains({s}, {w})", "regexp_matches({s}, '^[a-m]')", "({i} is distinct from {i})"])

    def aggregate(self):
        return self.pick(2, ["count(*)"], [
            "count({s})", "count(distinct {s})", "count(distinct {i})", "count_if(coalesce({b}, false))", "sum({n})", "sum(m)", "sum(distinct {i})", "avg({n})", "avg(i)",
            "min({s})", "max({t})", "min(m)", "max(l)", "stddev({i})", "median({i})", "median(cast(d as double))", "quantile({i}, 0.9)", "quantile(m, 0.25)",
            "quantile_cont({i}, 0.3)", "arg_max({s}, id + 0)", "arg_min({i}, l + 0)", "first({s})", "last({i})", "list({i})"])

    def query(self):
        """colscan's options, and the same in SQL."""
        rng, where = self.rng, self.condition(2)
        if rng.random() < 0.5:
            items = ", ".join(f"{rng.choice([self.number, self.text, self.condition, self.time])(3)} as c{n}" for n in range(3))
            key, limit = rng.choice([self.integer, self.text, self.time])(1) + rng.choice(["", " desc"]), rng.choice([5, 10**6])
            key = key if any(column in key for column in ["(i ", "(id", "cast("]) else "id desc"
            return ["-w", where, "-c", items, "-s", key, "-n", limit], f"select {items} from t where {where} order by {key}, id limit {limit}"
        keys = [f"{rng.choice([self.integer, self.text, self.condition])(1)} as k{n}" for n in range(rng.randrange(3))]
        results = ", ".join(f"{self.aggregate()} as a{n}" for n in range(3))
        names = ", ".join(f"k{n}" for n in range(len(keys)))
        options = ["-w", where, "-a", results] + (["-g", ", ".join(keys), "--having", "count(*) > 1"] if keys else [])
        return options, f"select {', '.join(keys + [results])} from t where {where}" + (f" group by {names} having count(*) > 1 order by {names}" if keys else "")


@pytest.mark.parametrize("seed", range(4))
def test_random_queries(tmp_path, seed):
    table, database, queries = tables.make(1500, seed, nested=False), duckdb.connect(config={"threads": 1}), Queries(seed)
    database.register("arrow", table).execute("set timezone = 'UTC'; create table t as from arrow; update t set s = null where s = ''")
    pq.write_table(database.execute("from t").to_arrow_table(), tmp_path / "t.parquet", row_group_size=200)
    run(["colscan", tmp_path / "t.parquet", "-o", tmp_path / "t.csv"])
    run(["env", "TUPLEKIT_CHUNK_SIZE=9000", "splitlines", tmp_path / "t.csv", "-o", tmp_path / "t.tup"])
    for _ in range(100):
        options, sql = queries.query()
        expected = database.execute(sql).fetchall()
        for name in ["t.parquet", "t.tup"]:
            ours = rows(["colscan", tmp_path / name, "-j", 1, *options])
            assert_same_rows(ours, expected, (name, sql), tolerance=1e-9)
            assert rows(["colscan", tmp_path / name, "-j", 8, "--memory", "64K", *options]) == ours, sql
