"""The server against Iceberg's Java library: the same manifest bytes and the same paths."""

import collections
import itertools
import subprocess

import grpc
import numpy as np
import pyarrow as pa
import pytest
from iceberg_cases import SOURCES, cases_of
from iceberg_java_bugs import REJECTED, bugs_of, float_has_surplus_digits
from java import java_command
from partitiond.v1 import partition_service_pb2, spec_pb2
from spellings import arrow_data, spell_for_java, to_list

pytestmark = pytest.mark.toolchain

PARTITION = "/partitiond.v1.PartitionService/Partition"


@pytest.fixture(scope="module")
def java_answers():
    """For each source type, its cases with Java's answers: None where Java refuses the spec."""
    answers = collections.defaultdict(list)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(java_command("IcebergOracle"), text=True, **pipes) as java:
        for source in SOURCES:
            for case in cases_of(source):
                values = map(spell_for_java, case.values)
                line = "\t".join([case.schema_json, case.spec_json, *values])
                print(line, file=java.stdin, flush=True)
                reply = java.stdout.readline().rstrip("\n")
                assert reply, f"Java failed on {case.spelling} of {source.name}"
                answers[source].append((case, None if reply == "refused" else reply.split("\t")))
    return answers


@pytest.fixture(scope="module")
def partition(server):
    with grpc.insecure_channel(server.address) as channel:
        yield channel.unary_unary(
            PARTITION,
            partition_service_pb2.PartitionRequest.SerializeToString,
            partition_service_pb2.PartitionResponse.FromString,
        )


def request_of(case):
    array = arrow_data(case.source, case.values)
    parts = spec_pb2.IcebergParts(schema_json=case.schema_json, spec_json=case.spec_json)
    return partition_service_pb2.PartitionRequest(
        spec={"iceberg_parts": parts},
        options={"packed": True, "read": {"bad_rows": "BAD_ROW_POLICY_REPORT"}},
        batch={"columns": {"columns": [{"name": "v", "arrow": array}]}},
    )


def answers_of(result):
    """Each row's answer, spelled as the oracle spells it."""
    groups = result.packed_groups
    manifests = map(spell_for_java, to_list(groups.manifest_bytes[0], pa.binary()))
    paths = to_list(groups.paths, pa.string())
    tuples = [same_nans(f"{cell} {path}") for cell, path in zip(manifests, paths, strict=True)]
    assert len(set(tuples)) == len(tuples), "one tuple is in two groups"

    rows = np.frombuffer(groups.rows, "<u4").tolist()
    assert sorted([*rows, *result.bad_rows.rows]) == list(range(result.row_count))
    answers = [REJECTED] * result.row_count
    bounds = itertools.pairwise(np.frombuffer(groups.row_offsets, "<u4").tolist())
    for answer, (begin, end) in zip(tuples, bounds, strict=True):
        for row in rows[begin:end]:
            answers[row] = answer
    return answers


def same_nans(answer):
    """All NaNs are one partition, which may be stored with any NaN's bits."""
    manifest, _, path = answer.partition(" ")
    if path == "p=NaN" and len(manifest) in (8, 16):
        number = np.frombuffer(bytes.fromhex(manifest), f"<f{len(manifest) // 2}")[0]
        if np.isnan(number):
            return f"{len(manifest) // 2}-byte NaN"
    return answer


def right_answers(case, java):
    """Yields each value's right answer, and the bug that keeps Java from giving it, if any."""
    bugs = bugs_of(case)
    for value, javas in zip(case.values, java, strict=True):
        for bug in bugs if value is not None else []:
            if (right := bug(case, value)) is not None:
                yield right, (bug if right != javas else None)
                break
        else:
            yield same_nans(javas), None


@pytest.mark.parametrize("source", SOURCES, ids=lambda source: source.name)
def test_agrees_with_java_except_on_its_listed_bugs(source, java_answers, partition):
    differences = []
    for case, java in java_answers[source]:
        if java is None:
            with pytest.raises(grpc.RpcError) as refusal:
                partition(request_of(case), timeout=60)
            assert refusal.value.code() == grpc.StatusCode.INVALID_ARGUMENT, case.spelling
            continue
        ours = answers_of(partition(request_of(case), timeout=60).result)
        rows = zip(case.values, ours, java, right_answers(case, java), strict=True)
        differences += [
            f"{case.spelling} of {value!r}: ours {our!r}, Java {javas!r}, right {right!r}"
            for value, our, javas, (right, _) in rows
            if our != right
        ]
    assert not differences, "\n".join([f"{len(differences)} differences", *differences[:20]])


def test_covers_a_million_values_and_every_listed_bug(java_answers):
    legal = [(case, java) for pairs in java_answers.values() for case, java in pairs if java]
    assert sum(len(case.values) for case, _ in legal) >= 1_000_000

    seen = collections.Counter(
        bug.__name__ for case, java in legal for _, bug in right_answers(case, java) if bug
    )
    seen.pop("float_has_surplus_digits", None)  # fixed in JDK 19
    assert set(seen) == {
        "truncation_leaves_the_type",
        "int_remainder_overflows",
        "hour_overflows",
        "period_is_early",
    }


def test_surplus_digits_are_only_another_spelling(java_answers):
    for source in SOURCES:
        for case, java in java_answers[source]:
            if float_has_surplus_digits not in bugs_of(case):
                continue
            parse = np.dtype(f"f{source.width}").type
            for javas, (right, bug) in zip(java, right_answers(case, java), strict=True):
                if bug:
                    java_bytes, java_text = javas.split(" p=")
                    right_bytes, right_text = right.split(" p=")
                    assert (java_bytes, parse(java_text)) == (right_bytes, parse(right_text))
                    assert len(java_text) >= len(right_text)
