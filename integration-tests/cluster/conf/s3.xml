<?xml version="1.0"?>
<!-- What scripts/cluster adds for its S3 server. With these, the SDK asks no other host for anything. -->
<configuration>
  <property><name>fs.s3a.endpoint</name><value>http://127.0.0.1:${cluster.s3.port}</value></property>
  <property><name>fs.s3a.endpoint.region</name><value>us-east-1</value></property>
  <property><name>fs.s3a.path.style.access</name><value>true</value></property>
  <property><name>fs.s3a.connection.ssl.enabled</name><value>false</value></property>
  <property><name>fs.s3a.aws.credentials.provider</name><value>org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider</value></property>
  <property><name>fs.s3a.access.key</name><value>test</value></property>
  <property><name>fs.s3a.secret.key</name><value>test</value></property>
  <property><name>fs.s3a.input.stream.type</name><value>classic</value></property>
</configuration>
