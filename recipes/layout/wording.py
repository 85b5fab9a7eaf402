"""What a block's own words say about its kind."""

import re

_HAN = "[一二三四五六七八九十百]{1,3}"
CAPTION = re.compile(
    r"(?:附|续)?(?:图表|图|表格?|圖) ?[\d一二三四五六七八九十A-Z]"
    r"(?![\d .\-]*(?:[中是为和的所可给展显列表反说，,、]|[(（]\w[)）][中是为]))"
    r"|(?:Table|TABLE|Fig\.?|Figure|FIGURE|Exhibit|Chart) ?[A-Z]?[\dIVX]+\b(?![\d.\-]* [a-z])"
)
NOTE = re.compile(r"(?:资料|数据)?来源|备?注 ?\d?[:：]|说明[:：]|(?:Sources?|Notes?) ?:")
SECTION = re.compile(
    rf"第 ?(?:{_HAN}|\d+) ?[章节部篇]|{_HAN} ?[、.． ]|[(（]{_HAN}[)）]"
    r"|\d{1,2}(?:[.．]\d{1,2})+[.．、]? ?(?=[^\W\d])|(?:Item|ITEM|Note|NOTE|Part|PART) [\dIV]"
)
MARKER = re.compile(
    r"[•●○◦■□▪◆◇►▶➢✓√★☆※·\ue000-\uf8ff]|[-–—*o](?= |$)|\d{1,3} ?[.．](?!\d)|\d{1,3} ?[)）、]"
    rf"|[a-zA-D][.)．](?= |$)|[①-⒇]"
    rf"|[(（\[] ?(?:\d{{1,3}}|[a-z]|[ivx]{{2,4}}|{_HAN}) ?[)）\]]|{_HAN}、"
)
ENDING = re.compile(r"[.!?;,。！？；，][\"”)）]*$")
CHOICES = re.compile(r"[√□☑\ue000-\uf8ff].{1,8}[√□☑\ue000-\uf8ff]")
LEADER = re.compile(r"(?:[.·…] ?){5}")
EQUATION_NUMBER = re.compile(r"[.…· ]*[(（] ?式?[\d .\-–]+[a-z]? ?[)）]")
PROGRAM = re.compile(
    r"[ -~]*(?:[\w)\]'] ?[;{}]|\w ?= ?\w[ -~]*\))\s*(?:(?:%|//|#).*)?"
    r"|end|[{}]|(?:#include|import )[ -~]*"
)
MATH_FONT = re.compile(r"Math|Symbol|MT-? ?Extra|Euclid|CMMI|CMSY")
CODE_FONT = re.compile(r"Courier|Consol|Mono(?!type)|Menlo|Monaco")
