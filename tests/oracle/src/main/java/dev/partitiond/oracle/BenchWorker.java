package dev.partitiond.oracle;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;

/** The Java side of the protocol that tests/bench/contenders.py describes. */
final class BenchWorker {
  interface Job {
    /** Does the work once, and keeps the result so that the JIT cannot drop it. */
    void run();

    /** Returns the last result. Not timed. */
    int[] answer();
  }

  private BenchWorker() {}

  static ByteBuffer read(Path file) throws IOException {
    return ByteBuffer.wrap(Files.readAllBytes(file)).order(ByteOrder.LITTLE_ENDIAN);
  }

  static void serve(Job job) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      for (int calls = Integer.parseInt(line); calls > 0; calls--) {
        job.run();
      }
      System.out.println();
    }
    int[] answer = job.answer();
    var bytes = ByteBuffer.allocate(Integer.BYTES * answer.length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asIntBuffer().put(answer);
    System.out.write(bytes.array());
    System.out.flush();
  }
}
