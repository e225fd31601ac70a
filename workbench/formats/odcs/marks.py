"""Our own entries in an ODCS document's `customProperties`. Exports are kept for ever, so these names never change."""

from collections.abc import Mapping
from typing import Any

from workbench.formats.loose import Node, digest, mappings, without

ENGINE = "contract-workbench"
CARRIED = "odcs"
"""The key in metadata."""

CONTRACT, COLUMN, UNIT = "workbenchContract", "workbenchColumn", "unit"
RULE_ID, RULE_KIND, RULE = "workbenchRuleId", "workbenchRuleKind", "workbenchRule"
BELOW = "workbenchBelow"
"""The steps from a list down to the rule's column; null is the step to a list's items."""
DIGEST = "workbenchDigest"
RESTORE = "workbenchRestore"
"""Carried parts that this export could not write as they were."""
RULE_MARKS = (RULE_ID, RULE_KIND, RULE, BELOW, DIGEST)

OPERATORS = (
    "mustBe", "mustNotBe", "mustBeGreaterThan", "mustBeGreaterOrEqualTo", "mustBeLessThan", "mustBeLessOrEqualTo",
    "mustBeBetween", "mustNotBeBetween",
)  # fmt: skip
CHECK_KEYS = ("type", "rule", "metric", "arguments", "query", "engine", "implementation", "unit")
LABEL_KEYS = ("name", "description", "severity")


def custom(node: Mapping[str, Any], name: str) -> Any:
    entries = mappings(node.get("customProperties"))
    return next((each.get("value") for each in entries if each.get("property") == name), None)


def add_custom(node: Node, name: str, value: Any) -> None:
    found = node.get("customProperties")
    node["customProperties"] = [*(found if isinstance(found, list) else []), {"property": name, "value": value}]


def take_custom(node: Node, name: str) -> Any:
    """Remove the first entry of this name, and give its value."""
    entry = next((each for each in mappings(node.get("customProperties")) if each.get("property") == name), None)
    if entry is None:
        return None
    discard(node, "customProperties", entry)
    return entry.get("value")


def discard(node: Node, key: str, entry: Any) -> None:
    """Take one entry out of a list or a key out of a mapping; what is left empty goes too."""
    held = node.get(key)
    if isinstance(held, dict):
        node[key] = without(held, entry)
    elif isinstance(held, list):
        node[key] = [each for each in held if each is not entry]
    if not node.get(key):
        node.pop(key, None)


def digests(item: Node, group: list[Node]) -> list[str]:
    """Of what an item measures, of the limits of all its rule's items, and of its name."""
    measured = {key: item[key] for key in CHECK_KEYS if key in item and not (key == "rule" and "metric" in item)}
    if isinstance(measured.get("query"), str):
        measured["query"] = measured["query"].strip()
    limits = [{key: each[key] for key in OPERATORS if key in each} for each in group]
    return [digest(measured), digest(limits), digest(item.get("name"))]


def carried_in(metadata: Mapping[str, Any]) -> Node:
    found = metadata.get(CARRIED)
    return found if isinstance(found, dict) else {}


def own_metadata(metadata: Mapping[str, Any]) -> Node:
    return without(metadata, CARRIED) if carried_in(metadata) else dict(metadata)
