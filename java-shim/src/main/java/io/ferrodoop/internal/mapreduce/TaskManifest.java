package io.ferrodoop.internal.mapreduce;

/** A committer that must be told the names of a task's files, since it cannot list them. */
public interface TaskManifest {
  /** Takes a name that is relative to the output. Any of the task's threads may call it. */
  void add(String name);
}
