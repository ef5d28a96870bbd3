"""The colours of the drawings."""

import colorsys

from secateur.model.rules import RuleList

# Okabe and Ito's set, then some of Paul Tol's: both were chosen for colour-blind readers.
_CLASSES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255", "#44aa99", "#b8a000", "#666666"),
)
LOW, MIDDLE, HIGH = "#0072b2", "#c4c9cf", "#d55e00"


def class_colour(index: int) -> str:
    if index < len(_CLASSES):
        return _CLASSES[index]
    hue = index * 0.381966 % 1  # the golden angle, which keeps neighbours apart
    return _hex(*(255 * c for c in colorsys.hls_to_rgb(hue, (0.38, 0.62, 0.5)[index % 3], 0.5)))


def mix(colour: str, other: str, share: float) -> str:
    """`colour`, moved `share` of the way to `other`."""
    pairs = zip(bytes.fromhex(colour[1:]), bytes.fromhex(other[1:]), strict=True)
    return _hex(*(a + share * (b - a) for a, b in pairs))


def _hex(red: float, green: float, blue: float) -> str:
    return f"#{round(red):02x}{round(green):02x}{round(blue):02x}"


def node_colours(rules: RuleList) -> list[str]:
    """Each node's class; or, for a number, how far below or above the root's it is."""
    if rules.choice is not None:
        colours = list(map(class_colour, range(len(rules.keys))))
        return [colours[choice] for choice in rules.choice]
    values = rules.tree.value[:, 0].tolist()
    root, low, high = values[0], min(values), max(values)
    return [
        mix(MIDDLE, HIGH, (value - root) / (high - root))
        if value > root
        else mix(MIDDLE, LOW, (root - value) / (root - low or 1))
        for value in values
    ]
