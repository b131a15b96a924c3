"""`jmlanim.toml`: options for a whole project."""

from __future__ import annotations

import re
from pathlib import Path

from jmlanim.model.files import read_script
from jmlanim.model.options import Options
from jmlanim.model.source import InputError, Source, Span

FILE_NAME = "jmlanim.toml"


def configured(folder: Path) -> Options:
    """The options of the nearest configuration file in or above a folder."""
    options = Options()
    path = next(
        (each / FILE_NAME for each in (folder, *folder.parents) if (each / FILE_NAME).is_file()), None
    )
    if path is None:
        return options
    import tomllib

    source = read_script(path)
    try:
        settings = tomllib.loads(source.text)
    except tomllib.TOMLDecodeError as error:
        raise InputError("bad-configuration", f"{path} is not valid TOML: {error}") from None
    for name, value in settings.items():
        text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
        options = options.with_option(name, text, _place(source, name))
    return options


def _place(source: Source, key: str) -> Span:
    match = re.search(rf"^[ \t\[\"']*({re.escape(key)})", source.text, re.MULTILINE)
    return Span(source, *(match.span(1) if match else (0, 0)))
