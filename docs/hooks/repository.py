"""Brings the linked files outside docs/ into the site, so that a link works there and in a clone."""

import os
import re
from pathlib import Path

from mkdocs.structure.files import File, InclusionLevel

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
TOP_PAGES = {ROOT / "README.md": "index.md", ROOT / "CONTRIBUTING.md": "contributing.md"}
LINK = re.compile(r"(?<=\]\()(?!https?:)[^)#\s]+")


def on_files(files, config):
    pages = [*TOP_PAGES, *(Path(file.abs_src_path).resolve() for file in files.documentation_pages())]
    linked = {(page.parent / name).resolve() for page in pages for name in LINK.findall(page.read_text())}
    for path, address in TOP_PAGES.items():
        files.append(File.generated(config, address, content=path.read_text()))
    # A link to a file that is not there gets no page, which fails a strict build.
    for path in sorted(linked - TOP_PAGES.keys()):
        if path.is_file() and not path.is_relative_to(DOCS):
            hidden = InclusionLevel.NOT_IN_NAV
            files.append(File.generated(config, _address(path), content=_listing(path), inclusion=hidden))
    return files


def on_page_markdown(markdown, page, **_):
    address = page.file.src_uri
    if address.startswith("repository/"):
        return markdown
    source = {address: path for path, address in TOP_PAGES.items()}.get(address, DOCS / address)

    def within_site(link):
        target = _address((source.parent / link[0]).resolve())
        return Path(os.path.relpath(target, Path(address).parent)).as_posix()

    return LINK.sub(within_site, markdown)


def _address(path: Path) -> str:
    if path.is_relative_to(DOCS):
        return path.relative_to(DOCS).as_posix()
    return TOP_PAGES.get(path) or f"repository/{path.relative_to(ROOT).as_posix()}.md"


def _listing(path: Path) -> str:
    language = {".py": "python", ".toml": "toml", ".ipynb": "json"}.get(path.suffix, "text")
    title = path.relative_to(ROOT).as_posix()
    return (
        f"---\nsearch:\n  exclude: true\n---\n# `{title}`\n\n``````{language}\n{path.read_text()}\n``````\n"
    )
