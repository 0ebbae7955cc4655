"""Every error is a `lakesift.Error`, and also the built-in exception that it resembles."""


class Error(Exception):
    """The base of all errors. The message names the cause and the place."""


class InvalidArgumentError(Error, ValueError):
    """A bad option, a syntax error or an unknown column."""


class TypeMismatchError(Error, TypeError):
    """A filter, cast or argument that does not fit a type."""


class OutOfRangeError(Error, IndexError):
    """A row number or row id that the table does not have."""


class NotFoundError(Error, FileNotFoundError):
    """A missing file, or a pattern that matches nothing."""


class StorageError(Error, OSError):
    """A failed read or write, or a file that changed under a scan."""


class BadDataError(Error, ValueError):
    """Bytes that break their format, or files that disagree."""


class UnsupportedError(Error, NotImplementedError):
    """Valid input that lakesift cannot read, such as an encrypted file."""


class OutOfMemoryError(Error, MemoryError):
    """Work that cannot fit the memory limit."""


class CancelledError(Error):
    """The run was stopped."""


class ScanWarning(UserWarning):
    """Something went wrong without stopping a run, such as a value that could not be cast."""
