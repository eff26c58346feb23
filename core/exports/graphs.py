"""A hierarchy in the formats that other programs read."""

import io
import json
import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from core.model.fit import shape_of
from core.model.methods import GROUPS_METHOD
from core.project.project import Project
from core.runtime.atomic import replacing
from core.runtime.errors import Refusal
from core.runtime.progress import Progress
from core.settings import Choice

Graph = Any  # A networkx.DiGraph, as `Project.graph` gives it.

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def printable(text: str) -> str:
    """Without the control characters that no XML file may hold."""
    return _NOT_IN_XML.sub("\ufffd", text)


def _json(graph: Graph) -> str:
    import networkx

    return json.dumps(networkx.node_link_data(graph, edges="edges"), ensure_ascii=False, indent=1)


def _graphml(graph: Graph) -> str:
    """GraphML has no lists, so each is a JSON array in a string."""
    import networkx

    flat = graph.copy()
    for _, node in flat.nodes(data=True):
        node["size"] = len(node["classes"])
        for key in ("classes", "postponed"):
            node[key] = json.dumps(node[key], ensure_ascii=False)
    buffer = io.BytesIO()
    networkx.write_graphml_xml(flat, buffer)
    return printable(buffer.getvalue().decode())


def _dot(graph: Graph) -> str:
    def quoted(lines: list[str]) -> str:
        escaped = (
            re.sub(r'["\\]', r"\\\g<0>", printable(line)).replace("&", "&amp;") for line in lines
        )
        return '"' + "\\n".join(escaped) + '"'

    lines = [
        "digraph taxonomy {",
        "  rankdir=LR;",
        '  node [shape=box, style="rounded,filled", fillcolor=white];',
    ]
    for number, node in graph.nodes(data=True):
        classes, postponed = node["classes"], node["postponed"]
        label = [node["name"] or f"{len(classes)} classes"]
        if not graph.out_degree(number) and len(classes) > 1:
            label += classes
        label += [f"◆ {name}" for name in postponed]
        colour = ', fillcolor="#fdebcf"' if postponed else ""
        font = ', fontname="Times-Italic", suggested=true' if node["suggested"] else ""
        own = f", groups={quoted([node['groups']])}" if "groups" in node else ""
        lines.append(f"  {number} [label={quoted(label)}{colour}{font}{own}];")
    for parent, child, side in graph.edges(data="side"):
        style = ' [color="#f6ac33"]' if side == "postponed" else ""
        lines.append(f"  {parent} -> {child}{style};")
    return "\n".join([*lines, "}", ""])


def _newick(graph: Graph) -> str:
    """A terminal node's classes hang from it side by side.

    A comment marks a suggested name, and gives the user's groups where a node's name does not.
    """
    if any(node["postponed"] for _, node in graph.nodes(data=True)):
        raise Refusal(
            "Newick holds only trees, and this hierarchy has postponed classes. Export it as "
            "GraphML, DOT or JSON, or set α to 1, which postpones none."
        )

    def quoted(name: str) -> str:
        return "'" + name.replace("'", "''") + "'" if name else ""

    text: dict[int, str] = {}
    for number in sorted(graph, reverse=True):  # In a tree, children are numbered after parents.
        node = graph.nodes[number]
        parts = [text.pop(child) for child in graph.successors(number)] or list(
            map(quoted, node["classes"])
        )
        remarks, is_leaf = ["suggested=true"] * node["suggested"], len(parts) == 1
        is_plain = is_leaf or (node["name"][:1].isalpha() and not node["suggested"])
        if "groups" in node and not (is_plain and node["groups"] == node["name"] * (not is_leaf)):
            remarks.append(f"groups={quote(node['groups'], errors='replace')}")
        text[number] = parts[0] if is_leaf else f"({','.join(parts)}){quoted(node['name'])}"
        text[number] += f"[&{','.join(remarks)}]" * bool(remarks)
    return text[0] + ";\n"


GRAPH_FORMATS: dict[str, Callable[[Graph], str]] = {
    ".json": _json,
    ".graphml": _graphml,
    ".dot": _dot,
    ".gv": _dot,
    ".nwk": _newick,
    ".newick": _newick,
}


def save_taxonomy(project: Project, choice: Choice, path: Path, progress: Progress) -> None:
    """Newick holds no second parents, so it gets the tree alone where α leaves that the same.

    The user's own groups go out whole, at any depth in use.
    """
    choice = replace(choice, depth=None) if choice.method == GROUPS_METHOD else choice
    plain = replace(choice, alpha=1.0)
    if GRAPH_FORMATS[path.suffix.lower()] is _newick and shape_of(plain) == shape_of(choice):
        choice = plain
    save_graph(project.graph(choice, progress=progress), path)


def save_graph(graph: Graph, path: Path) -> None:
    text = GRAPH_FORMATS[path.suffix.lower()](graph)
    with replacing(path) as file:
        file.write(text.encode(errors="replace"))
