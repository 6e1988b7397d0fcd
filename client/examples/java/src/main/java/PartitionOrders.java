import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import dev.partitiond.v1.Batch;
import dev.partitiond.v1.Column;
import dev.partitiond.v1.ColumnSet;
import dev.partitiond.v1.Group;
import dev.partitiond.v1.IcebergTable;
import dev.partitiond.v1.LongList;
import dev.partitiond.v1.OrderKind;
import dev.partitiond.v1.PartitionRequest;
import dev.partitiond.v1.PartitionResult;
import dev.partitiond.v1.PartitionServiceGrpc;
import dev.partitiond.v1.RowOrder;
import dev.partitiond.v1.Spec;
import dev.partitiond.v1.TimeUnit;
import dev.partitiond.v1.TimestampList;
import dev.partitiond.v1.ValueList;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;

/** Groups orders by Iceberg partition, each group in the table's sort order. */
public final class PartitionOrders {
  private record Order(long id, Instant ts) {}

  private static final List<Order> ORDERS =
      List.of(
          new Order(34, Instant.parse("2017-11-16T22:31:08Z")),
          new Order(17486, Instant.parse("2017-11-16T22:31:08Z")),
          new Order(34, Instant.parse("2017-11-17T06:31:08Z")),
          new Order(34, Instant.parse("2017-11-16T00:00:00Z")));

  // The rest of a table's JSON can hold credentials and long lists of snapshots.
  private static final Set<String> NEEDED_KEYS =
      Set.of(
          "format-version", "schema", "schemas", "current-schema-id", "partition-spec",
          "partition-specs", "default-spec-id", "sort-orders", "default-sort-order-id");

  public static void main(String[] args) throws IOException {
    if (args.length != 2) {
      System.err.println("Usage: PartitionOrders ADDRESS METADATA_FILE");
      System.exit(2);
    }
    PartitionRequest request =
        PartitionRequest.newBuilder()
            .setSpec(specOf(Files.readString(Path.of(args[1]))))
            .setBatch(batchOf(ORDERS))
            .build();
    ManagedChannel channel =
        Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create())
            // The default of 4 MiB is too small for the answer to a large batch.
            .maxInboundMessageSize(1 << 30)
            .build();
    try {
      PartitionResult result =
          PartitionServiceGrpc.newBlockingStub(channel)
              .withDeadlineAfter(Duration.ofSeconds(60))
              .partition(request)
              .getResult();
      for (Group group : result.getGroupsList()) {
        System.out.println(group.getPath() + " " + group.getRowsList());
      }
    } finally {
      channel.shutdownNow();
    }
  }

  private static Spec specOf(String tableJson) {
    JsonObject table = JsonParser.parseString(tableJson).getAsJsonObject();
    JsonObject metadata = table.has("metadata") ? table.getAsJsonObject("metadata") : table;
    metadata.keySet().retainAll(NEEDED_KEYS);
    return Spec.newBuilder()
        .setIcebergTable(IcebergTable.newBuilder().setJson(metadata.toString()))
        .setOrder(RowOrder.newBuilder().setKind(OrderKind.ORDER_KIND_TABLE))
        .build();
  }

  private static Batch batchOf(List<Order> orders) {
    LongList.Builder ids = LongList.newBuilder();
    TimestampList.Builder times =
        TimestampList.newBuilder().setUnit(TimeUnit.TIME_UNIT_MICROSECONDS).setWithZone(true);
    for (Order order : orders) {
      ids.addValues(order.id());
      times.addValues(ChronoUnit.MICROS.between(Instant.EPOCH, order.ts()));
    }
    return Batch.newBuilder()
        .setColumns(
            ColumnSet.newBuilder()
                .addColumns(column("id", ValueList.newBuilder().setLongs(ids)))
                .addColumns(column("ts", ValueList.newBuilder().setTimestamps(times))))
        .build();
  }

  private static Column column(String name, ValueList.Builder values) {
    return Column.newBuilder().setName(name).setList(values).build();
  }
}
