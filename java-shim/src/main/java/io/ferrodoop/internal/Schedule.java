package io.ferrodoop.internal;

/**
 * The tasks that Rust has chosen for a stage.
 *
 * @param plan the stage, which now has its number of reducers
 * @param maps the map of each split
 * @param masterCores the cores of an application master that runs the job's one task, or zero
 * @param reducersWait whether reducers that started early would keep maps from starting
 */
@SuppressWarnings("ArrayRecordComponent")
public record Schedule(byte[] plan, long[] maps, int masterCores, boolean reducersWait) {}
