"""Text that parses although it is not what it seems: torn lines, wrong types, odd ids."""

import base64
import json
import random
import subprocess

import pytest

TRACES = """
syntax = "proto3";
package opentelemetry.proto.trace.v1;
import "google/protobuf/struct.proto";
message Data { repeated Group groups = 1; google.protobuf.Struct notes = 2; }
message Group { string url = 1; repeated Span spans = 2; }
message Scope { string url = 1; }
message Span { bytes trace_id = 1; bytes span_id = 2; bytes parent_span_id = 3; string name = 4; }
"""


@pytest.fixture
def shred(programs, tmp_path):
    """Gives the records that `text` is shredded into, or else the error."""
    (tmp_path / "traces.proto").write_text(TRACES)

    def run(*arguments):
        command = [programs / "pinstripe", *arguments]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)

    def records_of(text, *flags, name="in.jsonl"):
        (tmp_path / name).write_bytes(text.encode())
        done = run("shred", name, "-o", "t.pin", "--overwrite", *flags)
        if done.returncode != 0:
            return done.stderr
        return [json.loads(line) for line in run("cat", "t.pin").stdout.splitlines()]

    return records_of


def as_type(name):
    return "--proto", "traces.proto", "--type", f"v1.{name}"


def random_value(rng, depth):
    kind = rng.randrange(5 if depth < 3 else 2)
    if kind < 2:
        return rng.choice([7, "x", "{} y", '{"z":1}', "]", None])
    if kind == 2:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return {key: random_value(rng, depth + 1) for key in rng.sample("pqr", rng.randrange(3))}


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("seed", range(4))
def test_no_head_or_tail_of_a_torn_line_is_a_record(shred, tmp_path, seed, line_end):
    rng = random.Random(seed)
    whole = {"items": [{"sku": 7}, {"sku": 8}], "to": {"sku": 9}, "more": random_value(rng, 0)}
    text = json.dumps(whole, separators=(",", ":") if seed % 2 else None)
    tails = [text[cut:] for cut in range(1, len(text))]
    heads = [text[:cut] for cut in range(1, len(text))]
    for pieces in (tails, heads):
        lines = [f'{{"id":{i}}}{line_end}{piece}{line_end}' for i, piece in enumerate(pieces)]
        assert shred("".join(lines), "--skip-bad") == [{"id": i} for i in range(len(pieces))]
        saved = (tmp_path / "t.pin.bad").read_text()
        assert "".join(saved.split()) == "".join("".join(pieces).split())


def test_no_tail_of_a_pretty_printed_record_is_a_record(shred):
    lines = json.dumps({"items": [{"sku": 7}, {"sku": 8}], "n": 1}, indent=2).splitlines(True)
    for cut in range(1, len(lines)):
        assert shred("".join(lines[cut:]) + '\n{\n  "id": 1\n}\n', "--skip-bad") == [{"id": 1}]


def test_whole_records_may_share_a_line(shred):
    assert shred('{"a":1}{"a":2} {"a":3}\n[{"a":4}] {"a":5}\n') == [{"a": a} for a in range(1, 6)]


def test_dropping_unknown_keys_does_not_hide_a_wrong_type(shred):
    group = {"url": "u", "spans": [{"name": "a rather long name for a span"}]}
    text = f"{json.dumps(group)}\n" * 3
    for wrong in ("Data", "Scope"):
        assert "fits --type opentelemetry.proto.trace.v1.Group" in shred(
            text, *as_type(wrong), "--drop-unknown-keys"
        )
    assert "be empty" in shred('{"groups":[{"x":1}]}', *as_type("Data"), "--drop-unknown-keys")
    assert shred(text, *as_type("Data"), "--drop-unknown-keys", "--no-fit-check") == [{}] * 3
    assert shred("{}\n", *as_type("Data"), "--drop-unknown-keys") == [{}]
    newer = json.dumps({"url": "u", "added": "x" * 100})
    assert shred(newer, *as_type("Scope"), "--drop-unknown-keys") == [{"url": "u"}]


@pytest.mark.parametrize(
    ("field", "size"), [("trace_id", 16), ("span_id", 8), ("parent_span_id", 8)]
)
def test_an_id_in_hex_is_never_read_as_base64(shred, field, size):
    digits = "9c3316d8e4a90b775b1f00c2a7de4e0f00aa11bb"
    right = digits[: 2 * size]
    wrong = [digits[:count] for count in range(1, 41) if count != 2 * size]
    wrong += [right[:14].upper(), f"0x{right}", f"{right[:8]}-{right[8:]}", right[:-1] + "g"]
    encoded = base64.b64encode(bytes.fromhex(right)).decode()
    texts = [*wrong, right, right.upper(), encoded, encoded.rstrip("=")]
    lines = "".join(json.dumps({field: text}) + "\n" for text in texts)
    assert shred(lines, *as_type("Span"), "--skip-bad") == [{field: encoded}] * 4

    # As `cat` prints ids of a wrong size, which came as wire bytes.
    rng = random.Random(size)
    spans = [{field: base64.b64encode(rng.randbytes(n)).decode()} for n in range(7, 33)]
    assert shred("\n".join(map(json.dumps, spans)), *as_type("Span")) == spans


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_line_end_ends_a_comment(shred, tmp_path, line_end):
    text = (
        f"# it's a group{line_end}url: '#' # \"{line_end}spans {{{line_end}  name: 'a' }}\n\n\n\n"
    )
    expected = [{"url": "#", "spans": [{"name": "a"}]}]
    schema = TRACES.replace("message Group", f"/* it's */ // a group{line_end}message Group")
    (tmp_path / "traces.proto").write_bytes(schema.encode())
    assert shred(text, *as_type("Group"), name="in.txtpb") == expected
    assert shred(text, *as_type("Group"), "--from", "text") == expected
