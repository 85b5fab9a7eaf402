"""Edits a page's existing content stream without changing how the page looks."""

import zlib
from typing import Any

import pikepdf
from pikepdf import Array, ContentStreamInstruction, Dictionary, Name, Object, Operator, Stream

from inkread.inputs.limits import DEEPEST_FORM

INVISIBLE = 3
_SHOWING = ("Tj", "TJ", "'", '"')
# pdfium ignores an empty ActualText, but treats an unprintable one as no text.
NOTHING = "\t"
_SAYS_NOTHING = ContentStreamInstruction(
    [Name.Span, Dictionary(ActualText=NOTHING)], Operator("BDC")
)
_END = ContentStreamInstruction([], Operator("EMC"))


def stream(pdf: pikepdf.Pdf, data: bytes) -> Stream:
    return pdf.make_stream(zlib.compress(data), Filter=Name.FlateDecode)


def streams(page: pikepdf.Page) -> list[Object]:
    contents = page.obj.get(Name.Contents)
    if isinstance(contents, Array):
        return list(contents.as_list())
    return [contents] if isinstance(contents, Stream) else []


def own_resources(owner: Object, kind: Name, inherited: Object | None = None) -> Object:
    """One kind of the resources, copied first, since other pages may share them."""
    resources = owner[Name.Resources] = _copy(owner.get(Name.Resources, inherited))
    resources[kind] = _copy(resources.get(kind))
    return resources[kind]


def _copy(given: Object | None) -> Object:
    return given.copy() if isinstance(given, Dictionary) else Dictionary()


def balance(page: pikepdf.Page) -> tuple[int, int]:
    """How often to save the graphics state before the content, and to restore it after."""
    depth = lowest = 0
    for instruction in pikepdf.parse_content_stream(page, "q Q"):
        depth += 1 if str(instruction.operator) == "q" else -1
        lowest = min(lowest, depth)
    return 1 - lowest, 1 - lowest + depth


def silence(pdf: pikepdf.Pdf, page: pikepdf.Page) -> None:
    """Remove the page's invisible text, and keep its visible text from being searched or copied."""
    page.obj[Name.Contents] = stream(pdf, _Silencer(pdf).silenced(page.obj, None, 0, 0))


class _Silencer:
    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._forms: dict[tuple[tuple[int, int], object], Stream] = {}

    def silenced(self, owner: Object, inherited: Object | None, mode: object, depth: int) -> bytes:
        """`mode` is how text is drawn at the start."""
        forms = own_resources(owner, Name.XObject, inherited)
        kept: list[Any] = []
        shown: list[tuple[int, bool]] = []  # the place in `kept`, and whether it is invisible
        modes = [mode]
        for instruction in pikepdf.parse_content_stream(owner):
            name = instruction.operator.unparse().decode("latin-1")
            first = next(iter(instruction.operands), None)
            if name == "q":
                modes.append(modes[-1])
            elif name == "Q" and len(modes) > 1:
                modes.pop()
            elif name == "Tr":
                modes[-1] = first
            elif name == "Do" and isinstance(first, Name) and depth < DEEPEST_FORM:
                self._replace_form(forms, first, owner[Name.Resources], modes[-1], depth)
            elif name == "BDC" and isinstance(facts := instruction.operands[-1], Dictionary):
                if Name.ActualText in facts:
                    del facts[Name.ActualText]
            elif name == "ET":
                # Showing text moves the pen, so it can go only if nothing visible follows it.
                while shown and shown[-1][1]:
                    place, _ = shown.pop()
                    del kept[place - 1 : place + 2]
                shown = []
            if name in _SHOWING:
                shown.append((len(kept) + 1, modes[-1] == INVISIBLE))
                kept += [_SAYS_NOTHING, instruction, _END]
            else:
                kept.append(instruction)
        return pikepdf.unparse_content_stream(kept)

    def _replace_form(
        self, forms: Object, name: Name, resources: Object, mode: object, depth: int
    ) -> None:
        """Replaces the form by an edited copy, since a page that was not read may share it."""
        form = forms.get(name)
        if not isinstance(form, Stream) or form.get(Name.Subtype) != Name.Form:
            return
        if (key := (form.objgen, mode == INVISIBLE)) not in self._forms:
            copy = self._pdf.make_stream(form.read_bytes())
            for entry, value in form.items():
                if entry not in ("/Length", "/Filter", "/DecodeParms"):
                    copy[entry] = value
            self._forms[key] = self._forms[copy.objgen, key[1]] = copy
            silenced = self.silenced(copy, resources, mode, depth + 1)
            copy.write(zlib.compress(silenced), filter=Name.FlateDecode)
        forms[name] = self._forms[key]
