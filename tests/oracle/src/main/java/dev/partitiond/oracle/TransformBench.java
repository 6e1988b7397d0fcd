package dev.partitiond.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.iceberg.transforms.Transforms;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;

/**
 * One bound transform over values that are boxed beforehand. Usage: TransformBench TYPE DATA_DIR.
 * The files and the answer are as tests/bench/arrow_files.py describes.
 */
public final class TransformBench implements BenchWorker.Job {
  private final Function<Object, ?> transform;
  private final Object[] values;
  private final Object[] results;
  private final int[] intResults; // Left unboxed, so that the JIT need not allocate them.

  @SuppressWarnings("unchecked")
  private TransformBench(Type type, Path data) throws IOException {
    var unbound = Transforms.fromString(Files.readString(data.resolve("transform")));
    transform = (Function<Object, ?>) unbound.bind(type);
    int rows = Integer.parseInt(Files.readString(data.resolve("values")).split(" ")[1]);
    ByteBuffer buffer = BenchWorker.read(data.resolve("values.1"));
    byte[] text = type == Types.StringType.get() ? Files.readAllBytes(data.resolve("values.2")) : null;
    values = IntStream.range(0, rows).mapToObj(row -> valueAt(type, buffer, text, row)).toArray();
    results = new Object[rows];
    intResults = transform.apply(values[0]) instanceof Integer ? new int[rows] : null;
  }

  public static void main(String[] args) throws IOException {
    BenchWorker.serve(new TransformBench(Types.fromPrimitiveString(args[0]), Path.of(args[1])));
  }

  private static Object valueAt(Type type, ByteBuffer buffer, byte[] text, int row) {
    return switch (type.typeId()) {
      case INTEGER -> buffer.getInt(4 * row);
      case DECIMAL -> BigDecimal.valueOf(buffer.getLong(16 * row), ((Types.DecimalType) type).scale());
      case UUID -> {
        buffer.order(ByteOrder.BIG_ENDIAN);
        yield new UUID(buffer.getLong(16 * row), buffer.getLong(16 * row + 8));
      }
      case STRING -> {
        int begin = buffer.getInt(4 * row);
        yield new String(text, begin, buffer.getInt(4 * row + 4) - begin, UTF_8);
      }
      default -> buffer.getLong(8 * row);
    };
  }

  @Override
  public void run() {
    if (intResults != null) {
      for (int row = 0; row < values.length; row++) {
        intResults[row] = (Integer) transform.apply(values[row]);
      }
    } else {
      for (int row = 0; row < values.length; row++) {
        results[row] = transform.apply(values[row]);
      }
    }
  }

  @Override
  public int[] answer() {
    if (intResults != null) {
      return intResults;
    }
    if (results[0] instanceof CharSequence) {
      var texts = Arrays.stream(results).map(Object::toString).toList();
      // The strings are ASCII.
      return IntStream.concat(
              texts.stream().mapToInt(String::length), texts.stream().flatMapToInt(String::chars))
          .toArray();
    }
    return Arrays.stream(results).flatMapToInt(TransformBench::wordsOf).toArray();
  }

  private static IntStream wordsOf(Object number) {
    if (number instanceof BigDecimal decimal) {
      long unscaled = decimal.unscaledValue().longValueExact();
      return IntStream.concat(wordsOf(unscaled), wordsOf(unscaled >> 63));
    }
    long value = (Long) number;
    return IntStream.of((int) value, (int) (value >> 32));
  }
}
