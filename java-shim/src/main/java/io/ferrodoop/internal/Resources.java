package io.ferrodoop.internal;

/**
 * What a task may use.
 *
 * @param offHeap the bytes of its container, less the limit of its Java heap
 * @param folder a local folder for spill files
 */
public record Resources(long threads, long offHeap, String folder) {}
