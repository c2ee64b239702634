<?xml version="1.0"?>
<!-- The policy RS-2-1-64k, for tests. Hadoop's own Reed-Solomon policies need five nodes or more. -->
<configuration>
  <layoutversion>1</layoutversion>
  <schemas>
    <schema id="small"><codec>rs</codec><k>2</k><m>1</m><options> </options></schema>
  </schemas>
  <policies>
    <policy><schema>small</schema><cellsize>65536</cellsize></policy>
  </policies>
</configuration>
