"""Writes versions.txt: the opsets in which each standard operator was defined anew.

A + marks a version that only takes more types than the one before it.
"""

from collections import defaultdict
from pathlib import Path

from onnx import defs


def meaning(schema: defs.OpSchema) -> str:
    attributes = [
        (name, a.required, str(a.default_value), a.description.split())
        for name, a in sorted(schema.attributes.items())
    ]
    ports = [(p.name, p.option) for p in [*schema.inputs, *schema.outputs]]
    return str(((schema.doc or "").split(), attributes, ports, schema.deprecated))


def main() -> None:
    histories: dict[str, list[defs.OpSchema]] = defaultdict(list)
    for schema in defs.get_all_schemas_with_history():
        if not schema.domain:
            histories[schema.name].append(schema)
    lines = []
    for name, history in sorted(histories.items()):
        fields, last = [name], ""
        for schema in sorted(history, key=lambda schema: schema.since_version):
            mark = "+" if meaning(schema) == last else ""
            fields.append(f"{schema.since_version}{mark}")
            last = meaning(schema)
        lines.append(" ".join(fields) + "\n")
    Path(__file__).with_name("versions.txt").write_text("".join(lines))


if __name__ == "__main__":
    main()
