package io.ferrodoop.internal;

/**
 * What the launcher needs of a command line.
 *
 * @param settings what its options set, as keys and values by turns
 * @param sources either all paths or all URIs
 * @param keep the folder that keeps the result of the first stage, or null
 * @param sync null for any other command
 */
@SuppressWarnings("ArrayRecordComponent")
public record CommandLine(
    String[] settings, String[] sources, String out, String keep, boolean isDryRun, Sync sync) {
  /** The options of {@code sync}. The catalog's file may be null. */
  public record Sync(String catalog, boolean reloads) {}
}
