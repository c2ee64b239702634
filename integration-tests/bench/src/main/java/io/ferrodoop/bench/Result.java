package io.ferrodoop.bench;

import java.io.File;
import java.io.IOException;
import java.util.List;

/** The form of the programs' results: where one is put, and how it is compared with another. */
interface Result {
  /** A file, or a folder of parts, that must be the same byte for byte. */
  Result BYTES = Storage::digest;

  /** What a program prints. It goes through a pipe, so that no disk is timed. */
  Result PRINTED =
      new Result() {
        @Override
        public List<ProcessBuilder> pipeline(ProcessBuilder program, String out) {
          return List.of(program, new ProcessBuilder("cksum").redirectOutput(new File(out)));
        }

        @Override
        public String digest(Storage storage, String out) throws IOException {
          return storage.digest(out);
        }
      };

  /** Removes the last result, and returns the place for the next. */
  default String clear(Storage storage) throws IOException, InterruptedException {
    return storage.emptied("run") + "/out";
  }

  /** The program, and any process that must take its output to that place. */
  default List<ProcessBuilder> pipeline(ProcessBuilder program, String out) {
    return List.of(program);
  }

  String digest(Storage storage, String out) throws IOException;
}
