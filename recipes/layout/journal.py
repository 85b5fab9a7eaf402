"""A random style sheet, in the manner of journals, reports and manuals."""

import json
import random

SERIF = "Liberation Serif", "Nimbus Roman", "P052", "C059", "Caladea", "URW Bookman"
SANS = "Liberation Sans", "Carlito", "Nimbus Sans Narrow", "Nimbus Sans", "DejaVu Sans"
SONG, HEI = ("Noto Serif CJK SC", "AR PL UMing CN"), ("Noto Sans CJK SC", "WenQuanYi Micro Hei")
KAI = "AR PL UKai CN"
COLOURS = "#000", "#000", "#000", "#14467d", "#9c1c1c", "#0b6b5d", "#c55a11", "#444"


def style(dice: random.Random, title: str, chinese: bool) -> str:
    pick, between = dice.choice, dice.uniform
    columns = pick((1, 2, 2, 2, 2, 3))
    size = between(*{1: (9.5, 11.5), 2: (8.3, 10.3), 3: (7.8, 9)}[columns])
    body = f"'{pick(SERIF + SERIF + SANS)}', '{pick((*SONG, *SONG, *HEI, KAI))}'"
    display = f"'{pick(SERIF + SANS + SANS)}', '{pick((*HEI, *HEI, SONG[0]))}'"
    colour, is_indented = pick(COLOURS), dice.random() < (0.85 if chinese else 0.55)
    indent = (2 if chinese else between(1, 2)) * is_indented
    rule = pick(("none", "none", "none", "none", ".4pt solid #777"))
    top = f"color: #fff; background: {colour}; padding: .15em .4em"
    return f"""
    @page {{ size: {pick(("A4", "A4", "letter", "195mm 270mm"))};
        margin: {between(19, 26):.0f}mm {between(12, 30 if columns == 1 else 20):.0f}mm;
        {_running_heads(dice, title, body)} }}
    body {{ margin: 0; font: {size:.1f}pt/{between(1.15, 1.35) + 0.25 * chinese:.2f} {body};
        text-align: {pick(("justify", "justify", "left"))}; overflow-wrap: break-word }}
    main {{ columns: {columns}; column-gap: {between(1, 2.6):.1f}em; column-rule: {rule} }}
    p {{ margin: 0 0 {pick((0, 0, 0.3)) if is_indented else between(0.4, 1):.1f}em }}
    main > p {{ text-indent: {indent:.1f}em }}
    h1, h2, h3, h4 {{ font-family: {display}; color: {colour}; text-align: left; break-after: avoid;
        margin: {between(0.5, 1.3):.1f}em 0 {between(0.1, 0.7):.1f}em; line-height: 1.2 }}
    h1 {{ font-size: {between(1.6, 2.5):.1f}em }}
    header > * {{ text-align: {pick(("left", "center"))} }}
    h2 {{ font-size: {between(1.02, 1.45):.2f}em; {
        pick(
            (
                "",
                "",
                "",
                "",
                "",
                top,
                "text-transform: uppercase",
                "text-align: center",
                "border-bottom: .6pt solid",
            )
        )
    } }}
    h3 {{ font-size: {between(1, 1.12):.2f}em; {
        pick(("", "", "font-style: italic")) * (not chinese)
    } }}
    h4 {{ font-size: 1em; {"font-weight: normal; font-style: italic" * (not chinese)} }}
    aside {{ text-align: justify; margin: 1em {pick((0, 0, 3))}em;
        {pick(("", "border-block: .5pt solid", "background: #eef1f5; padding: .2em .8em"))} }}
    .authors {{ font-size: 1.1em; margin: .6em 0 }}
    .address, .note, .reference {{ font-size: .85em; margin: .1em 0 }}
    main > .reference {{ padding-left: 1.6em; text-indent: -1.6em }}
    p.caption {{ font: {between(0.82, 1):.2f}em/1.25 {pick((body, display))}; margin: .5em 0;
        text-indent: 0; text-align: {pick(("center", "center" if chinese else "left", "left"))} }}
    .figure, .table {{ break-inside: avoid; margin: {between(0.5, 1.2):.1f}em 0 }}
    .figure, .formula {{ text-align: center }}
    .formula {{ margin: .6em 0 }}
    img {{ max-width: 100%; max-height: 85mm; object-fit: contain }}
    ul, ol {{ margin: .4em 0; padding-left: {between(1.4, 3):.1f}em }}
    pre {{ font: .85em/1.3 '{pick(("Liberation Mono", "DejaVu Sans Mono", "Nimbus Mono PS"))}', {
        body
    };
        white-space: pre-wrap; text-align: left;
        {pick(("", "background: #f3f3f3; padding: .5em", "border: .5pt solid; padding: .5em"))} }}
    .wide {{ column-span: all }}
    {_tables(dice, pick((body, display)), colour, chinese)}
    """


def _running_heads(dice: random.Random, title: str, font: str) -> str:
    title = json.dumps(title[:40].replace("<", " "), ensure_ascii=False)
    issue = f'"Vol. {dice.randint(1, 60)}, No. {dice.randint(1, 12)}, {dice.randint(1995, 2026)}"'
    number = dice.choice(("counter(page)", '"Page " counter(page)', '"· " counter(page) " ·"'))
    places = [f"{end}-{side}" for end in ("top", "bottom") for side in ("left", "center", "right")]
    texts = [number, title, issue][: dice.randint(1, 3)]
    return "".join(
        f"@{place} {{ content: {text}; font: 8pt {font}; white-space: nowrap }}"
        for place, text in zip(dice.sample(places, 3), texts, strict=False)
    )


def _tables(dice: random.Random, font: str, colour: str, chinese: bool) -> str:
    pick, between = dice.choice, dice.uniform
    three = "table { border-block: 1pt solid } thead { border-bottom: .5pt solid }"
    three += "thead [colspan]:not([colspan='1']) { border-bottom: .4pt solid }"
    stripes = "tbody tr:nth-child(odd) { background: #e9ecf1 }"
    band = f"thead {{ background: {colour}; color: #fff }}"
    grid, rows = "td, th { border: .5pt solid }", "tr { border-bottom: .4pt solid #999 }"
    rules = three, three, three, three, three + stripes, band + stripes, band + rows, rows, grid, ""
    return f"""
    table {{ border-collapse: collapse; margin: auto; width: {pick(("100%", "100%", "auto"))};
        font: {between(0.78, 0.95):.2f}em/1.2 {font}; overflow-wrap: normal }}
    td, th {{ padding: {between(0.08, 0.4):.2f}em {between(0.35, 0.9):.2f}em;
        text-align: {pick(("center", "center", "left", "center" if chinese else "left", "right"))};
        vertical-align: {pick(("top", "middle"))} }}
    {"td:first-child, th:first-child { text-align: left }" * (not chinese or dice.random() < 0.4)}
    thead :is(td, th) {{ font-weight: {pick(("bold", "normal"))} }}
    {pick(rules)}
    """
