<?xml version="1.0"?>
<!-- What scripts/cluster adds for Kerberos. One principal runs all of the servers. -->
<configuration>
  <property><name>hadoop.security.authentication</name><value>kerberos</value></property>
  <property><name>hadoop.security.authorization</name><value>true</value></property>
  <property><name>hadoop.rpc.protection</name><value>privacy</value></property>
  <property><name>hadoop.security.key.provider.path</name><value>kms://http@localhost:${cluster.kms.port}/kms</value></property>
  <property><name>hadoop.user.group.static.mapping.overrides</name><value>hadoop=supergroup;alice=analysts;bob=analysts</value></property>
  <property><name>hadoop.proxyuser.hadoop.users</name><value>*</value></property>
  <property><name>hadoop.proxyuser.hadoop.hosts</name><value>*</value></property>
  <property><name>dfs.block.access.token.enable</name><value>true</value></property>
  <property><name>dfs.data.transfer.protection</name><value>privacy</value></property>
  <property><name>dfs.encrypt.data.transfer.cipher.suites</name><value>AES/CTR/NoPadding</value></property>
  <!-- Hadoop would first try OpenSSL, through libhadoop. -->
  <property><name>hadoop.security.crypto.codec.classes.aes.ctr.nopadding</name><value>org.apache.hadoop.crypto.JceAesCtrCryptoCodec</value></property>
  <!-- Otherwise a DataNode needs HTTPS or a privileged port. -->
  <property><name>ignore.secure.ports.for.testing</name><value>true</value></property>
  <property><name>dfs.web.authentication.kerberos.principal</name><value>HTTP/localhost@FERRODOOP.TEST</value></property>
  <property><name>dfs.web.authentication.kerberos.keytab</name><value>${cluster.state}/kdc/servers.keytab</value></property>
  <property><name>dfs.namenode.kerberos.principal</name><value>hadoop/localhost@FERRODOOP.TEST</value></property>
  <property><name>dfs.namenode.keytab.file</name><value>${cluster.state}/kdc/servers.keytab</value></property>
  <property><name>dfs.datanode.kerberos.principal</name><value>hadoop/localhost@FERRODOOP.TEST</value></property>
  <property><name>dfs.datanode.keytab.file</name><value>${cluster.state}/kdc/servers.keytab</value></property>
  <property><name>yarn.resourcemanager.principal</name><value>hadoop/localhost@FERRODOOP.TEST</value></property>
  <property><name>yarn.resourcemanager.keytab</name><value>${cluster.state}/kdc/servers.keytab</value></property>
  <property><name>yarn.nodemanager.principal</name><value>hadoop/localhost@FERRODOOP.TEST</value></property>
  <property><name>yarn.nodemanager.keytab</name><value>${cluster.state}/kdc/servers.keytab</value></property>
  <property><name>mapreduce.jobhistory.principal</name><value>hadoop/localhost@FERRODOOP.TEST</value></property>
  <property><name>mapreduce.jobhistory.keytab</name><value>${cluster.state}/kdc/servers.keytab</value></property>
</configuration>
