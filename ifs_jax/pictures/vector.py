"""SVG and PDF files as pixels."""

import gzip
import io
import re
import threading
from collections.abc import Callable
from pathlib import Path
from xml.etree import ElementTree

from PIL import Image

from ifs_jax.errors import InputError, cause_of
from ifs_jax.formats.files import MAX_FILE_BYTES

# The longer side in pixels. A figure is often only a part of a PDF's page.
_SVG_SIZE, _PDF_SIZE = 1024, 2048
_EMBEDDED = re.compile(r"\s*data:[^,#]*,")
# PDFium is not thread-safe.
_pdfium_lock = threading.Lock()


def _svg(path: Path) -> tuple[Image.Image, str]:
    import resvg_py

    with gzip.open(path) if path.suffix.lower() == ".svgz" else path.open("rb") as file:
        if len(content := file.read(MAX_FILE_BYTES + 1)) > MAX_FILE_BYTES:
            raise InputError(f"is larger than {MAX_FILE_BYTES >> 20} MB")
    root = ElementTree.fromstring(content)
    remark = "links to other pictures, which are left out" if _cut_links(root) else ""
    text = ElementTree.tostring(root, "unicode")
    try:
        # Without fonts, no other file is opened, and captions are not drawn.
        png = resvg_py.svg_to_bytes(text, width=_SVG_SIZE, height=_SVG_SIZE, dpi=96, skip_system_fonts=True)
    except KeyboardInterrupt:
        raise
    except BaseException as error:
        # A panic in Rust is no Exception.
        raise InputError(f"cannot be drawn: {cause_of(error)}") from error
    return Image.open(io.BytesIO(png)), remark


def _cut_links(root: ElementTree.Element) -> bool:
    """Removes the links that resvg would open as files, and says whether there were any."""
    links = [
        (element, key)
        for element in root.iter()
        if element.tag.rpartition("}")[2] in ("image", "feImage")
        for key, target in element.items()
        if key.rpartition("}")[2] == "href" and not _EMBEDDED.match(target)
    ]
    for element, key in links:
        del element.attrib[key]
    return bool(links)


def _pdf(path: Path) -> tuple[Image.Image, str]:
    import pypdfium2

    with path.open("rb") as file, _pdfium_lock, pypdfium2.PdfDocument(file) as document:
        page, count = document[0], len(document)
        picture = page.render(scale=_PDF_SIZE / max(page.get_size())).to_pil().convert("RGB")
    return picture, f"has {count} pages; only the first is read" if count > 1 else ""


# Each gives the picture, and what was left out of it. Its library is imported only when it is needed.
RASTERISERS: dict[str, Callable[[Path], tuple[Image.Image, str]]] = {".svg": _svg, ".svgz": _svg, ".pdf": _pdf}
