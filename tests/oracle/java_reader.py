"""Reads local tables with Iceberg's Java library."""

import json
import subprocess

from java import java_command


def ask_java(main_class, requests):
    """The answers of a program that reads one JSON array and prints another."""
    java = subprocess.run(
        java_command(main_class), input=json.dumps(requests), capture_output=True, encoding="utf-8"
    )
    assert java.returncode == 0, java.stderr
    return json.loads(java.stdout)


def scan(metadata_location, filters, id_column):
    """For each filter, the sorted ids of the rows that match and the number of files planned.

    Filters are parsed REST JSON in the `term` and `value` form; `True` matches all rows.
    """
    return scan_tables([(metadata_location, each) for each in filters], id_column)


def scan_tables(scans, id_column):
    """Like `scan`, for pairs of a metadata location and a filter, all in one JVM."""
    requests = [
        {"metadata": str(location), "filter": row_filter, "id_column": id_column}
        for location, row_filter in scans
    ]
    return [(sorted(each["ids"]), each["files"]) for each in ask_java("IcebergReader", requests)]
