"""Seeded tables of every type, with nulls."""

import datetime as dt
import random
from decimal import Decimal

import pyarrow as pa

WORDS = ["", "a", "ab", "Api", "/api/x", "/api/y?z=1", "ña", "z", "m", "日本", "50%", " pad ", "a,b", 'q"r']


def make(rows, seed, nested=True):
    rng = random.Random(seed)
    start = dt.datetime(2026, 3, 1, tzinfo=dt.UTC)

    def maybe(value, odds=0.15):
        return None if rng.random() < odds else value

    def items(item):
        return maybe([item() for _ in range(rng.randrange(4))])

    def small():
        return maybe(rng.randrange(-5, 20))

    columns = {
        "id": (pa.int64(), lambda i: i),
        "i": (pa.int32(), lambda i: small()),
        "l": (pa.int64(), lambda i: maybe(rng.randrange(-10**12, 10**12))),
        "d": (pa.float64(), lambda i: maybe(round(rng.uniform(-50, 50), rng.randrange(4)))),
        "m": (pa.decimal128(9, 2), lambda i: maybe(Decimal(rng.randrange(-9999, 9999)) / 100)),
        "s": (pa.string(), lambda i: maybe(rng.choice(WORDS))),
        "u": (pa.string(), lambda i: maybe(f"key{i // 7:05}{rng.choice(WORDS)}")),
        "b": (pa.bool_(), lambda i: maybe(rng.random() < 0.3)),
        "t": (pa.timestamp("us", "UTC"), lambda i: maybe(start + dt.timedelta(seconds=i * 977, milliseconds=rng.randrange(2) * 250))),
        "day": (pa.date32(), lambda i: maybe(dt.date(2026, 1, 1) + dt.timedelta(days=i // 50))),
        "gaps": (pa.int64(), lambda i: i if i // 300 % 2 else None),
    }
    if nested:
        point = pa.struct([("x", pa.int32()), ("tags", pa.list_(pa.string()))])
        columns |= {
            "f": (pa.float32(), lambda i: maybe(rng.randrange(-999, 999) / 8)),
            "u8": (pa.uint8(), lambda i: maybe(rng.randrange(256))),
            "u32": (pa.uint32(), lambda i: maybe(rng.randrange(2**32))),
            "u64": (pa.uint64(), lambda i: maybe(rng.randrange(2**64))),
            "big": (pa.decimal128(38, 10), lambda i: maybe(Decimal(f"{rng.randrange(-10**38 + 1, 10**38)}e-10"))),
            "huge": (pa.decimal256(60, 5), lambda i: maybe(Decimal(f"{rng.randrange(-10**59, 10**59)}e-5"))),
            "raw": (pa.binary(), lambda i: maybe(rng.randbytes(rng.randrange(5)))),
            "fixed": (pa.binary(3), lambda i: maybe(rng.randbytes(3))),
            "clock": (pa.time64("us"), lambda i: maybe(dt.time(rng.randrange(24), 5, 6, rng.randrange(10**6)))),
            "wall": (pa.timestamp("ms"), lambda i: maybe(dt.datetime(rng.randrange(1, 10000), 2, 3))),
            "nothing": (pa.null(), lambda i: None),
            "list": (pa.list_(pa.list_(pa.int32())), lambda i: items(lambda: items(small))),
            "point": (point, lambda i: maybe({"x": small(), "tags": items(lambda: maybe(rng.choice(WORDS)))})),
            "map": (pa.map_(pa.string(), point), lambda i: maybe([(k, maybe({"x": small(), "tags": []})) for k in rng.sample(WORDS, rng.randrange(3))])),
        }
    return pa.table({name: pa.array([value(i) for i in range(rows)], kind) for name, (kind, value) in columns.items()})
