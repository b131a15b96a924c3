"""The decision tables of a DMN file, of any version."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.sax import ContentHandler, SAXParseException
from xml.sax.xmlreader import AttributesImpl, Locator

import defusedxml.sax

from jmlanim.model.files import read_bytes
from jmlanim.model.source import InputError
from jmlanim.model.wording import counted
from jmlanim.tables.conditions import FALSE, TRUE, Condition, Unreadable, read_feel
from jmlanim.tables.drafts import Cell, Column, Draft, Origin

_POLICIES = {
    "UNIQUE": "unique",
    "ANY": "any",
    "FIRST": "first",
    "PRIORITY": "priority",
    "COLLECT": "collect",
    "RULE ORDER": "collect",
    "OUTPUT ORDER": "collect",
}
_STRING_OR_FILLER = re.compile(r'("(?:[^"\\]|\\.)*"?)|(?:\s|//[^\n]*)+')


@dataclass
class _Element:
    tag: str
    attributes: dict[str, str]
    line: int
    owner: str  # the name of the nearest ancestor that has one
    local: bool = False  # inside a function or a context, whose names hide those of the model
    children: list[_Element] = field(default_factory=list)
    pieces: list[str] = field(default_factory=list)

    def all(self, tag: str) -> list[_Element]:
        return [child for child in self.children if child.tag == tag]

    def text(self, *path: str) -> str:
        if path:
            return next((child.text(*path[1:]) for child in self.all(path[0])), "")
        return _STRING_OR_FILLER.sub(lambda found: found[1] or " ", "".join(self.pieces)).strip()


class _Tree(ContentHandler):
    """ElementTree would lose the lines."""

    def __init__(self) -> None:
        super().__init__()
        self._open = [_Element("", {}, 1, "")]
        self.elements: list[_Element] = []

    def setDocumentLocator(self, locator: Locator) -> None:
        self._position = locator

    def startElement(self, name: str, attrs: AttributesImpl) -> None:
        parent = self._open[-1]
        named = parent.tag in ("decision", "businessKnowledgeModel", "definitions")
        owner = (named and (parent.attributes.get("name") or parent.attributes.get("id"))) or parent.owner
        element = _Element(
            name.rpartition(":")[2], dict(attrs.items()), self._position.getLineNumber() or 1, owner
        )
        element.local = parent.local or parent.tag in ("encapsulatedLogic", "functionDefinition", "context")
        parent.children.append(element)
        self._open.append(element)
        self.elements.append(element)

    def endElement(self, name: str) -> None:
        self._open.pop()

    def characters(self, content: str) -> None:
        self._open[-1].pieces.append(content)


class Decisions:
    def __init__(self, path: Path) -> None:
        self._origin = Origin(str(path), feel=True)
        elements = self._parse(read_bytes(path))
        self._types = {each.attributes.get("name"): each for each in elements[0].all("itemDefinition")}
        self._variables = {
            node.attributes.get("name"): variable
            for node in elements[0].children
            if node.tag in ("inputData", "decision")
            for variable in node.all("variable")
        }
        self._tables: dict[str, _Element] = {}
        for table in (each for each in elements if each.tag == "decisionTable"):
            name = " ".join(table.owner.split()) or path.stem
            self._tables[f"{name} ({len(self._tables) + 1})" if name in self._tables else name] = table
        self.names = list(self._tables)

    def _parse(self, content: bytes) -> list[_Element]:
        tree = _Tree()
        try:
            defusedxml.sax.parse(io.BytesIO(content), tree)
        except SAXParseException as error:
            raise self._error(error.getLineNumber() or 1, f"this is not XML: {error.getMessage()}") from None
        except defusedxml.DefusedXmlException:
            raise self._error(1, "the file declares XML entities, which are never expanded") from None
        except (LookupError, ValueError):
            raise self._error(1, "the file declares an encoding that cannot be read") from None
        if tree.elements[0].tag != "definitions":
            raise self._error(tree.elements[0].line, "this is not DMN: its root is not `definitions`")
        return tree.elements

    def _error(self, line: int, message: str) -> InputError:
        return InputError("bad-table", message, self._origin.span(Cell("", 1, 1, line)))

    def draft(self, name: str) -> Draft:
        table = self._tables[name]
        policy = table.attributes.get("hitPolicy", "UNIQUE")
        if policy not in _POLICIES:
            raise self._error(table.line, f"`{policy}` is not a hit policy")
        inputs, outputs = table.all("input"), table.all("output")
        if not outputs:
            raise self._error(table.line, f"table {name} has no output")
        rules = [
            self._entries(rule, row, len(inputs), len(outputs))
            for row, rule in enumerate(table.all("rule"), 2)
        ]
        columns: list[Column] = []
        for number, clause in enumerate([*inputs, *outputs]):
            header = Cell(_clause_name(clause, name, columns), 1, number + 1, clause.line)
            columns.append(Column(header, [rule[number] for rule in rules]))
        headers = [column.header for column in columns]
        cells = [*headers, *(cell for rule in rules for cell in rule)]
        draft = Draft(
            self._origin,
            name,
            columns[: len(inputs)],
            columns[len(inputs) :],
            headers,
            cells,
            _POLICIES[policy],
        )
        if draft.policy == "collect":
            draft.aggregation = (
                policy if policy == "OUTPUT ORDER" else table.attributes.get("aggregation", "")
            )
        if not inputs:
            claim = "is the output of a table that has no inputs"
            draft.remarks.append(self._origin.remark("warning", "unsupported", headers[0], claim))
        for column, clause in zip(columns, [*inputs, *outputs], strict=True):
            self._declare(draft, column, clause)
        self._note_shared_inputs(draft, inputs)
        defaults = tuple(each.text("defaultOutputEntry", "text") for each in outputs)
        draft.default = defaults if any(each not in ("", "null") for each in defaults) else None
        return draft

    def _entries(self, rule: _Element, row: int, inputs: int, outputs: int) -> list[Cell]:
        conditions, results = rule.all("inputEntry"), rule.all("outputEntry")
        if (len(conditions), len(results)) != (inputs, outputs):
            wanted = f"{counted(inputs, 'input')} and {counted(outputs, 'output')}"
            raise self._error(rule.line, f"rule {row - 1} does not have an entry for each of {wanted}")
        texts = [*(each.text("text") or "-" for each in conditions), *(each.text("text") for each in results)]
        entries = zip(texts, [*conditions, *results], strict=True)
        return [Cell(text, row, number, entry.line) for number, (text, entry) in enumerate(entries, 1)]

    def _declare(self, draft: Draft, column: Column, clause: _Element) -> None:
        values = [clause.text(f"{clause.tag}Values", "text")]
        typed = next(iter(clause.all("inputExpression")), clause)
        ancestry = [*self._ancestry(typed), *self._variable_ancestry(typed)]
        for kind, definition in ancestry:
            if definition:
                values += [
                    definition.text("allowedValues", "text"),
                    definition.text("typeConstraint", "text"),
                ]
            column.whole |= kind in ("integer", "int", "long")
            if kind == "boolean":
                column.declared = Condition((TRUE, FALSE))
        if text := next((each for each in values if each not in ("", "-")), ""):
            try:
                column.declared = read_feel(text)
            except Unreadable as problem:
                if clause.tag == "input" or draft.policy == "priority":
                    cell = column.header._replace(text=text)
                    draft.remarks.append(self._origin.remark("warning", "unsupported", cell, str(problem)))
        elif clause.tag == "input" and (imported := [k for k, found in ancestry if "." in k and not found]):
            cell = column.header._replace(text=imported[0])
            claim = "is defined in another file, so any limits on its values are not known"
            remedy = "give the input its values in the table"
            draft.remarks.append(self._origin.remark("warning", "unknown-type", cell, claim, remedy))
        elif clause.tag == "input" and all(cell.text in ("true", "false", "-") for cell in column.cells):
            column.declared = (
                Condition((TRUE, FALSE)) if any(c.text != "-" for c in column.cells) else column.declared
            )

    def _ancestry(self, element: _Element) -> Iterator[tuple[str, _Element | None]]:
        """The element's type, the one that it is defined by, and so on."""
        name = element.attributes.get("typeRef") or element.text("typeRef")
        for _ in range(len(self._types) + 1):
            name = re.split("[:}]", name)[-1]
            definition = self._types.get(name)
            yield name, definition
            if not definition:
                return
            name = definition.text("typeRef")

    def _variable_ancestry(self, expression: _Element) -> list[tuple[str, _Element | None]]:
        """Likewise for the variable that an input names, as in `Age` or `Applicant.Age`."""
        name, *path = (each.strip() for each in expression.text("text").split("."))
        if expression.local or name not in self._variables:
            return []
        ancestry = list(self._ancestry(self._variables[name]))
        for step in path:
            components = (each for _, owner in ancestry if owner for each in owner.all("itemComponent"))
            if not (
                found := next((each for each in components if each.attributes.get("name") == step), None)
            ):
                return []
            ancestry = [("", found), *self._ancestry(found)]
        return ancestry

    def _note_shared_inputs(self, draft: Draft, inputs: list[_Element]) -> None:
        expressions = [each.text("inputExpression", "text") for each in inputs]
        for number, expression in enumerate(expressions):
            if expression and expression in expressions[:number]:
                cell = draft.inputs[number].header._replace(text=expression)
                claim = "is the input of two columns, which cannot be checked as if they were independent"
                draft.remarks.append(self._origin.remark("warning", "unsupported", cell, claim))


def _clause_name(clause: _Element, table: str, earlier: list[Column]) -> str:
    given = (
        clause.attributes.get("label"),
        clause.attributes.get("name"),
        clause.text("inputExpression", "text"),
    )
    name = " ".join(next(filter(None, given), table if clause.tag == "output" else "input").split())
    return f"{name} ({len(earlier) + 1})" if any(each.header.text == name for each in earlier) else name
