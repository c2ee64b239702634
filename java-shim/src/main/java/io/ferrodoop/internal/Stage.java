package io.ferrodoop.internal;

/**
 * A stage of a job's plan, and what a framework must know in order to run it.
 *
 * @param plan the stage as Rust has serialized it
 * @param parts the number of partitions, or zero if each split has a part of its own
 * @param reducesInMap whether the job's one map also does the reducers' work
 * @param skips whether bad records are saved, and do not fail the job
 * @param isSurvey whether it only finds out what another stage must know
 * @param partitionDepth how many levels of partition folders its output has
 * @param overwritesPartitions whether the partitions that get no rows stay in the output
 * @param sequenceClasses the key's and the value's class if it writes SequenceFiles, or else none
 * @param inferredSchema the columns that a sample has given, or null
 * @param zoneMark the name of an empty file that records the time zone of its partitions, or null
 */
@SuppressWarnings("ArrayRecordComponent")
public record Stage(
    byte[] plan,
    String name,
    int parts,
    boolean reducesInMap,
    boolean readsCollections,
    boolean writesCollection,
    boolean skips,
    boolean isSurvey,
    int partitionDepth,
    boolean overwritesPartitions,
    boolean failsIfEmpty,
    String[] sequenceClasses,
    String inferredSchema,
    String zoneMark) {

  /** The number of Hadoop's reduce tasks. */
  public int reducers() {
    return reducesInMap ? 0 : parts;
  }
}
