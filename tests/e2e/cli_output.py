"""Reads what a finished partitionctl printed."""

import json


def printed(done, status=0):
    assert done.returncode == status, done.stderr
    return [json.loads(line) for line in done.stdout.splitlines()]


def rows_by_path(done, status=0):
    return {group["path"]: group["rows"] for group in printed(done, status)}


def assert_fails(done, status, words):
    assert (done.returncode, done.stdout) == (status, ""), done.stderr
    assert words in done.stderr
