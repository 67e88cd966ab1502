"""Every function, operator, cast and aggregate, as templates for function_engines.py.

A line is one template, or Pinstripe's spelling and DuckDB's with "==>" between them.
"""

import string

from flat_queries import each, lines

ARITHMETIC = [
    *(
        f"{{{left}}} {operator} {{{right}}}"
        for operator in ("+", "-", "*", "/", "//", "%")
        for left, right in [("int", "int"), ("real", "real"), ("unsigned", "unsigned"),
                            ("int", "tame"), ("unsigned", "small"), ("float", "float")]
    ),
    *each("{int} @ {int}", "& | << >>"),
    *each("{unsigned} @ {unsigned}", "& | << >>"),
    *each("{int}::HUGEINT @ {int}", "+ - * // %"),
    *each("-{@}", "int real float span"),
    *each("ABS({@})", "int unsigned real float"),
    *lines("""
        {real} ^ {real}; {small} ** {small}; MOD({int}, {small}); XOR({int}, {int})
        XOR({unsigned}, {unsigned}); NEGATE({small}) ==> -{small}; -{small} ^ 2; 2 * -{small} % 3
    """),
]  # fmt: skip

COMPARISONS = [
    *(
        f"{{{left}}} {operator} {{{right}}}"
        for operator in ("=", "<", ">=", "IS DISTINCT FROM")
        for left, right in [("int", "unsigned"), ("real", "real"), ("int", "real"),
                            ("float", "real"), ("text", "part"), ("bytes", "bytes"),
                            ("time", "time"), ("span", "span"), ("flag", "flag")]
    ),
    *each("{small} @ {small}", "<> != == <= >"),
    *each("@({real}, {real})", "GREATEST LEAST NULLIF COALESCE IFNULL"),
    *each("@({text}, {part})", "GREATEST LEAST NULLIF COALESCE"),
    *each("@({int}, {unsigned})", "GREATEST LEAST NULLIF COALESCE"),
    *each("@({time}, {time}::DATE)", "GREATEST LEAST"),
    *each("{flag} @ {flag}", "AND OR"),
    *each("{flag} IS @", "NULL TRUE FALSE"),
    *each("{flag} IS NOT @", "NULL TRUE FALSE"),
    *lines("""
        NOT {flag}; {small} IN ({small}, {small}); {small} NOT IN ({small}, 1)
        {real} IN ({real}, 1); {text} IN ({part}, 'abc'); {small} BETWEEN {small} AND {small}
        {real} NOT BETWEEN {tame} AND {tame}; IF({flag}, {small}, {tame})
        CASE {small} WHEN {small} THEN {part} ELSE 'other' END; CASE WHEN {flag} THEN {int} END
    """),
]  # fmt: skip

MATHS = [
    *each("@({real})", "FLOOR CEIL CEILING ROUND TRUNC SIGN ISNAN ISINF ISFINITE SQRT CBRT EXP"),
    *each("@({real})", "LN LOG LOG2 LOG10 SIN COS TAN ASIN ACOS ATAN DEGREES RADIANS"),
    *each("@({int})", "FLOOR CEIL ROUND TRUNC SIGN SQRT ISNAN"),
    *each("@({float})", "FLOOR CEIL ROUND TRUNC SIGN SQRT"),
    *each("@({real}, {real})", "LOG POW POWER ATAN2"),
    *(
        f"{name}({{{kind}}}, {{small}})"
        for name in ("ROUND", "TRUNC")
        for kind in ("real", "int", "unsigned", "float")
    ),
    *lines("ROUND({real}, 400); ROUND({real}, -400); PI() * {small}"),
]

STRINGS = [
    *each("@({text})", "LENGTH LEN CHAR_LENGTH STRLEN LOWER UPPER LCASE UCASE REVERSE ASCII"),
    *each("@({text})", "TRIM LTRIM RTRIM"),
    *each("@({text}, {part})", "TRIM LTRIM RTRIM STRPOS INSTR CONCAT"),
    *each("@({text}, {small})", "SUBSTR SUBSTRING LEFT RIGHT REPEAT"),
    *each("@({text}, {int})", "SUBSTR LEFT RIGHT"),
    *each("@({text}, {small}, {part})", "LPAD RPAD"),
    *each("@({numeral}, {small}, '0')", "LPAD RPAD"),
    *each("{part} || {@}", "text int real flag time span bytes"),
    *each("CONCAT({bytes}, {@})", "bytes part"),
    *lines("""
        OCTET_LENGTH({bytes}); SUBSTR({text}, {small}, {small}); SUBSTR({numeral}, {small}, {small})
        SUBSTRING({text} FROM {small} FOR {small}); POSITION({part} IN {text}); CHR({code})
        REPLACE({text}, {part}, {part}); SPLIT_PART({text}, {part}, {small}); {bytes} || {bytes}
        CONCAT_WS({part}, {part}, {small}); CONCAT_WS({part}, {bytes}, {bytes})
        REPEAT({bytes}, {small}); CONCAT({real}, {flag})
    """),
]

PATTERNS = [
    *each("{text} @ {like}", "LIKE ILIKE"),
    *each("{text} NOT @ {like}", "LIKE ILIKE"),
    *(
        f"{{text}} {operator} {{like}} ESCAPE '{escape}'"
        for operator in ("LIKE", "ILIKE")
        for escape in ("!", "\\", "", "A")
    ),
    *each("@({text}, {part})", "CONTAINS STARTS_WITH PREFIX ENDS_WITH SUFFIX"),
    *each("@({text}, {regex})", "REGEXP_MATCHES REGEXP_FULL_MATCH REGEXP_EXTRACT"),
    *each("REGEXP_MATCHES({text}, {regex}, '@')", "i s c ic ci l sm sn sp g"),
    *each("REGEXP_EXTRACT({text}, {regex}, @)", "1 2 'i' 1,'i'"),
    *each("REGEXP_REPLACE({text}, {regex}, '<\\0>', '@')", "g gi s"),
    *lines("""
        {text} ~ {regex}; REGEXP({text}, {regex}) ==> REGEXP_MATCHES({text}, {regex})
        REGEXP_CONTAINS({text}, {regex}) ==> REGEXP_MATCHES({text}, {regex})
        REGEXP_FULL_MATCH({text}, {regex}, 'is'); REGEXP_REPLACE({text}, {regex}, {rewrite})
        REGEXP_REPLACE({text}, {regex}, {rewrite}, 'g')
    """),
]

BYTES = [
    *each("HEX({@})", "text bytes int unsigned small"),
    *each("@({coded})", "UNHEX FROM_HEX FROM_BASE64"),
    *each("@({bytes})", "TO_HEX BASE64 TO_BASE64 DECODE"),
    *lines("ENCODE({text}); HEX({int}::HUGEINT)"),
]

NUMBER_TYPES = "BOOLEAN TINYINT SMALLINT INTEGER BIGINT HUGEINT UTINYINT USMALLINT UINTEGER UBIGINT"
CASTS = [
    *(
        f"TRY_CAST({{{source}}} AS {target})"
        for source in ("numeral", "real", "float", "int", "unsigned", "flag")
        for target in f"{NUMBER_TYPES} FLOAT DOUBLE VARCHAR".split()
    ),
    *each("{numeral}::@", "BOOL INT INT32 INT64 LONG UINT32 UINT64 INT128 REAL"),
    *each("{real}::@", "INTEGER FLOAT TEXT STRING CHAR"),
    *each("{coded}::@", "BLOB BYTEA"),
    *each("TRY_CAST({time_text} AS @)", "DATE TIMESTAMP DATETIME TIMESTAMP_NS"),
    *each("CAST({@} AS VARCHAR)", "bytes time span"),
    *lines("""
        {numeral}::FLOAT64 ==> {numeral}::DOUBLE; {coded}::BYTES ==> {coded}::BLOB
        {time}::DATE; {time}::DATE::TIMESTAMP
        {time_text}::TIMESTAMPTZ ==> {time_text}::TIMESTAMPTZ::TIMESTAMP
        TRY_CAST({span_text} AS INTERVAL) + TIMESTAMP '2024-01-31'
    """),
]

UNITS = """
    microsecond us usec millisecond ms msec second s sec minute m min hour h hr day d week w month
    mon quarter year y yr decade century Seconds MINUTES years weeks
"""
PARTS = "dayofmonth doy dayofyear dow dayofweek weekday isodow isoyear epoch days months weekofyear"
TIMES = [
    *each("DATE_PART('@', {time})", UNITS + PARTS),
    *each("DATE_TRUNC('@', {time})", UNITS),
    *each("DATE_DIFF('@', {time}, {time})", UNITS),
    *each("EXTRACT(@ FROM {span})", "day hour minute second millisecond microsecond epoch"),
    *each("DATE_TRUNC('@', {span})", "week day hour minute second millisecond"),
    *each("DATE_TRUNC('@', {time}::DATE)", "month week hour"),
    *each("@({time})", "YEAR QUARTER MONTH WEEK DAY DAYOFMONTH DAYOFWEEK DAYOFYEAR ISODOW ISOYEAR"),
    *each("@({time})", "HOUR MINUTE SECOND MILLISECOND MICROSECOND NANOSECOND"),
    *each("@({time})", "EPOCH EPOCH_MS EPOCH_US EPOCH_NS"),
    *each("@({span})", "EPOCH EPOCH_MS EPOCH_US EPOCH_NS DAY HOUR"),
    *each("@({count})", "EPOCH_MS MAKE_TIMESTAMP MAKE_TIMESTAMP_MS"),
    *each("EPOCH(TO_@({small}))", "WEEKS DAYS HOURS MINUTES SECONDS MILLISECONDS MICROSECONDS"),
    *each("EPOCH(TO_@({tame}))", "SECONDS MILLISECONDS"),
    *each("{time} + INTERVAL ({small}) @", "YEAR QUARTER MONTH WEEK DAY HOUR MILLISECOND"),
    *each("TIMESTAMP '2000-01-01' + INTERVAL ({tame}) @", "MONTH DAY HOUR MINUTE SECOND"),
    *each("TIME_BUCKET(INTERVAL 5 @, {time})", "MILLISECOND MINUTE HOUR DAY WEEK MONTH YEAR"),
    *each("TIME_BUCKET(INTERVAL 5 @, {time}::DATE)", "HOUR DAY MONTH"),
    *lines("""
        {time} - {time}; {time} + {span}; {span} + {time}; {time} - {span}; DATE_ADD({time}, {span})
        {time}::DATE + {small}; {time}::DATE - {small}; {small} + {time}::DATE
        {time}::DATE - {time}::DATE; {time}::DATE + {span}; {time} - {time}::DATE
        {time} - INTERVAL '1 month 2 days'; EPOCH({span} + {span}); EPOCH({span} - {span})
        EPOCH({span} * {small}); EPOCH({tame} * {span}); EPOCH({span} / {small}); {span} + {span}
        INTERVAL ({small}) HOUR; DATEDIFF('day', {time}::DATE, {time})
        TIME_BUCKET(INTERVAL 7 HOUR, {time}, TIMESTAMP '2001-02-03 04:05:06')
        TIME_BUCKET(INTERVAL 1 DAY, {time}, INTERVAL 2 HOUR)
        TO_TIMESTAMP({real}) ==> TO_TIMESTAMP({real})::TIMESTAMP
        TO_TIMESTAMP({tame} / 1e6) ==> TO_TIMESTAMP({tame} / 1e6)::TIMESTAMP
        TIMESTAMP_SECONDS({count}) ==> TO_TIMESTAMP({count})::TIMESTAMP
        TIMESTAMP_MILLIS({count}) ==> EPOCH_MS({count}); MAKE_TIMESTAMP_NS({count})
        TIMESTAMP_MICROS({count}) ==> MAKE_TIMESTAMP({count})
        TIMESTAMP_NANOS({count}) ==> MAKE_TIMESTAMP_NS({count})
        EPOCH(TO_NANOSECONDS({count} * 1000)) ==> EPOCH(TO_MICROSECONDS({count}))
        ADD_MONTHS({time}, {small}) ==> {time} + TO_MONTHS({small})
        NOW() > {time} ==> NOW()::TIMESTAMP > {time}
    """),
]

# Those that DuckDB lacks are among them, and have to be refused.
FORMAT_CODES = [f"%{flag}{letter}" for flag in ("", "-") for letter in string.ascii_letters + "%"]
FORMATS = [
    *(f"STRFTIME({{time}}, '<{code}>')" for code in FORMAT_CODES),
    *each("STRFTIME({time}, '@')", "%Y-%m-%dT%H:%M:%S é%d%m%% % %Ez %5Y"),
    "STRPTIME({numeral}, '%H')",  # test_strptime.py has the rest.
    *lines("STRFTIME('%d %B', {time}); STRFTIME({time}::DATE, '%c'); STRFTIME({time}, '')"),
]

AGGREGATES = [
    *(
        f"{name}({{{kind}}})"
        for name in ("COUNT", "MIN", "MAX", "ANY_VALUE", "MEDIAN")
        for kind in ("int", "unsigned", "real", "float", "text", "bytes", "time", "span", "flag")
    ),
    *(
        f"{name}({{{kind}}})"
        for name in ("SUM", "AVG", "STDDEV", "VAR_POP")
        for kind in ("int", "unsigned", "small", "real", "float", "tame")
    ),
    *each("@({tame})", "MEAN STDDEV_SAMP STDDEV_POP VARIANCE VAR_SAMP"),
    *each("@({flag})", "BOOL_AND BOOL_OR COUNT_IF COUNTIF SUM"),
    "EPOCH(AVG({span}))",
    *each("@(DISTINCT {small})", "COUNT SUM AVG MEDIAN STDDEV"),
    *each("COUNT(DISTINCT {@})", "real text"),
    *each("@({part}, {real})", "ARG_MIN ARGMIN MIN_BY ARG_MAX ARGMAX MAX_BY"),
    *each("QUANTILE_DISC({real}, @)", "0 0.25 0.5 0.7 1"),
    *each("QUANTILE_CONT({tame}, @)", "0 0.25 0.5 0.7 1 -0.25"),
    *each("QUANTILE_CONT({@}, 0.25)", "int real"),
    *each("PERCENTILE_@(0.3) WITHIN GROUP (ORDER BY {tame})", "CONT DISC"),
    *each("@({part}, '|')", "STRING_AGG GROUP_CONCAT LISTAGG"),
    *lines("""
        QUANTILE({text}, 0.5); STRING_AGG({small}); STRING_AGG({part}, NULL)
        STRING_AGG({small}, '' ORDER BY {real} DESC, a0)
        APPROX_COUNT_DISTINCT({real}) ==> COUNT(DISTINCT {real})
        APPROX_QUANTILE({tame}, 1) ==> MAX({tame})
    """),
]

SCALARS = ARITHMETIC + COMPARISONS + MATHS + STRINGS + PATTERNS + BYTES + CASTS + TIMES + FORMATS
