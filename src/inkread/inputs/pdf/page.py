"""One page of a PDF in pdfium: its objects, and its picture with or without some of them."""

import ctypes
import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import contextmanager
from typing import Any

import numpy as np
import pypdfium2
from pikepdf import Stream
from pypdfium2 import raw

from inkread.core.arrays import Array, Rgb
from inkread.core.errors import InputError
from inkread.inputs import limits
from inkread.inputs.decoded_page import POINTS
from inkread.inputs.pdf import calls, damage, overprints, resolution
from inkread.inputs.pdf.contents import Contents
from inkread.inputs.pdf.document import LOCK, PdfFile
from inkread.inputs.pdf.resolution import Picture

CHECKED_COVER = 0.05  # of the page; a smaller image, such as a logo, is not checked for damage
FEW_STRINGS = 8  # a page with fewer has only a stamp or a header
_UNPAINTED = raw.FPDF_TEXTRENDERMODE_INVISIBLE, raw.FPDF_TEXTRENDERMODE_CLIP
_BLANK_ANNOTATIONS = raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP
_get_render_mode = calls.unchecked(raw.FPDFTextObj_GetTextRenderMode)
_get_object = calls.unchecked(raw.FPDFPage_GetObject, raw.FPDF_PAGEOBJECT)
_get_type = calls.unchecked(raw.FPDFPageObj_GetType)
_set_active = calls.unchecked(raw.FPDFPageObj_SetIsActive)


class PdfPage:
    """`text_objects` holds the address of each text object, in painting order."""

    def __init__(self, document: PdfFile, number: int) -> None:
        with LOCK:
            contents = document.contents(number)
            try:
                self.handle, self._form = document.load(number), document.handle.formenv
            except pypdfium2.PdfiumError as error:
                raise InputError("the PDF is damaged", "damaged") from error
            width, height = self.handle.get_size()
            if not 0 < width * height < math.inf:
                raise InputError("the PDF is damaged: the page has no size", "damaged")
            self.text_objects: list[int] = []
            self._inactive: set[int] = set()
            self._originals: dict[int, int] = {}
            placed, kinds = self._survey()
            annotations = set(self._annotations())
            self._has_only_text = not self._form and (
                kinds <= {raw.FPDF_PAGEOBJ_TEXT} and annotations <= {(raw.FPDF_ANNOT_LINK, False)}
            )
            document.has_images |= bool(placed or contents.images)
            if contents.missing and not placed and len(self.text_objects) < FEW_STRINGS:
                raise InputError("the PDF is damaged: an image is missing", "damaged")
            pictures = list(_checked(placed, contents, width * height, document.size))
            drawn = (
                bool(self._form or kinds - {raw.FPDF_PAGEOBJ_TEXT, raw.FPDF_PAGEOBJ_IMAGE})
                or any(is_painted(ctypes.c_void_p(address)) for address in self.text_objects)
                or any(kind not in _BLANK_ANNOTATIONS for kind, _ in annotations)
            )
        scale = resolution.scale(pictures, drawn, width * height, document.size)
        self.size = max(round(width * scale), 1), max(round(height * scale), 1)
        limits.check_page(*self.size)
        self.dpi = round(POINTS * scale, 2)

    def close(self) -> None:
        with LOCK:
            self.handle.close()

    def render(self) -> Rgb:
        """Renders the page with its annotations and form fields. Do not write to the result."""
        width, height = self.size
        if self._has_only_text and self._inactive and self._inactive.issuperset(self.text_objects):
            return np.broadcast_to(np.full((width, 3), 255, np.uint8), (height, width, 3))
        pixels = np.full((height, width, 3), 255, np.uint8)
        flags = raw.FPDF_ANNOT | raw.FPDF_REVERSE_BYTE_ORDER
        with LOCK:
            memory = pixels.ctypes.data
            bitmap = raw.FPDFBitmap_CreateEx(width, height, raw.FPDFBitmap_BGR, memory, 3 * width)
            raw.FPDF_RenderPageBitmap(bitmap, self.handle, 0, 0, width, height, 0, flags)
            if self._form:
                raw.FPDF_FFLDraw(self._form, bitmap, self.handle, 0, 0, width, height, 0, flags)
            raw.FPDFBitmap_Destroy(bitmap)
        return pixels

    def to_pixels(self) -> Array:
        """The transform (2, 3) from PDF coordinates to pixels, with the crop box and rotation."""
        (width, height), x, y = self.size, ctypes.c_double(), ctypes.c_double()
        corners, own = [(0, 0), (width, 0), (0, height)], []
        with LOCK:
            for corner in corners:
                raw.FPDF_DeviceToPage(self.handle, 0, 0, width, height, 0, *corner, x, y)
                own.append((x.value, y.value, 1))
        matrix: Array = np.linalg.lstsq(own, corners)[0].T
        return matrix

    def tie_overprints(self, extracted: Set[int]) -> None:
        """From now on, `without` hides each overprint together with its original."""
        with LOCK:
            self._originals = overprints.originals(self.text_objects, extracted)

    @contextmanager
    def without(self, objects: Set[int]) -> Iterator[None]:
        """Within the block, these objects are neither rendered nor extracted as text."""
        addresses = {*objects, *(own for own, first in self._originals.items() if first in objects)}

        def activate(active: bool) -> None:
            with LOCK:
                for address in addresses:
                    _set_active(ctypes.c_void_p(address), active)
            self._inactive = set() if active else addresses

        activate(False)
        try:
            yield
        finally:
            activate(True)

    def _survey(self) -> tuple[list[tuple[Picture, Any]], set[int]]:
        """The page's pictures with their handles, and the types of all its objects."""
        pictures, kinds, page = [], set(), self.handle.raw
        objects = (_get_object(page, k) for k in range(raw.FPDFPage_CountObjects(page)))
        for handle, kind, outer in _flattened(objects, pypdfium2.PdfMatrix()):
            kinds.add(kind)
            if kind == raw.FPDF_PAGEOBJ_IMAGE:
                width, height = ctypes.c_uint(), ctypes.c_uint()
                raw.FPDFImageObj_GetImagePixelSize(handle, width, height)
                limits.check_pixels(width.value or 1, height.value or 1)
                matrix = _matrix(handle).multiply(outer)
                across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
                if 0 < across * down < math.inf:
                    pictures.append((Picture((width.value, height.value), across, down), handle))
            elif kind == raw.FPDF_PAGEOBJ_TEXT:
                self.text_objects.append(ctypes.addressof(handle.contents))
        return pictures, kinds

    def _annotations(self) -> Iterator[tuple[int, bool]]:
        """The type of each, and whether it has an appearance."""
        for index in range(raw.FPDFPage_GetAnnotCount(self.handle)):
            annotation = raw.FPDFPage_GetAnnot(self.handle, index)
            found = raw.FPDFAnnot_GetSubtype(annotation), raw.FPDFAnnot_HasKey(annotation, b"AP")
            raw.FPDFPage_CloseAnnot(annotation)
            yield found


def _checked(
    placed: list[tuple[Picture, Any]], contents: Contents, area: float, file_size: int
) -> Iterator[Picture]:
    """Checks the pictures for damage, and yields them at their masks' size, without flat fills.

    pdfium's objects are matched with the file's images by pixel size. The strips of a scan have the
    same size, so their areas add up.
    """
    alike: dict[tuple[int, int], list[tuple[Picture, Any]]] = defaultdict(list)
    images: dict[tuple[int, int], list[Stream]] = defaultdict(list)
    for picture, handle in placed:
        alike[picture.size].append((picture, handle))
    for image in contents.images:
        images[damage.size_of(image)] += image, *damage.masks_of(image)
    for size, own in alike.items():
        finest = max([size, *map(damage.size_of, images[size])], key=math.prod)
        limits.check_pixels(finest[0] or 1, finest[1] or 1)
        limits.check_unpacking(math.prod(finest), file_size, limits.GREY_PAGE)
        if sum(picture.area for picture, _ in own) >= CHECKED_COVER * area:
            for image in images[size]:
                damage.check(image)
            for _, handle in () if images[size] else own:  # inline images
                if not (bitmap := raw.FPDFImageObj_GetBitmap(handle)):
                    raise InputError(damage.UNDECODABLE, "damaged")
                raw.FPDFBitmap_Destroy(bitmap)
        if max(finest) > 8 and min(finest):
            yield from (picture._replace(size=finest) for picture, _ in own)


def is_painted(text: Any) -> bool:
    return _get_render_mode(text) not in _UNPAINTED


def _flattened(
    handles: Iterable[Any], outer: pypdfium2.PdfMatrix, depth: int = 0
) -> Iterator[tuple[Any, int, pypdfium2.PdfMatrix]]:
    """Each object, also inside forms, with its type and the transform of the forms around it."""
    for handle in handles:
        kind = _get_type(handle)
        if kind != raw.FPDF_PAGEOBJ_FORM:
            yield handle, kind, outer
        elif depth < limits.DEEPEST_FORM:
            places = range(raw.FPDFFormObj_CountObjects(handle))
            inside = (raw.FPDFFormObj_GetObject(handle, k) for k in places)
            yield from _flattened(inside, _matrix(handle).multiply(outer), depth + 1)


def _matrix(handle: Any) -> pypdfium2.PdfMatrix:
    matrix = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, matrix)
    return pypdfium2.PdfMatrix.from_raw(matrix)
