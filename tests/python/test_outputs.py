"""What an output may replace, what its name promises, and who may read it."""

import gzip
import json
import os
import subprocess
import tempfile

import pyarrow as pa
import pytest

RECORDS = [{"a": 1, "b": "x"}, {"a": 2, "b": "y"}]
LINES = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in RECORDS)
SYSLOG = b"Jan  2 17:28:09 host sshd[7]: Accepted key\n2027-01-02 17:28:09,123 INFO started\n"

# Each takes the output's name, and has a name that suits it.
WRITERS = {
    "shred in.jsonl -o": "out.pin",
    "merge in.pin -o": "out.pin",
    "recover in.pin -o": "out.pin",
    "cat in.pin -o": "out.jsonl",
    "cat in.pin --to text -o": "out.txt",
    "cat in.pin --to delimited -o": "out.pb",
    "cat in.pin --to tfrecord -o": "out.tfrecord",
    "inspect in.pin --html": "out.html",
}


@pytest.fixture
def shell(programs, tmp_path, monkeypatch):
    """Runs a command in a folder that has in.jsonl and in.pin, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{programs}:{os.environ['PATH']}")

    def run(command, status=0):
        done = subprocess.run(
            ["bash", "-ec", f"umask 022; {command}"], capture_output=True, text=True, timeout=60
        )
        assert done.returncode == status, f"{command}: {done.stderr}"
        return done

    (tmp_path / "in.jsonl").write_text(LINES)
    run("chmod 644 in.jsonl; pinstripe shred in.jsonl -o in.pin")
    return run


@pytest.mark.parametrize("command", WRITERS)
def test_only_a_file_of_the_same_kind_is_replaced(shell, tmp_path, command):
    others = [SYSLOG, gzip.compress(SYSLOG), b"PAR1\x15\x04\x15\x10", b"one line\n"]
    if WRITERS[command] != "out.pin":
        others.append((tmp_path / "in.pin").read_bytes())
    if WRITERS[command] != "out.jsonl":
        others.append(LINES.encode())
    for name in (WRITERS[command], "out"):
        for other in others:
            (tmp_path / name).write_bytes(other)
            assert "--overwrite" in shell(f"pinstripe {command} {name}", 1).stderr
            assert (tmp_path / name).read_bytes() == other
        shell(f"pinstripe {command} {name} --overwrite; pinstripe {command} {name}")
        shell(f": >{name}; pinstripe {command} {name}")
    assert not list(tmp_path.glob("*.partial"))


def test_an_output_replaces_its_earlier_self_although_the_records_differ(shell):
    shell("""echo '{"c":[true]}' | pinstripe shred - -o other.pin""")
    for flags in ("", "--to text", "--to delimited", "--to be32", "--to single --limit 1"):
        shell(f"rm -f out; for f in other in; do pinstripe cat $f.pin {flags} -o out; done")


def test_a_log_of_json_is_not_taken_for_an_earlier_output(shell, tmp_path):
    (tmp_path / "app.log").write_text('{"level":"info"}\n')
    assert "stays as it was" in shell("pinstripe cat in.pin -o app.log", 1).stderr
    shell("pinstripe cat in.pin -o new.log; pinstripe cat in.pin -o new.log")


def test_records_are_never_replaced_by_none(shell):
    shell("pinstripe shred /dev/null -o none.pin; pinstripe shred /dev/null -o none.pin")
    shell("pinstripe inspect in.pin --schema >in.proto; head -c -40 none.pin >cut.pin")
    for command in (
        "shred - -o out.pin",
        "shred - --proto in.proto -o out.pin",
        "merge none.pin -o out.pin",
        "recover cut.pin -o out.pin",
    ):
        shell("cp in.pin out.pin")
        assert "has records" in shell(f"true | pinstripe {command}", 1).stderr
        shell(f"cmp in.pin out.pin; true | pinstripe {command} --overwrite")
        assert shell("pinstripe cat out.pin").stdout == ""
    single = "cp in.pin out.pin; true | pinstripe shred - --proto in.proto --from single -o out.pin"
    assert "has records" in shell(single, 1).stderr
    for name in ("out.jsonl", "out.jsonl.gz", "out.pb"):
        shell(f"pinstripe cat in.pin -o {name}; cp {name} earlier")
        refused = shell(f"pinstripe cat in.pin --where 'a > 5' -o {name}", 1)
        assert "the output has none" in refused.stderr
        shell(f"cmp earlier {name}")


def test_bad_records_whose_file_has_gone_are_spared(shell, tmp_path):
    (tmp_path / "out.pin.bad").write_text("the only copy")
    said = shell("(cat in.jsonl; echo '{') | pinstripe shred - -o out.pin --skip-bad").stderr
    (saved,) = tmp_path.glob("out-*.pin.bad")
    assert saved.name in said
    assert saved.read_text() == "{\n"
    assert (tmp_path / "out.pin.bad").read_text() == "the only copy"


@pytest.mark.parametrize("command", WRITERS)
def test_an_ending_that_cannot_be_honoured_is_refused(shell, tmp_path, command):
    names = ["x.parquet", "x.CSV", "x.json.xz", "x.pin.gz"]
    for name in [*names, "x.json" if WRITERS[command] == "out.pin" else "x.pin"]:
        assert name in shell(f"pinstripe {command} {name}", 1).stderr
    assert not list(tmp_path.glob("x.*"))


def test_cat_honours_an_ending(shell, tmp_path):
    many = "".join(f'{{"a":{i * i % 1000003}}}\n' for i in range(100_000))
    (tmp_path / "many.jsonl").write_text(many)
    shell("pinstripe shred many.jsonl -o many.pin")
    shell("for e in gz gz zst zst; do pinstripe cat many.pin -o out.ndjson.$e; done")
    assert gzip.decompress((tmp_path / "out.ndjson.gz").read_bytes()).decode() == many
    assert pa.input_stream(tmp_path / "out.ndjson.zst").read().decode() == many
    for name, framing in (("out.pb", "delimited"), ("out.tfrecord", "tfrecord")):
        shell(f"pinstripe cat in.pin -o {name}; pinstripe cat in.pin --to {framing} | cmp {name}")


@pytest.mark.parametrize("command", WRITERS)
def test_an_output_is_as_private_as_its_inputs(shell, command):
    name = WRITERS[command]
    for mode, expected in (("444", "644"), ("640", "640"), ("604", "600"), ("400", "600")):
        write = f"chmod {mode} in.*; pinstripe {command} {name}; stat -c %a {name}"
        assert shell(f"rm -f {name}; {write}").stdout == f"{expected}\n"
        assert shell(f"chmod 644 {name}; {write}").stdout == f"{expected}\n"


def test_all_that_shred_writes_is_as_private_as_its_most_private_input(shell):
    shell("pinstripe inspect in.pin --schema >in.proto; echo '{' | cat in.jsonl - >secret.jsonl")
    shell("chmod 600 secret.jsonl; pinstripe shred - -o out1.pin --skip-bad <secret.jsonl")
    shred = "pinstripe shred --proto in.proto --from json --skip-bad in.jsonl secret.jsonl"
    shell(f"{shred} -o out2.pin --roll-size 1")
    # The partial file exists before the private input is opened.
    shell(f"mkfifo pipe; {shred} pipe -o out3.pin & exec 3>pipe; stat -c %a out3* >mode; exec 3>&-")
    assert set(shell("stat -c %a out[12]*; cat mode").stdout.split()) == {"600"}
    assert shell("cat in.jsonl | pinstripe shred - -o p.pin; stat -c %a p.pin").stdout == "644\n"


def test_shred_does_not_lose_the_keys_of_folders_unnoticed(shell):
    shell("for d in 1 2; do mkdir -p logs/day=$d t/day=$d; cp in.jsonl logs/day=$d; done")
    assert "differ in day" in shell("pinstripe shred 'logs/*/*' -o out.pin", 1).stderr
    assert "differ in day" in shell("pinstripe shred in.jsonl logs/day=1/* -o out.pin", 1).stderr
    assert "day" not in shell("pinstripe shred 'logs/*/*' -o out.pin --drop-folder-keys").stderr
    assert "day=1" in shell("pinstripe shred logs/day=1/* -o out.pin").stderr
    assert "day=1" in shell("pinstripe shred logs/day=1/* -o t/day=2/out.pin").stderr
    assert "day" not in shell("pinstripe shred logs/day=1/* -o t/day=1/out.pin").stderr
    shell("""for d in 1 2; do echo '{"day":'$d'}' >logs/day=$d/in.jsonl; done""")
    assert "day" not in shell("pinstripe shred 'logs/*/*' -o out.pin").stderr


def test_cat_writes_no_file_of_json_that_lacks_unknown_fields(shell, tmp_path):
    (tmp_path / "old.proto").write_text("syntax = 'proto3'; message M { int32 a = 1; }")
    (tmp_path / "new.pb").write_bytes(b"\x04\x08\x01\x10\x02")
    shell("pinstripe shred new.pb --proto old.proto -o old.pin")
    assert "unknown fields" in shell("pinstripe cat old.pin -o out.json", 1).stderr
    assert not (tmp_path / "out.json").exists()
    shell("pinstripe cat old.pin -o out.json --drop-unknown-fields")
    assert json.loads((tmp_path / "out.json").read_text()) == {"a": 1}


def test_recover_finds_the_copy_of_a_pipe(shell):
    shell("""(cat in.jsonl; printf '{"a":') >out.pin.input1.partial""")
    shell("pinstripe recover out.pin.partial -o saved.pin")
    assert shell("pinstripe cat saved.pin").stdout == LINES
    assert "out.pin.input1.partial" in shell("pinstripe shred in.jsonl -o out.pin").stderr


@pytest.mark.parametrize(
    ("own", "other", "mode"),
    [("700", "755", "600"), ("750", "755", "640"), ("711", "755", "644"), ("700", "700", "644")],
)
def test_a_private_folder_makes_its_files_private_inputs(shell, own, other, mode):
    # The folders of pytest are private themselves.
    with tempfile.TemporaryDirectory(dir="/tmp") as top:
        shell(f"chmod 755 {top}; mkdir -m {own} {top}/a; mkdir -m {other} {top}/b; cp in.* {top}/a")
        for command, name in (("shred a/in.jsonl", "out.pin"), ("cat a/in.pin", "out.jsonl")):
            shell(f"cd {top}; pinstripe {command} -o b/{name}; pinstripe {command} -o a/{name}")
            assert shell(f"cd {top}; stat -c %a b/{name} a/{name}").stdout.split() == [mode, "644"]


def test_a_merge_does_not_join_the_table_that_it_reads(shell):
    shell("mkdir -p t/sub t/_new; cp in.pin t/a.pin; ln -s t link")
    for arguments in (
        "t -o t/all.pin",
        "t -o link/sub/ALL.PIN",
        "'t/*.pin' -o t/all.pin",
        "'t/*.pin' -o t/all --roll-size 1MB",
        "'*/*' -o t/all",
    ):
        assert "each record twice" in shell(f"pinstripe merge {arguments}", 1).stderr
    shell("pinstripe merge t -o t/_new/all.pin; pinstripe merge 't/a*.pin' -o t/day.pin")


def test_a_glob_after_o_does_not_replace_its_first_file(shell):
    shell("mkdir t; cp in.pin t/b.pin; echo '{\"z\":1}' | pinstripe shred - -o t/a.pin")
    assert "first match of a glob" in shell("pinstripe merge -o t/*.pin", 2).stderr
    assert shell("pinstripe cat t/a.pin").stdout == '{"z":1}\n'
    shell("pinstripe merge -o new.pin t/*.pin; pinstripe merge t/*.pin -o new.pin")
    shell("pinstripe merge -o new.pin t; pinstripe merge -o t/*.pin --overwrite")


def test_a_folder_has_its_files_in_any_case_of_letters(shell):
    shell("mkdir t; pinstripe shred in.jsonl -o t/a.pin; pinstripe shred in.jsonl -o t/B.PIN")
    assert shell("pinstripe cat t").stdout == 2 * LINES


def test_the_key_of_a_folder_is_not_lost_without_a_word(shell):
    shell("""mkdir -p h=a h=b t/h=a; echo '{"h":"z"}' > h=a/x.json; echo '{"n":2}' > h=b/x.json""")
    assert "folders differ in h" in shell("pinstripe shred 'h=*/*' -o t.pin", 1).stderr
    shell("""echo '{"h":"y"}' > h=b/x.json; pinstripe shred 'h=*/*' -o t.pin; cp in.pin h=a""")
    assert "does not keep the inputs' h" in shell("pinstripe merge h=a -o t.pin").stderr
    assert "does not keep" not in shell("pinstripe merge h=a -o t/h=a/t.pin").stderr


def test_a_key_that_is_given_twice_loses_no_value(shell, tmp_path):
    entries = "".join(f'"{number}":{number},' for number in range(20))
    (tmp_path / "m.proto").write_text('syntax = "proto3"; message M { map<string, int32> m = 1; }')
    for line, flags, fault in (
        ('{"o":{"a":1,"b":2,"a":3}}', "", "field o.a: it is given twice"),
        ('{"a":null,"a":1}', "", "field a: it is given twice"),
        ('{"m":{' + entries + '"7":8}}', "", 'the key "7" is given twice'),
        ('{"m":{"k":1,"k":2}}', "--proto m.proto", 'the key "k" is given twice'),
    ):
        (tmp_path / "x.jsonl").write_text(f"{line}\n{{}}\n")
        assert fault in shell(f"pinstripe shred x.jsonl {flags} -o x.pin", 1).stderr
        shell(f"pinstripe shred x.jsonl {flags} -o x.pin --skip-bad")
        assert (tmp_path / "x.pin.bad").read_text() == f"{line}\n"
    shell(f"""echo '{{"m":{{{entries}"7":7}}}}' | pinstripe shred - -o same.pin""")
    assert json.loads(shell("pinstripe cat same.pin").stdout)["m"] == {str(n): n for n in range(20)}


@pytest.mark.parametrize(
    ("record", "refused", "taken"),
    [
        (b"\x08\x01\x18\x05", ["*", "*, 1 AS x"], ["a", "a, m"]),
        (b"\x08\x01\x12\x02\x18\x05", ["*", "m"], ["a", "m.n"]),
        (b"\x08\x01\x12\x00", [], ["*", "m"]),
    ],
    ids=["in the record", "in a message", "none"],
)
def test_a_text_file_does_not_drop_unknown_fields(shell, tmp_path, record, refused, taken):
    (tmp_path / "r.proto").write_text(
        'syntax = "proto3"; message R { message M { int32 n = 1; } int32 a = 1; M m = 2; }'
    )
    (tmp_path / "r.bin").write_bytes(record)
    shell("pinstripe shred r.bin --from single --proto r.proto --type R --no-fit-check -o r.pin")
    for name in ("x.jsonl", "x.csv"):
        query = f"""rm -f {name}; pinstripe query "SELECT %s FROM 'r.pin'" -o {name}"""
        for selected in refused:
            assert "their schema lacks" in shell(query % selected, 1).stderr
            assert not (tmp_path / name).exists()
            shell(query % selected + " --drop-unknown-fields")
        for selected in taken:
            shell(query % selected)
