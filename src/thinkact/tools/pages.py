"""The part of a web page that is worth reading."""

from thinkact.core.extras import require


def main_text(html: bytes | str, url: str | None = None) -> str:
    """Markdown without menus and footers. Links are kept, and made absolute given the `url`."""
    trafilatura = require("trafilatura", "web")
    text = trafilatura.extract(
        html, url=url, output_format="markdown", include_links=True, favor_recall=True
    )
    return str(text or trafilatura.html2txt(html))
