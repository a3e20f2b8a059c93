"""The elements and attributes that we have. A template with any other is refused whole."""

from collections.abc import Iterator
from typing import NamedTuple

from llview_tui.accounting.reports.templates.tree import NAMESPACE, Node
from llview_tui.base.errors import InputError

_MOST_NAMED = 10
#: Among an element's children, it stands for text.
_TEXT = "#"


def _in(prefix: str, names: str) -> str:
    return "".join(f" {prefix}:{name} " for name in names.split())


class _Rule(NamedTuple):
    children: str = ""
    #: Those with a ! are required.
    attributes: str = ""


def _each(names: str, children: str = "", attributes: str = "") -> dict[str, _Rule]:
    return dict.fromkeys(names.split(), _Rule(children, attributes))


_REDUCTIONS = _in("ato", "Sum Average Median Minimum Maximum Distinct")
_NUMBERS = _REDUCTIONS + _in("ato", "Count Add Sub Mul Div Number Atom AtomValue PeriodDuration")
_PARAMETERS = _in("par", "Parameter ParameterRef")
_VALUE = f"{_TEXT} {_PARAMETERS} {_NUMBERS}"
_PROSE = f"{_VALUE} ato:Percentage ato:Property per:StartDate per:EndDate"
_SCOPE = f" per:Period fil:Filter {_PARAMETERS}"
_TABLES = _in("tab", "Table SummaryTable CompoundTable")
_CONTENT = (
    f"{_PROSE} {_SCOPE} {_TABLES} Title Heading Text PreFormatted Comment Div Section SubSection"
    f" table ato:Define {_in('cha', 'TimeChart PieTimeChart BarTimeChart')}"
    f" {_in('par', 'ParameterDef PageTitle Text')}"
)
_COMPARISONS = _in("fil", "EQ NE LT LE GT GE")
_TESTS = _COMPARISONS + _in("fil", "And Or Null NotNull")
_BOUNDS = "Property StartProperty EndProperty NoOverlap AllTimes"
_FRACTION = "MinimumFractionDigits MaximumFractionDigits"
_DIGITS = "min_fraction max_fraction min_integer"
#: With the settings of each.
_OPERATIONS = {
    "PercentColumn": f"Name Column TotalOver {_FRACTION}",
    "NumberFormat": f"Column MinimumIntegerDigits {_FRACTION}",
    "PercentFormat": f"Column {_FRACTION}",
    "CombineColumn": "Dest Arg1 Arg2 Operator",
    "ThresholdRows": "Column Minimum Maximum",
    "CategoryTotals": "Category Column Label",
    **{"DateFormat": "Column Format Timezone", "Format": "Column Type", "Remove": "Column Row"},
    **{"TotalColumn": "Name Column", "SortBy": "Columns Reverse", "Set": "Column Row Value"},
    **{"SetColumnAt": "Column At", "SetColumnAfter": "Column After", "SetColumnLast": "Column"},
    **{"SetRowAt": "Row At", "SetRowAfter": "Row After", "SetRowLast": "Row"},
    **{"SetColumnName": "Column Name", "KeyName": "Name", "MergeRows": "NewKey"},
    **{"SortRows": "", "SortColumns": ""},
}
_TABLE = _SCOPE + _in("tab", " ".join(_OPERATIONS) + " MaxRows SkipRows FooterRow Caption")
_SUMMARIES = _in(
    "tab", "Index SumColumn AverageColumn MedianColumn MinColumn MaxColumn CountDistinctColumn"
)
_COLUMN = _Rule("tab:Name tab:Property")
_CHART = _SCOPE + _in(
    "cha",
    "Title Quantity Caption Plot PlotLabel Reduction StartProp EndProp Overlap Scale Norm NPlots"
    " GroupBy Label",
)
_OVER_TIME = _in(
    "cha", "NumberOfTimeBlocks RateScale RateScaleLabel TimeScale Line Cumulative Stacked"
)
#: An element that a rule names, and that has none of its own, holds a value.
_RULES = {
    **_each("Report Div Section SubSection", _CONTENT),
    **_each("Title Heading Text PreFormatted th td tab:Caption cha:Caption cha:Title", _PROSE),
    **_each("Comment par:PageTitle par:Text par:Choice par:Target", _TEXT),
    **{"table": _Rule("tr" + _SCOPE), "tr": _Rule("th td" + _SCOPE)},
    "par:ParameterDef": _Rule(
        "par:Choice fil:Filter", "name! type! label title value optional min max length property"
    ),
    **_each("par:Parameter par:Value", "", "name! format"),
    "par:ParameterRef": _Rule("", "name!"),
    "per:Period": _Rule(
        _in("per", "StartTime EndTime NumberOfSplits SplitUnit NumberOfSplitUnits")
    ),
    **_each("per:StartDate per:EndDate", "", "format"),
    "fil:Filter": _Rule(_TESTS + _in("fil", "Producer TimeBounds OrderBy")),
    **_each(_COMPARISONS, _in("fil", "Property Value Property2")),
    **_each("fil:And fil:Or", _TESTS),
    **_each("fil:Null fil:NotNull", "fil:Property"),
    "fil:OrderBy": _Rule("fil:Property", "descending"),
    "fil:TimeBounds": _Rule(_in("fil", _BOUNDS)),
    "fmt:TimeBounds": _Rule(_in("fmt", "Property StartProperty EndProperty")),
    "fmt:Limit": _Rule("fmt:Start fmt:Count"),
    "tab:Date": _Rule(_in("tab", _BOUNDS)),
    **_each("fil:NoOverlap fil:AllTimes tab:NoOverlap tab:AllTimes ato:PeriodDuration"),
    "tab:Table": _Rule(f"{_TABLE} tab:Column"),
    "tab:SummaryTable": _Rule(f"{_TABLE} {_SUMMARIES} tab:Column tab:Date"),
    "tab:CompoundTable": _Rule(f"{_TABLE} tab:SummaryTable tab:CompoundTable"),
    **dict.fromkeys(_SUMMARIES.split(), _COLUMN),
    **{f"tab:{name}": _Rule(_in("tab", settings)) for name, settings in _OPERATIONS.items()},
    "cha:TimeChart": _Rule(_CHART + _OVER_TIME, "table quiet"),
    **_each("cha:PieTimeChart cha:BarTimeChart", _CHART, "table nographic"),
    "cha:Norm": _Rule(_in("cha", "Plot Reduction Scale")),
    "ato:Count": _Rule("fil:Filter", _DIGITS),
    **_each(_in("ato", "Add Sub Mul Div"), _NUMBERS),
    "ato:Percentage": _Rule(_NUMBERS, "min_fraction max_fraction"),
    **_each("ato:Atom ato:AtomValue", _NUMBERS + _SCOPE, f"format {_DIGITS}"),
    "ato:Define": _Rule(_NUMBERS + _SCOPE, "name!"),
}
#: The same name means something else in these parents.
_WITHIN = {
    ("tab:Table", "tab:Column"): _COLUMN,
    ("tab:SummaryTable", "tab:Column"): _COLUMN,
    ("tab:DateFormat", "tab:Format"): _Rule(_VALUE),
}
#: Among a control's children, it stands for whatever the enclosing element may hold.
_SAME = "*"
#: They may stand anywhere, and are replaced by what they hold.
_CONTROLS = {
    **_each("par:IfSet par:IfNotSet", "par:Content par:Fallback", "name!"),
    **_each("par:IfDef par:IfNDef fmt:IfDef fmt:IfNDef", _SAME, "required!"),
    "par:If": _Rule(_SAME, "expr! value! match"),
    "fmt:If": _Rule(_SAME, "property! value! match"),
    "par:Optional": _Rule("par:Value par:Option"),
    "par:Include": _Rule(_SAME, "file!"),
    "par:Repeat": _Rule(_SAME, "name! var! split"),
    "par:For": _Rule(f"{_TESTS} fil:OrderBy par:Content", "source! var!"),
    "par:Distinct": _Rule(f"{_SAME} fil:Filter per:Period par:Content", "expr! var!"),
    "par:FormatParameter": _Rule(_SAME, "name!"),
    "ato:IfRecords": _Rule(f"{_SAME} fil:Filter per:Period"),
    "fmt:Format": _Rule(f"{_SAME} fil:Filter per:Period fmt:Limit fmt:TimeBounds"),
}
_BRANCHES = {
    **_each("par:Content par:Fallback", _SAME),
    "par:Option": _Rule("par:Target par:Content"),
}
_ALL = {**_RULES, **_CONTROLS, **_BRANCHES}
_KNOWN = {*_ALL, *(name for rule in _ALL.values() for name in rule.children.split())}
#: In these, a parameter that is a period sets the period. Elsewhere it is written out.
WITH_PERIOD = {name for name, rule in _RULES.items() if "per:Period" in rule.children.split()}
ATOMS = {*_NUMBERS.split(), "ato:Percentage", "ato:Property", "per:StartDate", "per:EndDate"}


def takes_values(name: str) -> bool:
    """Whether the element has a use for a text or a figure."""
    return name == "tab:Format" or "ato:Sum" in _RULES.get(name, _Rule(_VALUE)).children.split()


def check(root: Node) -> None:
    if root.name != "Report":
        raise root.error(
            "cannot be a template's root", f'Write <Report xmlns="{NAMESPACE}report">.'
        )
    problems = [*_problems(root, root.name), *_undefined(root)]
    if problems:
        more = [f"and {len(problems) - _MOST_NAMED} more"] * (len(problems) > _MOST_NAMED)
        raise InputError("; ".join([*problems[:_MOST_NAMED], *more]))


def _problems(node: Node, host: str, inherited: frozenset[str] = frozenset()) -> Iterator[str]:
    """`host` is the nearest enclosing element that is no control, and `inherited` what it holds."""
    rule = _WITHIN.get((host, node.name)) or _ALL.get(node.name, _Rule(_VALUE))
    allowed = frozenset(rule.children.split())
    is_control = node.name in _CONTROLS or node.name in _BRANCHES
    controls = _SAME in allowed if is_control else bool(allowed - {_TEXT})
    controls &= node.name != "par:ParameterDef"
    if not is_control:
        host, inherited = node.name, allowed
    elif _SAME in allowed:
        allowed |= inherited
    yield from (f"{node.place}: <{node.name}> {one}" for one in _of_attributes(node, rule))
    if _TEXT not in allowed and node.literal():
        yield f"{node.place}: <{node.name}> cannot hold the text {node.literal()[:30]!r}"
    for child in node.children():
        if child.name in allowed or (controls and child.name in _CONTROLS):
            yield from _problems(child, host, inherited)
        elif child.name in _KNOWN:
            parent = host if _SAME in allowed else node.name
            yield f"{child.place}: <{child.name}> is not supported within <{parent}>"
        else:
            yield f"{child.place}: the element <{child.name}> is not supported"


def _of_attributes(node: Node, rule: _Rule) -> Iterator[str]:
    known = {name.rstrip("!"): name.endswith("!") for name in rule.attributes.split()}
    for name in node.attributes:
        if name not in known:
            yield f"has the attribute {name!r}, which is not supported"
    for name, required in known.items():
        if required and name not in node.attributes:
            yield f"needs the attribute {name!r}"


def _undefined(root: Node) -> Iterator[str]:
    nodes, defining = list(root.walk()), ("par:ParameterDef", "ato:Define")
    defined = {one.attributes.get("name" if one.name in defining else "var") for one in nodes}
    for node in nodes:
        name = node.attributes.get("name")
        if node.name.startswith("par:") and name is not None and name not in defined:
            yield f"{node.place}: <{node.name}> names {name!r}, which no <par:ParameterDef> defines"
