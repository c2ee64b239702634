<?xml version="1.0"?>
<!-- scripts/cluster gives the variables as system properties. -->
<configuration>
  <property><name>hadoop.kms.http.host</name><value>127.0.0.1</value></property>
  <property><name>hadoop.kms.http.port</name><value>${cluster.kms.port}</value></property>
  <property><name>hadoop.kms.key.provider.uri</name><value>jceks://file${cluster.state}/kms.keystore</value></property>
  <property><name>hadoop.kms.authentication.type</name><value>kerberos</value></property>
  <property><name>hadoop.kms.authentication.kerberos.keytab</name><value>${cluster.state}/kdc/servers.keytab</value></property>
  <property><name>hadoop.kms.authentication.kerberos.principal</name><value>HTTP/localhost</value></property>
  <property><name>hadoop.kms.authentication.kerberos.name.rules</name><value>DEFAULT</value></property>
  <property><name>hadoop.kms.proxyuser.hadoop.users</name><value>*</value></property>
  <property><name>hadoop.kms.proxyuser.hadoop.hosts</name><value>*</value></property>
  <property><name>hadoop.http.temp.dir</name><value>${cluster.state}/kms-tmp</value></property>
</configuration>
