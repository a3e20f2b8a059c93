"""Small documents for the checker. A ^ stands for a line break that a test wants to point at."""

import io

from llview_tui.lml.check.document import check

NAMESPACE = "http://eclipse.org/ptp/lml"
OBJECTS = (
    '<objects><object id="a" type="job"/><object id="empty" type="job"/>'
    '<object id="host" type="node"/><object id="q" type="queue"/></objects>'
)
CORES = '<el1 min="0" max="3" mask="n%02d"><el2 min="0" max="7" mask="-c%1d"/></el1>'


def faults(text, schema=None):
    return check(io.BytesIO(text.replace("^", "\n").encode()), schema)


def marked_line(text):
    return text[: text.index("^")].count("\n") + 2


def lgui(body):
    return f'<lml:lgui xmlns:lml="{NAMESPACE}" version="1.1">\n{OBJECTS}{body}</lml:lgui>'


def table(rest):
    return f'<table id="t"><column id="1" name="job"/><column id="2" name="user"/>{rest}</table>'


def display(data, scheme=CORES, id="d", more=""):
    inside = f"<scheme>{scheme}</scheme><data>{data}</data>"
    return f'<nodedisplay id="{id}" {more}>{inside}</nodedisplay>'


def view(data, base='<el1 min="0" oid="a"/>'):
    return display(base) + display(data, '<el1 min="0" max="1"/>', "v", 'refto="d"')


def bar(total, **jobs):
    inside = "".join(f'<job oid="{oid}" cpucount="{count}"/>' for oid, count in jobs.items())
    return f'<usagebar id="b" cpucount="{total}">{inside}</usagebar>'


BAR = bar(32, a=10, empty=22)
SOUND = (
    view(
        '<el1 min="0" refid="n00"/>',
        '<el1 min="0" oid="a" name="host"/><el1 min="1" oid="empty"><usage cpucount="2">'
        '<job oid="a" cpucount="2"/></usage><el2 list="3, 5" oid="a"/></el1>',
    )
    + BAR
    + table('<row oid="a"><cell cid="2" value="ada &amp; co"/><cell cid="1" value="7"/></row>')
    + '<tablelayout id="l" gid="t"><column cid="1" pos="0" sorted="asc"/></tablelayout>'
    + '<nodedisplaylayout id="m" gid="d"><el0 cols="2"><el1 min="0"/></el0></nodedisplaylayout>'
    + '<splitlayout id="s"><left gid="d"/><right gid="t"/></splitlayout>'
)
