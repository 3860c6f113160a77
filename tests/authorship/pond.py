"""A small wiki with a vandal, a move, hidden parts and markup that a browser would run."""

from tests.support.dumps import HIDDEN_TEXT, HIDDEN_USER, IP, page, revision

FROGS = "Frogs lay their eggs in still water."
TOADS = "Toads walk over dry land."
SCRIPT = "<script>document.title = 'run'</script>"
TODAY = f"{TOADS}\n\n{FROGS} {SCRIPT}"


def _on(month):
    return f"2020-{month:02}-01T00:00:00Z"


POND = (
    page(
        1,
        revision(1, FROGS, _on(1)),
        revision(2, f"{FROGS}\n\n{TOADS}", _on(2), parent=1, user=2),
        revision(3, "Junk", _on(3), parent=2, user=IP),
        revision(4, f"{FROGS}\n\n{TOADS}", _on(4), parent=3, user=3),
        revision(5, at=_on(5), parent=4, user=HIDDEN_USER, inner=HIDDEN_TEXT),
        revision(6, f"{TOADS}\n\n{FROGS}", _on(6), parent=5, user=3),
        revision(7, TODAY, _on(7), parent=6, user=HIDDEN_USER),
        title="Tree frog",
    ),
    # The revision with the lower id is the later one, as after an import.
    page(
        2,
        revision(9, "Dry  land, and dry landing. 青蛙", _on(3), user=2),
        revision(8, "Wet land. 小青蛙", _on(8), parent=9),
        title="Talk:<b>Land</b>",
        namespace=1,
    ),
    page(3, revision(11, "Its start is lost.", _on(1), parent=10), title="Orphan"),
)
