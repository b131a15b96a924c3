import shutil
from pathlib import Path

from ui_driver import animator

EXAMPLE = Path(__file__).parents[2] / "specs" / "tickets" / "ticket_machine.tex"


async def test_boxes_macros_and_predicates(examples):
    shutil.copy(EXAMPLE, examples)
    async with animator(EXAMPLE.name, size=(100, 60)) as user:
        await user.say("m = new Machine()", "m.Insert(?c)", r"assume c \in \{2\}")
        assert "credit = 2" in user.screen
        await user.press("u")
        assert "┌─ Roll" in user.screen and "pre Tear" not in user.screen
        await user.press("u")
        assert "left - 1 ∈ 0 ‥ 2" in user.screen
        await user.press("escape", ":")
        await user.type(r"show c \in \{2\} \setmi")
        await user.press("tab")
        assert user.prompt_text.endswith(r"\setminus")
