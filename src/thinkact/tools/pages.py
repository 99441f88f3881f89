"""The part of a web page that is worth reading."""

import re
from typing import Any

from thinkact.core.extras import require
from thinkact.tools.prose import clip

_MAX_OTHER_LINKS = 50
_LINKS = "//a[starts-with(@href, 'http')]"


def main_text(html: bytes | str, url: str | None = None) -> str:
    """Markdown without menus and footers. Given the page's `url`, its links can be followed."""
    trafilatura = require("trafilatura", "web")
    # Without the tag, a page that leaves it out is not taken for HTML.
    tree = trafilatura.load_html("<html>" + trafilatura.utils.decode_file(html))
    if tree is None:
        return ""
    for menu in tree.xpath("//nav | //footer"):  # extraction keeps them on a short page
        menu.drop_tree()
    links = _absolute_links(tree, url) if url else {}
    options = {"output_format": "markdown", "include_links": True, "favor_recall": True}
    text: str = trafilatura.extract(tree, **options) or trafilatura.html2txt(tree)
    # Extraction drops passages that are mostly links, and on an index those are the content.
    kept = set(re.findall(r"\]\(([^\s()]+)\)", text))
    others = [f"- [{label}]({link})" for link, label in links.items() if link not in kept]
    return "\n".join([text, "\nLinks:", *others[:_MAX_OTHER_LINKS]]).strip() if others else text


def _absolute_links(tree: Any, url: str) -> dict[str, str]:
    tree.make_links_absolute(url, handle_failures="discard")
    links = {anchor.get("href"): clip(anchor.text_content(), 80) for anchor in tree.xpath(_LINKS)}
    return {link: label for link, label in links.items() if not link.startswith(f"{url}#")}
