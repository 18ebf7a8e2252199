"""What the tests of GNU parallel and Spark share."""

import os
import subprocess
from pathlib import Path

from common import run

ROOT = Path(__file__).parents[2]
KINDS = ["plain", "bzip2", "gzip", "parquet"]
QUERY = ["-g", "status", "-a", "count(*), sum(bytes)"]


def example(section, number):
    return run(["awk", "-v", f"section={section}", "-v", f"number={number}", "-f", ROOT / "test/example.awk",
                ROOT / "man/tuplekit.7"]).stdout.decode()


def make_inputs(folder, kind):
    paths = [folder / "access.log", folder / "access.log.1"]
    for seed, path in enumerate(paths, 1):
        stages = {"plain": [], "parquet": [["splitlines"], ["tuplecat", "-t", "parquet"]]}
        path.write_bytes(run(["generate", "access", 100000 if kind == "parquet" else 15000, seed],
                             *stages.get(kind, [["tcompress", "-C", kind]])).stdout)
    return paths


def one_machine(inputs, query):
    reader = "colscan" if inputs[0].read_bytes().startswith(b"PAR1") else "splitlines"
    return run([reader, *inputs], ["colscan", *query], ["tuplecat"]).stdout


def make_saboteur(folder):
    """The static programs, but once a file `armed` is beside them, one colscan is killed in mid-output."""
    static = Path(os.environ["BUILD"]) / "static/bin"
    folder.mkdir()
    for name in ("splitlines", "tuplecat"):
        subprocess.run(["cp", static / name, folder], check=True)
    (folder / "colscan").write_text(f"""#!/bin/sh
if rm "{folder}/armed" 2>/dev/null; then "{static}/colscan" "$@" | head -c -20; kill -9 $$; fi
exec "{static}/colscan" "$@"
""")
    (folder / "colscan").chmod(0o755)
    return folder
