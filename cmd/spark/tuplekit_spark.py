"""Runs a tuplekit pipeline on Spark, one split to a task. See tuplekit(7)."""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from pyspark import SparkContext, SparkFiles

PROGRAMS = ("splitlines", "colscan", "tuplecat")
PARTIAL_STATUS, ALERT_STATUS = 3, 4
# colscan's options, and the steps that take them.
QUERY = {
    ("-w", "--where"): {"task"},
    ("-c", "--columns"): {"task"},
    ("-g", "--group"): {"task", "merge"},
    ("-a", "--aggregate"): {"task", "merge"},
    ("--window",): {"task", "merge"},
    ("--having",): {"merge"},
    ("-s", "--sort"): {"merge"},
    ("-n", "--limit"): {"merge"},
    ("--fail-if",): {"merge"},
}

Command = list[str]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="spark-submit tuplekit_spark.py", description=__doc__, allow_abbrev=False)
    parser.add_argument("inputs", nargs="+", metavar="FILE", help="on a filesystem that the executors share")
    parser.add_argument("--splits", type=int, required=True, metavar="N", help="the number of tasks")
    parser.add_argument("--parquet", type=Path, metavar="FOLDER", help="write a part for each task, and merge nothing")
    parser.add_argument("--programs", metavar="FOLDER", help="where the programs to ship are (default: on PATH)")
    for tool in ("splitlines", "tuplecat"):
        parser.add_argument(f"--{tool}", type=shlex.split, default=[], metavar="OPTIONS", help=f"for {tool}, after =")
    for names in QUERY:
        parser.add_argument(*names, dest=names[-1], action="append", default=[], metavar="VALUE", help="as in colscan")
    arguments = parser.parse_args()
    given = [steps for names, steps in QUERY.items() if getattr(arguments, names[-1])]
    if arguments.splits < 1:
        parser.error("--splits takes at least 1")
    if arguments.parquet and any("merge" in steps for steps in given):
        parser.error("--parquet writes rows as they are, so of colscan's options it takes only -w and -c")
    if not arguments.parquet and {"task", "merge"} not in given:
        parser.error("give -g, -a or --window to merge the tasks' results, or --parquet to keep their rows")
    if arguments.parquet and os.path.lexists(arguments.parquet):
        parser.error(f"{arguments.parquet} exists")
    words = [part for word in arguments.splitlines for part in word.split("=", 1)]
    for option, value in zip(words, words[1:]):
        if option in ("--since", "--until") and not (value[:4].isdigit() and value[4:5] in "-/."):
            parser.error(f"{option} {value} would mean another time in each task; give a date")
    return arguments


def query(arguments: argparse.Namespace, step: str) -> Command:
    return [f"{names[-1]}={value}" for names, steps in QUERY.items() if step in steps
            for value in getattr(arguments, names[-1])]


def is_text(path: Path) -> bool:
    if path.is_dir():
        return False
    with path.open("rb") as file:
        return file.read(5) != b"PAR1\x15" and not {".parquet", ".tup"} & set(path.suffixes)


def sizes(inputs: list[Path]) -> list[int]:
    """Each task cuts its split by the sizes that it sees, so those must not change."""
    return [file.stat().st_size for path in inputs for file in (sorted(path.rglob("*")) if path.is_dir() else [path])]


def run_pipeline(commands: list[Command], environment: dict[str, str]) -> tuple[bytes, str, int]:
    """The last command's output, the messages of all, and the status, which is the last one's."""
    with tempfile.TemporaryFile() as messages:
        stages: list[subprocess.Popen[bytes]] = []
        for command in commands:
            source = stages[-1].stdout if stages else None
            stages.append(subprocess.Popen([SparkFiles.get(command[0]), *command[1:]], stdin=source or subprocess.DEVNULL,
                                           stdout=subprocess.PIPE, stderr=messages, env=os.environ | environment))
            if source:
                source.close()
        output = stages[-1].communicate()[0]
        for stage in stages:
            stage.wait()
        messages.seek(0)
        text = messages.read().decode(errors="backslashreplace")
    # Spark tries a failed task again, and keeps the result of one try only.
    if stages[-1].returncode not in (0, PARTIAL_STATUS):
        raise RuntimeError(text or f"{commands[-1][0]} ended with status {stages[-1].returncode}")
    return output, text, stages[-1].returncode


def task_commands(arguments: argparse.Namespace, inputs: list[Path], number: int, folder: Path | None) -> list[Command]:
    split = [f"--split={number}/{arguments.splits}", "--", *map(str, inputs)]
    scan = ["colscan", "-j1", *query(arguments, "task"), *([] if folder else ["--partial"])]
    commands = [["splitlines", "-j1", *arguments.splitlines, *split], scan] if is_text(inputs[0]) else [scan + split]
    if folder:
        commands.append(["tuplecat", "-j1", *arguments.tuplecat, f"--output={folder}/part-{number:05}.parquet"])
    return commands


def merge(arguments: argparse.Namespace, programs: dict[str, str], partials: list[bytes]) -> int:
    with tempfile.TemporaryFile() as states:
        states.writelines(partials)
        states.seek(0)
        scan = subprocess.Popen([programs["colscan"], "--merge", *query(arguments, "merge")], stdin=states,
                                stdout=subprocess.PIPE)
        with scan:
            return subprocess.run([programs["tuplecat"], *arguments.tuplecat], stdin=scan.stdout).returncode


def publish(folder: Path, target: Path, colscan: str) -> None:
    """Each part takes its types from its own values, and other readers need them to agree."""
    def scan(part: Path, *options: str) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run([colscan, *options, part], capture_output=True)

    parts = sorted(folder.glob("part-*.parquet"))
    filled = [part for part in parts if scan(part, "-n1", "--fail-if=none").returncode != ALERT_STATUS] or parts[:1]
    for part in set(parts) - set(filled):
        part.unlink()
    if len({scan(part, "--describe").stdout.split(os.fsencode(part))[0] for part in filled}) > 1:
        sys.exit("tuplekit_spark: the parts' columns differ in their types; "
                 "declare them with --splitlines='--schema ...' or --tuplecat='--schema-from FILE'")
    (folder / "_SUCCESS").touch()
    folder.rename(target)


def run(arguments: argparse.Namespace, folder: Path | None) -> int:
    programs = {name: shutil.which(name, path=arguments.programs) or "" for name in PROGRAMS}
    if not all(programs.values()):
        sys.exit(f"tuplekit_spark: {', '.join(PROGRAMS)} must be in {arguments.programs or 'PATH'}; see --programs")
    inputs = [Path(name).absolute() for name in arguments.inputs]
    before = sizes(inputs)
    zone = {"TZ": os.environ.get("TZ", os.path.realpath("/etc/localtime").partition("zoneinfo/")[2] or "UTC")}
    tasks = [task_commands(arguments, inputs, number, folder) for number in range(1, arguments.splits + 1)]
    with SparkContext(appName="tuplekit") as spark:
        for path in programs.values():
            spark.addFile(os.path.abspath(path))
        results = spark.parallelize(tasks, len(tasks)).map(lambda commands: run_pipeline(commands, zone)).collect()
    sys.stderr.write("".join(messages for _, messages, _ in results))
    if sizes(inputs) != before:
        sys.exit("tuplekit_spark: an input changed in size during the job, so its splits may not add up")
    if not folder:
        return merge(arguments, programs, [output for output, _, _ in results])
    publish(folder, arguments.parquet, programs["colscan"])
    return max(status for _, _, status in results)


def main() -> int:
    arguments = parse_arguments()
    target = arguments.parquet
    folder = target and target.absolute().with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        if folder:
            folder.mkdir()
        return run(arguments, folder)
    except OSError as error:
        sys.exit(f"tuplekit_spark: {error}")
    finally:
        if folder:
            shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    sys.exit(main())
