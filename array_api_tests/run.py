"""Run the official Array API test suite against this copy of clarray.

    python array_api_tests/run.py CHECKOUT [pytest's options]

See README.md in this folder.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PINNED = {".": "55fcc60", "array-api": "5f847a3"}  # the suite, and the standard inside it


def warn_if_unpinned(checkout: Path) -> None:
    for folder, commit in PINNED.items():
        if (checkout / folder / ".git").exists():
            command = ["git", "-C", str(checkout / folder), "rev-parse", "HEAD"]
            found = subprocess.run(command, capture_output=True, text=True).stdout.strip()
            if not found.startswith(commit):
                print(f"note: {checkout / folder} is at {found[:7]}, not {commit}", file=sys.stderr)


def main(arguments: list[str]) -> int:
    if not arguments or arguments[0].startswith("-"):
        sys.exit(__doc__)
    checkout, options = Path(arguments[0]).resolve(), arguments[1:]
    for needed in ("array_api_tests/test_signatures.py", "array-api/src"):
        if not (checkout / needed).exists():
            sys.exit(f"{checkout} lacks {needed}: see {HERE / 'README.md'}")
    warn_if_unpinned(checkout)
    path = [str(HERE), str(HERE.parent), os.environ.get("PYTHONPATH")]
    command = [
        *(sys.executable, "-m", "pytest", "-p", "clarray_plugin", "-p", "no:cacheprovider"),
        *("-o", "testpaths=array_api_tests", f"--xfails-file={HERE / 'expected_failures.txt'}"),
        "--disable-deadline",  # an example may wait for a kernel to compile
    ]
    with tempfile.TemporaryDirectory() as examples:
        environment = {
            "HYPOTHESIS_STORAGE_DIRECTORY": examples,
            **os.environ,
            "ARRAY_API_TESTS_MODULE": "clarray",
            "PYTHONPATH": os.pathsep.join(filter(None, path)),
        }
        return subprocess.call(command + options, cwd=checkout, env=environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
