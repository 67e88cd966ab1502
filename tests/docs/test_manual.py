"""Runs the examples of the README and docs/, a page at a time, by the language of each block.

sh, sql, python  must succeed, and print the text or json block that follows directly, if one does
console          must fail, and print what it shows but for numbers, which vary with the encodings
cmake, cpp       are saved, for the page's commands to build
py               runs in tests/python/test_spark.py
proto, hex       are compared in tests/format/file_test.cc
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from example_files import make_example_files

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = Path(os.environ["PINSTRIPE_PROGRAMS"])
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\s*```(text|json)\n(.*?)^```\n)?", re.M | re.S)
SAVED_AS = {"cmake": "CMakeLists.txt", "cpp": "main.cc"}
# What the package's installer would make.
PARQUET_COMMAND = (
    f"#!{sys.executable}\nfrom pinstripe.parquet import main\nraise SystemExit(main())"
)

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def example_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    make_example_files(ROOT, PROGRAMS, folder)
    (folder / "pinstripe-parquet").write_text(PARQUET_COMMAND)
    (folder / "pinstripe-parquet").chmod(0o755)
    return folder


@pytest.fixture
def home(example_files, tmp_path):
    shutil.copytree(example_files, tmp_path, dirs_exist_ok=True)
    (tmp_path / "pinstripe/build").mkdir(parents=True)
    (tmp_path / "pinstripe/build/release").symlink_to(PROGRAMS)
    return tmp_path


def run(command, home, exit_status=0):
    done = subprocess.run(
        command,
        cwd=home,
        env=os.environ | {"HOME": str(home), "PATH": f"{PROGRAMS}:{home}:{os.environ['PATH']}"},
        input="SELECT 1",  # For the example that would open a shell on a terminal.
        capture_output=True,
        text=True,
    )
    assert done.returncode == exit_status, f"{command[-1]}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr if exit_status else done.stdout


def without_numbers(text):
    return re.sub(r"\d+", "0", text)


def run_example(language, code, shown_as, home):
    if language == "sh":
        return run(["bash", "-euo", "pipefail", "-c", code], home)
    if language == "python":
        return run([sys.executable, "-c", code], home)
    assert language == "sql"
    assert run(["pinstripe", "query", "--to", "json", code], home), f"no rows from {code}"
    return run(
        ["pinstripe", "query", "--to", "json" if shown_as == "json" else "table", code], home
    )


def leave_what_the_demo_does(home):
    demo = home / "build/demo"
    demo.mkdir(parents=True)
    shutil.copy(home / "request.proto", demo)
    generate = re.search(r"show '(generate_requests .*)'", (ROOT / "dev").read_text())[1]
    run(["bash", "-c", f"cd build/demo; {generate}"], home)


@each_page
def test_examples_do_what_the_page_shows(page, home):
    if page.name == "README.md":
        leave_what_the_demo_does(home)
    for language, code, shown_as, shown in BLOCK.findall(page.read_text()):
        if language in SAVED_AS:
            (home / SAVED_AS[language]).write_text(code)
        elif language == "console":
            command, shown = code.removeprefix("$ ").split("\n", 1)
            printed = run(["bash", "-c", command], home, exit_status=1)
            assert without_numbers(printed) == without_numbers(shown), printed
        elif code.startswith("./dev "):  # These would run this test, or take an hour.
            tasks = re.findall(r"^  (\w+)", run([ROOT / "dev", "help"], home), re.M)
            assert {line.split()[1] for line in code.splitlines()} <= set(tasks)
        elif language not in ("", "py", "proto", "hex", "mermaid"):
            printed = run_example(language, code, shown_as, home)
            assert not shown_as or printed == shown, printed


def test_the_trace_queries_give_their_answers(home):
    section = (ROOT / "docs/sql.md").read_text().split("## OpenTelemetry")[1].split("\n## ")[0]
    assert [
        run(["pinstripe", "query", "--to", "csv", code], home).splitlines()[1:]
        for language, code, _, _ in BLOCK.findall(section)
        if language == "sql"
    ] == [
        ["cart,get,5.0", "cart,db,0.5"],
        ["02,get,5.0", "01,get,2.0", "03,db,0.5"],
        ["GET,2,0.5", ",1,0.0"],
        ["1970-01-01 00:00:00,2", "1970-01-01 00:01:00,1"],
    ]


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
