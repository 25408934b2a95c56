"""Run SciPy's and scikit-learn's installed tests on this copy of clarray.

See README.md in this folder. Options that are not listed here go to pytest.
"""

import argparse
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import page

HERE = Path(__file__).resolve().parent
PACKAGES = "cluster fft special differentiate integrate optimize stats signal".split()  # noqa: SIM905
EVERYTHING = [*(f"scipy/{package}" for package in PACKAGES), "sklearn"]


def installed_in(library: str) -> Path:
    """Return the folder that holds a library's package."""
    spec = importlib.util.find_spec(library)
    if spec is None:
        sys.exit(f"{library} is not installed: pip install -e '.[test]'")
    return Path(spec.origin).parents[1]


def run(library: str, arguments: list[str]) -> tuple[int, list[dict]]:
    """Run one library's tests. Return pytest's status, and a record of each test."""
    root = installed_in(library)
    path = [str(HERE), str(HERE.parent), os.environ.get("PYTHONPATH")]
    environment = {
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
        **os.environ,
        "PYTHONPATH": os.pathsep.join(filter(None, path)),
        "SCIPY_ARRAY_API": "1",
    }
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "records.jsonl")
        records.touch()
        command = [
            *(sys.executable, "-P", "-m", "pytest", "-c", os.devnull, f"--rootdir={root}"),
            *("-p", "no:cacheprovider", "-p", "outcomes", "-p", f"{library}_plugin"),
            *("-q", "--tb=short", "--disable-warnings", f"--records={records}"),
        ]
        status = subprocess.call(command + arguments, cwd=root, env=environment)
        return status, [json.loads(line) for line in records.read_text().splitlines()]


def summary(library: str, records: list[dict], seconds: float) -> str:
    count = Counter(record["outcome"] for record in records)
    ran = count["passed"] + count["listed"] + count["failed"]
    return (
        f"{library}: {count['passed']:,} of {ran:,} passed in {seconds:.0f} s; "
        f"{count['listed']} expected failures, {count['failed']} others; "
        f"{count['skipped']:,} more are skipped or expected to fail by {library} itself"
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+", metavar="PATH", help="such as scipy/fft or sklearn")
    choice.add_argument("--quick", action="store_true", help="only the tests in quick.txt")
    choice.add_argument("--page", action="store_true", help="also rewrite docs/scipy.md")
    parser.add_argument("-n", default="auto", help="processes (default: one for each core)")
    chosen, options = parser.parse_known_args()
    options += ["-n", chosen.n, "--dist=worksteal", *["--traffic"] * chosen.page]
    targets = (HERE / "quick.txt").read_text().split() if chosen.quick else chosen.only
    libraries: dict[str, list[str]] = {}
    for target in targets or EVERYTHING:
        libraries.setdefault(target.partition("/")[0], []).append(target)
    if unknown := set(libraries) - {"scipy", "sklearn"}:
        parser.error(f"a path must start with scipy or sklearn, not {unknown.pop()}")

    worst, lines, records = 0, [], {}
    for library, paths in libraries.items():
        start = time.perf_counter()
        status, records[library] = run(library, paths + options)
        worst = worst or status
        lines.append(summary(library, records[library], time.perf_counter() - start))
    print(*lines, sep="\n")
    if chosen.page and not worst:
        page.write(records)
    return worst


if __name__ == "__main__":
    sys.exit(main())
