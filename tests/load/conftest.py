from e2e.conftest import bin_dir  # noqa: F401
