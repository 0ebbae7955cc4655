from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Around an adapter's imports of its engine, so that a missing one names its remedy."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"lakesift.{extra} needs {error.name}: pip install 'lakesift[{extra}]'", name=error.name
        ) from error
