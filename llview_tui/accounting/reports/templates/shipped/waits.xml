<?xml version="1.0" encoding="UTF-8"?>
<Report xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter"
    xmlns:fil="http://safe.epcc.ed.ac.uk/filter"
    xmlns:tab="http://safe.epcc.ed.ac.uk/table"
    xmlns:cha="http://safe.epcc.ed.ac.uk/chart"
    xmlns:ato="http://safe.epcc.ed.ac.uk/atom">
  <Title>Wait times</Title>
  <par:Text>How long jobs waited between their submission and their start.</par:Text>
  <par:ParameterDef name="period" type="Period" value="this month"
      label="Period, such as 2026-03, 2026-01..2026-06 or last month"/>
  <par:ParameterDef name="by" label="Group by" type="Group" value="Queue"/>
  <par:ParameterDef name="machine" label="Machine" type="Distinct" property="Machine" optional="true"/>
  <par:Parameter name="period"/>
  <fil:Filter>
    <fil:EQ>
      <fil:Property>Machine</fil:Property>
      <fil:Value><par:Parameter name="machine"/></fil:Value>
    </fil:EQ>
    <fil:NotNull><fil:Property>Wait</fil:Property></fil:NotNull>
  </fil:Filter>

  <ato:IfRecords>
    <Section>
      <Title>Mean wait over time</Title>
      <cha:TimeChart>
        <cha:Plot>Wait/60</cha:Plot>
        <cha:PlotLabel>Minutes</cha:PlotLabel>
        <cha:Reduction>AVG</cha:Reduction>
        <cha:NPlots>5</cha:NPlots>
        <cha:GroupBy><par:Parameter name="by"/></cha:GroupBy>
      </cha:TimeChart>
    </Section>
    <Section>
      <Title>By <par:Parameter name="by"/></Title>
      <Text>The last two columns give the share of jobs that started within that time.</Text>
      <tab:SummaryTable>
        <tab:Index>
          <tab:Name><par:Parameter name="by"/></tab:Name>
          <tab:Property><par:Parameter name="by"/></tab:Property>
        </tab:Index>
        <tab:SumColumn>
          <tab:Name>Jobs</tab:Name>
          <tab:Property>JobCount</tab:Property>
        </tab:SumColumn>
        <tab:MedianColumn>
          <tab:Name>Median</tab:Name>
          <tab:Property>Wait</tab:Property>
        </tab:MedianColumn>
        <tab:AverageColumn>
          <tab:Name>Mean</tab:Name>
          <tab:Property>Wait</tab:Property>
        </tab:AverageColumn>
        <tab:MaxColumn><tab:Name>Longest</tab:Name><tab:Property>Wait</tab:Property></tab:MaxColumn>
        <tab:SumColumn>
          <tab:Name>In a minute</tab:Name>
          <tab:Property>Wait&lt;=60</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>In an hour</tab:Name>
          <tab:Property>Wait&lt;=3600</tab:Property>
        </tab:SumColumn>
        <tab:CombineColumn>
          <tab:Dest>In a minute</tab:Dest>
          <tab:Arg1>In a minute</tab:Arg1>
          <tab:Arg2>Jobs</tab:Arg2>
          <tab:Operator>DIV</tab:Operator>
        </tab:CombineColumn>
        <tab:PercentFormat><tab:Column>In a minute</tab:Column></tab:PercentFormat>
        <tab:CombineColumn>
          <tab:Dest>In an hour</tab:Dest>
          <tab:Arg1>In an hour</tab:Arg1>
          <tab:Arg2>Jobs</tab:Arg2>
          <tab:Operator>DIV</tab:Operator>
        </tab:CombineColumn>
        <tab:PercentFormat><tab:Column>In an hour</tab:Column></tab:PercentFormat>
        <tab:Format><tab:Column>Median</tab:Column><tab:Type>Duration</tab:Type></tab:Format>
        <tab:Format><tab:Column>Mean</tab:Column><tab:Type>Duration</tab:Type></tab:Format>
        <tab:Format><tab:Column>Longest</tab:Column><tab:Type>Duration</tab:Type></tab:Format>
      </tab:SummaryTable>
    </Section>
    <Section>
      <Title>By job size</Title>
      <tab:SummaryTable>
        <tab:Index><tab:Name>CPUs</tab:Name><tab:Property>Size</tab:Property></tab:Index>
        <tab:SumColumn>
          <tab:Name>Jobs</tab:Name>
          <tab:Property>JobCount</tab:Property>
        </tab:SumColumn>
        <tab:MedianColumn>
          <tab:Name>Median</tab:Name>
          <tab:Property>Wait</tab:Property>
        </tab:MedianColumn>
        <tab:AverageColumn>
          <tab:Name>Mean</tab:Name>
          <tab:Property>Wait</tab:Property>
        </tab:AverageColumn>
        <tab:MaxColumn><tab:Name>Longest</tab:Name><tab:Property>Wait</tab:Property></tab:MaxColumn>
        <tab:SumColumn>
          <tab:Name>In a minute</tab:Name>
          <tab:Property>Wait&lt;=60</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>In an hour</tab:Name>
          <tab:Property>Wait&lt;=3600</tab:Property>
        </tab:SumColumn>
        <tab:CombineColumn>
          <tab:Dest>In a minute</tab:Dest>
          <tab:Arg1>In a minute</tab:Arg1>
          <tab:Arg2>Jobs</tab:Arg2>
          <tab:Operator>DIV</tab:Operator>
        </tab:CombineColumn>
        <tab:PercentFormat><tab:Column>In a minute</tab:Column></tab:PercentFormat>
        <tab:CombineColumn>
          <tab:Dest>In an hour</tab:Dest>
          <tab:Arg1>In an hour</tab:Arg1>
          <tab:Arg2>Jobs</tab:Arg2>
          <tab:Operator>DIV</tab:Operator>
        </tab:CombineColumn>
        <tab:PercentFormat><tab:Column>In an hour</tab:Column></tab:PercentFormat>
        <tab:Format><tab:Column>Median</tab:Column><tab:Type>Duration</tab:Type></tab:Format>
        <tab:Format><tab:Column>Mean</tab:Column><tab:Type>Duration</tab:Type></tab:Format>
        <tab:Format><tab:Column>Longest</tab:Column><tab:Type>Duration</tab:Type></tab:Format>
      </tab:SummaryTable>
    </Section>
  </ato:IfRecords>
  <par:Include file="parts/no-jobs.xml"/>
</Report>
