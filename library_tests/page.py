"""Rewrites the measured part of docs/scipy.md from the records of a complete run."""

from collections import Counter, defaultdict
from importlib.metadata import version
from pathlib import Path

PAGE = Path(__file__).resolve().parents[1] / "docs" / "scipy.md"
MARK = "<!-- The rest is written by library_tests/run.py --page. -->\n"
NUMBER = 16  # bytes in the largest scalar
TITLES = {"scipy": ("SciPy", "scipy"), "sklearn": ("scikit-learn", "scikit-learn")}
SECTIONS = {
    "device": "Stay on the device",
    "partly": "Go through the host for some arguments",
    "host": "Go through the host",
    "writes": "Need `np.array(x)`",
}


def leaves(call: dict) -> bool:
    """Say whether a call moved data to the host that is comparable in size to its input."""
    return 2 * call["read"] >= call["given"] and (call["read"] > NUMBER or call["converts"])


def verdict(calls: list[dict]) -> str:
    """Return a function's section, given its calls in all the tests."""
    if any(call["writes"] for call in calls):
        return "writes"
    telling = [call for call in calls if call["given"] > NUMBER] or calls
    count = sum(map(leaves, telling))
    return "device" if not count else "partly" if 2 * count < len(telling) else "host"


def entry(name: str, calls: list[dict]) -> str:
    """Return a function's name, followed by those of clarray's fallbacks beneath it."""
    reasons = {text for call in calls for text in call["fallbacks"]}
    causes = {text.partition(":")[0] for text in reasons if not text.endswith("device is the host")}
    return f"`{name}`" + (f" ({', '.join(sorted(causes))})" if causes else "")


def sections(records: list[dict]) -> list[str]:
    calls = defaultdict(list)
    for record in records:
        for name, call in record["calls"].items():
            if record["outcome"] == "passed" or call["writes"]:
                calls[name].append(call)
    found = {section: defaultdict(list) for section in SECTIONS}
    for key in sorted(calls, key=lambda key: key.lower().split(":")):
        module, name = key.split(":")
        found[verdict(calls[key])][module].append(entry(name, calls[key]))
    lines = []
    for section, title in SECTIONS.items():
        lines += ["", f"## {title}", "", "| Module | Names |", "|---|---|"]
        lines += [f"| {module} | {', '.join(names)} |" for module, names in found[section].items()]
    return lines


def write(records: dict[str, list[dict]]) -> None:
    lines = ["", "| Library | Tests that pass |", "|---|---|"]
    for library, tests in records.items():
        count = Counter(test["outcome"] for test in tests)
        title, package = TITLES[library]
        share = f"{count['passed']:,} of {len(tests) - count['skipped']:,}"
        lines.append(f"| {title} {version(package)} | {share} |")
    lines += sections([test for tests in records.values() for test in tests])
    head = PAGE.read_text(encoding="utf-8").partition(MARK)[0]
    PAGE.write_text(head + MARK + "\n".join(lines) + "\n", encoding="utf-8")
