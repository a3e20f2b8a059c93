"""Expressions as SQL. In it, `j` is a job or a row of sums, and `k` is its kind.

No text of a user's is ever part of a statement: values are bound, and names are our own.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

from llview_tui.accounting.expressions import COMPARISONS, Apply, Call, Constant, Expression, Stored
from llview_tui.accounting.records import LABELS

OF_A_KIND = {name: f'k."{name}"' for name in ("source", *LABELS)}
#: Worked out from a job's columns, and kept only as sums.
COMPUTED = {
    "core_ms": "(j.wall_ms * j.cpus)",
    "gpu_ms": "(j.wall_ms * j.gpus)",
    "timed_core_ms": "(j.wall_ms * j.cpus * (j.cpu_ms IS NOT NULL))",
    # Where clocks disagree, a job can seem to start before it is submitted.
    "wait_seconds": "max(j.started - j.submitted, 0)",
}
#: A job's id without its array task.
FAMILY = "substr(j.id, 1, instr(j.id || '_', '_') - 1)"
#: What starts with a bracket is arithmetic, to which a further term can be added.
_FORMS = {
    **{sign: f"({{}} {sign} {{}})" for sign in "+-*"},
    **{sign: f"coalesce({{}} {sign} {{}}, 0)" for sign in COMPARISONS},
    **{"/": "({} * 1.0 / {})", "%": "({} % {})", "not": "(1 - coalesce({} != 0, 0))"},
    **{"if": "CASE WHEN {} THEN {} ELSE {} END", "missing": "coalesce({} IS NULL, 0)"},
}
#: Not every build of SQLite has them.
_ROUNDINGS = {
    name: lambda value, whole=whole: float(whole(value)) if math.isfinite(value) else None
    for name, whole in (("floor", math.floor), ("ceil", math.ceil))
}


class Functions(dict[int, Callable[[Any], Any]]):
    """What a connection's statements may call, as `apply(NUMBER, VALUE)`."""

    def __call__(self, number: int, value: Any) -> Any:
        return None if value is None else self[number](value)


class Statement:
    """Collects the values that its text refers to."""

    def __init__(self, functions: Functions) -> None:
        self.values: dict[str, Any] = {}
        self._functions = functions

    def bind(self, value: Any) -> str:
        name = f"v{len(self.values)}"
        self.values[name] = value
        return f":{name}"

    def of(self, expression: Expression) -> str:
        match expression:
            case Stored(name):
                return OF_A_KIND.get(name) or COMPUTED.get(name) or f"j.{name}"
            case Constant(value):
                return self.bind(value)
            case Apply(function, argument):
                self._functions[id(function)] = function
                return f"apply({id(function)}, {self.of(argument)})"
            case Call(name, (argument,)) if name in _ROUNDINGS:
                return self.of(Apply(_ROUNDINGS[name], argument))
        return self.call(expression.function, *map(self.of, expression.arguments))

    @staticmethod
    def call(function: str, *arguments: str) -> str:
        if function in ("and", "or"):
            return f"coalesce({f' {function} '.join(arguments)}, 0)"
        # SQLite's parser nests only so deep, so long sums and ladders of rates are kept flat.
        if function == "if" and arguments[2].startswith("CASE "):
            return f"CASE WHEN {arguments[0]} THEN {arguments[1]} {arguments[2][5:]}"
        if function in ("+", "-") and arguments[0].startswith("("):
            return f"{arguments[0][:-1]} {function} {arguments[1]})"
        if function in _FORMS:
            return _FORMS[function].format(*arguments)
        return f"{function}({', '.join(arguments)})"


def assignments(values: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in values.items())
