from e2e.conftest import bin_dir, server  # noqa: F401
