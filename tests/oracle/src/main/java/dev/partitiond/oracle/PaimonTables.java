package dev.partitiond.oracle;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.paimon.fs.local.LocalFileIO;
import org.apache.paimon.index.HashBucketAssigner;
import org.apache.paimon.table.FileStoreTable;
import org.apache.paimon.table.FileStoreTableFactory;

/** Real Paimon tables on the local disk. */
final class PaimonTables {
  private PaimonTables() {}

  /** An empty table in a new folder below {@code parent}. */
  static FileStoreTable create(Path parent, String schemaJson) throws IOException {
    Path folder = Files.createTempDirectory(parent, "table");
    Path schemas = Files.createDirectory(folder.resolve("schema"));
    Files.writeString(schemas.resolve("schema-0"), schemaJson);
    return FileStoreTableFactory.create(
        LocalFileIO.create(), new org.apache.paimon.fs.Path(folder.toString()));
  }

  static HashBucketAssigner hashAssigner(
      FileStoreTable table, int count, int perPartition, int id) {
    return new HashBucketAssigner(
        table.snapshotManager(),
        "oracle",
        table.store().newIndexFileHandler(),
        count,
        perPartition,
        id,
        table.coreOptions().dynamicBucketTargetRowNum(),
        table.coreOptions().dynamicBucketMaxBuckets());
  }
}
