"""The parts of a Word file."""

from typing import IO

from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.package import OpcPackage
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml.ns import nsdecls

from inkread.outputs.figures import CutPicture
from inkread.outputs.word.markup import escaped, tag

EMU = 12_700  # per point
_PARTS = {
    "hdr": ("header", CONTENT_TYPE.WML_HEADER, RELATIONSHIP_TYPE.HEADER),
    "ftr": ("footer", CONTENT_TYPE.WML_FOOTER, RELATIONSHIP_TYPE.FOOTER),
    "styles": ("styles", CONTENT_TYPE.WML_STYLES, RELATIONSHIP_TYPE.STYLES),
    "numbering": ("numbering", CONTENT_TYPE.WML_NUMBERING, RELATIONSHIP_TYPE.NUMBERING),
    "settings": ("settings", CONTENT_TYPE.WML_SETTINGS, RELATIONSHIP_TYPE.SETTINGS),
}
_PICTURE_TYPES = {".png": CONTENT_TYPE.PNG, ".jpg": CONTENT_TYPE.JPEG}
_SETTINGS = tag("characterSpacingControl", val="compressPunctuation") + tag(
    "compat",
    tag("useFELayout")
    + tag(
        "compatSetting",
        name="compatibilityMode",
        uri="http://schemas.microsoft.com/office/word",
        val=15,
    ),
)
_DRAWING = (
    '<w:r><w:drawing><wp:inline><wp:extent {size}/><wp:docPr {name} descr="{text}"/>'
    '<wp:cNvGraphicFramePr><a:graphicFrameLocks noChangeAspect="1"/></wp:cNvGraphicFramePr>'
    '<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/picture">'
    "<pic:pic><pic:nvPicPr><pic:cNvPr {name}/><pic:cNvPicPr/></pic:nvPicPr><pic:blipFill>"
    '<a:blip r:embed="{key}"/><a:stretch><a:fillRect/></a:stretch></pic:blipFill><pic:spPr>'
    '<a:xfrm><a:off x="0" y="0"/><a:ext {size}/></a:xfrm><a:prstGeom prst="rect"><a:avLst/>'
    "</a:prstGeom></pic:spPr></pic:pic></a:graphicData></a:graphic></wp:inline></w:drawing></w:r>"
)


class WordPackage:
    def __init__(self) -> None:
        self._parts: list[tuple[Part, str]] = []  # each with its relation to the document

    def add(self, root: str, content: str) -> str:
        """Adds a part with this root element, and returns the key by which it is referred to."""
        name, content_type, relation = _PARTS[root]
        number = len(self._parts) + 1 if root in ("hdr", "ftr") else ""
        part = Part(
            PackURI(f"/word/{name}{number}.xml"), content_type, _xml(root, content.encode())
        )
        return self._related(part, relation)

    def drawing(self, picture: CutPicture, scale: float, text: str) -> str:
        """Adds a picture, and returns the run that shows it. `scale` makes points of its size."""
        number = len(self._parts) + 1
        path = PackURI(f"/word/media/image{number}{picture.extension}")
        part = Part(path, _PICTURE_TYPES[picture.extension], picture.content)
        width, height = (round(side * scale * EMU) for side in (picture.width, picture.height))
        return _DRAWING.format(
            key=self._related(part, RELATIONSHIP_TYPE.IMAGE),
            size=f'cx="{width}" cy="{height}"',
            name=f'id="{number}" name="Picture {number}"',
            text=escaped(" ".join(text.splitlines())),
        )

    def save(self, body: bytes, file: IO[bytes]) -> None:
        self.add("settings", _SETTINGS)
        content = _xml("document", b"<w:body>", body, b"</w:body>")
        main = Part(PackURI("/word/document.xml"), CONTENT_TYPE.WML_DOCUMENT_MAIN, content)
        for number, (part, relation) in enumerate(self._parts, 1):
            main.load_rel(relation, part, f"rId{number}")
        package = OpcPackage()
        package.relate_to(main, RELATIONSHIP_TYPE.OFFICE_DOCUMENT)
        package.save(file)

    def _related(self, part: Part, relation: str) -> str:
        self._parts.append((part, relation))
        return f"rId{len(self._parts)}"


def _xml(root: str, *content: bytes) -> bytes:
    start = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    start += f"<w:{root} {nsdecls('w', 'r', 'wp', 'a', 'pic')}>"
    return b"".join([start.encode(), *content, f"</w:{root}>".encode()])
