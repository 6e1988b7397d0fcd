// Groups JSON rows by Iceberg partition.
//
// Usage: node partition.js ADDRESS SCHEMA_FILE SPEC_FILE ROWS_FILE

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import grpc from "@grpc/grpc-js";
import protoLoader from "@grpc/proto-loader";

const definition = protoLoader.loadSync("partitiond/v1/partition_service.proto", {
  includeDirs: [fileURLToPath(new URL("../../../proto", import.meta.url))],
  defaults: true,
  longs: String, // A JavaScript number cannot hold every long.
});
const { PartitionService } = grpc.loadPackageDefinition(definition).partitiond.v1;

if (process.argv.length !== 6) {
  console.error("Usage: node partition.js ADDRESS SCHEMA_FILE SPEC_FILE ROWS_FILE");
  process.exit(2);
}
const [address, schemaFile, specFile, rowsFile] = process.argv.slice(2);

const client = new PartitionService(address, grpc.credentials.createInsecure(), {
  // The default of 4 MiB is too small for the answer to a large batch.
  "grpc.max_receive_message_length": 1 << 30,
  "grpc.enable_http_proxy": 0,
});

try {
  // The files go as text: JSON.parse would round longs, and so move rows to other partitions.
  const request = {
    spec: {
      icebergParts: {
        schemaJson: readFileSync(schemaFile, "utf8"),
        specJson: readFileSync(specFile, "utf8"),
      },
    },
    batch: { jsonLines: readFileSync(rowsFile) },
  };
  const partition = promisify(client.partition.bind(client));
  const { result } = await partition(request, { deadline: Date.now() + 60_000 });
  for (const { path, rows } of result.groups) console.log(JSON.stringify({ path, rows }));
  // A writer must store these values in place of its own, since they are the ones partitioned.
  for (const { path } of result.returnedColumns) {
    console.error(`The server changed values in ${JSON.stringify(path.join("."))}`);
  }
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  client.close();
}
