"""Seeded samples for measuring how often the shipped model reads a kind of text right."""

import math
import random

from drawing import font, in_columns, page, placed, tight
from PIL import Image, ImageDraw

# Tang poems, a verse each.
SIMPLIFIED = """
白日依山尽 黄河入海流 欲穷千里目 更上一层楼 春眠不觉晓 处处闻啼鸟 夜来风雨声 花落知多少
床前明月光 疑是地上霜 举头望明月 低头思故乡 千山鸟飞绝 万径人踪灭 空山不见人 但闻人语响
红豆生南国 春来发几枝 松下问童子 言师采药去 只在此山中 云深不知处 离离原上草 一岁一枯荣
黄河远上白云间 一片孤城万仞山 羌笛何须怨杨柳 春风不度玉门关 朝辞白帝彩云间 千里江陵一日还
两岸猿声啼不住 轻舟已过万重山 故人西辞黄鹤楼 烟花三月下扬州 飞流直下三千尺 疑是银河落九天
""".split()  # noqa: SIM905
TRADITIONAL = """
圖書館本週開放 歡迎讀者參加 請提前十分鐘到場 春天來到山間 溪水繞過臺階 農人忙著整理田地
孩子在門前讀書 貨車駛向遠方 老人坐在樹下 這是一個小鎮 我們明天再見 火車已經離開 天氣漸漸轉涼
他說了三句話 學生們都回家了 街上沒有行人 遠處傳來鐘聲 會議下午舉行 誰也不知道答案 窗外下著細雨
這條路通往海邊 母親點亮了燈 時間過得很快 大家都笑了起來
""".split()  # noqa: SIM905


def vertical_page(seed, phrases, marks=""):
    """Three columns, from right to left. Returns the image and the columns' texts.

    Each phrase ends in one of `marks`, which stands in the middle of its place, as in Taiwan.
    """
    rng = random.Random(seed)
    columns = [
        "".join(phrase + rng.choice(marks or [""]) for phrase in rng.sample(phrases, 2))
        for _ in range(3)
    ]
    size = rng.randint(22, 36)
    across, down = size * rng.uniform(1.6, 2.2), size * rng.uniform(1.0, 1.15)
    width, height = 3 * size + 2 * across, 2 * size + down * max(map(len, columns))
    image = Image.new("RGB", (round(width), round(height)), "white")
    pen, face = ImageDraw.Draw(image), font(size)
    for x, column in enumerate(columns):
        for y, character in enumerate(column):
            left, top, right, bottom = face.getbbox(character, anchor="mm")
            dx, dy = ((left + right) / 2, (top + bottom) / 2) if character in marks else (0, 0)
            middle = width - 1.5 * size - across * x - dx, 1.5 * size + down * y - dy
            pen.text(middle, character, "black", face, anchor="mm")
    return image, columns


def under_a_title(columns, pitch):
    """Three columns between two level lines. Returns the image and its lines in reading order."""
    title, note = "唐代诗歌选读与欣赏第一单元", "以上内容选自中学语文课本"
    texts = [(60, 50, 30, title), *in_columns(columns, 320, 130, pitch), (60, 430, 30, note)]
    return placed((560, 470), texts), [title, *columns, note]


def arc(text, step=0.125):
    """Up to 11 hanzi along the top of a circle, `step` radians apart."""
    image, radius = Image.new("RGB", (640, 360), "white"), 42.5 / step
    for index, character in enumerate(text):
        angle = (index - (len(text) - 1) / 2) * step
        glyph = placed((60, 60), [(10, 30, 40, character)], "white", "black").convert("L")
        x, y = 290 + radius * math.sin(angle), 90 + radius * (1 - math.cos(angle))
        turned = glyph.rotate(-math.degrees(angle), Image.Resampling.BICUBIC)
        image.paste("black", (round(x), round(y)), turned)
    return image


def curved_line(seed):
    rng = random.Random(seed)
    text = "".join(rng.sample(SIMPLIFIED, 2))[:11]
    return arc(text, rng.uniform(0.06, 0.14)), [text]


def level_page(seed, size=26, tilt=0):
    """Three lines, turned by up to `tilt` degrees either way."""
    rng = random.Random(seed)
    lines = ["".join(rng.sample(SIMPLIFIED, 2)) for _ in range(3)]
    angle = rng.uniform(-tilt, tilt)
    return page(lines, size).rotate(angle, Image.Resampling.BICUBIC, True, fillcolor="white"), lines


def cut_out(seed, texts):
    """One of `texts` at any size, without a margin."""
    rng = random.Random(seed)
    text = rng.choice(texts)
    return tight(text, rng.choice([16, 24, 40, 90, 200])), [text]
