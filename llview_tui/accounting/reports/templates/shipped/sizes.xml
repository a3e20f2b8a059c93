<?xml version="1.0" encoding="UTF-8"?>
<Report xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter"
    xmlns:fil="http://safe.epcc.ed.ac.uk/filter"
    xmlns:tab="http://safe.epcc.ed.ac.uk/table"
    xmlns:cha="http://safe.epcc.ed.ac.uk/chart"
    xmlns:ato="http://safe.epcc.ed.ac.uk/atom">
  <Title>Job sizes</Title>
  <par:Text>
    How jobs and core hours are spread over the numbers of CPUs that jobs held.
  </par:Text>
  <par:ParameterDef name="period" type="Period" value="this month"
      label="Period, such as 2026-03, 2026-01..2026-06 or last month"/>
  <par:ParameterDef name="machine" label="Machine" type="Distinct" property="Machine" optional="true"/>
  <par:ParameterDef name="queue" label="Queue" type="Distinct" property="Queue" optional="true"/>
  <par:Parameter name="period"/>
  <fil:Filter>
    <fil:EQ>
      <fil:Property>Machine</fil:Property>
      <fil:Value><par:Parameter name="machine"/></fil:Value>
    </fil:EQ>
    <fil:EQ>
      <fil:Property>Queue</fil:Property>
      <fil:Value><par:Parameter name="queue"/></fil:Value>
    </fil:EQ>
  </fil:Filter>

  <ato:IfRecords>
    <Section>
      <Title>Core hours by CPUs in a job</Title>
      <cha:BarTimeChart>
        <cha:Plot>CoreHours</cha:Plot>
        <cha:PlotLabel>Core hours</cha:PlotLabel>
        <cha:NPlots>0</cha:NPlots>
        <cha:GroupBy>Size</cha:GroupBy>
      </cha:BarTimeChart>
      <tab:SummaryTable>
        <tab:Index><tab:Name>CPUs</tab:Name><tab:Property>Size</tab:Property></tab:Index>
        <tab:SumColumn>
          <tab:Name>Jobs</tab:Name>
          <tab:Property>JobCount</tab:Property>
        </tab:SumColumn>
        <tab:PercentColumn>
          <tab:Name>Of jobs</tab:Name>
          <tab:Column>Jobs</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
        </tab:PercentColumn>
        <tab:SumColumn>
          <tab:Name>Core hours</tab:Name>
          <tab:Property>CoreHours</tab:Property>
        </tab:SumColumn>
        <tab:PercentColumn>
          <tab:Name>Of hours</tab:Name>
          <tab:Column>Core hours</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
        </tab:PercentColumn>
        <tab:AverageColumn>
          <tab:Name>Mean run time</tab:Name>
          <tab:Property>Wall</tab:Property>
        </tab:AverageColumn>
        <tab:SetColumnAfter>
          <tab:Column>Of jobs</tab:Column>
          <tab:After>Jobs</tab:After>
        </tab:SetColumnAfter>
        <tab:SetColumnLast><tab:Column>Mean run time</tab:Column></tab:SetColumnLast>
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
        <tab:Format><tab:Column>Mean run time</tab:Column><tab:Type>Duration</tab:Type></tab:Format>
      </tab:SummaryTable>
    </Section>
    <Section>
      <Title>Over time</Title>
      <cha:TimeChart>
        <cha:Plot>CoreHours</cha:Plot>
        <cha:PlotLabel>Core hours</cha:PlotLabel>
        <cha:NPlots>0</cha:NPlots>
        <cha:GroupBy>Size</cha:GroupBy>
      </cha:TimeChart>
    </Section>
  </ato:IfRecords>
  <par:Include file="parts/no-jobs.xml"/>
</Report>
