<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ferrodoop</groupId>
    <artifactId>ferrodoop-parent</artifactId>
    <version>0.1.0</version>
    <relativePath>../pom.xml</relativePath>
  </parent>
  <artifactId>ferrodoop</artifactId>
  <description>The jar that users submit: Hadoop classes over the Rust library</description>

  <properties>
    <maven.compiler.release>${cluster.java.release}</maven.compiler.release>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.apache.hadoop</groupId>
      <artifactId>hadoop-client-api</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>1.7.36</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>ch.qos.reload4j</groupId>
      <artifactId>reload4j</artifactId>
      <version>1.2.22</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <!-- The oldest Spark that the jar supports. Its Scala version does not show in our classes. -->
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-sql_2.12</artifactId>
      <version>3.5.10</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>ferrodoop</finalName>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
      <resource>
        <!-- scripts/build puts the Rust library here. -->
        <directory>../target/native</directory>
        <targetPath>io/ferrodoop/internal</targetPath>
      </resource>
      <resource>
        <!-- One file, which hadoop jar unpacks at once and leaves off the class path. -->
        <directory>iceberg/target/bundle</directory>
        <targetPath>io/ferrodoop/jobs</targetPath>
      </resource>
      <resource>
        <directory>..</directory>
        <includes>
          <include>LICENSE</include>
        </includes>
        <targetPath>META-INF</targetPath>
      </resource>
    </resources>
    <plugins>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <!-- Inflating the library would delay every job and every task. -->
            <compress>false</compress>
            <manifest>
              <mainClass>io.ferrodoop.jobs.Main</mainClass>
            </manifest>
          </archive>
        </configuration>
      </plugin>
      <plugin>
        <!-- The pom that is installed, and the one in the jar, need no parent. -->
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>flatten-maven-plugin</artifactId>
        <version>1.10.2</version>
        <executions>
          <execution>
            <phase>process-resources</phase>
            <goals>
              <goal>flatten</goal>
            </goals>
            <configuration>
              <flattenMode>oss</flattenMode>
              <outputDirectory>${project.build.directory}</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <executions>
          <execution>
            <phase>verify</phase>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <requireFilesExist>
                  <message>The jar has no Rust library yet. Run scripts/build first.</message>
                  <files>
                    <file>${project.parent.basedir}/target/native</file>
                    <file>${project.basedir}/iceberg/target/bundle</file>
                  </files>
                </requireFilesExist>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
