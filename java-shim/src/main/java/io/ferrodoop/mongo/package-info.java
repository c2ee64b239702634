/**
 * Input and output formats for MongoDB collections and mongodump files. Each has a static {@code
 * setInput} or {@code setOutput} that sets a job up for it.
 */
package io.ferrodoop.mongo;
