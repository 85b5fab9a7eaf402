"""Writes a PDF of one image per page as a stream, since pikepdf would hold every image."""

from collections.abc import Iterator, Sequence
from typing import IO

import numpy as np
from PIL import Image

from inkread import inputs
from inkread.core.selection import Selection
from inkread.inputs import images
from inkread.outputs import paper
from inkread.outputs.pdf import pictures
from inkread.outputs.pdf.layers import Layer
from inkread.outputs.pdf.pictures import EncodedImage

CATALOG, TREE = 1, 2
# From the image's unit square to the page's, for each EXIF orientation.
_ORIENTING = {
    1: "1 0 0 1 0 0",
    2: "-1 0 0 1 1 0",
    3: "-1 0 0 -1 1 1",
    4: "1 0 0 -1 0 1",
    5: "0 -1 -1 0 1 1",
    6: "0 -1 1 0 0 1",
    7: "0 1 1 0 0 0",
    8: "0 1 -1 0 1 0",
}


class ImagePages:
    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._offsets: dict[int, int] = {CATALOG: 0, TREE: 0}
        self._pages: list[int] = []
        file.write(b"%PDF-1.5\n")

    def add(self, source: inputs.Source, layers: Sequence[Layer]) -> None:
        """Adds the pages of `source` that the layers were read from."""
        for layer, (picture, is_photo) in zip(layers, _pictures(source, layers), strict=True):
            colours = picture.colours
            if picture.profile:
                profile = self._put(f"/N {picture.channels}", picture.profile)
                colours = f"[/ICCBased {profile} 0 R]"
            entries = f"/Type/XObject/Subtype/Image/ColorSpace {colours}{picture.entries}"
            image = self._put(entries, picture.data)
            width, height = paper.size(layer.width, layer.height, layer.dpi, is_photo=is_photo)
            drawing = (
                f"q {width} 0 0 {height} 0 0 cm {_ORIENTING[picture.orientation]} cm /Scan Do Q"
            )
            content = self._put("", drawing.encode())
            page = f"/Type/Page/Parent {TREE} 0 R/MediaBox[0 0 {width} {height}]"
            parts = f"/Resources<</XObject<</Scan {image} 0 R>>>>/Contents {content} 0 R"
            self._pages.append(self._put(page + parts))

    def finish(self) -> None:
        kids = " ".join(f"{page} 0 R" for page in self._pages)
        self._put(f"/Type/Pages/Count {len(self._pages)}/Kids[{kids}]", number=TREE)
        self._put(f"/Type/Catalog/Pages {TREE} 0 R", number=CATALOG)
        start, size = self._file.tell(), len(self._offsets) + 1
        rows = "".join(f"{offset:010} 00000 n \n" for offset in self._offsets.values())
        trailer = f"trailer<</Size {size}/Root {CATALOG} 0 R>>\nstartxref\n{start}\n%%EOF\n"
        self._file.write(f"xref\n0 {size}\n0000000000 65535 f \n{rows}{trailer}".encode())
        self._file.seek(0)

    def _put(self, entries: str, stream: bytes | None = None, number: int | None = None) -> int:
        number = number or len(self._offsets) + 1
        self._offsets[number] = self._file.tell()
        if stream is None:
            self._file.write(f"{number} 0 obj\n<<{entries}>>\nendobj\n".encode())
        else:
            self._file.write(
                f"{number} 0 obj\n<<{entries}/Length {len(stream)}>>\nstream\n".encode()
            )
            self._file.write(stream)
            self._file.write(b"\nendstream\nendobj\n")
        return number


def _pictures(
    source: inputs.Source, layers: Sequence[Layer]
) -> Iterator[tuple[EncodedImage, bool]]:
    """The pages' images, each with whether a camera took it."""
    if isinstance(source, np.ndarray | Image.Image):
        is_photo = isinstance(source, Image.Image) and paper.is_from_camera(source)
        yield pictures.of_pixels(inputs.first_page(source)), is_photo
        return
    with inputs.naming_source(source), inputs.opened(source) as file:
        for _, image in images.frames(file, Selection.of(layer.number for layer in layers)):
            yield pictures.of_file(image, file), paper.is_from_camera(image)
