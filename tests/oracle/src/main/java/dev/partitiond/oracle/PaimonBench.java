package dev.partitiond.oracle;

import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.paimon.data.BinaryRow;
import org.apache.paimon.data.BinaryString;
import org.apache.paimon.data.GenericRow;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.sink.RowKeyExtractor;

/**
 * Paimon's side of the benchmarks. Usage: PaimonBench JOB DATA_DIR.
 *
 * <p>The folder has a schema file, and a file for each of its columns. Rows are made before any
 * timing, and their strings are already UTF-8.
 */
public final class PaimonBench {
  public static void main(String[] args) throws IOException {
    Path data = Path.of(args[1]);
    FileStoreTable table = PaimonTables.create(data, Files.readString(data.resolve("schema")));
    BenchWorker.serve(
        switch (args[0]) {
          case "bucket" -> new Bucket(table, rows(table, data));
          case "partition" -> new Partition(table, rows(table, data));
          case "assign" -> new Assign(table, BenchWorker.read(data.resolve("id")).asLongBuffer());
          default -> throw new IllegalArgumentException("No job is called " + args[0]);
        });
  }

  private static GenericRow[] rows(FileStoreTable table, Path data) throws IOException {
    LongBuffer ids = BenchWorker.read(data.resolve("id")).asLongBuffer();
    IntBuffer kinds = BenchWorker.read(data.resolve("kind")).asIntBuffer();
    IntBuffer offsets = BenchWorker.read(data.resolve("offsets")).asIntBuffer();
    byte[] text = Files.readAllBytes(data.resolve("text"));
    Map<String, IntFunction<Object>> columns =
        Map.of(
            "id", ids::get,
            "kind", kinds::get,
            "text", row ->
                BinaryString.fromBytes(
                    Arrays.copyOfRange(text, offsets.get(row), offsets.get(row + 1))));
    List<String> names = table.rowType().getFieldNames();
    var rows = new GenericRow[ids.limit()];
    Arrays.setAll(
        rows,
        row -> GenericRow.of(names.stream().map(name -> columns.get(name).apply(row)).toArray()));
    return rows;
  }

  /** What a writer does to find a row's bucket. */
  private static final class Bucket implements BenchWorker.Job {
    private final RowKeyExtractor extractor;
    private final GenericRow[] rows;
    private final int[] buckets;

    Bucket(FileStoreTable table, GenericRow[] rows) {
      this.extractor = table.createRowKeyExtractor();
      this.rows = rows;
      this.buckets = new int[rows.length];
    }

    @Override
    public void run() {
      for (int row = 0; row < rows.length; row++) {
        extractor.setRecord(rows[row]);
        buckets[row] = extractor.bucket();
      }
    }

    @Override
    public int[] answer() {
      return buckets;
    }
  }

  /** Groups by partition and then by bucket, as a writer does, but with an array of buckets. */
  private static final class Partition implements BenchWorker.Job {
    private record Group(int partition, int bucket, RowList rows) {}

    private final RowKeyExtractor extractor;
    private final GenericRow[] rows;
    private final int bucketCount;
    private List<Group> groups;

    Partition(FileStoreTable table, GenericRow[] rows) {
      this.extractor = table.createRowKeyExtractor();
      this.rows = rows;
      this.bucketCount = table.coreOptions().bucket();
    }

    @Override
    public void run() {
      groups = new ArrayList<>();
      Map<BinaryRow, RowList[]> partitions = new HashMap<>();
      for (int row = 0; row < rows.length; row++) {
        extractor.setRecord(rows[row]);
        BinaryRow partition = extractor.partition();
        RowList[] buckets = partitions.get(partition);
        if (buckets == null) {
          buckets = new RowList[bucketCount];
          partitions.put(partition.copy(), buckets);
        }
        int bucket = extractor.bucket();
        if (buckets[bucket] == null) {
          buckets[bucket] = new RowList();
          groups.add(new Group(partition.getInt(0), bucket, buckets[bucket]));
        }
        buckets[bucket].add(row);
      }
    }

    @Override
    public int[] answer() {
      IntBuffer answer = IntBuffer.allocate(3 * groups.size() + rows.length);
      for (Group group : groups) {
        answer.put(group.partition).put(group.bucket).put(group.rows.size);
        answer.put(group.rows.indexes, 0, group.rows.size);
      }
      return answer.array();
    }
  }

  /** Fills an empty index. One row is reused, so that the heap holds little but the index. */
  private static final class Assign implements BenchWorker.Job {
    private final FileStoreTable table;
    private final LongBuffer ids;
    private final int[] buckets;

    Assign(FileStoreTable table, LongBuffer ids) {
      this.table = table;
      this.ids = ids;
      this.buckets = new int[ids.limit()];
    }

    @Override
    public void run() {
      var assigner = PaimonTables.hashAssigner(table, 1, 1, 0);
      RowKeyExtractor extractor = table.createRowKeyExtractor();
      var record = new GenericRow(1);
      for (int row = 0; row < buckets.length; row++) {
        record.setField(0, ids.get(row));
        extractor.setRecord(record);
        int hash = extractor.trimmedPrimaryKey().hashCode();
        buckets[row] = assigner.assign(extractor.partition(), hash);
      }
    }

    @Override
    public int[] answer() {
      return buckets;
    }
  }
}
