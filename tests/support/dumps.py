"""Small dumps, written out by hand."""

from xml.sax.saxutils import escape

from wikiedits_assets.mediawiki.tsv.columns import LAYOUTS


def event(revision_id=1, at="2020-01-01 00:00:00", **cells):
    return {
        "wiki_db": "nnwiki",
        "event_entity": "revision",
        "event_type": "create",
        "event_timestamp": at and f"{at}.0",
        "page_id": 1,
        "page_namespace_historical": 0,
        "revision_id": revision_id,
        "revision_text_bytes_diff": 10,
        **cells,
    }


def edit(number, **cells):
    """The event of the revision that `revision` writes for the same number."""
    return event(number, f"2020-01-01 {number // 60 % 24:02}:{number % 60:02}:00", **cells)


def tsv(*events, width=78):
    lines = ("\t".join(str(cells.get(name, "")) for name in LAYOUTS[width]) for cells in events)
    return "".join(f"{line}\n" for line in lines).encode()


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def revision(revision_id, text="text", at=None, parent=None, user=1, inner=None, extra=""):
    """`user` is an id or a whole <contributor>. `inner` stands in place of the <text>."""
    at = at or f"2020-01-01T{revision_id // 60 % 24:02}:{revision_id % 60:02}:00Z"
    if isinstance(user, int):
        user = f"<contributor><username>User {user}</username><id>{user}</id></contributor>"
    parent = "" if parent is None else f"<parentid>{parent}</parentid>"
    inner = inner or f'<text xml:space="preserve">{escape(text)}</text>'
    return (
        f"<revision><id>{revision_id}</id>{parent}<timestamp>{at}</timestamp>{user}{extra}"
        f"{inner}</revision>\n"
    )


def page(page_id, *revisions, title=None, namespace=0, extra=""):
    namespace = "" if namespace is None else f"<ns>{namespace}</ns>"
    title = escape(title or f"Page {page_id}")
    opening = f"<page><title>{title}</title>{namespace}<id>{page_id}</id>{extra}\n"
    return "".join([opening, *revisions, "</page>\n"])


def xml(*pages, version="0.11", database="my_wiki", host="wiki.example.org"):
    return (
        f'<mediawiki xmlns="http://www.mediawiki.org/xml/export-{version}/" version="{version}">\n'
        f"<siteinfo><dbname>{database}</dbname><base>https://{host}/wiki/Main_Page</base>"
        '<namespaces><namespace key="0"/><namespace key="3">User talk</namespace>'
        '<namespace key="100">Saga</namespace></namespaces></siteinfo>\n'
        f"{''.join(pages)}</mediawiki>\n"
    ).encode()


IP = "<contributor><ip>192.0.2.1</ip></contributor>"
HIDDEN_USER = '<contributor deleted="deleted"/>'
HIDDEN_TEXT = '<text bytes="-1" deleted="deleted"/><sha1/>'
