"""STRPTIME gives DuckDB's time or refuses the format, for every code and for random formats."""

import datetime
import random
import re

import duckdb
import pinstripe
import pyarrow as pa
import pytest
from edge_values import DOMAINS
from function_cases import FORMAT_CODES
from function_engines import SCALE, Error, fetch, outcomes

# None of these may be refused.
USUAL_FORMATS = [
    "%Y-%m-%d %H:%M:%S.%f", "%Y%m%d%H%M%S%g", "%d/%b/%Y:%H:%M:%S %z", "%a, %d %B %y %I:%M %p",
    "%b %-d %T", "%Y-%j", "%y%j", "%G-W%V-%u", "%G%V", "%Y %U %w", "%Y %W %w", "%Y %W", "%T.%n",
    "%x %X %Z", "%-m/%-d/%Y", "%A %h %d", "%H%%",
]  # fmt: skip
CODES = "aAbBdfgGHIjmMpSuUVwWyYz"
REFUSALS = ("mixes ways to give the day", "goes with the year %G", "go with the weekday %w")


@pytest.fixture(scope="module")
def connection():
    connection = duckdb.connect(config={"threads": 1})
    connection.execute("SET TimeZone = 'UTC'")
    return connection


def texts_for(connection, time_format, generator):
    """Times in that format, and as many again with one character changed, added or dropped."""
    times = generator.sample(DOMAINS["time"].values[1:-2], 10)
    zone = generator.choice(["+00", "-0330", "+05:45", "-00:19:32"])
    written = time_format.replace("%z", zone).replace("%Z", generator.choice(["UTC", "gmt"]))
    sql = f"SELECT STRFTIME(UNNEST($1), '{written}')"
    texts = [text for (text,) in connection.execute(sql, [times]).fetchall()]
    for text in texts[:10]:
        at = generator.randrange(len(text) + 1)
        new = generator.choice([*"01369", " ", "", text[at : at + 1].swapcase()])
        texts.append(text[:at] + new + text[at + generator.randrange(2) :])
    # DuckDB knows zones such as GMT0, which Pinstripe refuses.
    return sorted({text for text in texts if not re.search(r"(?i)(utc|gmt)\d", text)})


def their_times(connection, time_format, texts):
    def run(some):
        parsed = f"TRY_STRPTIME(s, '{time_format}')"
        sql = f"SELECT s, STRFTIME({parsed}, '%c.%n') FROM (SELECT UNNEST($1) AS s)"
        return dict(connection.execute(sql, [some]).fetchall())

    found = outcomes(run, texts)
    return {text: Error("") if time is None else time for text, time in found.items()}


def our_times(folder, time_format, texts):
    """Checks that constants and columns agree."""
    path = folder / "texts.pin"
    pinstripe.write(path, pa.table({"s": texts, "f": [time_format] * len(texts)}))
    times = {}
    for text in texts:
        found = [
            outcomes(lambda _, sql=sql: {0: fetch(sql, t=path)[0][0]}, [0])[0]
            for sql in (
                f"SELECT STRFTIME(STRPTIME('{text}', '{time_format}'), '%c.%n')",
                f"SELECT STRFTIME(STRPTIME(s, f), '%c.%n') FROM t WHERE s = '{text}'",
            )
        ]
        assert found[0] == found[1], (text, time_format)
        times[text] = found[0]
    return times


def check(connection, folder, time_format, may_refuse):
    texts = texts_for(connection, time_format, random.Random(time_format))
    ours = our_times(folder, time_format, texts)
    refusal = ours[texts[0]]
    if may_refuse and isinstance(refusal, Error) and any(r in refusal.message for r in REFUSALS):
        return
    theirs = their_times(connection, time_format, texts)
    if may_refuse and all(isinstance(time, Error) for time in theirs.values()):
        return  # DuckDB takes no format that has both an ISO week and a whole date.
    assert ours == theirs, time_format


@pytest.mark.parametrize("time_format", USUAL_FORMATS)
def test_usual_format(connection, tmp_path, time_format):
    check(connection, tmp_path, time_format, may_refuse=False)


@pytest.mark.parametrize("code", FORMAT_CODES)
def test_each_code(connection, tmp_path, code):
    try:
        connection.execute(f"SELECT STRFTIME(TIMESTAMP '2024-01-01', '{code}')")
    except duckdb.Error:
        if code != "%F":
            with pytest.raises(ValueError, match="is not a code of a time format; use "):
                fetch(f"SELECT STRPTIME('1', '{code}')")
    else:
        check(connection, tmp_path, code, may_refuse=False)


@pytest.mark.parametrize("seed", range(150 * SCALE))
def test_random_format(connection, tmp_path, seed):
    generator = random.Random(seed)
    codes = generator.sample(CODES, generator.randint(2, 5))
    time_format = "".join(f"%{code}{generator.choice(['', ' ', '/', ', '])}" for code in codes)
    check(connection, tmp_path, time_format.strip(), may_refuse=True)


def test_a_zone_other_than_utc_is_refused():
    with pytest.raises(ValueError, match=r"%Z reads only UTC and GMT, not 'EST'.*%z"):
        fetch("SELECT STRPTIME('2024-05-01 12:00 EST', '%Y-%m-%d %H:%M %Z')")


def test_z_is_an_offset():
    [(time,)] = fetch("SELECT STRPTIME('2024-05-01T12:00Z', '%FT%H:%M%z')")
    assert time == datetime.datetime(2024, 5, 1, 12, tzinfo=datetime.UTC)
