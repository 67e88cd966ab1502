"""Random JSON records in files whose types drift, and random questions to ask of them."""

import json
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation

import pinstripe

# Arrow gives computed numbers of several types as doubles, and refuses one that would be rounded.
NO_DOUBLE = "refused, since no double holds it"
_WORDS = ["a", "b", "it's", "é", "", "-"]
_VALUES = {
    "small": lambda rng: rng.randrange(-3, 10),
    "large": lambda rng: rng.choice([2**53 + 1, -(2**40), 500]),
    "decimal": lambda rng: rng.randrange(-8, 40) / 4,
    "digits": lambda rng: str(rng.randrange(12)),
    "word": lambda rng: rng.choice(_WORDS),
    "flag": lambda rng: rng.random() < 0.5,
    "time": lambda rng: f"2024-05-0{rng.randrange(1, 4)}T12:00:00Z",
    "null": lambda rng: None,
}
# The kinds of value that each key may hold. A file takes one or two of them, or none.
_KINDS = {
    "n": ["small", "large", "decimal", "null"],
    "s": ["word", "null"],
    "at": ["time", "null"],
    "v": list(_VALUES),
}


def _record(rng, number, kinds, lone_share):
    def one_or_many(make):
        return make() if rng.random() < lone_share else [make() for _ in range(rng.randrange(4))]

    record = {key: _VALUES[rng.choice(of_key)](rng) for key, of_key in kinds.items() if of_key}
    record["tags"] = one_or_many(lambda: rng.choice(_WORDS))
    record["spans"] = one_or_many(lambda: {"ms": rng.randrange(9), "name": rng.choice(_WORDS)})
    return {"id": number} | {key: value for key, value in record.items() if rng.random() < 0.85}


def make_table(rng, folder):
    """Fills `folder` with .pin files, and gives their records in the table's order."""
    records = []
    for day in range(rng.randint(1, 4)):
        # The first file has every key, so that every question can be asked.
        kinds = {key: rng.sample(all, rng.randint(day == 0, 2)) for key, all in _KINDS.items()}
        lone_share = rng.choice([0, 0, 0.3, 1]) if day > 0 else 0
        count = rng.randint(20 if day == 0 else 1, 30)
        added = [_record(rng, len(records) + i, kinds, lone_share) for i in range(count)]
        source = folder / f"day={day}" / "log.jsonl"
        source.parent.mkdir(parents=True)
        source.write_text("".join(json.dumps(record) + "\n" for record in added))
        sizes = {"page_records": rng.choice([2, 7, 100]), "row_group_records": rng.choice([9, 100])}
        pinstripe.shred(source, source.with_suffix(".pin"), **sizes)
        records += added
    return records


def condition(rng, depth=2):
    if depth > 0 and rng.random() < 0.4:
        form = rng.choice(["({}) AND ({})", "({}) OR ({})", "NOT ({})"])
        return form.format(condition(rng, depth - 1), condition(rng, depth - 1))
    compare = rng.choice(["=", "<>", "<", ">="])
    number = rng.choice(["0", "2", "2.5", "5", "500", "9007199254740993"])
    word = "'" + rng.choice(_WORDS).replace("'", "''") + "'"
    return rng.choice(
        [
            f"{rng.choice(['id', 'day', 'n', 'v'])} {compare} {number}",
            f"{rng.choice(['n', 'v'])} IN ({number}, 1, 3)",
            f"{rng.choice(['s', 'v'])} {compare} {word}",
            f"{rng.choice(['at', 'v'])} {compare} TIMESTAMP '2024-05-02 12:00:00'",
            f"{rng.choice([*_KINDS, 'tags', 'spans'])} IS {rng.choice(['', 'NOT'])} NULL",
            f"{word} IN tags",
            f"LEN(tags) {compare} 1",
            f"LIST_CONTAINS(tags, {word})",
            f"SOME(spans.ms {compare} {number})",
        ]
    )


def query(rng):
    """One whose rows have an order, and whose columns are named c0, c1 and so on."""
    keys = ["day", "n", "s", "at", "v"]
    if rng.random() < 0.5:
        items = ["id", *rng.sample([*keys, "LEN(spans)", "CAST(v AS VARCHAR)"], 3)]
        ending = rng.choice(["", "ORDER BY 1 DESC", "ORDER BY 2, 1 LIMIT 7"])
    else:
        folds = ["COUNT(*)", "COUNT(DISTINCT v)", "SUM(spans.ms)", "COUNT(tags)", "SUM(id)"]
        folds += [f"{fold}({key})" for fold in ("MIN", "MAX", "COUNT") for key in keys]
        items = [rng.choice(keys), *rng.sample(folds, 3)]
        ending = "GROUP BY 1 ORDER BY 1"
    columns = ", ".join(f"{item} AS c{i}" for i, item in enumerate(items))
    where = f"WHERE {condition(rng)}" if rng.random() < 0.7 else ""
    return f"SELECT {columns} FROM t {where} {ending}"


def plain(value):
    """Interfaces differ in their types, above all for a column whose values have several."""
    if isinstance(value, dict):
        # Arrow gives a stored one as a struct, with a member for each type.
        value = next(
            (held for name, held in value.items() if name.endswith("_value") and held is not None),
            None,
        )
    if value is None:
        return None
    text = json.dumps(value) if isinstance(value, bool) else str(value)
    if text.startswith("2024-"):
        return datetime.fromisoformat(text).replace(tzinfo=UTC)
    try:
        return Decimal(text)
    except InvalidOperation:
        return text


def answer(ask, *arguments):
    """The rows that `ask` gives, in plain values, or else that it refuses."""
    try:
        return [tuple(map(plain, row)) for row in ask(*arguments)]
    except ValueError as error:
        return NO_DOUBLE if "9007199254740993 " in str(error).split("\n")[0] else "refused"
