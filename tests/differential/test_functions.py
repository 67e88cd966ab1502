"""Every function gives what DuckDB gives on edge values, in every way that it can be computed."""

import re
from pathlib import Path

import duckdb
import pinstripe
import pyarrow as pa
import pytest
from function_cases import AGGREGATES, CASTS, SCALARS
from function_differences import DIFFERENCES, Finding, literals
from function_engines import Engines, Error, agree, other_ways, our_outcomes, outcomes_as_expected

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    return Engines(tmp_path_factory.mktemp("functions"))


def unexplained(engines, case, grouped):
    """Yields a line for each input on which two ways disagree, unless the manual says why."""
    template, _, their_template = case.partition(" ==> ")
    table = engines.table(template, grouped)
    try:
        theirs = engines.theirs(their_template or template, table)
    except duckdb.Error as error:
        theirs = dict.fromkeys(range(len(table.inputs)), Error(str(error).splitlines()[0]))
    ours = our_outcomes(template, table, theirs)
    for number, outcome in ours.items():
        finding = Finding(template, table.inputs[number], outcome, theirs[number])
        if not agree(outcome, theirs[number]) and not any(
            explains(finding) for explains in DIFFERENCES.values()
        ):
            yield f"{finding.arguments!a}: {outcome!a}, but DuckDB has {theirs[number]!a}"
    for way, run, ids in other_ways(template, table, ours):
        for number, outcome in outcomes_as_expected(run, ids, ours).items():
            # A constant that is not valid is refused before any NULL is met.
            refused = isinstance(outcome, Error) and ours[number] is None and "constants" in way
            finding = Finding(
                template, table.inputs[number], outcome, ours[number], "constants" in way
            )
            if not agree(outcome, ours[number]) and not refused and not literals(finding):
                yield f"{table.inputs[number]!a}: {outcome!a} by {way}, but else {ours[number]!a}"


def check(engines, case, grouped):
    if found := list(unexplained(engines, case, grouped)):
        pytest.fail(
            "\n".join([f"{case} differs on {len(found)} inputs", *found[:8]]), pytrace=False
        )


@pytest.mark.parametrize("case", SCALARS)
def test_scalar(engines, case):
    check(engines, case, grouped=False)


@pytest.mark.parametrize("case", AGGREGATES)
def test_aggregate(engines, case):
    check(engines, case, grouped=True)


def test_every_character_has_duckdbs_cases_and_class(tmp_path):
    """Each has a row of its own, since a case can change the length of a character."""
    # Later planes have neither cases nor spaces.
    codes = [code for code in range(1, 0x1F000) if not 0xD800 <= code < 0xE000]
    characters = pa.table({"c": list(map(chr, codes))})
    pinstripe.write(tmp_path / "t.pin", characters)
    sql = """
        SELECT c, LOWER(c), UPPER(c), TRIM(c), c ILIKE '%k%' FROM characters
        WHERE LOWER(c) <> c OR UPPER(c) <> c OR TRIM(c) <> c ORDER BY c
    """
    ours = pinstripe.query(sql, characters=tmp_path / "t.pin").fetchall()
    assert ours == duckdb.sql(sql).fetchall()


def defined_names(folder, entry):
    """The names in the engine's tables. `entry` matches what follows them in a table's row."""
    source = "".join(path.read_text() for path in (ROOT / folder).glob("*.cc"))
    lists = re.findall(r'\{((?:"[^"]+"\s*)+),\s*' + entry, source)
    return {name for names in lists for name in re.sub(r'"\s*', "", names).split(",")}


def untried(names, cases):
    text = " ".join(case.partition(" ==> ")[0] for case in cases).lower()
    return {name for name in names if not re.search(rf"(?<![\w{{]){re.escape(name)}(?!\w)", text)}


def test_every_function_and_type_has_a_case():
    with_arguments = r"\d+,\s*(?:\d+|kAnyNumber),\s*Bind"
    functions = defined_names("query/functions", with_arguments)
    aggregates = defined_names("query/aggregates", with_arguments)
    types = defined_names("query/functions", r"\{?(?:Kind::)?k[A-Z]")
    assert {"strptime", "timestamp_nanos"} < functions
    assert "median" in aggregates
    assert "ubigint" in types
    assert untried(functions, SCALARS) == set()
    assert untried(aggregates, AGGREGATES) == set()
    assert untried(types, CASTS) == set()


def test_the_manual_lists_the_same_differences():
    page = (ROOT / "docs/functions.md").read_text()
    table = page.partition("## Differences from DuckDB")[2].partition("\n## ")[0]
    assert re.findall(r"^\| ([A-Z][^|]*) \|", table, re.MULTILINE)[1:] == list(DIFFERENCES)
