"""The colour of each series, which follows from what it stands for and not from its neighbours."""

from collections.abc import Sequence
from zlib import crc32

from wikiedits_assets.explorer.views.menu import IMPORTED, NO_ACCOUNT, PERSON, UNKNOWN, Dimension

_STRONG = (
    *("#3b6fe0", "#ef9a2b", "#1fa187", "#d6568f", "#8a63d2"),
    *("#c9502e", "#2ba3cf", "#93b233", "#a9795a", "#d4b710"),
)
_LIGHT = (
    *("#a3bdf5", "#f8cf94", "#8fd8c6", "#efb0cc", "#c8b3ee"),
    *("#eba893", "#a0d9ee", "#cddf92", "#d8bca9", "#efe08a"),
)
_DARK = (
    *("#27479b", "#a5620b", "#14705e", "#992e60", "#5c3b9e"),
    *("#8c3319", "#1a6f8e", "#5f7619", "#735038", "#8f7b06"),
)
PALETTE = _STRONG + _LIGHT + _DARK
BLUE, ORANGE, GREEN, PINK, PURPLE, RED, SKY, _, BROWN, _ = _STRONG
GREY, DARK_GREY = "#b9c0ca", "#7d8794"

# One kind of editor has one colour, whichever dimension or section names it.
_OF_EDITORS = {
    **dict.fromkeys([PERSON, "user", "Established", "Returning"], BLUE),
    **dict.fromkeys([NO_ACCOUNT, "anonymous", "IP address"], ORANGE),
    **dict.fromkeys(["Newcomer (under 30 days)", "New"], GREEN),
    **dict.fromkeys(["Bot", "name-bot"], PURPLE),
    "group-bot": _DARK[4],
    "Temporary account": _LIGHT[1],
    "System account": BROWN,
    IMPORTED: SKY,
    "Active": PINK,
}
_OF_REST = {UNKNOWN: GREY, "Other": DARK_GREY, "Undefined": DARK_GREY}
# A talk namespace is a lighter shade of its subject's. A wiki's own namespaces take what is left.
_IN_PAIRS = (*(shade for pair in zip(_STRONG, _LIGHT, strict=True) for shade in pair), *_DARK)


def colours_of(
    labels: Sequence[str], dimension: Dimension | None, known: Sequence[str] = ()
) -> dict[str, str]:
    """Maps each label of a chart to its colour.

    A value's colour goes by its place among the dimension's values, or among the `known` ones
    where only the lake can tell. One that neither lists, such as a tag, goes by its spelling. No
    two of a chart are alike, so there the later one gives way.
    """
    name = dimension.name if dimension else ""
    is_of_editors = name in ("", "editor_kind", "experience", "editor_type")
    named = _OF_REST | (_OF_EDITORS if is_of_editors else {})
    palette = _IN_PAIRS if name == "namespace_name" else PALETTE
    order = (dimension.values or known) if dimension else labels
    places = {label: place for place, label in enumerate(order)}
    colours: dict[str, str] = {}
    for label in sorted(labels, key=lambda x: (x not in named, places.get(x, len(places)), x)):
        place = places.get(label, crc32(label.encode())) % len(palette)
        choices = (named.get(label, palette[place]), *palette[place:], *palette[:place])
        colours[label] = next(colour for colour in choices if colour not in colours.values())
    return colours
