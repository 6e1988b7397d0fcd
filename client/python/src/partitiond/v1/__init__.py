"""The messages of the partitiond.v1 API, made by scripts/generate."""
