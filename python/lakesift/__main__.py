"""The command line: the native one, with writers for the binary formats added."""

import signal
import sys

from lakesift import _core


def _write_binary(
    stream: _core.BatchStream,
    format: str,
    name: str,
    path: str,
    compression: str,
    layout: str,
    bloom: list[str],
) -> None:
    # Most commands write no such file, and start sooner without the import.
    from lakesift._writers import Style, write_binary

    write_binary(stream, format, name, path, Style(compression, layout, tuple(bloom)))


def main() -> int:
    # Ctrl-C ends the command as it does any other, and not with a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _core.run_command(sys.argv[1:], _write_binary)


if __name__ == "__main__":
    sys.exit(main())
