// Command roundtrip groups rows by day(ts) and bucket(16, KEY): through the server at ADDRESS, or
// else by iceberg-go.
//
//	roundtrip DATA KEY [ADDRESS [EXCHANGE_DIR]]
package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"

	"icebergwriter/bench"
	"partitiond"
)

const buckets = 16

type tuple struct{ day, bucket int32 }

type group struct {
	tuple
	rows []int64
}

func main() {
	arguments := append(os.Args[1:], "", "", "", "")
	batch := readBatch(arguments[0], arguments[1])
	work := inProcess(batch)
	if address := arguments[2]; address != "" {
		client := bench.Must(partitiond.NewClient(address, partitiond.WithExchangeDir(arguments[3])))
		defer client.Close()
		work = throughServer(client, batch)
	}
	bench.Serve(work)
}

// readBatch gives the columns ts and key.
func readBatch(folder, key string) arrow.RecordBatch {
	count := int(bench.Must(os.Stat(filepath.Join(folder, "ts"))).Size()) / arrow.TimestampSizeBytes
	read := func(kind arrow.DataType, files ...string) arrow.Array {
		buffers := []*memory.Buffer{nil}
		for _, name := range files {
			buffers = append(buffers, memory.NewBufferBytes(bench.Must(os.ReadFile(filepath.Join(folder, name)))))
		}
		return array.MakeFromData(array.NewData(kind, count, buffers, nil, 0, 0))
	}
	columns := []arrow.Array{read(arrow.FixedWidthTypes.Timestamp_us, "ts"), nil}
	if key == "id" {
		columns[1] = read(arrow.PrimitiveTypes.Int64, "id")
	} else {
		columns[1] = read(arrow.BinaryTypes.String, "offsets", "text")
	}
	fields := []arrow.Field{{Name: "ts", Type: columns[0].DataType()}, {Name: "key", Type: columns[1].DataType()}}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(count))
}

func keysOf(batch arrow.RecordBatch) (iceberg.Type, func(row int) any) {
	if ids, isLong := batch.Column(1).(*array.Int64); isLong {
		return iceberg.PrimitiveTypes.Int64, func(row int) any { return ids.Value(row) }
	}
	text := batch.Column(1).(*array.String)
	return iceberg.PrimitiveTypes.String, func(row int) any { return text.Value(row) }
}

// inProcess uses iceberg-go's bound transforms. Its own grouping is not exported.
func inProcess(batch arrow.RecordBatch) bench.Job {
	kind, keyAt := keysOf(batch)
	dayOf := bench.Must(iceberg.DayTransform{}.Transformer(iceberg.PrimitiveTypes.TimestampTz))
	bucketOf := iceberg.BucketTransform{NumBuckets: buckets}.Transformer(kind)
	times := batch.Column(0).(*array.Timestamp).TimestampValues()
	return func() func() []int32 {
		var groups []group
		positions := map[tuple]int{}
		for row, micros := range times {
			key := tuple{dayOf(iceberg.Timestamp(micros)).Val, bucketOf(keyAt(row)).Val}
			position, isKnown := positions[key]
			if !isKnown {
				position, positions[key] = len(groups), len(groups)
				groups = append(groups, group{tuple: key})
			}
			groups[position].rows = append(groups[position].rows, int64(row))
		}
		return func() (answer []int32) {
			for _, g := range groups {
				answer = bench.AppendRows(append(answer, g.day, g.bucket), g.rows)
			}
			return answer
		}
	}
}

func throughServer(client *partitiond.Client, batch arrow.RecordBatch) bench.Job {
	kind, _ := keysOf(batch)
	spec := partitiond.ShortSpec(fmt.Sprint("ts timestamptz, key ", kind), fmt.Sprintf("day(ts), bucket(%d, key) as bucket", buckets), "")
	return func() func() []int32 {
		result := bench.Must(client.Partition(context.Background(), spec, batch))
		return func() (answer []int32) {
			for _, g := range result.Groups {
				day := g.Partition["ts_day"].(time.Time).Unix() / (24 * 60 * 60)
				answer = bench.AppendRows(append(answer, int32(day), g.Partition["bucket"].(int32)), g.Rows)
			}
			return answer
		}
	}
}
