"""Runs one expression on edge values, in DuckDB and in each way that Pinstripe can compute it.

An expression is a template such as "LEFT({text}, {small})", whose arguments name the domains of
edge_values.py. An outcome is the value as text, None for NULL, or an Error.
"""

import itertools
import math
import os
import random
import re
from dataclasses import dataclass, field

import duckdb
import pinstripe
import pyarrow as pa
from edge_values import DOMAINS

SCALE = int(os.environ.get("PINSTRIPE_TEST_SCALE", "1"))
MAX_ROWS = 700 * SCALE
MAX_GROUPS = 40 * SCALE
MAX_SAMPLES = 30 * SCALE
NO_ID = -1
ARGUMENT = re.compile(r"\{([a-z_]+)\}")


@dataclass(frozen=True)
class Error:
    message: str = field(compare=False)


def agree(ours, theirs):
    if ours == theirs or not (isinstance(ours, str) and isinstance(theirs, str)):
        return ours == theirs
    if {ours, theirs} == {"nan", "-nan"}:
        return True
    # The last digits of a double depend on the order of a sum, and on the maths library.
    doubles = all(re.fullmatch(r"-?\d+(\.\d+|(\.\d+)?e[-+]\d+)", text) for text in (ours, theirs))
    return doubles and math.isclose(float(ours), float(theirs), rel_tol=1e-14)


def fill(template, arguments):
    remaining = iter(arguments)
    return ARGUMENT.sub(lambda _: next(remaining), template)


def outcomes(run, keys):
    """Maps `keys` to what `run` gives for them, halving the list to find those that fail."""
    if not keys:
        return {}
    try:
        return run(keys)
    except (duckdb.Error, ValueError, OverflowError, UnicodeDecodeError) as error:
        if len(keys) == 1:
            return {keys[0]: Error(str(error).splitlines()[0])}
    middle = len(keys) // 2
    return outcomes(run, keys[:middle]) | outcomes(run, keys[middle:])


class Table:
    """Arguments from some domains, in the columns a0, a1, ... Each id is one input.

    An input is one row or, for an aggregate, a group of rows. `inputs[id]` has, for each argument,
    its value or the tuple of its values.
    """

    def __init__(self, connection, folder, names, grouped):
        self.domains = [DOMAINS[name] for name in names]
        self.grouped = grouped
        self.name = "_".join(["groups" if grouped else "rows", *names])
        generator = random.Random(self.name)
        rows = list(itertools.product(*[(*domain.values, None) for domain in self.domains]))
        generator.shuffle(rows)
        if grouped:
            groups = [[row] for row in rows[:MAX_GROUPS]] + [[(None,) * len(names)]]
            groups += [generator.choices(rows, k=2 + i % 5) for i in range(MAX_GROUPS)]
            self.inputs = [tuple(zip(*group, strict=True)) for group in groups]
        else:
            self.inputs = rows[:MAX_ROWS]
            groups = [[row] for row in self.inputs]
        self.groups = groups
        numbered = [(number, *row) for number, group in enumerate(groups) for row in group]
        types = {"id": pa.int64()} | {f"a{i}": d.arrow_type for i, d in enumerate(self.domains)}
        columns = dict(zip(types, zip(*numbered, strict=True), strict=True))
        table = pa.table(columns, schema=pa.schema(types))
        # Few values repeat within a small page. In the other file all do, and so get a dictionary.
        self.files = {"plain": folder / f"{self.name}.pin"}
        pinstripe.write(self.files["plain"], table, page_records=8)
        if not grouped:
            self.files["coded"] = folder / f"{self.name}_coded.pin"
            pinstripe.write(self.files["coded"], pa.concat_tables([table] * 4))
        # A difference of times has whole days split off, as all of Pinstripe's intervals do.
        zero = "TIMESTAMP '2000-01-01'"
        cells = [
            f"{zero} + {name} - {zero} AS {name}" if pa.types.is_duration(kind) else name
            for name, kind in types.items()
        ]
        connection.from_arrow(table).project(", ".join(cells)).create(self.name)

    def select(self, cell, source, ids):
        chosen = "" if len(ids) == len(self.inputs) > 1 else f"WHERE id IN ({str(ids)[1:-1]})"
        return f"SELECT id, {cell} FROM {source} {chosen} {'GROUP BY id' if self.grouped else ''}"

    def literals(self, row):
        return [domain.literal(value) for domain, value in zip(self.domains, row, strict=True)]


class Engines:
    def __init__(self, folder):
        self.folder = folder
        self.connection = duckdb.connect(config={"threads": 1})
        self.connection.execute("SET TimeZone = 'UTC'")
        self.tables = {}

    def table(self, template, grouped):
        key = (tuple(ARGUMENT.findall(template)), grouped)
        if key not in self.tables:
            self.tables[key] = Table(self.connection, self.folder, *key)
        return self.tables[key]

    def theirs(self, template, table):
        cell = f"({fill(template, columns_of(table))})::VARCHAR"

        def run(cell, ids):
            return dict(self.connection.execute(table.select(cell, table.name, ids)).fetchall())

        ids = list(range(len(table.inputs)))
        try:
            if table.grouped:
                return outcomes(lambda some: run(cell, some), ids)
            # TRY finds most failures without a query for each.
            found = run(f"TRY([{cell}])", ids)
            return {i: Error("fails") if found[i] is None else found[i][0] for i in ids}
        except duckdb.Error:
            self.connection.execute("DESCRIBE " + table.select(cell, table.name, ids))
            return outcomes(lambda some: run(cell, some), ids)


def columns_of(table):
    return [f"a{i}" for i in range(len(table.domains))]


def fetch(sql, **tables):
    return pinstripe.query(sql, threads=1, **tables).fetchall()


def on_file(template, arguments, table, file):
    def run(ids):
        cell = f"({fill(template, arguments)})::VARCHAR"
        rows = set(fetch(table.select(cell, "t", ids), t=table.files[file]))
        assert len(rows) <= len(ids), f"equal rows give different values: {template}"
        return dict(rows)

    return run


def on_constants(template, table):
    def cell(number):
        if not table.grouped:
            return fill(template, table.literals(table.inputs[number]))
        rows = ", ".join(f"({', '.join(table.literals(row))})" for row in table.groups[number])
        names = columns_of(table)
        return f"SELECT {fill(template, names)} FROM (VALUES {rows}) v({', '.join(names)})"

    def run(ids):
        cells = ", ".join(f"({cell(number)})::VARCHAR" for number in ids)
        return dict(zip(ids, fetch(f"SELECT {cells}")[0], strict=True))

    return run


def as_filter(template, arguments, table):
    """Gives "true" for the rows that a condition picks, which it may do by the pages' bounds."""

    def run(ids):
        sql = f"SELECT id FROM t WHERE id IN ({str(ids)[1:-1]}) AND ({fill(template, arguments)})"
        picked = {number for (number,) in fetch(sql, t=table.files["plain"])}
        return {number: "true" if number in picked else "false" for number in ids}

    return run


def outcomes_as_expected(run, ids, expected):
    """As `outcomes`. An input that should fail takes a query of its own, so only some are tried."""
    failing = [number for number in ids if isinstance(expected[number], Error)]
    found = outcomes(run, sorted(set(ids) - set(failing)))
    for number in failing[: 3 if len(ids) < len(expected) else MAX_SAMPLES]:
        found |= outcomes(run, [number])
    return found


def our_outcomes(template, table, theirs):
    """On plain columns."""
    run = on_file(template, columns_of(table), table, "plain")
    if isinstance(refusal := outcomes(run, [NO_ID]).get(NO_ID), Error):
        return dict.fromkeys(theirs, refusal)
    return outcomes_as_expected(run, list(theirs), theirs)


def other_ways(template, table, expected):
    """Yields each other way to compute `template`: its name, its `run` and the ids to try."""
    generator = random.Random(template)
    ids = list(expected)
    columns = columns_of(table)

    def sample(items):
        return generator.sample(items, min(len(items), MAX_SAMPLES))

    if all(isinstance(outcome, Error) for outcome in expected.values()):
        return
    if "coded" in table.files:
        yield "dictionaries", on_file(template, columns, table, "coded"), ids
    yield "constants", on_constants(template, table), sample(ids)
    if table.grouped:
        return
    is_condition = not re.search(r"VARCHAR|CONCAT|\|\|", template)
    decided = [number for number in ids if is_condition and expected[number] in ("true", "false")]
    yield "WHERE", as_filter(template, columns, table), decided
    # The fast paths are mostly for a column and constants.
    by_rest = {}
    for number in ids if len(columns) > 1 else []:
        by_rest.setdefault(tuple(table.literals(table.inputs[number])[1:]), []).append(number)
    for rest in sample(list(by_rest)):
        arguments = ["a0", *rest]
        file = generator.choice(list(table.files))
        run = on_file(template, arguments, table, file)
        yield f"a {file} column and constants", run, by_rest[rest]
        shared = sorted(set(by_rest[rest]) & set(decided))
        yield "WHERE with constants", as_filter(template, arguments, table), shared
