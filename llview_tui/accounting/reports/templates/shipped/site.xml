<?xml version="1.0" encoding="UTF-8"?>
<Report xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter"
    xmlns:fil="http://safe.epcc.ed.ac.uk/filter"
    xmlns:tab="http://safe.epcc.ed.ac.uk/table"
    xmlns:cha="http://safe.epcc.ed.ac.uk/chart"
    xmlns:ato="http://safe.epcc.ed.ac.uk/atom">
  <Title>Site overview</Title>
  <par:Text>
    A month of the whole site: usage over time, and by project, queue and user.
  </par:Text>
  <par:ParameterDef name="period" type="Period" value="this month"
      label="Period, such as 2026-03, 2026-01..2026-06 or last month"/>
  <par:ParameterDef name="machine" label="Machine" type="Distinct" property="Machine" optional="true"/>
  <par:ParameterDef name="top" label="Rows in a ranking" type="Integer" value="15" min="1"/>
  <par:Parameter name="period"/>
  <fil:Filter>
    <fil:EQ>
      <fil:Property>Machine</fil:Property>
      <fil:Value><par:Parameter name="machine"/></fil:Value>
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
        <tab:CountDistinctColumn>
          <tab:Name>Users</tab:Name>
          <tab:Property>User</tab:Property>
        </tab:CountDistinctColumn>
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
        <tab:TotalColumn><tab:Name>Total of all</tab:Name><tab:Column>Jobs</tab:Column></tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total of all</tab:Name>
          <tab:Column>Core hours</tab:Column>
        </tab:TotalColumn>
        <tab:NumberFormat>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:MaxRows><par:Parameter name="top"/></tab:MaxRows>
      </tab:SummaryTable>
    </Section>
    <Section>
      <Title>Queues</Title>
      <cha:PieTimeChart>
        <cha:Plot>CoreHours</cha:Plot>
        <cha:PlotLabel>Core hours</cha:PlotLabel>
        <cha:NPlots>7</cha:NPlots>
        <cha:GroupBy>Queue</cha:GroupBy>
      </cha:PieTimeChart>
    </Section>
    <Section>
      <Title>Busiest users</Title>
      <tab:SummaryTable>
        <tab:Index><tab:Name>User</tab:Name><tab:Property>User</tab:Property></tab:Index>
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
        <tab:TotalColumn><tab:Name>Total of all</tab:Name><tab:Column>Jobs</tab:Column></tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total of all</tab:Name>
          <tab:Column>Core hours</tab:Column>
        </tab:TotalColumn>
        <tab:NumberFormat>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:MaxRows><par:Parameter name="top"/></tab:MaxRows>
      </tab:SummaryTable>
    </Section>
  </ato:IfRecords>
  <par:Include file="parts/no-jobs.xml"/>
</Report>
