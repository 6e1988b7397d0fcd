package dev.partitiond.oracle;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.BaseTable;
import org.apache.iceberg.FileScanTask;
import org.apache.iceberg.StaticTableOperations;
import org.apache.iceberg.Table;
import org.apache.iceberg.data.IcebergGenerics;
import org.apache.iceberg.data.Record;
import org.apache.iceberg.expressions.Expression;
import org.apache.iceberg.expressions.ExpressionParser;
import org.apache.iceberg.io.CloseableIterable;

/**
 * Scans local tables. Reads a JSON array of {metadata, filter, id_column}, and prints an array of
 * {ids, files}: the ids of the rows that match, and the number of files planned.
 */
public final class IcebergReader {
  private IcebergReader() {}

  public static void main(String[] arguments) throws IOException {
    ObjectMapper json = new ObjectMapper();
    List<Object> answers = new ArrayList<>();
    for (JsonNode request : json.readTree(System.in)) {
      String metadata = request.get("metadata").asText();
      Table table = new BaseTable(new StaticTableOperations(metadata, new LocalFileIO()), metadata);
      Expression filter =
          ExpressionParser.fromJson(request.get("filter").toString(), table.schema());
      answers.add(
          Map.of(
              "ids", matchingIds(table, filter, request.get("id_column").asText()),
              "files", filesPlanned(table, filter)));
    }
    json.writeValue(System.out, answers);
  }

  private static List<Object> matchingIds(Table table, Expression filter, String idColumn)
      throws IOException {
    List<Object> ids = new ArrayList<>();
    try (CloseableIterable<Record> rows = IcebergGenerics.read(table).where(filter).build()) {
      rows.forEach(row -> ids.add(row.getField(idColumn)));
    }
    return ids;
  }

  private static int filesPlanned(Table table, Expression filter) throws IOException {
    List<FileScanTask> planned = new ArrayList<>();
    try (CloseableIterable<FileScanTask> tasks = table.newScan().filter(filter).planFiles()) {
      tasks.forEach(planned::add);
    }
    return planned.size();
  }
}
