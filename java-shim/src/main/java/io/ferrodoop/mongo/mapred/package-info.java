/**
 * The formats for MongoDB collections in Hadoop's old API, {@code org.apache.hadoop.mapred}, which
 * Hadoop Streaming uses too.
 */
package io.ferrodoop.mongo.mapred;
