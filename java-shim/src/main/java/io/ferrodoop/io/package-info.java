/**
 * Writables that Rust serializes, compares and hashes. Use {@link io.ferrodoop.io.BsonWritable} for
 * a whole document, or extend {@link io.ferrodoop.io.SchemaWritable} for a record of your own.
 */
package io.ferrodoop.io;
