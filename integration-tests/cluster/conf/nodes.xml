<?xml version="1.0"?>
<!-- What scripts/cluster adds when each node has processes of its own, and the address in NM_HOST. -->
<configuration>
  <property><name>dfs.datanode.hostname</name><value>${env.NM_HOST}</value></property>
  <property><name>dfs.datanode.data.dir</name><value>${cluster.state}/${env.NM_HOST}/hdfs</value></property>
  <property><name>dfs.datanode.address</name><value>127.0.0.1:0</value></property>
  <property><name>dfs.datanode.ipc.address</name><value>127.0.0.1:0</value></property>
  <property><name>dfs.datanode.http.address</name><value>127.0.0.1:0</value></property>
  <property><name>dfs.namenode.datanode.registration.ip-hostname-check</name><value>false</value></property>
  <property><name>yarn.nodemanager.hostname</name><value>${env.NM_HOST}</value></property>
  <property><name>yarn.nodemanager.localizer.address</name><value>127.0.0.1:0</value></property>
  <property><name>yarn.nodemanager.webapp.address</name><value>${env.NM_HOST}:0</value></property>
  <property><name>yarn.nodemanager.local-dirs</name><value>${cluster.state}/${env.NM_HOST}/yarn</value></property>
  <property><name>yarn.nodemanager.log-dirs</name><value>${cluster.state}/${env.NM_HOST}/logs</value></property>
  <property><name>yarn.nodemanager.resource.memory-mb</name><value>4096</value></property>
  <property><name>yarn.nodemanager.resource.cpu-vcores</name><value>2</value></property>
  <property><name>yarn.nodemanager.aux-services</name><value>mapreduce_shuffle</value></property>
  <property><name>mapreduce.shuffle.port</name><value>0</value></property>
  <property><name>yarn.node-attribute.fs-store.root-dir</name><value>file://${cluster.state}/attributes</value></property>
  <!-- Hadoop would wait for minutes before it gives a node up. -->
  <property><name>yarn.nm.liveness-monitor.expiry-interval-ms</name><value>20000</value></property>
  <property><name>yarn.client.nodemanager-connect.max-wait-ms</name><value>2000</value></property>
  <property><name>yarn.client.nodemanager-connect.retry-interval-ms</name><value>500</value></property>
  <property><name>ipc.client.connect.max.retries</name><value>2</value></property>
  <property><name>mapreduce.reduce.shuffle.connect.timeout</name><value>3000</value></property>
  <!-- So few nodes may have no spare one for a pipeline. -->
  <property><name>dfs.client.block.write.replace-datanode-on-failure.best-effort</name><value>true</value></property>
</configuration>
