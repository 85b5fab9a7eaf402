"""Measures what a page draws and lists its images, before pdfium loads it.

pdfium expands a form each time it is drawn and has no limit, so a few kilobytes can fill the
memory. It also does not report the size of an image's mask.
"""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice

import pikepdf
from pikepdf import Array, Dictionary, Name, Object, Stream

from inkread.core.errors import InputError
from inkread.inputs import limits

# What a page may draw, with each form as often as it is drawn. A larger file is allowed more.
COMMANDS = limits.Allowance(16 << 20, 200)  # bytes
OBJECTS = limits.Allowance(1_000_000, 2)  # paths, strings, images and saved states
MOST_UNPACKED = 1 << 30  # bytes of one stream
# A form takes as much memory as two objects, and this many bytes of text as much as one.
FORM_OBJECTS, TEXT_BYTES = 2, 4
_DRAWN = re.compile(rb"(/[^\s/\[\]()<>]{0,127})\s+Do\b")
_PAINTING = re.compile(rb"(?<![^\s\])>])(?:[fFbBSs]\*?|T[jJ]|['\"]|q|sh|EI|W\*?)(?![^\s/\[(<])")
_STRINGS = re.compile(rb"\([^()]*+\)\s*+Tj|<[\dA-Fa-f\s]*+>\s*+Tj|\[[^\[\]]*+\]\s*+TJ")


@dataclass
class Contents:
    """`images` are those that the page draws. `missing` says that one of them is not there."""

    images: list[Stream] = field(default_factory=list)
    missing: bool = False


def of(page: Object, file_size: int) -> Contents:
    """Raises an InputError for a page that is past the limits."""
    walk, resources = _Walk(file_size), page.get(Name.Resources)
    walk.cost(_streams(page.get(Name.Contents)), resources, list(_appearances(page)), 0)
    return walk.contents


@contextmanager
def decoding_at_most(size: int) -> Iterator[None]:
    """Raises OverflowError where a stream unpacks to more bytes than that."""
    before = pikepdf.settings.set_qpdf_limits(flate_max_memory=size, run_length_max_memory=size)
    try:
        yield
    except pikepdf.PikepdfError as error:
        if "memory limit" in str(error):
            raise OverflowError from error
        raise
    finally:
        pikepdf.settings.set_qpdf_limits(**before)  # type: ignore[arg-type]


class _Walk:
    def __init__(self, file_size: int) -> None:
        self._most_bytes = min(COMMANDS.of(file_size), MOST_UNPACKED)
        self._most_objects = OBJECTS.of(file_size)
        self.contents = Contents()
        self._costs: dict[tuple[int, int], tuple[int, int]] = {}

    def cost(
        self, streams: list[Stream], resources: Object | None, others: list[Stream], depth: int
    ) -> tuple[int, int]:
        """Counts bytes and objects in `streams`, in the forms that they draw and in `others`."""
        size = objects = 0
        drawn = [(other, 1) for other in (*others, *_indirectly_drawn(resources))]
        for stream in streams:
            data = self._commands(stream)
            size += len(data)
            objects += self._objects(data)
            self._check(size, objects)
            for name, count in Counter(match[1] for match in _DRAWN.finditer(data)).items():
                if isinstance(target := _part(resources, Name.XObject).get(_name(name)), Stream):
                    drawn.append((target, count))
                else:
                    self.contents.missing = True
        for target, count in drawn:
            own_size, own_objects = self._cost_of(target, resources, depth + 1)
            size, objects = size + count * own_size, objects + count * own_objects
            self._check(size, objects)
        return size, objects

    def _cost_of(self, target: Stream, outer: Object | None, depth: int) -> tuple[int, int]:
        if target.objgen not in self._costs:
            self._costs[target.objgen] = 0, 1  # used if the form draws itself
            if target.get(Name.Subtype) == Name.Image:
                self.contents.images.append(target)
            elif depth > limits.DEEPEST_FORM:
                raise InputError(
                    f"its forms are nested over {limits.DEEPEST_FORM} deep", "too_large"
                )
            else:
                size, objects = self.cost([target], target.get(Name.Resources, outer), [], depth)
                self._costs[target.objgen] = size, objects + FORM_OBJECTS
        return self._costs[target.objgen]

    def _check(self, size: int, objects: int) -> None:
        if size > self._most_bytes or objects > self._most_objects:
            raise self._past_the_limit()

    def _past_the_limit(self) -> InputError:
        return InputError(
            f"it draws too much: the limit is {self._most_objects:,} objects or "
            f"{self._most_bytes >> 20:,} MiB of commands for a file of this size",
            "too_large",
        )

    def _commands(self, stream: Stream) -> bytes:
        try:
            with decoding_at_most(self._most_bytes):
                return stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        except OverflowError as error:
            raise self._past_the_limit() from error
        except pikepdf.PikepdfError as error:
            raise InputError(
                "the PDF is damaged: its commands cannot be decoded", "damaged"
            ) from error

    def _objects(self, data: bytes) -> int:
        """Counts drawn objects, stopping at the limit."""
        painted = sum(1 for _ in islice(_PAINTING.finditer(data), self._most_objects + 1))
        strings = islice(_STRINGS.finditer(data), self._most_objects)
        return painted + sum(match.end() - match.start() for match in strings) // TEXT_BYTES


def _name(written: bytes) -> str:
    plain = re.sub(rb"#([\dA-Fa-f]{2})", lambda match: bytes.fromhex(match[1].decode()), written)
    return plain.decode(errors="surrogateescape")


def _part(owner: Object | None, key: Name) -> Object:
    part = owner.get(key) if isinstance(owner, Dictionary | Stream) else None
    return part if isinstance(part, Dictionary) else Dictionary()


def listed(given: Object | None) -> list[Object]:
    """The items of an entry that may hold one object or an array of them."""
    return list(given.as_list()) if isinstance(given, Array) else [] if given is None else [given]


def _streams(given: Object | None) -> list[Stream]:
    """One stream, or those in an array or a dictionary."""
    if isinstance(given, Dictionary):
        return [each for _, each in given.items() if isinstance(each, Stream)]
    return [each for each in listed(given) if isinstance(each, Stream)]


def _appearances(page: Object) -> Iterator[Stream]:
    annotations = page.get(Name.Annots)
    for annotation in annotations.as_list() if isinstance(annotations, Array) else ():
        yield from _streams(_part(annotation, Name.AP).get(Name.N))


def _indirectly_drawn(resources: Object | None) -> Iterator[Stream]:
    """Patterns, soft masks, and the forms that Type 3 fonts draw."""
    yield from _streams(_part(resources, Name.Pattern))
    for _, state in _part(resources, Name.ExtGState).items():
        yield from _streams(_part(state, Name.SMask).get(Name.G))
    for _, font in _part(resources, Name.Font).items():
        yield from _streams(_part(_part(font, Name.Resources), Name.XObject))
