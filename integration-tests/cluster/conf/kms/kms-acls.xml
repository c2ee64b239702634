<?xml version="1.0"?>
<configuration>
  <property><name>default.key.acl.MANAGEMENT</name><value>hadoop</value></property>
  <property><name>default.key.acl.GENERATE_EEK</name><value>hadoop</value></property>
  <property><name>default.key.acl.READ</name><value>*</value></property>
  <property><name>default.key.acl.DECRYPT_EEK</name><value>alice,hadoop</value></property>
</configuration>
