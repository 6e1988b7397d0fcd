package dev.partitiond.oracle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.data.GenericRecord;
import org.apache.iceberg.exceptions.ValidationException;
import org.apache.iceberg.types.Conversions;
import org.apache.iceberg.types.Type;
import org.apache.iceberg.types.Types;
import org.apache.iceberg.util.ByteBuffers;

/**
 * Answers a line for each line of standard input. Fields are separated by tabs.
 *
 * <p>In: a schema of one column, a spec of one field, then values: integers (a float's bits, a
 * decimal's unscaled value), bytes in hex, or "null". Out: for each value, the manifest's bytes in
 * hex or "null", a space, and the path. If Iceberg refuses the spec, just "refused".
 */
public final class IcebergOracle {
  private static final HexFormat HEX = HexFormat.of();
  private static final String NULL = "null";

  public static void main(String[] args) throws IOException {
    var in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    var out = new PrintStream(new BufferedOutputStream(System.out), false, UTF_8);
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      out.println(answer(line.split("\t", -1)));
      out.flush();
    }
  }

  private static String answer(String[] fields) {
    Schema schema = SchemaParser.fromJson(fields[0]);
    PartitionSpec spec;
    PartitionKey key;
    try {
      spec = PartitionSpecParser.fromJson(schema, fields[1]);
      key = new PartitionKey(spec, schema);
    } catch (ValidationException | IllegalArgumentException | UnsupportedOperationException e) {
      return "refused";
    }
    Type source = schema.columns().get(0).type();
    Type result = spec.partitionType().fields().get(0).type();
    GenericRecord row = GenericRecord.create(schema);
    var answers = new String[fields.length - 2];
    for (int i = 0; i < answers.length; i++) {
      String text = fields[i + 2];
      row.set(0, text.equals(NULL) ? null : parse(source, text));
      key.partition(row);
      ByteBuffer bytes = Conversions.toByteBuffer(result, key.get(0, Object.class));
      String hex = bytes == null ? NULL : HEX.formatHex(ByteBuffers.toByteArray(bytes));
      answers[i] = hex + " " + spec.partitionToPath(key);
    }
    return String.join("\t", answers);
  }

  /** Returns a value in Iceberg's internal representation. */
  private static Object parse(Type type, String text) {
    return switch (type.typeId()) {
      case BOOLEAN -> text.equals("1");
      case INTEGER, DATE -> Integer.valueOf(text);
      case LONG, TIME, TIMESTAMP, TIMESTAMP_NANO -> Long.valueOf(text);
      case FLOAT -> Float.intBitsToFloat(Integer.parseInt(text));
      case DOUBLE -> Double.longBitsToDouble(Long.parseLong(text));
      case DECIMAL -> new BigDecimal(new BigInteger(text), ((Types.DecimalType) type).scale());
      case STRING -> new String(HEX.parseHex(text), UTF_8);
      default -> Conversions.fromByteBuffer(type, ByteBuffer.wrap(HEX.parseHex(text)));
    };
  }
}
