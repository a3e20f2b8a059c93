import pytest

from llview_tui.accounting.books import Location, open_books
from llview_tui.base.errors import ConfigError
from tests.support.accounting import books_in, load, record, sge_line, sums

TWO_RATES = """
policies = [{ use = "derive", name = "cost", value = "core_hours" }]
[sources.sge]
machine = "eddie"
policies = [
  { use = "derive", name = "rate", value = "10" },
  { use = "derive", name = "cost", value = "core_hours * rate" },
]
"""


def test_each_source_has_its_own_chain(tmp_path):
    with books_in(tmp_path, [record(1)], TWO_RATES) as books:
        load(books, sge_line(1, seconds=3600))
        assert sums(books, "cost", "machine") == {"test": 1, "eddie": 20}
        assert sums(books, "rate", "machine") == {"test": None, "eddie": 10}


def test_the_store_follows_its_settings_and_outlives_them(tmp_path):
    def cost():
        with open_books(Location(tmp_path / "acct.db")) as books:
            return sums(books, "cost")["ada"]

    with books_in(tmp_path, [record(1)], TWO_RATES):
        pass
    (tmp_path / "accounting.toml").write_text(TWO_RATES.replace('"core_hours"', '"5"'))
    assert cost() == 5
    (tmp_path / "accounting.toml").unlink()
    assert cost() == 1


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("polices = []", "polices is not a setting"),
        ('timezone = "Mars"', "no time zone 'Mars'"),
        ('policies = [{ use = "tax" }]', r"\[1\].use must be one of classify, derive, link"),
        ('policies = [{ use = "charge" }]', r"policies\[1\].amount is missing"),
        ('policies = [{ use = "charge", amount = "rate" }]', r"\[1\]: Cannot use 'rate'"),
        ('policies = [{ use = "derive", name = "user", value = "1" }]', "'user' already"),
        ('policies = [{ use = "aggregate" }, { use = "aggregate" }]', "twice"),
        ("[sources.a]\nmachine = 3", "sources.a.machine must be text"),
        ('[[allocations]]\nproject = "p"\namount = 0', "must be above 0"),
        ('[[allocations]]\nproject = "p"\namount = 1\nmeasure = "ended"', "must be an amount"),
        (
            'sources.a.policies = [{ use = "derive", name = "owner", value = "1" }]',
            "owner is text for one source and a number for another",
        ),
        pytest.param("x = " + "9" * 5000, "4300 digits", id="a huge number"),
        ("[sources", "line 1|end of document"),
    ],
)
def test_a_mistake_is_named_and_makes_no_store(tmp_path, text, why):
    with pytest.raises(ConfigError, match=why), books_in(tmp_path, config=text):
        pass
    assert not (tmp_path / "acct.db").exists()


def test_another_package_can_add_a_parser_and_a_policy(tmp_path, monkeypatch):
    from llview_tui.accounting import plugins

    (tmp_path / "site_things.py").write_text("""
from llview_tui.accounting.parsers import Parser
from llview_tui.accounting.policies import Policy
from llview_tui.accounting.records import Record

class Slips(Parser):
    system = "slips"
    def recognises(self, head): return head.startswith("SLIP")
    def parse(self, log):
        return (Record(line.split()[1], user="ada", cpus=2) for line in log.lines())

class Flat(Policy):
    def __init__(self, context): self.fee = context.catalog.parse(context.options.get("fee", str))
    def prepare(self, batch): batch.charge(self.fee)
""")
    info = tmp_path / "site_things-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: site-things\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[llview_tui.parsers]\nslips = site_things:Slips\n"
        "[llview_tui.policies]\nflat = site_things:Flat\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugins, "_registered", plugins._registered.__wrapped__)
    with books_in(tmp_path, config='policies = [{ use = "flat", fee = "cpus * 3" }]') as books:
        load(books, "SLIP 1\nSLIP 2\n")
        assert sums(books, "charge", "source") == {"slips": 12}
