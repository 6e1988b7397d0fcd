package dev.partitiond.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.apache.iceberg.types.Types.NestedField.required;

import java.io.IOException;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.Schema;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * Iceberg's side of the benchmarks. Usage: IcebergBench JOB DATA_DIR.
 *
 * <p>Values are boxed, decoded and put in records before any timing. A process runs one job, so
 * the JIT sees no other types at its call sites.
 */
public final class IcebergBench {
  private static final int BUCKETS = 16;

  public static void main(String[] args) throws IOException {
    Path data = Path.of(args[1]);
    BenchWorker.serve(
        switch (args[0]) {
          case "bucket-longs" -> new Bucket(Types.LongType.get(), longs(data.resolve("id")));
          case "bucket-strings" -> new Bucket(Types.StringType.get(), strings(data));
          case "partition" -> new Partition(data, Types.LongType.get(), longs(data.resolve("id")));
          case "partition-strings" -> new Partition(data, Types.StringType.get(), strings(data));
          default -> throw new IllegalArgumentException("No job is called " + args[0]);
        });
  }

  private static Long[] longs(Path file) throws IOException {
    LongBuffer values = BenchWorker.read(file).asLongBuffer();
    return IntStream.range(0, values.limit()).mapToObj(values::get).toArray(Long[]::new);
  }

  private static String[] strings(Path data) throws IOException {
    byte[] text = Files.readAllBytes(data.resolve("text"));
    IntBuffer offsets = BenchWorker.read(data.resolve("offsets")).asIntBuffer();
    return IntStream.range(0, offsets.limit() - 1)
        .mapToObj(i -> new String(text, offsets.get(i), offsets.get(i + 1) - offsets.get(i), UTF_8))
        .toArray(String[]::new);
  }

  /** The bound transform alone, which is quicker than going through a PartitionKey. */
  private static final class Bucket implements BenchWorker.Job {
    private final Function<Object, Integer> transform;
    private final Object[] values;
    private final int[] buckets;

    Bucket(Type type, Object[] values) {
      this.transform = Transforms.bucket(BUCKETS).bind(type);
      this.values = values;
      this.buckets = new int[values.length];
    }

    @Override
    public void run() {
      for (int row = 0; row < values.length; row++) {
        buckets[row] = transform.apply(values[row]);
      }
    }

    @Override
    public int[] answer() {
      return buckets;
    }
  }

  /** Groups as Iceberg's fan-out writer does: one reused key, copied only for a new partition. */
  private static final class Partition implements BenchWorker.Job {
    private final PartitionKey key;
    private final GenericRecord[] records;
    private Map<PartitionKey, RowList> groups;

    Partition(Path data, Type idType, Object[] ids) throws IOException {
      Long[] timestamps = longs(data.resolve("ts"));
      var schema =
          new Schema(required(1, "id", idType), required(2, "ts", Types.TimestampType.withZone()));
      var spec = PartitionSpec.builderFor(schema).day("ts").bucket("id", BUCKETS).build();
      key = new PartitionKey(spec, schema);
      records = new GenericRecord[ids.length];
      for (int row = 0; row < ids.length; row++) {
        records[row] = GenericRecord.create(schema);
        records[row].set(0, ids[row]);
        records[row].set(1, timestamps[row]);
      }
    }

    @Override
    public void run() {
      groups = new LinkedHashMap<>();
      for (int row = 0; row < records.length; row++) {
        key.partition(records[row]);
        RowList rows = groups.get(key);
        if (rows == null) {
          rows = new RowList();
          groups.put(key.copy(), rows);
        }
        rows.add(row);
      }
    }

    @Override
    public int[] answer() {
      IntBuffer answer = IntBuffer.allocate(3 * groups.size() + records.length);
      groups.forEach(
          (tuple, rows) -> {
            answer.put(tuple.get(0, Integer.class)).put(tuple.get(1, Integer.class));
            answer.put(rows.size).put(rows.indexes, 0, rows.size);
          });
      return answer.array();
    }
  }
}
