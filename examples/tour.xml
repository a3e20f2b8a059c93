<?xml version="1.0" encoding="UTF-8"?>
<!-- An invented machine with one of each LML component. docs/lml.md says how to open it. -->
<lml:lgui xmlns:lml="http://eclipse.org/ptp/lml" version="1.1">
<objects>
  <object id="empty" type="job" color="#FFF"/>
  <object id="ocean" type="job" color="#4C9BE8"/>
  <object id="ice" type="job" color="#7FDBDA"/>
  <object id="fold" type="job" color="#F2A65A"/>
  <object id="dock" type="job" color="#E87EA1"/>
  <object id="qcd" type="job" color="#A98BF0"/>
  <object id="wing" type="job" color="#8CC869"/>
  <object id="halo" type="job" color="#E5D36A"/>
  <object id="board" type="node" name="B2-S3"/>
  <object id="sys" type="system" name="cluster"/>
</objects>
<relations>
  <rel id="climate" name="Climate group"><el refid="ocean"/><el refid="ice"/></rel>
  <rel id="biology" name="Biology group"><el refid="fold"/><el refid="dock"/></rel>
</relations>
<information>
  <info oid="sys" type="short"><data key="hostname" value="tour"/></info>
  <info oid="board" type="short"><data key="ticket" value="4711"/></info>
  <info oid="ocean" type="short"><data key="project" value="North Atlantic, 2 km"/><data key="nodes" value="96"/></info>
  <info oid="ice" type="short"><data key="project" value="Greenland ice sheet"/><data key="nodes" value="28"/></info>
  <info oid="fold" type="short"><data key="project" value="Protein folding"/><data key="nodes" value="56"/></info>
  <info oid="dock" type="short"><data key="project" value="Ligand screening"/><data key="nodes" value="5"/></info>
  <info oid="qcd" type="short"><data key="project" value="Lattice QCD"/><data key="nodes" value="96"/></info>
  <info oid="wing" type="short"><data key="project" value="Wing flutter"/><data key="nodes" value="44"/></info>
  <info oid="halo" type="short"><data key="project" value="Dark matter haloes"/></info>
</information>
<table id="jobs" title="Jobs" contenttype="jobs">
  <column id="1" name="name" sort="alpha"/>
  <column id="2" name="owner" sort="alpha"/>
  <column id="3" name="totalcores" sort="numeric"/>
  <column id="4" name="status" sort="alpha"/>
  <column id="5" name="queuedate" sort="date"/>
  <row oid="ocean"><cell value="ocean"/><cell value="ada"/><cell value="1536"/><cell value="RUNNING"/><cell value="2026-03-02 08:15"/></row>
  <row oid="ice"><cell value="ice"/><cell value="ada"/><cell value="448"/><cell value="RUNNING"/><cell value="2026-03-02 11:40"/></row>
  <row oid="fold"><cell value="fold"/><cell value="bob"/><cell value="896"/><cell value="RUNNING"/><cell value="2026-03-01 22:05"/></row>
  <row oid="dock"><cell value="dock"/><cell value="chen"/><cell value="72"/><cell value="RUNNING"/><cell value="2026-03-02 12:00"/></row>
  <row oid="qcd"><cell value="qcd"/><cell value="dara"/><cell value="1536"/><cell value="RUNNING"/><cell value="2026-02-28 09:30"/></row>
  <row oid="wing"><cell value="wing"/><cell value="emre"/><cell value="704"/><cell value="RUNNING"/><cell value="2026-03-02 06:50"/></row>
  <row oid="halo"><cell value="halo"/><cell cid="3" value="3072"/><cell value="SUBMITTED"/><cell cid="2" value="fay"/></row>
</table>
<tablelayout id="jobs-layout" gid="jobs">
  <column cid="1" pos="0" width="0.2"/>
  <column cid="2" pos="1" width="0.15"/>
  <column cid="4" pos="2" width="0.2"/>
  <column cid="3" pos="3" width="0.15" sorted="desc"/>
  <column cid="5" pos="4" width="0.3"/>
</tablelayout>
<usagebar id="usage" title="Cores" cpucount="6144" cpupernode="16">
  <job oid="ocean" cpucount="1536"/><job oid="ice" cpucount="448"/><job oid="fold" cpucount="896"/>
  <job oid="dock" cpucount="72"/><job oid="qcd" cpucount="1536"/><job oid="wing" cpucount="704"/>
  <job oid="empty" cpucount="952"/>
</usagebar>
<usagebarlayout id="usage-layout" gid="usage" scale="nodes" interval="32"/>
<infobox id="about" title="About the job" type="short"/>
<text id="news" title="News"><text>Maintenance on Thursday, 08:00 to 14:00.
Shelf B2-S3 waits for a new power supply.</text></text>
<chart id="forecast" title="Forecast">
  <axes>
    <x min="0" max="24" label="from now" unit="h" ticcount="7"/>
    <y min="0" max="384" label="nodes" ticcount="4"/>
  </axes>
  <data name="running">
    <r x="0" y="96" w="20" h="96" oid="qcd" text="qcd"/>
    <r x="0" y="192" w="9" h="96" oid="ocean" text="ocean"/>
    <r x="0" y="248" w="7" h="56" oid="fold" text="fold"/>
    <r x="0" y="292" w="5" h="44" oid="wing" text="wing"/>
    <r x="0" y="320" w="4" h="28" oid="ice" text="ice"/>
  </data>
  <data name="waiting"><r x="9" y="288" w="12" h="192" oid="halo" text="halo"/></data>
</chart>
<nodedisplay id="machine" title="Machine room">
  <scheme>
    <el1 tagname="row" min="0" max="2" map="A,B,C">
      <el2 tagname="rack" min="1" max="4" mask="%01d">
        <el3 tagname="shelf" min="0" max="3" mask="-S%01d">
          <el4 tagname="node" min="0" max="7" mask="-N%01d">
            <el5 tagname="core" min="0" max="15" mask="-c%02d"/>
          </el4>
        </el3>
      </el2>
    </el1>
  </scheme>
  <data>
    <el1 min="0" oid="ocean">
      <el2 min="4" oid="ice">
        <el3 min="3" oid="ice"><el4 min="4" max="7" oid="empty"/></el3>
      </el2>
    </el1>
    <el1 min="1" oid="fold">
      <el2 min="2" oid="fold"><el3 min="3" oid="empty" name="board" status="down" description="No power"/></el2>
      <el2 min="3" oid="wing"/>
      <el2 min="4" oid="empty">
        <el3 min="0" oid="wing"/>
        <el3 min="1" oid="empty"><el4 min="0" max="3" oid="wing"/></el3>
        <el3 min="3" oid="empty">
          <el4 list="0,2,4,6" oid="dock"/>
          <el4 min="7" oid="empty"><el5 min="0" max="7" oid="dock"/></el4>
        </el3>
      </el2>
    </el1>
    <el1 min="2" oid="qcd"><el2 min="3" oid="empty"/></el1>
  </data>
</nodedisplay>
<nodedisplaylayout id="machine-layout" gid="machine">
  <el0 cols="1" maxlevel="4">
    <el1 min="0" max="2" cols="4">
      <el2 min="1" max="4" cols="1" highestrowfirst="true"><el3 min="0" max="3" cols="8"/></el2>
    </el1>
  </el0>
</nodedisplaylayout>
<nodedisplay id="network" title="Second racks, by switch" refto="machine">
  <scheme><el1 tagname="switch" min="1" max="3" mask="sw%01d"/></scheme>
  <data><el1 min="1" refid="A2"/><el1 min="2" refid="B2"/><el1 min="3" refid="C2"/></data>
</nodedisplay>
<splitlayout id="window" divpos="0.5">
  <left divpos="0.84"><top gid="machine"/><bottom gid="usage"/></left>
  <right divpos="0.28">
    <top gid="jobs"/>
    <bottom divpos="0.25">
      <top divpos="0.45"><left gid="about"/><right gid="news"/></top>
      <bottom gid="forecast"/>
    </bottom>
  </right>
</splitlayout>
</lml:lgui>
