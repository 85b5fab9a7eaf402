"""Draws small documents that hold more than prose. Each function gives an image and its rows."""

import math

import numpy as np
from drawing import font
from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageOps

CHINESE = [
    "图书馆将于下月初调整开放时间，晚间延长到九点。",
    "读者借阅的图书应当在三十天之内归还，逾期需要",
    "缴纳费用。自习室的座位可以提前在网上预约，每",
    "人每天最多预约两次。如有疑问，请到服务台咨询。",
]
ENGLISH = [
    "The garden opens at nine and closes at dusk.",
    "Visitors are asked to keep to the marked paths",
    "and to leave their bicycles at the north gate.",
    "Guided walks start from the lodge every hour.",
]
CONTRACT = [
    "本协议自双方签字盖章之日起生效，有效期两年。",
    "供货单位：远山农业机械有限公司",
    "开户银行：建设银行城南支行",
    "签订日期：2024年11月26日",
]
QUESTIONS = [
    "1. 中国的首都是_，它在北方。",
    "2. 长方形有_个直角。",
    "3. 植物生长需要阳光和_。",
    "4. He goes _ school by bus.",
    "5. The opposite of cold is _.",
    "姓名：_",
]
SYLLABLES = [
    ("chūn tiān lái le huā ér kāi", "春天来了花儿开"),
    ("wǒ men qù shān shàng kàn shù", "我们去山上看树"),
    ("tā yǒu yì běn xīn shū", "他有一本新书"),
]
SEGMENTS = ["abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg"]
DOTS = "0e11131519110e 040c040404040e 0e11010204081f 1f02040201110e 02060a121f0202"
DOTS += " 1f101e0101110e 0608101e11110e 1f010204080808 0e11110e11110e 0e11110f01020c"


class Sheet:
    """Positions are in font sizes."""

    def __init__(self, rng, width, height, sizes=(20, 32), paper="white"):
        self.size = size = rng.randint(*sizes)
        self.image = Image.new("RGB", (round(width * size), round(height * size)), paper)
        self.pen = ImageDraw.Draw(self.image)

    def write(self, x, y, text, anchor="ls", ink="black", scale=1):
        """Returns where the text ends."""
        face = font(round(scale * self.size))
        self.pen.text((x * self.size, y * self.size), text, ink, face, anchor)
        return x + face.getlength(text) / self.size

    def rule(self, *points, ink="black", width=0.05):
        self.pen.line([each * self.size for each in points], ink, math.ceil(width * self.size))

    def prose(self, rows, pitch=1.8):
        for index, row in enumerate(rows):
            self.write(1.5, 2.5 + pitch * index, row)


def lab_report(rng, marks=("-", "-", "+", "++")):
    names = rng.sample(["葡萄糖", "胆红素", "亚硝酸盐", "红细胞", "蛋白质", "维生素", "结晶"], 5)
    rows = [("检验项目", "结果", "参考范围")]
    rows += [(name, rng.choice(marks), "阴性") for name in names]
    pitch, step, ruled = rng.uniform(1.7, 2.3), rng.uniform(5, 7), rng.random() < 0.5
    sheet = Sheet(rng, 3 * step + 4, 6 * pitch + 4)
    for y, row in enumerate(rows):
        for x, text in enumerate(row):
            sheet.write(2 + step * (x + 0.5), 2 + pitch * (y + 0.5), text, "mm")
    for y in range(7 * ruled):
        sheet.rule(2, 2 + pitch * y, 2 + 3 * step, 2 + pitch * y)
    for x in range(4 * ruled):
        sheet.rule(2 + step * x, 2, 2 + step * x, 2 + 6 * pitch)
    return sheet.image, [" ".join(row) for row in rows]


def dashed_receipt(rng):
    rows = [f"{name} {rng.uniform(1, 90):.2f}" for name in ("Coffee", "Bread", "Apples", "Total")]
    sheet, dash = Sheet(rng, 18, 15), rng.uniform(0.25, 0.7)
    for y, row in enumerate(rows):
        sheet.write(2, 2.5 + 3 * y, row.split()[0])
        sheet.write(16, 2.5 + 3 * y, row.split()[1], "rs")
        for x in np.arange(2, 16, dash * rng.uniform(1.4, 2)):
            sheet.rule(x, 3.6 + 3 * y, x + dash, 3.6 + 3 * y)
    return sheet.image, rows


def leading_strokes(rng):
    rows = ["一、总则和适用范围", "一切费用由买方承担", "两种方案任选其一", "-18.40", "-7"]
    rows = rng.sample(rows, 4)
    sheet = Sheet(rng, 14, 11)
    sheet.prose(rows, 2)
    return sheet.image, rows


def questions(rng):
    rows = sorted(rng.sample(QUESTIONS, 4))
    sheet, drop = Sheet(rng, 25, 11.5), rng.uniform(0.08, 0.2)
    for index, row in enumerate(rows):
        (before, after), y = row.split("_"), 2.5 + 2.1 * index
        start = sheet.write(1.5, y, before)
        end = start + rng.uniform(2.5, 7)
        sheet.rule(start, y + drop, end, y + drop)
        sheet.write(end, y, after)
    return sheet.image, rows


def filled_form(rng):
    """Each value stands on an underline that is longer than it."""
    rows = ["姓名：王小明", "单位：城南中学", "Name: Ann Carter", "电话：13800138000"]
    sheet = Sheet(rng, 20, 11.5)
    for index, row in enumerate(rows):
        cut, y = max(row.find("："), row.find(":")) + 1, 2.5 + 2.1 * index
        start = sheet.write(1.5, y, row[:cut])
        end = sheet.write(start + rng.uniform(0.3, 2), y, row[cut:])
        sheet.rule(start, y + 0.25, end + rng.uniform(0.5, 4), y + 0.25)
    return sheet.image, rows


def sealed(rng):
    sheet = Sheet(rng, 26, 13)
    sheet.prose(CONTRACT, 2)
    size, red = sheet.size, (rng.randint(200, 240), rng.randint(30, 80), rng.randint(30, 80))
    radius = round(rng.uniform(2.8, 3.8) * size)
    seal = Image.new("RGB", (2 * radius,) * 2, "white")
    for character, turn in zip("远山农业机械有限公司", np.linspace(110, -110, 10), strict=True):
        one = Image.new("RGB", seal.size, "white")
        ImageDraw.Draw(one).text((radius, 0.26 * radius), character, red, font(radius // 3), "mm")
        one = one.rotate(turn, Image.Resampling.BILINEAR, fillcolor="white")
        seal = ImageChops.darker(seal, one)
    pen = ImageDraw.Draw(seal)
    pen.ellipse((0, 0, 2 * radius - 1, 2 * radius - 1), outline=red, width=radius // 20)
    pen.text((radius, radius), "★", red, font(radius * 2 // 3), "mm")
    layer = Image.new("RGB", sheet.image.size, "white")
    layer.paste(seal, (round(rng.uniform(4, 10) * size), round(rng.uniform(3, 4.5) * size)))
    return ImageChops.multiply(sheet.image, layer), CONTRACT


def watermarked(rng):
    rows, mark = rng.choice([(CHINESE, "仅供内部使用"), (ENGLISH, "CONFIDENTIAL")])
    sheet = Sheet(rng, 26, 11)
    sheet.prose(rows)
    layer = Sheet(rng, 40, 40, (sheet.size,) * 2)
    scale, grey = rng.uniform(1, 2), (rng.randint(150, 210),) * 3
    for row, y in enumerate(np.arange(2, 40, 4 * scale)):
        for x in np.arange(-4 * (row % 2), 40, 10 * scale):
            layer.write(x, y, mark, ink=grey, scale=scale)
    turn = rng.choice([-30, 20, 30, 45])
    turned = layer.image.rotate(turn, Image.Resampling.BILINEAR, fillcolor="white")
    middle = turned.crop([sheet.size * each for each in (7, 14, 33, 25)])
    return ImageChops.multiply(sheet.image, middle), rows


def showing_through(rng):
    front, back = rng.choice([CHINESE, ENGLISH]), rng.choice([CHINESE, ENGLISH])
    sheet = Sheet(rng, 26, 16)
    sheet.prose(front[:2])
    behind = Sheet(rng, 26, 16, (sheet.size,) * 2)
    behind.prose(back[::-1] + back[:3], rng.uniform(1.6, 2))
    mirrored = ImageOps.mirror(behind.image).filter(ImageFilter.GaussianBlur(rng.uniform(0.6, 1.4)))
    faint = Image.blend(Image.new("RGB", mirrored.size, "white"), mirrored, rng.uniform(0.12, 0.3))
    return ImageChops.multiply(sheet.image, faint), front[:2]


def with_pinyin(rng):
    pairs = rng.sample(SYLLABLES, 2)
    step, small = rng.uniform(1.5, 2.1), rng.uniform(0.45, 0.55)
    sheet = Sheet(rng, 7 * step + 2, 8, (34, 46))
    for row, (sounds, hanzi) in enumerate(pairs):
        for x, (sound, character) in enumerate(zip(sounds.split(), hanzi, strict=True)):
            sheet.write(1 + step * (x + 0.5), 1.6 + 3.2 * row, sound, "ms", scale=small)
            sheet.write(1 + step * (x + 0.5), 2.9 + 3.2 * row, character, "ms")
    return sheet.image, [row for pair in pairs for row in pair]


def dot_matrix(rng):
    rows = [f"{rng.randrange(10**7, 10**8)} {rng.randrange(1000, 9999)}" for _ in range(3)]
    sheet, radius = Sheet(rng, 92, 44, (4, 7), (228, 222, 205)), rng.uniform(0.3, 0.45)
    for y, row in enumerate(rows):
        for x, digit in enumerate(row):
            pattern = bytes.fromhex(DOTS.split()[int(digit)]) if digit != " " else bytes(7)
            for down, across in np.argwhere(np.unpackbits([*map(np.uint8, pattern)]).reshape(7, 8)):
                centre = (4 + 6 * x + across) * sheet.size, (6 + 12 * y + down) * sheet.size
                sheet.pen.circle(centre, radius * sheet.size, (40, 40, 45))
    return sheet.image.filter(ImageFilter.GaussianBlur(0.6)), rows


def seven_segments(rng):
    rows = [f"{rng.uniform(100, 9999):.2f}", f"-{rng.uniform(10, 99):.1f}"]
    colours = [((170, 185, 160), (25, 30, 25)), ((15, 10, 10), (250, 50, 40))]
    paper, ink = rng.choice(colours)
    sheet, width = Sheet(rng, 12, 7.5, (20, 40), paper), rng.uniform(0.14, 0.22)
    ends = {
        "a": (0, 0),
        "g": (0, 1),
        "d": (0, 2),
        "f": (0, 0),
        "e": (0, 1),
        "b": (1, 0),
        "c": (1, 1),
    }
    for row, text in enumerate(rows):
        left, top = 1.2, 1 + 3.2 * row
        for character in text:
            if character == ".":
                sheet.rule(left - 0.4, top + 2, left - 0.2, top + 2, ink=ink, width=0.2)
                continue
            for name in "g" if character == "-" else SEGMENTS[int(character)]:
                x, y = left + ends[name][0], top + ends[name][1]
                level = name in "agd"
                points = (x + 0.12, y, x + 0.88, y) if level else (x, y + 0.1, x, y + 0.9)
                sheet.rule(*points, ink=ink, width=width)
            left += 1.6
    return sheet.image.filter(ImageFilter.GaussianBlur(0.7)), rows
