package io.ferrodoop.internal;

/**
 * What a job's queue can run at once. Rust's {@code Capacity} describes the fields.
 *
 * @param maps the number that the settings ask for, or zero
 */
public record Capacity(long nodes, long containers, long cores, long masterCores, long maps) {}
