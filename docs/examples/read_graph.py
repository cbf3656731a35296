"""List the nodes of a graph that Gradwire exported with its types.

gradwire convert model.onnx graph.json --inline --types
python3 read_graph.py graph.json
"""

import json
import sys
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]


def walk(body: Json, path: tuple[str, ...] = ()) -> Iterator[tuple[str, Json]]:
    """Yield each node with its path, those in loops and branches too."""
    for node in body["nodes"]:
        here = (*path, node["id"])
        yield "/".join(here), node
        for inner in [node["body"]] if "body" in node else node.get("branches", []):
            yield from walk(inner, here)


def source(ref: str | Json | None) -> str:
    """Name what an input is wired to."""
    if isinstance(ref, dict):
        return f"{ref['node']}:{ref.get('output', 0)}"
    return ref or "-"


def flat(value: Any) -> list[float]:
    """Flatten a value. float() also reads "NaN", "Infinity" and "-Infinity"."""
    if isinstance(value, list):
        return [number for entry in value for number in flat(entry)]
    return [float(value)]


def main(path: str) -> None:
    with open(path, encoding="utf-8") as file:
        graph = json.load(file)
    if (graph["format"], graph["version"]) != ("gradwire", 1):
        sys.exit(f"{path} is not a version 1 Gradwire graph")
    for name, node in walk(graph):
        inputs = ", ".join(source(ref) for ref in node.get("inputs", []))
        types = ", ".join(f"{t['dtype']}{t['shape']}" for t in node.get("types", []))
        stored = f" {flat(node['value'])[:4]}" if "value" in node else ""
        print(f"{name} = {node['op']}({inputs}): {types}{stored}")


if __name__ == "__main__":
    main(sys.argv[1])
