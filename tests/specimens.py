"""Programs from Java text, for tests."""

import tempfile
from dataclasses import replace
from pathlib import Path

from jmlanim.model.options import Options
from jmlanim.parse import Reader

# Readers look beside their files for as long as they live, so the folders last until exit.
_FOLDERS = tempfile.TemporaryDirectory(prefix="jmlanim-specimens-")


def reader_of(java_text, **options):
    """Options are the fields of `Options`, such as `missing_frame="mentioned"`."""
    path = Path(tempfile.mkdtemp(dir=_FOLDERS.name), "Specimen.java")
    path.write_text(java_text, encoding="utf-8")
    return Reader([path], replace(Options(), **options))


def program_of(java_text, **options):
    return reader_of(java_text, **options).program
