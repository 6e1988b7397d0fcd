package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/compute"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"

	"partitiond"
)

// A fileWriter writes the data files of one append.
type fileWriter struct {
	id        string
	table     *table.Table
	schema    *arrow.Schema
	storage   io.WriteFileIO
	locations table.LocationProvider
	written   []string
}

func newFileWriter(ctx context.Context, tbl *table.Table, id string) (*fileWriter, error) {
	schema, schemaErr := table.SchemaToArrowSchema(tbl.Schema(), nil, true, false)
	locations, locationsErr := tbl.LocationProvider()
	storage, storageErr := tbl.FS(ctx)
	if err := errors.Join(schemaErr, locationsErr, storageErr); err != nil {
		return nil, err
	}
	writable, ok := storage.(io.WriteFileIO)
	if !ok {
		return nil, errors.New("the table's storage is read-only")
	}
	return &fileWriter{id: id, table: tbl, schema: schema, storage: writable, locations: locations}, nil
}

func (w *fileWriter) writeGroups(ctx context.Context, batch arrow.RecordBatch, result *partitiond.Result) ([]iceberg.DataFile, error) {
	columns, err := w.columnsToStore(batch, result.ChangedColumns)
	if err != nil {
		return nil, err
	}
	var files []iceberg.DataFile
	for _, group := range result.Groups {
		// One group at a time: gathering a whole table could overflow its strings' offsets.
		gathered := make([]arrow.Array, len(columns))
		for i, column := range columns {
			if gathered[i], err = compute.TakeArray(ctx, column, group.Indices()); err != nil {
				return nil, err
			}
		}
		content, footer, err := toParquet(array.NewRecordBatch(w.schema, gathered, int64(len(group.Rows))))
		if err != nil {
			return nil, err
		}
		// Readers prune by the manifest's tuple, so the file needs no directory, whose escaped name
		// could be too long for a disk.
		location := w.locations.NewDataLocation(fmt.Sprintf("%s-%05d.parquet", w.id, len(files)))
		w.written = append(w.written, location)
		if err := w.storage.WriteFile(location, content); err != nil {
			return nil, err
		}
		file, err := w.describeFile(location, int64(len(content)), footer, group)
		if err != nil {
			return nil, err
		}
		files = append(files, file.SortOrderID(int(result.SortOrderID)).Build())
	}
	return files, nil
}

// columnsToStore lists the table's columns. A file must hold the values that were partitioned, so a
// column that the server changed takes the place of the batch's.
func (w *fileWriter) columnsToStore(batch arrow.RecordBatch, changed []partitiond.ChangedColumn) ([]arrow.Array, error) {
	if int(batch.NumCols()) != w.schema.NumFields() {
		return nil, fmt.Errorf("the batch has %d columns, and the table %d", batch.NumCols(), w.schema.NumFields())
	}
	columns := slices.Clone(batch.Columns())
	for _, column := range changed {
		positions := batch.Schema().FieldIndices(column.Path[0])
		if len(positions) != 1 || len(column.Path) != 1 {
			return nil, fmt.Errorf("convert column %q to the table's name and type first", column.Path)
		}
		var err error
		if columns[positions[0]], err = array.Concatenate(column.Values.Chunks(), memory.DefaultAllocator); err != nil {
			return nil, err
		}
	}
	for i, field := range w.schema.Fields() {
		if batch.ColumnName(i) != field.Name || !arrow.TypeEqual(columns[i].DataType(), field.Type) {
			return nil, fmt.Errorf("column %d must be %q, of type %s", i, field.Name, field.Type)
		}
		if !field.Nullable && columns[i].NullN() > 0 {
			return nil, fmt.Errorf("column %q is required, but has nulls", field.Name)
		}
	}
	return columns, nil
}

func toParquet(batch arrow.RecordBatch) ([]byte, *metadata.FileMetaData, error) {
	var content bytes.Buffer
	// Iceberg stores decimals of up to 18 digits as integers.
	properties := parquet.NewWriterProperties(
		parquet.WithCompression(compress.Codecs.Zstd), parquet.WithStoreDecimalAsInteger(true))
	writer, err := pqarrow.NewFileWriter(batch.Schema(), &content, properties, pqarrow.DefaultWriterProps())
	if err != nil {
		return nil, nil, err
	}
	if err := errors.Join(writer.Write(batch), writer.Close()); err != nil {
		return nil, nil, err
	}
	footer, err := writer.FileMetadata()
	return content.Bytes(), footer, err
}

func (w *fileWriter) describeFile(location string, size int64, footer *metadata.FileMetaData, group partitiond.Group) (*iceberg.DataFileBuilder, error) {
	spec := w.table.Spec()
	tuple := map[int]any{}
	for i, field := range spec.PartitionType(w.table.Schema()).FieldList {
		tuple[field.ID] = nil
		if data := group.ManifestBytes[i]; data != nil {
			literal, err := iceberg.LiteralFromBytes(field.Type, data)
			if err != nil {
				return nil, err
			}
			tuple[field.ID] = literal.Any()
		}
	}
	// Given no spec, this reads the statistics and infers no tuple of its own.
	stats, err := table.DataFileFromMetadata(table.DataFileArgs{
		Schema: w.table.Schema(), Properties: w.table.Properties(), Content: iceberg.EntryContentData,
		Format: iceberg.ParquetFile, Metadata: footer, FilePath: location, FileSize: size,
	})
	if err != nil {
		return nil, err
	}
	file, err := iceberg.NewDataFileBuilder(
		spec, iceberg.EntryContentData, location, iceberg.ParquetFile, tuple, nil, nil, stats.Count(), size)
	if err != nil {
		return nil, err
	}
	// A float's bounds leave out NaN. With no NaN counts beside them, a delete by range would drop
	// the file's NaN rows too.
	lower, upper := stats.LowerBoundValues(), stats.UpperBoundValues()
	for id := range lower {
		kind, found := w.table.Schema().FindTypeByID(id)
		if found && (kind.Equals(iceberg.PrimitiveTypes.Float32) || kind.Equals(iceberg.PrimitiveTypes.Float64)) {
			delete(lower, id)
			delete(upper, id)
		}
	}
	return file.ColumnSizes(stats.ColumnSizes()).SplitOffsets(stats.SplitOffsets()).
		ValueCounts(stats.ValueCounts()).NullValueCounts(stats.NullValueCounts()).
		LowerBoundValues(lower).UpperBoundValues(upper), nil
}

func (w *fileWriter) removeFiles() error {
	var failures []error
	for _, location := range w.written {
		if err := w.storage.Remove(location); !errors.Is(err, fs.ErrNotExist) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
