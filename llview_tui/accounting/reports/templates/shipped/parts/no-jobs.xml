<?xml version="1.0" encoding="UTF-8"?>
<Div xmlns="http://safe.epcc.ed.ac.uk/report"
    xmlns:par="http://safe.epcc.ed.ac.uk/parameter"
    xmlns:ato="http://safe.epcc.ed.ac.uk/atom">
  <ato:Define name="job_count"><ato:Count/></ato:Define>
  <Div>
    <par:Optional>
      <par:Value name="job_count"/>
      <par:Option>
        <par:Target>0</par:Target>
        <par:Content>
          <Text>No jobs of this period fit this report and its parameters. `acct info` shows which days the store covers.</Text>
        </par:Content>
      </par:Option>
    </par:Optional>
  </Div>
</Div>
