"""Running the tools, and comparing their JSON with other programs' values."""

import datetime as dt
import json
import math
import subprocess
from decimal import Decimal


def run(*stages, env=None, check=True):
    """Pipes the stages together, one after the other, and returns the last one's result."""
    result = None
    for stage in stages:
        result = subprocess.run([str(word) for word in stage], input=result.stdout if result else b"",
                                capture_output=True, env=env, timeout=120)
    assert not check or (result.returncode == 0 and not result.stderr), (stages, result.stderr)
    return result


def rows(*stages, env=None):
    text = run(*stages, ["tuplecat", "-t", "jsonl"], env=env).stdout
    return [json.loads(line, parse_float=Decimal) for line in text.split(b"\n")[:-1]]


def agrees(ours, theirs, tolerance=0.0):
    if ours is None or theirs is None:
        return ours is None and theirs is None
    if isinstance(theirs, float):
        return math.isnan(float(ours)) if math.isnan(theirs) else math.isclose(float(ours), theirs, rel_tol=tolerance, abs_tol=tolerance)
    if isinstance(theirs, dt.datetime):
        moment = dt.datetime.fromisoformat(ours)
        return moment.replace(tzinfo=moment.tzinfo or dt.UTC) == theirs.replace(tzinfo=theirs.tzinfo or dt.UTC)
    if isinstance(theirs, (dt.date, dt.time)):
        return type(theirs).fromisoformat(ours) == theirs
    if isinstance(theirs, bytes):
        return ours == theirs.decode(errors="backslashreplace")
    if isinstance(theirs, list) and isinstance(ours, dict):  # pyarrow gives a map as pairs
        theirs = {str(key): value for key, value in theirs}
    if isinstance(theirs, dict):
        return [str(key) for key in theirs] == list(ours) and agrees(list(ours.values()), list(theirs.values()), tolerance)
    if isinstance(theirs, (list, tuple)):
        return len(ours) == len(theirs) and all(agrees(a, b, tolerance) for a, b in zip(ours, theirs))
    return ours == theirs


def assert_same_rows(ours, theirs, context="", tolerance=0.0):
    assert len(ours) == len(theirs), context
    for number, (a, b) in enumerate(zip(ours, theirs)):
        assert agrees(a if isinstance(b, dict) else list(a.values()), b, tolerance), (context, number, a, b)
