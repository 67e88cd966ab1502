"""The values that each kind of argument is tried with, and how both engines spell them."""

import datetime
import math
from dataclasses import dataclass

import pyarrow as pa


@dataclass(frozen=True)
class Domain:
    sql_type: str
    arrow_type: pa.DataType
    values: tuple  # NULL is tried too.

    def literal(self, value):
        match value:
            case None:
                return f"NULL::{self.sql_type}"
            case bytes():
                return f"UNHEX('{value.hex()}')"
            case datetime.timedelta():
                return f"TO_MICROSECONDS({value // datetime.timedelta(microseconds=1)})"
        quoted = "'" + str(value).replace("'", "''") + "'"
        return quoted if isinstance(value, str) else f"{quoted}::{self.sql_type}"


def texts(*values):
    return Domain("VARCHAR", pa.string(), values)


def integers(*values):
    return Domain("BIGINT", pa.int64(), values)


def doubles(*values):
    return Domain("DOUBLE", pa.float64(), values)


def times(*values):
    parsed = tuple(map(datetime.datetime.fromisoformat, values))
    return Domain("TIMESTAMP", pa.timestamp("us"), parsed)


def durations(*seconds):
    lengths = tuple(datetime.timedelta(seconds=count) for count in seconds)
    return Domain("INTERVAL", pa.duration("us"), lengths)


# fmt: off
DOMAINS = {
    "flag": Domain("BOOLEAN", pa.bool_(), (False, True)),
    "small": Domain("INTEGER", pa.int32(), (0, 1, 2, 3, 7, 40, -1, -2, -3, -40)),
    "int": integers(
        0, 1, -1, 2, 5, -7, 15, -25, 62, 64, 255, 2**31 - 1, 2**31, -(2**31), 2**53 + 1,
        2**63 - 1, -(2**63),
    ),
    "unsigned": Domain("UBIGINT", pa.uint64(), (0, 1, 7, 2**63 - 1, 2**63, 2**64 - 1)),
    "count": integers(0, 1, -1, 59, 1500, -1500, 86_400, 1_714_564_800, -2_000_000_001),
    "code": Domain("INTEGER", pa.int32(), (0, 65, 127, 233, 0xD800, 0x1F600, 0x110000, -1)),
    "real": doubles(
        0.0, -0.0, 0.5, -0.5, 1.0, -1.0, 1.5, 2.5, -2.5, 0.1, 0.49999999999999994, 2.675, 1e-7,
        5e-324, 127.5, 1234.5678, 1e15, 1e16, 2.0**53, 2.0**63, -(2.0**63), 1.7e308, math.nan,
        math.inf, -math.inf,
    ),
    "tame": doubles(0.0, 0.125, 0.5, -1.5, 2.5, 3.0, -1000.25, 1714564800.5),
    "float": Domain("FLOAT", pa.float32(), (0.0, 0.1, 2.5, -3.5, 1e10, 3e38, math.nan, math.inf)),
    "text": texts(
        "", " ", "a", "abc", "ABC", "aXbXXc", "  padded  ", "\u00a0\u3000 wide\u2003", "\ttab\n",
        "a\r\nb", "é\r\n", "50%_off", "a\\b", "it's", "žluťoučký kůň", "İSTANBUL", "istanbul",
        "\u0131\u017f\u212a", "Straße ẞ", "ΟΔΟΣ οδος", "ǅ ŉ ﬁ ᾳ", "Ⱥⱥ", "e\u0301a\u0308", "日本語",
        "🇩🇪🇫🇷x", "👩\u200d👩\u200d👧!", "ab" * 40,
    ),
    "part": texts("", "a", "ab", "X", " ", "é", "e", "\u0301", "ž ň", "%", "\\"),
    "like": texts(
        "", "%", "_", "a%", "%c", "%b%", "a_c", "A%C", "%\\_%", "a\\b", "%!%!_%", "a!", "!a%",
        "istanbul", "İ%", "_stanbul", "_sk", "%ß%", "stra_e ß", "οδοσ%", "%ς", "ⱥ_", "e_a_",
        "_tab_", "%ab%ab%ab", "%x%x%",
    ),
    "regex": texts(
        "", "a", "^a", "c$", "b*", ".", "^.$", "(a)(b)?", "(x)|(b)", "\\w+", "\\bab", "(?i)ß",
        "\\s", "[[:upper:]]", "\\pL+", "a.*b", "(", "^",
    ),
    "rewrite": texts("", "-", "[\\0]", "\\1", "\\2\\1", "\\\\", "\\", "\\x", "$1"),
    "bytes": Domain(
        "BLOB", pa.binary(), (b"", b"\0", b"a", b"ab", b"a'\\\"", b"\xff\xfe", b"\xc3\xa9"),
    ),
    "coded": texts(
        "", "a", "0aF", "00ff", "0x1F", "zz", "YQ==", "YQ", "YWI=", "YWJj", "+/+/", "-_-_", "Y Q==",
        "\\x41\\xff", "\\x4", "a\\b", "é",
    ),
    "numeral": texts(
        "0", "7", "-12", "+5", " 42 ", "007", "1.5", "2.5", "-0.5", "-0", "-0.4", "1e3", "1E-2",
        "1e", ".5", "5.", ".", "-", "1_000", "1__0", "_1", "1_0.5", "1,000", "0x1F", "-0x1F",
        "0b101", "0o17", "", "abc", "1 2", "0x1_f", "nan", "inf", "-Infinity",
        "1e400", "1e-400", "1e39",
        "true", "T", "f", "yes", "N", "on", "1", " true ", "127.5", "128", "256", "2147483648",
        "9223372036854775807", "9223372036854775808", "18446744073709551616", "9007199254740993.0",
        "0.49999999999999999", "-12345678901234567.5e1", "16777217.0000000001",
    ),
    "time": times(
        "0001-01-01", "0999-12-31 01:02:03", "1582-10-10", "1900-03-01 12:00", "1969-12-28 00:30",
        "1969-12-31 23:59:59.9995", "1970-01-01", "1999-12-31 23:59:59", "2000-02-29 00:00:00.0015",
        "2001-01-01", "2018-12-31 11:00", "2020-12-31 23:59:59.999999", "2021-01-03 00:00:00.0005",
        "2021-01-04", "2023-01-01", "2023-01-31 08:30", "2024-02-29 13:05:09.123456",
        "2024-12-30 06:00", "2262-04-12", "9999-12-31 23:59:59.999999",
    ),
    "span": durations(0, 1e-6, -0.0015, 1.5, 59, -3661, 86_399, 86_400, -90_000, 40 * 86_400 + 5),
    "time_text": texts(
        "2024-02-29", "2023-02-29", "2024-1-5", " 2024-05-01", "2024/05/01", "2024 05 01",
        "24-05-01", "20240501", "2024-05", "2024-05-01 12", "2024-05-01 12:30", "2024-05-01 1:2:3",
        "2024-05-01T12:30:45.5Z", "2024-05-01  12:30:45", "2024-05-01 23:30:00-02:00",
        "2024-05-01 00:30:00+0530", "2024-05-01 12:00:00+02:00:30",
        "2024-05-01 12:00:00 UTC", "2024-05-01 24:00:00", "2024-05-01 23:59:60",
        "2024-05-01 12:00:00.", "2024-05-01 12:00:00,5", "2024-05-01x", "12345-01-01", "0001-01-01",
        "epoch", "infinity", "", "1714564800",
    ),
    "span_text": texts(
        "1 second", "90 minutes", "1.5 hours", "-1.5h", "1 day -1 hour", "2 weeks", "1h30m", "5",
        "01:30", "-01:30:15.25", "100:00:00", "1:2:3", "00:61:00", "1 day 02:00:00", "3 days ago",
        "@ 1 minute", "1 ms", "2 msecs", "3 us", "1 MINS", "1 month", "0 months", "1 fortnight", "",
        "PT1H", "+1 hour", ".5 seconds",
    ),
}
# fmt: on
