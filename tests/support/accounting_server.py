"""`acct serve` with TLS and three users, and what it is given."""

import os

from tests.support.accounting import record
from tests.support.command import PROGRAM, llview
from tests.support.servers import add_users, certificate, password_of, running

HOSTILE = '<img src=x onerror="document.title=1">&amp;\'"'
#: In core hours, physics has 8 (ada 2, bob 6), chemistry 8 (bob) and HOSTILE 1.
RECORDS = [
    record(1, "2025-03-10 12:00", cpus=2),
    record(2, "2025-03-12 12:00", 7200, cpus=3, user="bob"),
    record(3, "2025-03-31 22:30", cpus=8, user="bob", project="chemistry"),
    record(4, "2025-03-14 12:00", user=HOSTILE, project=HOSTILE, name="=1+1"),
]
SETTINGS = """
[sources.grid]
machine = "edge"
parser.required = ["ProjectName"]
policies = [{ use = "charge", amount = "core_hours * 1000000" }, { use = "aggregate" }]
"""
TEMPLATE = """<Report xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter" xmlns:fil="http://safe.epcc.ed.ac.uk/filter"
    xmlns:tab="http://safe.epcc.ed.ac.uk/table">
  <Title>Large jobs</Title>
  <par:ParameterDef name="least" label="Least CPUs" type="Integer"/>
  <fil:Filter><fil:GE>
    <fil:Property>CPUs</fil:Property><fil:Value><par:Parameter name="least"/></fil:Value>
  </fil:GE></fil:Filter>
  <tab:SummaryTable>
    <tab:Index><tab:Name>User</tab:Name><tab:Property>User</tab:Property></tab:Index>
    <tab:SumColumn><tab:Name>CPUs</tab:Name><tab:Property>CPUs</tab:Property></tab:SumColumn>
  </tab:SummaryTable>
</Report>
"""


def serving(folder, *options):
    """`collector` uploads, `boss` reads everything, and `ada` her own."""
    add_users(folder / "acct.db.users", collector=["upload"], boss=["read"], ada=["read-own"])
    cert, key = certificate(folder)
    command = [PROGRAM, "acct", "serve", "--db", folder / "acct.db", "--port", "0", *options]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder)}
    return running([*command, "--cert", cert, "--key", key], folder, cert, env=environment)


def store_of(server):
    return server.log.with_name("acct.db")


def client(server, user, *arguments, **options):
    """One of `acct`'s commands, as that user of the server."""
    login = {"LLVIEW_TUI_USER": user, "LLVIEW_TUI_PASSWORD": password_of(user)}
    remote = ("--url", server.url, "--ca-file", server.ca_file)
    return llview("acct", *arguments, *remote, env=login, **options)


def usage_record(number, cpus=2, project="physics", wall="PT1H"):
    """On one line. It started at noon on 10 March 2025."""
    return (
        '<UsageRecord xmlns="http://schema.ogf.org/urf/2003/09/urf"'
        ' xmlns:urf="http://schema.ogf.org/urf/2003/09/urf">'
        f'<RecordIdentity urf:recordId="r{number}"/>'
        f"<JobIdentity><LocalJobId>{number}</LocalJobId></JobIdentity>"
        "<UserIdentity><LocalUserId>ada</LocalUserId></UserIdentity><Status>completed</Status>"
        f"<WallDuration>{wall}</WallDuration><Processors>{cpus}</Processors>"
        "<StartTime>2025-03-10T12:00:00Z</StartTime><EndTime>2025-03-10T13:00:00Z</EndTime>"
        + f"<ProjectName>{project}</ProjectName>" * bool(project)
        + "</UsageRecord>"
    )


def document(*records):
    return "\n".join(["<UsageRecords>", *records, "</UsageRecords>"])
