"""The queries that Pinstripe and DuckDB should answer alike, by family.

A family is a function from a random generator to queries on the tables of `TABLES`. Each query
orders its rows fully.
"""

ROWS = 80
TABLES = {"t": ROWS}


def lines(text):
    return [line.strip() for line in text.replace(";", "\n").splitlines() if line.strip()]


def each(pattern, words):
    return [pattern.replace("@", word) for word in words.split()]


STRINGS = lines(r"""
    LENGTH(s); STRLEN(s); OCTET_LENGTH(b); LOWER(s); UPPER(s); REVERSE(s); ASCII(s)
    SUBSTR(s, n); SUBSTR(s, n, k); SUBSTR(s, k, n); SUBSTR(s, n, n); SUBSTRING(s FROM 2 FOR k)
    LEFT(s, n); RIGHT(s, n); TRIM(s); LTRIM(s); RTRIM(s); TRIM(s, part); LTRIM(s, part)
    RTRIM(s, part); LPAD(s, n::INTEGER, 'é-'); RPAD(s, n::INTEGER, 'é-')
    REPLACE(s, part, '<>'); REPLACE(s, 'a', part); SPLIT_PART(s, part, n); SPLIT_PART(s, '/', k)
    STRPOS(s, part); POSITION(part IN s); REPEAT(part, n); s || part; s || n; s || x; b || b
    CONCAT(s, n, part, flag); CONCAT(s, ts); CONCAT_WS(part, s, n, numeral); s < part; s >= 'a'
    GREATEST(s, part); LEAST(s, part, numeral); NULLIF(part, ''); COALESCE(s, part, 'none')
    LPAD(numeral, 6, '0'); RPAD(numeral, 6, '.'); LPAD(s, 6, '0'); RPAD(numeral, 0, '.')
    TRIM(s, 'abX'); LTRIM(numeral, '-0'); RTRIM(s, 'b '); TRIM(s, 'éa'); LENGTH(numeral)
    SUBSTR(numeral, n, k); RIGHT(numeral, n); RIGHT(s, 9); STRPOS(numeral, '.'); LOWER(numeral)
    SPLIT_PART(s, 'ab', n); s = part; s <> 'abababababababababab'; s <= part; CONCAT_WS('-', s)
""")

PATTERNS = [
    *each("s LIKE '@'", r"a% %c %b% a%c _ ___ a_%_c %\_% a\b %é% %%  %ab%ab%ab two_lines"),
    *each("s ILIKE '@'", "abc %x% a_C école %Č% ŽL_Ť%"),
    *each("@(s, part)", "CONTAINS STARTS_WITH ENDS_WITH REGEXP_MATCHES REGEXP_FULL_MATCH"),
    *each("REGEXP_MATCHES(s, '@')", r"^a c$ \d+ ^.$ o.l [[:upper:]]{2} a|é \bhi\b ^$ (?i)école"),
    *lines(r"""
        s NOT LIKE '%a%'; s NOT ILIKE 'A%'; s LIKE part || '%'; s ILIKE '%' || part || '_'
        s LIKE '%!%!_%' ESCAPE '!'; s LIKE ''; s LIKE NULL; CONTAINS(s, ''); ENDS_WITH(s, 'ň')
        REGEXP_MATCHES(s, 'abc', 'i'); REGEXP_MATCHES(s, 'o.l', 's'); REGEXP_FULL_MATCH(s, 'a.*')
        REGEXP_EXTRACT(s, '[a-z]+'); REGEXP_EXTRACT(s, '(\w)(X)?', 2)
        REGEXP_EXTRACT(s, '/(\w+)', 1); REGEXP_REPLACE(s, '[ab]', '-')
        REGEXP_REPLACE(s, '(a)(b)', '\2\1', 'g'); REGEXP_REPLACE(s, 'x*', '.', 'gi')
        REGEXP_REPLACE(s, part, '[\0]', 'g')
    """),
]

BYTES = lines("""
    HEX(s); HEX(b); HEX(wide); UNHEX(HEX(b)); UNHEX(HEX(id)); BASE64(b); ENCODE(s)
    FROM_BASE64(BASE64(b)); DECODE(ENCODE(s)); b < ENCODE(s); UNHEX(LOWER(HEX(wide)))
""")

MATHS = [
    *each("@(x)", "ABS SIGN ROUND TRUNC FLOOR CEIL CBRT EXP ATAN DEGREES RADIANS"),
    *each("@(x)", "SQRT LN LOG LOG2 LOG10 SIN COS TAN ASIN ACOS ISNAN ISINF ISFINITE"),
    *each("@(wide)", "SIGN ROUND TRUNC FLOOR CEIL"),
    *each("wide @ n", "/ & | = <"),
    *each("x @ y", "+ - * / // % = <> <= >"),
    *lines("""
        ROUND(x, 2); ROUND(y, n::INTEGER); ROUND(wide, -2); TRUNC(y, 1); POW(x, n); y ^ 2; PI() * k
        LOG(k + 2, ABS(y) + 1); ATAN2(x, y); XOR(wide, n); k << ABS(n); wide >> k; x / n; n / k
        x = x; x > n; GREATEST(x, y); LEAST(x, y, n); GREATEST(n, k); NULLIF(n, k); IF(flag, n, y)
        IFNULL(x, n)
    """),
]

LOGIC = lines("""
    n + k * 2 - 1; -n * -k; n - k - 1; n % 3 * 2; 2 * k ^ 2; n & 6 | 1; k + 1 << 2; part || n + 1
    NOT flag AND n > 0 OR k = 1; NOT n = k; flag OR n > 0 AND x < 1; n > 0 IS NULL; flag = (n > 0)
    flag IS TRUE; flag IS NOT TRUE; flag IS FALSE; flag IS NOT FALSE; n IS DISTINCT FROM k
    x IS NOT DISTINCT FROM y; n IN (1, k, 3); n NOT IN (1, NULL); x IN (0, 0.5); part IN ('a', s)
    n BETWEEN -k AND k; n NOT BETWEEN k AND 5 AND flag; CASE k WHEN 1 THEN 'a' WHEN n THEN s END
    CASE WHEN flag THEN n WHEN k > 2 THEN y ELSE 0 END; CASE WHEN n <> 0 THEN wide % n END
    CASE WHEN flag THEN NULL WHEN k > 2 THEN wide ELSE n END; COALESCE(n, NULL, wide, k)
    n % (ABS(k) + 1); n // 7; n > 3 OR s = 'a' OR x < 0; GREATEST(wide, n); LEAST(wide, NULL)
""")

NUMBER_TYPES = "BOOLEAN TINYINT INTEGER BIGINT UBIGINT HUGEINT FLOAT DOUBLE"
CASTS = [
    *each("TRY_CAST(numeral AS @)", NUMBER_TYPES),
    # A protobuf time cannot be infinite, as DuckDB's can.
    *each("CASE WHEN numeral NOT ILIKE '%inf%' THEN TRY_CAST(numeral AS @) END", "DATE TIMESTAMP"),
    *each("TRY_CAST(x AS @)", f"{NUMBER_TYPES} VARCHAR"),
    *each("TRY_CAST(wide AS @)", f"{NUMBER_TYPES} VARCHAR"),
    *each("CAST(@ AS VARCHAR)", "flag b ts ts::DATE y::FLOAT ts-other_ts"),
    *lines("flag::INTEGER; ts::DATE; 'a'::BLOB"),
]

UNITS = "year quarter month week day hour minute second millisecond microsecond"
TIMES = [
    *each("EXTRACT(@ FROM ts)", f"{UNITS} dow isodow doy isoyear epoch"),
    *each("DATE_TRUNC('@', ts)::TIMESTAMP", UNITS),
    *each("DATE_DIFF('@', ts, other_ts)", UNITS),
    *each("@(ts)", "EPOCH EPOCH_MS EPOCH_US EPOCH_NS YEAR MONTH DAYOFWEEK HOUR"),
    *each("ts + INTERVAL (n) @", "YEAR MONTH WEEK DAY HOUR SECOND MILLISECOND"),
    *each("TIME_BUCKET(INTERVAL 5 @, ts)", "SECOND MINUTE HOUR DAY WEEK MONTH YEAR"),
    *each(
        "STRFTIME(ts, '@')", "%Y-%m-%d %H:%M:%S.%f %g %y%j %a%A%b%B %I%p %-d/%-m %U%W%w%u %%%c %x%X"
    ),
    *each("ts + TO_@(n::INTEGER)", "WEEKS DAYS HOURS MINUTES SECONDS MILLISECONDS MICROSECONDS"),
    *lines("""
        ts - INTERVAL '1 month 2 days'; ts - INTERVAL '90 minutes'; ts - other_ts; ts < other_ts
        EPOCH(ts - other_ts); EXTRACT(hour FROM ts - other_ts); EXTRACT(day FROM ts - other_ts)
        ts - other_ts > INTERVAL 1000 DAY; ts >= '2000-01-03'; ts < DATE '2021-01-03'
        ts::DATE + k::INTEGER; ts::DATE - other_ts::DATE; GREATEST(ts, other_ts); EPOCH_MS(id * n)
        MAKE_TIMESTAMP(id * n); TO_TIMESTAMP(y)::TIMESTAMP; INTERVAL 90 SECOND * k
        TIME_BUCKET(INTERVAL 7 HOUR, ts, TIMESTAMP '2001-02-03 04:05:06')
        STRPTIME(STRFTIME(ts, '%d/%m/%Y %H%M%S.%f'), '%d/%m/%Y %H%M%S.%f')
    """),
]

# These fail on some rows, so they run a row at a time.
FALLIBLE = [
    *each("wide @ n", "+ - * // %"),
    *lines("""
        ABS(wide); -wide; wide::INTEGER; x::BIGINT; numeral::INTEGER; numeral::DOUBLE; DECODE(b)
        UNHEX(part); LPAD(s, 9, part); CHR((n * 9000)::INTEGER)
    """),
]

AGGREGATES = [
    *each("COUNT(@)", "* x"),
    *each("COUNT(DISTINCT @)", "x s b ts flag wide"),
    *each("MIN(@)", "x s b ts flag wide"),
    *each("MAX(@)", "x s b ts flag wide"),
    *each("@(y)", "SUM AVG STDDEV STDDEV_POP VARIANCE VAR_POP MEDIAN"),
    *each("@(n)", "SUM AVG STDDEV VAR_POP MEDIAN"),
    *each("@(DISTINCT n)", "SUM AVG STDDEV MEDIAN"),
    *each("@(flag)", "COUNT_IF BOOL_AND BOOL_OR"),
    # Halfway between two of these is a whole microsecond, which DuckDB can hold.
    "MEDIAN(DATE_TRUNC('second', ts))",
    *each("QUANTILE_DISC(n, @)", "0 0.1 0.25 0.5 0.7 0.99 1"),
    *each("QUANTILE_CONT(y, @)", "0 0.1 0.25 0.5 0.7 0.99 1"),
    *lines("""
        SUM(wide); SUM(x); AVG(x); MEDIAN(s); QUANTILE_DISC(x, 0.9)
        QUANTILE_DISC(s, 0.3); QUANTILE_CONT(n, 0.33); QUANTILE_DISC(ts, 0.5)
        PERCENTILE_CONT(0.3) WITHIN GROUP (ORDER BY y)
        PERCENTILE_DISC(0.3) WITHIN GROUP (ORDER BY y); ARG_MAX(s, id); ARG_MIN(x, id)
        ARG_MAX(id, n * 1000 + id); ARG_MIN(ts, s || id); ANY_VALUE(s); STRING_AGG(part, '|')
        STRING_AGG(part); STRING_AGG(s, '' ORDER BY x DESC, id); STRING_AGG(n, ',' ORDER BY ts, id)
        STRING_AGG(DISTINCT part, '|' ORDER BY part); SUM(n) FILTER (WHERE flag); MAX(y) - MIN(y)
        MEDIAN(y) FILTER (WHERE n > 10); COUNT(*) FILTER (WHERE s LIKE 'a%' OR x > 1)
    """),
]

KEYS = lines("k; flag; part; n % 3; LENGTH(s); YEAR(ts) // 20; id // 2; k, flag; x > 0, part")
CONDITIONS = lines("""
    TRUE; n > 0; flag; s LIKE '%a%'; x < 1 OR k = 2; ts >= '2000-01-01'; id BETWEEN 20 AND 50
    part <> '' AND NOT flag; id < 0; id = 7
""")


def scalar_queries(_random):
    for expression in STRINGS + PATTERNS + BYTES + MATHS + LOGIC + CASTS + TIMES:
        yield f"SELECT id, {expression} FROM t ORDER BY id"


def fallible_queries(_random):
    for expression in FALLIBLE:
        for row in range(ROWS):
            yield f"SELECT {expression} FROM t WHERE id = {row}"


def aggregate_queries(random):
    for aggregate in AGGREGATES:
        key, condition = random.choice(KEYS), random.choice(CONDITIONS)
        yield f"SELECT {aggregate} FROM t WHERE {random.choice(CONDITIONS)}"
        yield f"SELECT {key}, {aggregate} FROM t WHERE {condition} GROUP BY {key} ORDER BY {key}"


def clause_queries(random):
    for key in KEYS:
        source = f"FROM t WHERE {random.choice(CONDITIONS)}"
        column = random.choice(["x", "s", "b", "ts", "flag", "wide"])
        order = random.choice(["", "DESC", "NULLS FIRST", "DESC NULLS FIRST"])
        limit = f"LIMIT {random.randrange(1, 30)} OFFSET {random.randrange(5)}"
        yield f"SELECT id, {column} {source} ORDER BY {column} {order}, id {limit}"
        yield f"SELECT DISTINCT {key} {source} ORDER BY ALL {limit}"
        yield f"SELECT {key}, SUM(n) AS total {source} GROUP BY ALL HAVING total > 0 ORDER BY ALL"
        yield (
            f"WITH sizes AS (SELECT COUNT(*) AS size {source} GROUP BY {key}) "
            "SELECT size, COUNT(*) FROM sizes GROUP BY 1 ORDER BY 1"
        )


FAMILIES = [scalar_queries, fallible_queries, aggregate_queries, clause_queries]
# In the others, two failures do not count as agreement.
FAMILIES_THAT_MAY_FAIL = [fallible_queries]
