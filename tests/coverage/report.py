"""Usage: report.py BUILD

Says what share of the lines of lib, services, learner and cli ran, from the counts in the build folder BUILD. Lists
the others in BUILD/not-run/, a file for each folder. Fails under the floor.
"""
import json
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ("lib", "services", "learner", "cli")
FLOOR = 0.85


def product_source(name):
    """The path within the project, if it is C of the product's."""
    path = Path(name).resolve()
    if path.suffix in (".c", ".h") and any(path.is_relative_to(ROOT / layer) for layer in LAYERS):
        return path.relative_to(ROOT)
    return None


def read_lines(build):
    """{source: {line: whether it ran}}. A line that is compiled several times ran if any copy did."""
    notes = [note for note in build.rglob("*.gcno") if note.with_suffix(".o").exists()]
    gcov = subprocess.run(["gcov", "--json-format", "--stdout", *notes], capture_output=True, text=True)
    if gcov.returncode != 0:
        sys.exit(gcov.stderr)
    sources = defaultdict(lambda: defaultdict(bool))
    for unit in map(json.loads, gcov.stdout.splitlines()):
        for file in unit["files"]:
            if source := product_source(Path(unit["current_working_directory"], file["file"])):
                for line in file["lines"]:
                    sources[source][line["line_number"]] |= line["count"] > 0
    return sources


def folder_of(source):
    return "cli" if source.parts[0] == "cli" else "/".join(source.parent.parts[:2])


def list_not_run(sources, into):
    shutil.rmtree(into, ignore_errors=True)
    into.mkdir()
    for source, lines in sorted(sources.items()):
        text = (ROOT / source).read_text().split("\n")
        with open(into / f"{folder_of(source).replace('/', '-')}.txt", "a") as listing:
            for number in sorted(number for number, ran in lines.items() if not ran):
                print(f"{source}:{number}: {text[number - 1].strip()}", file=listing)


def print_share(name, lines):
    share = sum(lines) / len(lines)
    print(f"{name:28}{sum(lines):7,} of {len(lines):6,}{share:8.1%}")
    return share


def main(build):
    sources = read_lines(build)
    list_not_run(sources, build / "not-run")
    folders = defaultdict(list)
    for source, lines in sources.items():
        folders[folder_of(source)] += lines.values()
    for folder, lines in sorted(folders.items()):
        print_share(folder, lines)
    share = print_share("All", [ran for lines in folders.values() for ran in lines])
    written = {file.relative_to(ROOT) for layer in LAYERS for file in (ROOT / layer).rglob("*.c")}
    print("With no line of code in this build:", *sorted(written - set(sources)))
    print(f"The lines that did not run are listed in {build / 'not-run'}.")
    if share < FLOOR:
        sys.exit(f"That is under {FLOOR:.0%}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
