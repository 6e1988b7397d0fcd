package dev.partitiond.oracle;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.iceberg.DataFile;
import org.apache.iceberg.DataFiles;
import org.apache.iceberg.LocationProviders;
import org.apache.iceberg.ManifestFiles;
import org.apache.iceberg.ManifestWriter;
import org.apache.iceberg.PartitionKey;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.PartitionSpecParser;
import org.apache.iceberg.Schema;
import org.apache.iceberg.SchemaParser;
import org.apache.iceberg.SingleValueParser;
import org.apache.iceberg.StructLike;
import org.apache.iceberg.inmemory.InMemoryOutputFile;
import org.apache.iceberg.io.LocationProvider;
import org.apache.iceberg.util.ByteBuffers;
import org.apache.iceberg.util.JsonUtil;

/**
 * Lays out a file for each row. Reads a JSON array of {schema, spec, rows, location, properties},
 * and prints an array of {locations, summaries}. Row n's file is called `f-n.parquet`.
 */
public final class IcebergLayout {
  private IcebergLayout() {}

  public static void main(String[] arguments) throws IOException {
    ObjectMapper json = new ObjectMapper();
    List<Object> answers = new ArrayList<>();
    for (JsonNode request : json.readTree(System.in)) {
      answers.add(layOut(request));
    }
    json.writeValue(System.out, answers);
  }

  private static Map<String, Object> layOut(JsonNode request) throws IOException {
    Schema schema = SchemaParser.fromJson(request.get("schema"));
    PartitionSpec spec = PartitionSpecParser.fromJson(schema, request.get("spec"));
    LocationProvider provider =
        LocationProviders.locationsFor(
            request.get("location").asText(), JsonUtil.getStringMap("properties", request));
    List<String> locations = new ArrayList<>();
    ManifestWriter<DataFile> manifest =
        ManifestFiles.write(2, spec, new InMemoryOutputFile("manifest.avro"), 1L);
    try (manifest) {
      for (JsonNode row : request.get("rows")) {
        PartitionKey key = new PartitionKey(spec, schema);
        key.partition((StructLike) SingleValueParser.fromJson(schema.asStruct(), row));
        String name = "f-" + locations.size() + ".parquet";
        String location =
            spec.isPartitioned()
                ? provider.newDataLocation(spec, key, name)
                : provider.newDataLocation(name);
        locations.add(location);
        DataFiles.Builder file =
            DataFiles.builder(spec).withPath(location).withFileSizeInBytes(1).withRecordCount(1);
        manifest.add((spec.isPartitioned() ? file.withPartition(key) : file).build());
      }
    }
    List<?> summaries =
        manifest.toManifestFile().partitions().stream()
            .map(
                field ->
                    Arrays.asList(
                        field.containsNull(),
                        field.containsNaN(),
                        hex(field.lowerBound()),
                        hex(field.upperBound())))
            .toList();
    return Map.of("locations", locations, "summaries", summaries);
  }

  private static String hex(ByteBuffer bound) {
    return bound == null ? null : HexFormat.of().formatHex(ByteBuffers.toByteArray(bound));
  }
}
