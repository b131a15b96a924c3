"""Draws a terminal's cells as a PNG. Needs Pillow and the font DejaVu Sans Mono."""

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len
from rich.style import Style

SIZE, WIDTH, HEIGHT = 15, 9, 18
FACES = {(0, 0): "", (1, 0): "-Bold", (0, 1): "-Oblique", (1, 1): "-BoldOblique"}
FONTS = {face: ImageFont.truetype(f"DejaVuSansMono{name}.ttf", SIZE) for face, name in FACES.items()}


def draw(lines, path):
    """`lines` are lists of Rich segments."""
    columns = max(sum(cell_len(each.text) for each in line) for line in lines)
    image = Image.new("RGB", (columns * WIDTH, len(lines) * HEIGHT))
    pen = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        x, y = 0, row * HEIGHT
        for text, style, _ in line:
            style = style or Style()
            ink, paper = colours(style)
            font = FONTS[bool(style.bold), bool(style.italic)]
            for char in text:
                right = x + cell_len(char) * WIDTH
                pen.rectangle((x, y, right, y + HEIGHT - 1), paper)
                pen.text((x, y), char, ink, FONTS[0, 0] if char >= "\u2190" else font)
                if style.underline:
                    pen.line((x, y + HEIGHT - 2, right, y + HEIGHT - 2), ink)
                x = right
    image.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(path, optimize=True)


def colours(style):
    ink = tuple(style.color.get_truecolor()) if style.color and not style.color.is_default else (220,) * 3
    paper = (
        tuple(style.bgcolor.get_truecolor()) if style.bgcolor and not style.bgcolor.is_default else (0,) * 3
    )
    return (paper, ink) if style.reverse else (ink, paper)
