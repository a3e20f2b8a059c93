<?xml version="1.0" encoding="UTF-8"?>
<lml:lgui xmlns:lml="http://eclipse.org/ptp/lml" version="1.1">
<objects>
<object id="empty" type="job" name="empty" color="#ffffff"/>
<object id="j1" type="job" name="1" color="#4c75d9"/>
<object id="j2" type="job" name="2" color="#9ed94c"/>
<object id="j3__1_3_5_7_9" type="job" name="3_[1,3,5,7,9]" color="#d94cc7"/>
<object id="j4" type="job" name="4" color="#4cd9c1"/>
<object id="nd_gpu01" type="node" name="gpu01"/>
<object id="nd_gpu02" type="node" name="gpu02"/>
<object id="nd_node01" type="node" name="node01"/>
<object id="nd_node02" type="node" name="node02"/>
<object id="nd_node03" type="node" name="node03"/>
<object id="nd_node04" type="node" name="node04"/>
<object id="nd_node05" type="node" name="node05"/>
<object id="nd_node06" type="node" name="node06"/>
<object id="q_batch" type="queue" name="batch"/>
<object id="q_gpu" type="queue" name="gpu"/>
<object id="system" type="system" name="cluster"/>
</objects>
<information>
<info oid="j1" type="short"><data key="step" value="1"/><data key="name" value="tab\tand\eescape"/><data key="owner" value="labuser"/><data key="queue" value="batch"/><data key="status" value="RUNNING"/><data key="state" value="RUNNING"/><data key="userprio" value="1"/><data key="totalcores" value="5"/><data key="totalgpus" value="0"/><data key="totalmem" value="5120000kb"/><data key="numnodes" value="2"/><data key="wall" value="3600"/><data key="queuedate" value="2026-12-25 17:42:18"/><data key="dispatchdate" value="2026-12-25 17:42:20"/><data key="duedate" value="2026-12-25 18:42:20"/><data key="hosts" value="node[01-02]"/><data key="placement" value="node01/0-1,8-9/ node02/0/"/><data key="run" value="1@1798216938#0"/><data key="vnodelist" value="(node01,4)(node02,1)"/><data key="name.json" value="&quot;tab\tand\u001bescape&quot;"/></info>
<info oid="j2" type="short"><data key="step" value="2"/><data key="name" value="train"/><data key="owner" value="labuser2"/><data key="queue" value="gpu"/><data key="status" value="RUNNING"/><data key="state" value="RUNNING"/><data key="userprio" value="1"/><data key="totalcores" value="1"/><data key="totalgpus" value="2"/><data key="totalmem" value="1024000kb"/><data key="numnodes" value="1"/><data key="wall" value="1800"/><data key="queuedate" value="2026-12-25 17:42:18"/><data key="dispatchdate" value="2026-12-25 17:42:20"/><data key="duedate" value="2026-12-25 18:12:20"/><data key="hosts" value="gpu01"/><data key="placement" value="gpu01/0/0-1"/><data key="run" value="2@1798216938#0"/><data key="vnodelist" value="(gpu01,1)"/></info>
<info oid="j3__1_3_5_7_9" type="short"><data key="step" value="3_[1,3,5,7,9]"/><data key="name" value="sweep"/><data key="owner" value="labuser"/><data key="queue" value="batch"/><data key="status" value="SUBMITTED"/><data key="state" value="PENDING"/><data key="reason" value="JobHeldUser"/><data key="userprio" value="0"/><data key="totalcores" value="1"/><data key="totalgpus" value="0"/><data key="totalmem" value="1024000kb"/><data key="numnodes" value="1"/><data key="wall" value="3600"/><data key="queuedate" value="2026-12-25 17:42:18"/><data key="array" value="3"/><data key="arraytasks" value="1,3,5,7,9"/><data key="label" value="3_[1,3,5,7,9%2]"/><data key="run" value="3@1798216938#0"/></info>
<info oid="j4" type="short"><data key="step" value="4"/><data key="name" value="crash"/><data key="owner" value="labuser"/><data key="queue" value="batch"/><data key="status" value="COMPLETED"/><data key="detailedstatus" value="FAILED"/><data key="state" value="FAILED"/><data key="reason" value="NonZeroExitCode"/><data key="userprio" value="1"/><data key="totalcores" value="1"/><data key="totalgpus" value="0"/><data key="totalmem" value="1024000kb"/><data key="numnodes" value="1"/><data key="wall" value="3600"/><data key="queuedate" value="2026-12-25 17:42:18"/><data key="dispatchdate" value="2026-12-25 17:42:20"/><data key="enddate" value="2026-12-25 17:42:20"/><data key="exitcode" value="3"/><data key="hosts" value="node01"/><data key="run" value="4@1798216938#0"/></info>
<info oid="nd_gpu01" type="short"><data key="id" value="gpu01"/><data key="ncores" value="16"/><data key="state" value="Running"/><data key="status" value="OK"/><data key="schedulerstate" value="MIXED"/><data key="usedcores" value="1"/><data key="gpus" value="4"/><data key="usedgpus" value="2"/><data key="gputype" value="a100"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="1024000kb"/><data key="load" value="0.53"/><data key="queues" value="gpu"/></info>
<info oid="nd_gpu02" type="short"><data key="id" value="gpu02"/><data key="ncores" value="16"/><data key="state" value="Idle"/><data key="status" value="OK"/><data key="schedulerstate" value="IDLE"/><data key="usedcores" value="0"/><data key="gpus" value="4"/><data key="usedgpus" value="0"/><data key="gputype" value="a100"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="0kb"/><data key="load" value="0.53"/><data key="queues" value="gpu"/></info>
<info oid="nd_node01" type="short"><data key="id" value="node01"/><data key="ncores" value="16"/><data key="state" value="Running"/><data key="status" value="OK"/><data key="schedulerstate" value="MIXED"/><data key="usedcores" value="4"/><data key="gpus" value="0"/><data key="usedgpus" value="0"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="4096000kb"/><data key="load" value="0.53"/><data key="queues" value="batch"/></info>
<info oid="nd_node02" type="short"><data key="id" value="node02"/><data key="ncores" value="16"/><data key="state" value="Running"/><data key="status" value="OK"/><data key="schedulerstate" value="MIXED"/><data key="usedcores" value="1"/><data key="gpus" value="0"/><data key="usedgpus" value="0"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="1024000kb"/><data key="load" value="0.53"/><data key="queues" value="batch"/></info>
<info oid="nd_node03" type="short"><data key="id" value="node03"/><data key="ncores" value="16"/><data key="state" value="Idle"/><data key="status" value="OK"/><data key="schedulerstate" value="IDLE"/><data key="usedcores" value="0"/><data key="gpus" value="0"/><data key="usedgpus" value="0"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="0kb"/><data key="load" value="0.53"/><data key="queues" value="batch"/></info>
<info oid="nd_node04" type="short"><data key="id" value="node04"/><data key="ncores" value="16"/><data key="state" value="Idle"/><data key="status" value="OK"/><data key="schedulerstate" value="IDLE"/><data key="usedcores" value="0"/><data key="gpus" value="0"/><data key="usedgpus" value="0"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="0kb"/><data key="load" value="0.53"/><data key="queues" value="batch"/></info>
<info oid="nd_node05" type="short"><data key="id" value="node05"/><data key="ncores" value="16"/><data key="state" value="Idle"/><data key="status" value="OK"/><data key="schedulerstate" value="IDLE"/><data key="usedcores" value="0"/><data key="gpus" value="0"/><data key="usedgpus" value="0"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="0kb"/><data key="load" value="0.53"/><data key="queues" value="batch"/></info>
<info oid="nd_node06" type="short"><data key="id" value="node06"/><data key="ncores" value="16"/><data key="state" value="Idle"/><data key="status" value="OK"/><data key="schedulerstate" value="IDLE"/><data key="usedcores" value="0"/><data key="gpus" value="0"/><data key="usedgpus" value="0"/><data key="physmem" value="65536000kb"/><data key="allocmem" value="0kb"/><data key="load" value="0.53"/><data key="queues" value="batch"/></info>
<info oid="q_batch" type="short"><data key="id" value="batch"/><data key="status" value="OK"/><data key="state" value="UP"/><data key="hosts" value="node[01-06]"/><data key="ncores" value="96"/><data key="wall" value="172800"/><data key="default" value="1"/></info>
<info oid="q_gpu" type="short"><data key="id" value="gpu"/><data key="status" value="OK"/><data key="state" value="UP"/><data key="hosts" value="gpu[01-02]"/><data key="ncores" value="32"/><data key="wall" value="43200"/></info>
<info oid="system" type="short"><data key="hostname" value="lab"/><data key="type" value="Cluster"/><data key="system_time" value="12/25/26-17:42:20"/><data key="utc_offset" value="+0100"/><data key="scheduler" value="slurm"/><data key="scheduler_version" value="22.05.8"/><data key="lists_jobs" value="1"/><data key="llview_tui_format" value="1"/></info>
</information>
<table id="llview-tui.jobs" title="Jobs" contenttype="jobs">
<column id="1" name="step" sort="alpha" description="The job's id"/>
<column id="2" name="name" sort="alpha" description="Its name"/>
<column id="3" name="owner" sort="alpha" description="Who submitted it"/>
<column id="4" name="queue" sort="alpha" description="Its queue"/>
<column id="5" name="status" sort="alpha" description="Its status"/>
<column id="6" name="totalcores" sort="numeric" description="CPUs"/>
<column id="7" name="wall" sort="numeric" description="The time limit in seconds"/>
<column id="8" name="queuedate" sort="date" description="When it was submitted"/>
<column id="9" name="dispatchdate" sort="date" description="When it started"/>
<row oid="j1"><cell value="1"/><cell value="tab\tand\eescape"/><cell value="labuser"/><cell value="batch"/><cell value="RUNNING"/><cell value="5"/><cell value="3600"/><cell value="2026-12-25 17:42:18"/><cell value="2026-12-25 17:42:20"/></row>
<row oid="j2"><cell value="2"/><cell value="train"/><cell value="labuser2"/><cell value="gpu"/><cell value="RUNNING"/><cell value="1"/><cell value="1800"/><cell value="2026-12-25 17:42:18"/><cell value="2026-12-25 17:42:20"/></row>
<row oid="j3__1_3_5_7_9"><cell value="3_[1,3,5,7,9]"/><cell value="sweep"/><cell value="labuser"/><cell value="batch"/><cell value="SUBMITTED"/><cell value="1"/><cell value="3600"/><cell value="2026-12-25 17:42:18"/><cell value="?"/></row>
<row oid="j4"><cell value="4"/><cell value="crash"/><cell value="labuser"/><cell value="batch"/><cell value="COMPLETED"/><cell value="1"/><cell value="3600"/><cell value="2026-12-25 17:42:18"/><cell value="2026-12-25 17:42:20"/></row>
</table>
<nodedisplay id="llview-tui.nodes" title="lab">
<scheme>
<el1 tagname="node" min="0" max="1" map="gpu01,gpu02">
<el2 tagname="core" min="0" max="15" mask="-c%02d"/>
<el2 tagname="gpu" min="16" max="19" map="-g0,-g1,-g2,-g3"/>
</el1>
<el1 tagname="node" min="2" max="7" map="node01,node02,node03,node04,node05,node06">
<el2 tagname="core" min="0" max="15" mask="-c%02d"/>
</el1>
</scheme>
<data>
<el1 min="0" oid="empty" status="MIXED">
<el2 list="0,16,17" oid="j2"/>
</el1>
<el1 list="1,4,5,6,7" oid="empty" status="IDLE"/>
<el1 min="2" oid="empty" status="MIXED">
<el2 list="0,1,8,9" oid="j1"/>
</el1>
<el1 min="3" oid="empty" status="MIXED">
<el2 min="0" oid="j1"/>
</el1>
</data>
</nodedisplay>
<usagebar id="llview-tui.usage" title="Cores and GPUs" cpucount="136">
<job oid="j2" cpucount="3"/>
<job oid="empty" cpucount="128"/>
<job oid="j1" cpucount="5"/>
</usagebar>
</lml:lgui>
