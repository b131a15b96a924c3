"""Takes the tutorial's screenshots again: `python docs/images/redraw.py`."""

import asyncio
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from terminal import draw

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from tutorial_walk import walk


async def shoot(user, path):
    await user.until(lambda: user.lines[-1].strip() and "looking ahead" not in user.lines[0])
    draw(user.cells, path)


with TemporaryDirectory() as folder, chdir(folder):
    asyncio.run(walk(shoot))
