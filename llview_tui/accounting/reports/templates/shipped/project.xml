<?xml version="1.0" encoding="UTF-8"?>
<Report xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter"
    xmlns:fil="http://safe.epcc.ed.ac.uk/filter"
    xmlns:tab="http://safe.epcc.ed.ac.uk/table"
    xmlns:cha="http://safe.epcc.ed.ac.uk/chart"
    xmlns:ato="http://safe.epcc.ed.ac.uk/atom">
  <par:PageTitle>A project's statement</par:PageTitle>
  <Title>
    Statement for
    <par:IfSet name="project">
      <par:Content>project <par:Parameter name="project"/></par:Content>
      <par:Fallback>all projects</par:Fallback>
    </par:IfSet>
  </Title>
  <par:Text>
    What one project used and was charged: the running total, and each member's part.
  </par:Text>
  <par:ParameterDef name="project" label="Project" type="Distinct" property="Project" optional="true"/>
  <par:ParameterDef name="period" type="Period" value="this month"
      label="Period, such as 2026-03, 2026-01..2026-06 or last month"/>
  <par:Parameter name="period"/>
  <fil:Filter>
    <fil:EQ>
      <fil:Property>Project</fil:Property>
      <fil:Value><par:Parameter name="project"/></fil:Value>
    </fil:EQ>
  </fil:Filter>

  <ato:IfRecords>
    <par:Include file="parts/headline.xml"/>
    <Section>
      <Title>Core hours so far</Title>
      <cha:TimeChart>
        <cha:Plot>CoreHours</cha:Plot>
        <cha:PlotLabel>Core hours</cha:PlotLabel>
        <cha:NPlots>7</cha:NPlots>
        <cha:GroupBy>User</cha:GroupBy>
        <cha:Cumulative>true</cha:Cumulative>
      </cha:TimeChart>
    </Section>
    <Section>
      <Title>Members</Title>
      <tab:SummaryTable>
        <tab:Index><tab:Name>User</tab:Name><tab:Property>User</tab:Property></tab:Index>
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
  </ato:IfRecords>
  <par:Include file="parts/no-jobs.xml"/>
</Report>
