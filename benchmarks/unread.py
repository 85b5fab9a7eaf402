"""How often writing in other scripts gets its mark, on pages that are drawn in the given fonts.

python benchmarks/unread.py FONTS... [--pages N]
"""

import argparse
import io
import random
import re
from collections import Counter
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

import inkread
from inkread.cli.terminal import as_table
from inkread.core.characters import UNREAD
from inkread.synthesis.font_files import given_fonts

SCRIPTS = "[\u0370-\u0fff\uac00-\ud7a3]"
RUN = re.compile(f"{SCRIPTS}+(?: {SCRIPTS}+)*")
TEXTS = {
    "Korean": [
        "이 약은 식후에 복용하세요",
        "오늘 회의는 취소되었습니다",
        "합계 12,500 원",
        "서울역 Exit 4",
    ],
    "Russian": [
        "Не принимать натощак",
        "Совещание перенесено на 12 мая",
        "ВЫХОД В ГОРОД",
        "Invoice не оплачен",
    ],
    "Greek": ["Η συνάντηση ακυρώθηκε", "Σύνολο 120 ευρώ", "ΕΞΟΔΟΣ ΚΙΝΔΥΝΟΥ", "Hotel Ακρόπολη"],
    "Arabic": ["يرجى إغلاق الباب", "تم إلغاء الاجتماع اليوم", "المجموع 120", "مخرج الطوارئ"],
    "Thai": ["กรุณาปิดประตู", "ยกเลิกการประชุมวันนี้", "รวม 120 บาท", "ทางออกฉุกเฉิน"],
    "Hindi": ["कृपया दरवाजा बंद करें", "आज की बैठक रद्द है", "कुल 120 रुपये", "आपातकालीन निकास"],
    "Japanese": ["食後に水で飲んでください", "パスポートを提示する", "東京の天文台", "山と川"],
    "None": [
        "Contents . . . . . . . . 12",
        "Name __________ Date ______",
        "Total        118.00",
        "• Keep dry - 5 kg",
    ],
}


def drawn(lines: list[str], font: ImageFont.FreeTypeFont) -> bytes:
    size = int(font.size)
    ink, paper = random.choice([("black", "white"), ("#333", "#e8e0d0"), ("white", "#124")])
    width = round(max(map(font.getlength, lines))) + 4 * size
    image = Image.new("RGB", (width, size * (2 + 2 * len(lines))), paper)
    for row, line in enumerate(lines):
        ImageDraw.Draw(image).text((2 * size, size * (2 + 2 * row)), line, ink, font, "lm")
    image = image.rotate(random.uniform(-1, 1), Image.Resampling.BICUBIC, fillcolor=paper)
    file = io.BytesIO()
    image.filter(ImageFilter.GaussianBlur(random.uniform(0, 0.025) * size)).save(file, "JPEG")
    return file.getvalue()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("fonts", type=Path, nargs="+", help="that the probes were not fitted on")
    parser.add_argument("--pages", type=int, default=30, help="of each kind")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    random.seed(arguments.seed)
    reader = inkread.Reader(threads=1)
    rows = [["Script", "Fonts", "Lines", "With a mark", "With one for each run"]]
    for name, lines in TEXTS.items():
        found = given_fonts(arguments.fonts, "".join(lines))
        fonts, counts = [font for font in found if font.covers.all()], Counter[str]()
        for font in random.choices(fonts, k=arguments.pages) if fonts else ():
            size = random.choice([14, 18, 24, 32, 48])
            page = reader.read(drawn(lines, ImageFont.truetype(font.path, size, font.face))).pages[
                0
            ]
            for row, line in enumerate(lines):
                marks = sum(
                    each.text.count(UNREAD)
                    for each in page.lines
                    if abs((each.polygon[0][1] + each.polygon[-1][1]) / 2 / size - 2 - 2 * row) < 1
                )
                counts.update(all=1, marked=marks > 0, exact=marks == len(RUN.findall(line)))
        rows.append([name, str(len(fonts)), *(str(counts[k]) for k in ("all", "marked", "exact"))])
    print(as_table(rows))


if __name__ == "__main__":
    main()
