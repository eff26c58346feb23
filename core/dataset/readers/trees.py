"""Taxonomies that are written as trees: Newick, and our own JSON, GraphML and DOT."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from html import unescape
from typing import Any
from urllib.parse import unquote

from core.dataset.readers.cells import unescaped

Lineage = tuple[str | int, ...]
"""The groups above a name, from the highest. One that has no name has a number of its own."""
Entry = tuple[str, Lineage]

_TOKEN = re.compile(r"\s*('(?:[^']|'')*'|\"[^\"]*\"|\[[^\]]*\]|[(),;]|:[^(),;\[]*|[^(),;:\[]+)")
_NAMELESS = re.compile(r"[\d.]+([eE]-?\d+)?(/[\d.]+)*|mrca(ott\d+)+")
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_DOT_NODE = re.compile(rf"^\s*(\d+) \[label={_QUOTED}(?:[^\n]*? groups={_QUOTED})?", re.M | re.S)
_DOT_EDGE = re.compile(r"^\s*(\d+) -> (\d+);", re.M)  # One to a second parent has a colour.


@dataclass
class _Node:
    parent: int | None = None
    name: str = ""
    classes: tuple[str, ...] = ()
    """If it is terminal."""
    groups: str | None = None
    """In an export of the user's groups: those that begin here. Else the node is one group."""


def _entries(nodes: dict[int, _Node]) -> Iterator[Entry]:
    """Parents come before their children."""
    lineages = dict[int | None, Lineage]({None: ()})
    for number, node in nodes.items():
        own: Lineage = (node.name or number,) * (len(node.classes) != 1)
        own = own if node.groups is None else unescaped(node.groups.split("/"))
        lineages[number] = lineage = (*lineages[node.parent], *own)
        yield from ((name, lineage) for name in node.classes)


def newick(text: str) -> Iterator[Entry]:
    """The first tree. Lengths, support values and Open Tree's ids are passed over."""
    nodes, inner, at, end = {0: _Node()}, set[int](), 0, 0
    while (found := _TOKEN.match(text, end)) and (token := found[1].strip()) != ";":
        node, end = nodes[at], found.end()
        if token in ("(", ",", ")"):
            above = at if token == "(" else node.parent
            if above is None or (token == "(" and (node.name or at in inner)):
                raise ValueError(f"the {token!r} at character {end:,} is out of place")
            inner.add(above)
            at = above if token == ")" else len(nodes)
            nodes.setdefault(at, _Node(above))
        elif token[:1] in ("'", '"'):
            node.name = _name(token[1:-1].replace("''", "'"), at in inner)
        elif told := re.fullmatch(r"\[&(?:.*,)?groups=([^,]*).*\]", token):
            node.groups = unquote(told[1])
        elif token[:1] not in ("[", ":", ""):
            node.name = _name(token.replace("_", " "), at in inner)
    if at or not inner or (not found and text[end:].strip()):
        raise ValueError("a bracket is never closed" if inner else "it has no brackets")
    for number in nodes.keys() - inner:
        nodes[number].classes = (nodes[number].name,)
    return _entries(nodes)


def _name(label: str, is_inner: bool) -> str:
    return "" if is_inner and _NAMELESS.fullmatch(label) else re.sub(r"[ _]ott\d+$", "", label)


def node_link(text: str) -> Iterator[Entry]:
    content = json.loads(text)
    edges = ((edge["source"], edge["target"], edge) for edge in content["edges"])
    return _graph(((node["id"], node) for node in content["nodes"]), edges)


def graphml(text: str) -> Iterator[Entry]:
    import networkx

    graph = networkx.parse_graphml(text, node_type=int)
    has_groups = any("groups" in node for node in graph.nodes.values())
    usual = {"groups": ""} if has_groups else {}
    nodes = graph.nodes(data=True)
    listed = ((n, usual | node | {"classes": json.loads(node["classes"])}) for n, node in nodes)
    return _graph(listed, graph.edges(data=True))


def dot(text: str) -> Iterator[Entry]:
    """A label is the node's name or its size, any classes that end there, and those postponed."""

    def lines(quoted: str) -> list[str]:
        parts = re.sub(r"\\(.)", lambda m: "\0" if m[1] == "n" else m[1], quoted).split("\0")
        return [unescape(part) for part in parts if not part.startswith("◆ ")]

    def node(found: re.Match[str]) -> dict[str, Any]:
        name, *classes = lines(found[2])
        own = {"name": re.sub(r"^\d+ classes$", "", name), "classes": classes or [name]}
        return own if found[3] is None else own | {"groups": lines(found[3])[0]}

    edges = (
        (int(parent), int(child), dict[str, Any]()) for parent, child in _DOT_EDGE.findall(text)
    )
    return _graph(((int(found[1]), node(found)) for found in _DOT_NODE.finditer(text)), edges)


def _graph(
    listed: Iterable[tuple[int, dict[str, Any]]], edges: Iterable[tuple[int, int, dict[str, Any]]]
) -> Iterator[Entry]:
    """Where a node or a class has several parents, it goes under the first."""
    told, below = dict(listed), dict[int, list[int]]()
    for parent, child, edge in edges:
        if edge.get("side") != "postponed":
            below.setdefault(parent, []).append(child)
    nodes, order = {0: _Node()}, [0]
    for number in order:
        node, own = nodes[number], told[number]
        node.name, node.groups = str(own.get("name") or ""), own.get("groups")
        order += (new := [child for child in below.get(number, ()) if child not in nodes])
        nodes |= {child: _Node(number) for child in new}
        node.classes = () if number in below else tuple(map(str, own["classes"]))
    return iter(dict(reversed([*_entries(nodes)])).items())


TREE_FORMATS: dict[str, Callable[[str], Iterator[Entry]]] = {
    **dict.fromkeys((".nwk", ".newick", ".nw", ".tre", ".tree", ".treefile"), newick),
    **dict.fromkeys((".dot", ".gv"), dot),
    ".graphml": graphml,
}
