<?xml version="1.0" encoding="UTF-8"?>
<Report xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter"
    xmlns:fil="http://safe.epcc.ed.ac.uk/filter"
    xmlns:tab="http://safe.epcc.ed.ac.uk/table"
    xmlns:cha="http://safe.epcc.ed.ac.uk/chart"
    xmlns:ato="http://safe.epcc.ed.ac.uk/atom">
  <par:PageTitle>A user's statement</par:PageTitle>
  <Title>
    Statement for
    <par:IfSet name="user">
      <par:Content><par:Parameter name="user"/></par:Content>
      <par:Fallback>all users</par:Fallback>
    </par:IfSet>
  </Title>
  <par:Text>
    What one user ran and was charged, by project and queue, with the largest jobs.
  </par:Text>
  <par:ParameterDef name="user" label="User" type="Distinct" property="User" optional="true"/>
  <par:ParameterDef name="period" type="Period" value="this month"
      label="Period, such as 2026-03, 2026-01..2026-06 or last month"/>
  <par:ParameterDef name="top" label="Rows in a ranking" type="Integer" value="15" min="1"/>
  <par:Parameter name="period"/>
  <fil:Filter>
    <fil:EQ>
      <fil:Property>User</fil:Property>
      <fil:Value><par:Parameter name="user"/></fil:Value>
    </fil:EQ>
  </fil:Filter>

  <ato:IfRecords>
    <par:Include file="parts/headline.xml"/>
    <Section>
      <Title>Core hours over time</Title>
      <cha:TimeChart>
        <cha:Plot>CoreHours</cha:Plot>
        <cha:PlotLabel>Core hours</cha:PlotLabel>
        <cha:NPlots>7</cha:NPlots>
        <cha:GroupBy>Project</cha:GroupBy>
      </cha:TimeChart>
    </Section>
    <Section>
      <Title>Projects</Title>
      <tab:SummaryTable>
        <tab:Index><tab:Name>Project</tab:Name><tab:Property>Project</tab:Property></tab:Index>
        <tab:SumColumn>
          <tab:Name>Jobs</tab:Name>
          <tab:Property>JobCount</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>Charge</tab:Name>
          <tab:Property>Charge</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>Core hours</tab:Name>
          <tab:Property>CoreHours</tab:Property>
        </tab:SumColumn>
        <tab:PercentColumn>
          <tab:Name>Share</tab:Name>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
        </tab:PercentColumn>
        <tab:SortBy>
          <tab:Columns>Core hours</tab:Columns>
          <tab:Reverse>true</tab:Reverse>
        </tab:SortBy>
        <tab:TotalColumn><tab:Name>Total</tab:Name><tab:Column>Jobs</tab:Column></tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total</tab:Name>
          <tab:Column>Core hours</tab:Column>
        </tab:TotalColumn>
        <tab:NumberFormat>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:TotalColumn><tab:Name>Total</tab:Name><tab:Column>Charge</tab:Column></tab:TotalColumn>
        <tab:NumberFormat>
          <tab:Column>Charge</tab:Column>
          <tab:MinimumFractionDigits>2</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>2</tab:MaximumFractionDigits>
        </tab:NumberFormat>
      </tab:SummaryTable>
    </Section>
    <Section>
      <Title>Queues</Title>
      <tab:SummaryTable>
        <tab:Index><tab:Name>Queue</tab:Name><tab:Property>Queue</tab:Property></tab:Index>
        <tab:SumColumn>
          <tab:Name>Jobs</tab:Name>
          <tab:Property>JobCount</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>Core hours</tab:Name>
          <tab:Property>CoreHours</tab:Property>
        </tab:SumColumn>
        <tab:PercentColumn>
          <tab:Name>Share</tab:Name>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
        </tab:PercentColumn>
        <tab:SortBy>
          <tab:Columns>Core hours</tab:Columns>
          <tab:Reverse>true</tab:Reverse>
        </tab:SortBy>
        <tab:TotalColumn><tab:Name>Total</tab:Name><tab:Column>Jobs</tab:Column></tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total</tab:Name>
          <tab:Column>Core hours</tab:Column>
        </tab:TotalColumn>
        <tab:NumberFormat>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
      </tab:SummaryTable>
    </Section>
    <Section>
      <Title>Largest jobs</Title>
      <tab:Table>
        <fil:Filter>
          <fil:OrderBy descending="true"><fil:Property>Time</fil:Property></fil:OrderBy>
        </fil:Filter>
        <tab:Column><tab:Name>Job</tab:Name><tab:Property>Id</tab:Property></tab:Column>
        <tab:Column><tab:Name>Name</tab:Name><tab:Property>Name</tab:Property></tab:Column>
        <tab:Column><tab:Name>Ended</tab:Name><tab:Property>Ended</tab:Property></tab:Column>
        <tab:Column><tab:Name>CPUs</tab:Name><tab:Property>CPUs</tab:Property></tab:Column>
        <tab:Column>
          <tab:Name>Run time</tab:Name>
          <tab:Property>WallDuration</tab:Property>
        </tab:Column>
        <tab:Column>
          <tab:Name>Core hours</tab:Name>
          <tab:Property>CoreHours</tab:Property>
        </tab:Column>
        <tab:MaxRows><par:Parameter name="top"/></tab:MaxRows>
        <tab:NumberFormat>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
      </tab:Table>
    </Section>
  </ato:IfRecords>
  <par:Include file="parts/no-jobs.xml"/>
</Report>
