package main

import (
	"context"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/table"
)

func createOrders(ctx context.Context, warehouse *hadoop.Catalog) (*table.Table, error) {
	schema := iceberg.NewSchema(0,
		iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.PrimitiveTypes.Int64, Required: true},
		iceberg.NestedField{ID: 2, Name: "ts", Type: iceberg.PrimitiveTypes.TimestampTz},
		iceberg.NestedField{ID: 3, Name: "city", Type: iceberg.PrimitiveTypes.String},
		iceberg.NestedField{ID: 4, Name: "price", Type: iceberg.DecimalTypeOf(9, 2)},
	)
	spec := iceberg.NewPartitionSpec(
		iceberg.PartitionField{SourceIDs: []int{2}, FieldID: 1000, Name: "ts_day", Transform: iceberg.DayTransform{}},
		iceberg.PartitionField{SourceIDs: []int{1}, FieldID: 1001, Name: "id_bucket", Transform: iceberg.BucketTransform{NumBuckets: 4}},
	)
	order, err := table.NewSortOrder(1, []table.SortField{
		{SourceIDs: []int{1}, Transform: iceberg.IdentityTransform{}, Direction: table.SortDESC, NullOrder: table.NullsLast},
	})
	if err != nil {
		return nil, err
	}
	if err := warehouse.CreateNamespace(ctx, table.Identifier{"shop"}, nil); err != nil {
		return nil, err
	}
	return warehouse.CreateTable(ctx, table.Identifier{"shop", "orders"}, schema,
		catalog.WithPartitionSpec(&spec), catalog.WithSortOrder(order))
}

// sampleOrders makes the orders with ids from first up to end. Their times are in nanoseconds, which
// the table lacks, and some are one nanosecond before midnight.
func sampleOrders(first, end int64) arrow.RecordBatch {
	builder := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema([]arrow.Field{
		{Name: "id", Type: arrow.PrimitiveTypes.Int64},
		{Name: "ts", Type: arrow.FixedWidthTypes.Timestamp_ns},
		{Name: "city", Type: arrow.BinaryTypes.String, Nullable: true},
		{Name: "price", Type: &arrow.Decimal128Type{Precision: 9, Scale: 2}},
	}, nil))
	defer builder.Release()
	cities := []string{"Oslo", "São Paulo", "null"}
	for id := first; id < end; id++ {
		builder.Field(0).(*array.Int64Builder).Append(id)
		builder.Field(1).(*array.TimestampBuilder).Append(arrow.Timestamp(time.Duration(id%47-23)*time.Hour - 1))
		if city := int(id % 4); city < len(cities) {
			builder.Field(2).(*array.StringBuilder).Append(cities[city])
		} else {
			builder.Field(2).AppendNull()
		}
		builder.Field(3).(*array.Decimal128Builder).Append(decimal128.FromI64(id%301 - 150))
	}
	return builder.NewRecordBatch()
}
