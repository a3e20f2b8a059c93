<?xml version="1.0" encoding="UTF-8"?>
<Report xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter"
    xmlns:fil="http://safe.epcc.ed.ac.uk/filter"
    xmlns:tab="http://safe.epcc.ed.ac.uk/table"
    xmlns:cha="http://safe.epcc.ed.ac.uk/chart"
    xmlns:ato="http://safe.epcc.ed.ac.uk/atom">
  <Title>CPU efficiency</Title>
  <par:Text>
    How much of the core time that jobs held they used, and who left the most idle.
  </par:Text>
  <par:ParameterDef name="period" type="Period" value="this month"
      label="Period, such as 2026-03, 2026-01..2026-06 or last month"/>
  <par:ParameterDef name="by" label="Group by" type="Group" value="User"/>
  <par:ParameterDef name="queue" label="Queue" type="Distinct" property="Queue" optional="true"/>
  <par:ParameterDef name="top" label="Rows in a ranking" type="Integer" value="15" min="1"/>
  <par:Parameter name="period"/>
  <fil:Filter>
    <fil:EQ>
      <fil:Property>Queue</fil:Property>
      <fil:Value><par:Parameter name="queue"/></fil:Value>
    </fil:EQ>
  </fil:Filter>

  <ato:IfRecords>
    <Text>
      Jobs used <ato:Percentage><ato:Sum>CPUTime</ato:Sum><ato:Sum>MeasuredTime</ato:Sum></ato:Percentage>
      of the core time that they held. Hours count only the jobs whose CPU time is known.
    </Text>
    <Section>
      <Title>CPU use over time</Title>
      <cha:TimeChart>
        <cha:Plot>CPUTime</cha:Plot>
        <cha:PlotLabel>Per cent</cha:PlotLabel>
        <cha:Scale>100</cha:Scale>
        <cha:Norm><cha:Plot>MeasuredTime</cha:Plot></cha:Norm>
        <cha:Label>CPU use</cha:Label>
      </cha:TimeChart>
    </Section>
    <Section>
      <Title>Most idle time, by <par:Parameter name="by"/></Title>
      <tab:SummaryTable>
        <tab:Index>
          <tab:Name><par:Parameter name="by"/></tab:Name>
          <tab:Property><par:Parameter name="by"/></tab:Property>
        </tab:Index>
        <tab:SumColumn>
          <tab:Name>Jobs</tab:Name>
          <tab:Property>JobCount</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>Hours held</tab:Name>
          <tab:Property>MeasuredTime/3600</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>Hours used</tab:Name>
          <tab:Property>CPUTime/3600</tab:Property>
        </tab:SumColumn>
        <tab:TotalColumn><tab:Name>Total of all</tab:Name><tab:Column>Jobs</tab:Column></tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total of all</tab:Name>
          <tab:Column>Hours held</tab:Column>
        </tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total of all</tab:Name>
          <tab:Column>Hours used</tab:Column>
        </tab:TotalColumn>
        <tab:CombineColumn>
          <tab:Dest>Hours idle</tab:Dest>
          <tab:Arg1>Hours held</tab:Arg1>
          <tab:Arg2>Hours used</tab:Arg2>
          <tab:Operator>SUB</tab:Operator>
        </tab:CombineColumn>
        <tab:CombineColumn>
          <tab:Dest>CPU use</tab:Dest>
          <tab:Arg1>Hours used</tab:Arg1>
          <tab:Arg2>Hours held</tab:Arg2>
          <tab:Operator>DIV</tab:Operator>
        </tab:CombineColumn>
        <tab:PercentFormat><tab:Column>CPU use</tab:Column></tab:PercentFormat>
        <tab:NumberFormat>
          <tab:Column>Hours held</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:NumberFormat>
          <tab:Column>Hours used</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:NumberFormat>
          <tab:Column>Hours idle</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:SortBy>
          <tab:Columns>Hours idle</tab:Columns>
          <tab:Reverse>true</tab:Reverse>
        </tab:SortBy>
        <tab:MaxRows><par:Parameter name="top"/></tab:MaxRows>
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
        <tab:SumColumn>
          <tab:Name>Hours held</tab:Name>
          <tab:Property>MeasuredTime/3600</tab:Property>
        </tab:SumColumn>
        <tab:SumColumn>
          <tab:Name>Hours used</tab:Name>
          <tab:Property>CPUTime/3600</tab:Property>
        </tab:SumColumn>
        <tab:TotalColumn><tab:Name>Total of all</tab:Name><tab:Column>Jobs</tab:Column></tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total of all</tab:Name>
          <tab:Column>Hours held</tab:Column>
        </tab:TotalColumn>
        <tab:TotalColumn>
          <tab:Name>Total of all</tab:Name>
          <tab:Column>Hours used</tab:Column>
        </tab:TotalColumn>
        <tab:CombineColumn>
          <tab:Dest>Hours idle</tab:Dest>
          <tab:Arg1>Hours held</tab:Arg1>
          <tab:Arg2>Hours used</tab:Arg2>
          <tab:Operator>SUB</tab:Operator>
        </tab:CombineColumn>
        <tab:CombineColumn>
          <tab:Dest>CPU use</tab:Dest>
          <tab:Arg1>Hours used</tab:Arg1>
          <tab:Arg2>Hours held</tab:Arg2>
          <tab:Operator>DIV</tab:Operator>
        </tab:CombineColumn>
        <tab:PercentFormat><tab:Column>CPU use</tab:Column></tab:PercentFormat>
        <tab:NumberFormat>
          <tab:Column>Hours held</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:NumberFormat>
          <tab:Column>Hours used</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
        <tab:NumberFormat>
          <tab:Column>Hours idle</tab:Column>
          <tab:MinimumFractionDigits>1</tab:MinimumFractionDigits>
          <tab:MaximumFractionDigits>1</tab:MaximumFractionDigits>
        </tab:NumberFormat>
      </tab:SummaryTable>
    </Section>
  </ato:IfRecords>
  <par:Include file="parts/no-jobs.xml"/>
</Report>
