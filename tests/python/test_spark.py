"""Spark, with two executor processes on loopback."""

import os
import random
import signal
import sys
from pathlib import Path

import pinstripe
import pyarrow
import pyspark
import pytest
import random_tables
from fsspec.implementations.local import LocalFileSystem
from pinstripe._spark_source import location_of
from pyspark.sql import SparkSession, functions


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spark")
    home = folder / "home"  # Executors keep their work under Spark's home.
    home.mkdir()
    for name in ("bin", "jars", "python"):
        (home / name).symlink_to(Path(pyspark.__file__).parent / name)
    os.environ |= {
        "SPARK_HOME": str(home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
    }
    quick_start = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    settings = {
        "spark.master": "local-cluster[2,1,1024]",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.driver.extraJavaOptions": quick_start,
        "spark.executor.extraJavaOptions": quick_start,
    }
    session = SparkSession.builder.config(map=settings).getOrCreate()
    yield session
    session.stop()


def flattened(row):
    """Spark's rows nest paths, where fetchall's do not."""
    return tuple(
        leaf
        for value in row
        for leaf in (flattened(value) if isinstance(value, pyspark.Row) else [value])
    )


def nearly(value):
    """Sums of doubles depend on the order of their additions."""
    return pytest.approx(value, rel=1e-12) if isinstance(value, float) else value


def assert_same_as_on_one_machine(spark, sql, shares=None, **tables):
    rows = [
        flattened(row)
        for row in pinstripe.spark.query(spark, sql, shares=shares, **tables).collect()
    ]
    expected = pinstripe.query(sql, **tables).fetchall()
    assert rows == [tuple(map(nearly, row)) for row in expected], sql


def test_the_format_needs_no_registering(spark, requests):
    frame = spark.read.format("pinstripe").option("where", "status = 500").load(str(requests))
    assert frame.rdd.getNumPartitions() == 3
    found = frame.select("user_id", "method", functions.size("spans")).collect()
    methods = ["GET", "POST", "PUT", "DELETE"]
    records = pinstripe.open(requests).records()
    assert found == [
        (r.user_id, methods[r.method], len(r.spans)) for r in records if r.status == 500
    ]


def test_the_manual_example_saves_the_errors(spark, requests, root, tmp_path):
    example = (root / "docs/python.md").read_text().split("```py\n")[1].split("```")[0]
    example = example.replace("/shared/logs", str(requests)).replace("/shared", str(tmp_path))
    exec(example, {"pinstripe": pinstripe, "spark": spark})
    saved = pinstripe.query("SELECT url FROM t", t=tmp_path / "errors").fetchall()
    errors = [(r.url,) for r in pinstripe.open(requests).records() if r.status == 500]
    assert sorted(saved) == sorted(errors)


def test_one_query_leaves_no_filter_behind_for_the_next(spark, tmp_path):
    pinstripe.write(tmp_path / "t.pin", pyarrow.table({"status": [200] * 7 + [500] * 3}))
    pinstripe.spark.register(spark)
    # Another source in the same session may need this setting.
    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    frame = spark.read.format("pinstripe").load(f"file:{tmp_path}/t.pin")
    assert [frame.where("status = 500").count(), frame.count()] == [3, 10]
    frame.write.format("pinstripe").mode("append").save(f"file:{tmp_path}/out")
    assert pinstripe.query("SELECT COUNT(*) FROM t", t=tmp_path / "out").fetchall() == [(10,)]
    with pytest.raises(Exception, match="cannot write to hdfs: URLs"):
        frame.write.format("pinstripe").mode("append").save("hdfs:/out")
    spark.conf.unset("spark.sql.python.filterPushdown.enabled")


def test_paths_are_spelled_as_in_hadoop():
    for path in ("/x/y", "file:/x/y", "file:///x/y", "FILE://localhost/x/y"):
        assert location_of(path) == "/x/y"
    assert location_of("hdfs:/x") == location_of("hdfs:///x") == "hdfs:///x"
    assert location_of("hdfs://name:8020/x") == "hdfs://name:8020/x"
    assert location_of("at=12:30/x") == str(Path.cwd() / "at=12:30/x")
    for path in ("file:x", "file://x/y"):
        with pytest.raises(ValueError, match="as in file:///data/logs"):
            location_of(path)


def test_writing_commits_all_files_or_none(spark, tmp_path):
    def save(frame, mode):
        frame.write.format("pinstripe").mode(mode).save(str(tmp_path / "out"))

    def summary():
        return pinstripe.query("SELECT COUNT(*), SUM(pair) FROM t", t=tmp_path / "out").fetchall()

    numbers = spark.range(10, numPartitions=2).selectExpr("id", "array(id, NULL) AS pair")
    save(numbers, "append")
    save(numbers, "append")
    assert summary() == [(20, 90)]
    with pytest.raises(Exception, match="seven"):
        save(numbers.selectExpr("IF(id = 7, raise_error('seven'), id) AS id"), "overwrite")
    assert summary() == [(20, 90)]
    save(numbers, "overwrite")
    assert spark.read.format("pinstripe").load(str(tmp_path / "out")).collect() == numbers.collect()
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["out"]


def test_the_reference_queries_give_the_same_answers(spark, requests, reference_queries):
    for sql in reference_queries.values():
        assert_same_as_on_one_machine(spark, sql, t=requests)


def test_random_questions_get_the_same_answers(spark, tmp_path):
    def on_one_machine(sql):
        return pinstripe.query(sql, t=tmp_path).fetchall()

    def on_spark(sql):
        # Spark would give times in the local zone.
        rows = pinstripe.spark.query(spark, sql, t=tmp_path).toArrow().to_pylist()
        return [row.values() for row in rows]

    def through_the_source(where):
        frame = spark.read.format("pinstripe").option("where", where).load(str(tmp_path))
        return frame.select("id").collect()

    rng, answer = random.Random(2), random_tables.answer
    random_tables.make_table(rng, tmp_path)
    for sql in [random_tables.query(rng) for _ in range(6)]:
        assert answer(on_spark, sql) == answer(on_one_machine, sql), sql
    where = "id < 5 OR tags IS NULL"
    assert through_the_source(where) == on_one_machine(f"SELECT id FROM t WHERE {where}")


def test_states_merge_in_a_tree(spark, requests):
    sql = """SELECT status, COUNT(DISTINCT user_id), MEDIAN(spans.duration_us), STDDEV(latency_ms),
                    STRING_AGG(service, '') FILTER (WHERE user_id % 100 = 0), ARG_MAX(url, time_us)
             FROM t GROUP BY 1 ORDER BY 1"""
    assert_same_as_on_one_machine(spark, sql, shares=20, t=requests)


def test_joins_limits_and_plain_rows_split(spark, requests, tmp_path):
    pinstripe.write(
        tmp_path / "s.pin", pyarrow.table({"code": [404, 500], "text": ["gone", "oops"]})
    )
    tables = {"t": requests, "s": tmp_path / "s.pin"}
    for sql in [
        "SELECT text, SUM(spans.duration_us) FROM s JOIN t ON status = code GROUP BY 1 ORDER BY 1",
        "SELECT url, client.country FROM t ORDER BY status DESC LIMIT 7 OFFSET 2",
        "SELECT time_us, service FROM t WHERE status = 500",
    ]:
        assert_same_as_on_one_machine(spark, sql, **tables)
    for sql in ["FROM t FULL JOIN t u USING (url)", ", RANK() OVER (ORDER BY status) FROM t"]:
        with pytest.raises(NotImplementedError, match="cannot be split"):
            pinstripe.spark.query(spark, f"SELECT t.status {sql}", **tables)


def test_an_executor_may_be_killed_in_mid_query(spark, requests, reference_queries, tmp_path):
    driver, marker = os.getpid(), tmp_path / "killed"

    class Fatal:
        """The first executor to read through it dies: the JVM above Spark's Python daemon."""

        def __getattr__(self, name):
            if name.startswith("_"):
                raise AttributeError(name)
            if name == "cat_file" and os.getpid() != driver and not marker.exists():
                marker.touch()
                executor = int(Path(f"/proc/{os.getppid()}/stat").read_text().split()[3])
                assert b"ExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
                os.kill(executor, signal.SIGKILL)
                os._exit(1)
            return getattr(LocalFileSystem(), name)

    sql = reference_queries["inner_key"]
    assert_same_as_on_one_machine(spark, sql, filesystem=Fatal(), t=requests)
    assert marker.exists()
