"""Has the server apply a zone, so that all of a row's columns follow the same rules.

Arrow's own conversion knows no summer time after 2037, and fewer spellings of an offset.
"""

from dataclasses import dataclass

import pyarrow as pa

from partitiond import BadRowError, Client, IcebergSpec

# The server returns only columns that it reads, and years make few groups.
_TO_INSTANTS = IcebergSpec.from_text("v timestamptz", "year(v)")
_TO_WALL_CLOCK = IcebergSpec.from_text("v timestamp", "year(v)")
_INSTANTS, _WALL_CLOCK = pa.timestamp("us", "UTC"), pa.timestamp("us")


def has_zone(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) and kind.tz is not None


@dataclass(frozen=True)
class Zone:
    client: Client
    name: str

    def convert(self, values: pa.Array) -> pa.Array:
        """Instants as wall-clock times, or the reverse. ValueError if one has no exact equal."""
        if has_zone(values.type):
            spec, source, target = _TO_WALL_CLOCK, _INSTANTS, _WALL_CLOCK
        else:
            spec, source, target = _TO_INSTANTS, _WALL_CLOCK, _INSTANTS
        if values.null_count == len(values):
            return pa.nulls(len(values), target)
        # The cast refuses the digits that the server would round away.
        data = pa.table({"v": values.cast(source)})
        try:
            result = self.client.partition(
                spec, data, zone=self.name, return_converted_columns=True
            )
        except BadRowError:
            raise ValueError from None
        return result.changed_columns["v",].combine_chunks()
