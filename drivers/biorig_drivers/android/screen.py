"""The text in a dump by uiautomator."""

from xml.etree import ElementTree


def texts(output: str, package: str | None = None) -> list[str] | None:
    """Returns the texts, or None without a whole dump: uiautomator exits with 0 when it fails."""
    start, end = output.find("<hierarchy"), output.rfind("</hierarchy>")
    try:
        root = ElementTree.fromstring(f"{output[start:end]}</hierarchy>")
    except ElementTree.ParseError:
        return None
    nodes = (node for node in root.iter("node") if package in (None, node.get("package")))
    return [text for node in nodes for key in ("text", "content-desc") if (text := node.get(key))]
