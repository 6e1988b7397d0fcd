package partitiond_test

import (
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"partitiond"
	"partitiond/partitiondtest"
)

func BenchmarkMillionRows(b *testing.B) {
	client := must(partitiond.NewClient(partitiondtest.Start(b)))
	defer client.Close()
	ids, structs := make([]int64, 1_000_000), make([]struct{ ID int64 }, 1_000_000)
	words := array.NewStringBuilder(memory.DefaultAllocator)
	var lines []byte
	for i := range ids {
		ids[i] = int64(i * 7919 % len(ids))
		structs[i].ID = ids[i]
		words.Append(fmt.Sprint(i))
		lines = fmt.Appendf(lines, "{\"id\":%d}\n", ids[i])
	}
	table := tableOf("id", partitiond.Group{Rows: ids}.Indices())
	spec := partitiond.ShortSpec("id long", "bucket(1000, id)", "id")
	sorted := spec.Sorted()
	measure := func(name string, call func() (*partitiond.Result, error)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(call())
			}
		})
	}
	measure("arrow", func() (*partitiond.Result, error) { return client.PartitionTable(b.Context(), spec, table) })
	measure("sorted", func() (*partitiond.Result, error) { return client.PartitionTable(b.Context(), sorted, table) })
	measure("structs", func() (*partitiond.Result, error) { return client.PartitionRows(b.Context(), spec, structs) })
	measure("json", func() (*partitiond.Result, error) { return client.PartitionJSONLines(b.Context(), spec, lines) })

	each := partitiond.ShortSpec("id long", "id", "")
	measure("a group a row", func() (*partitiond.Result, error) { return client.PartitionTable(b.Context(), each, table) })
	kind := &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int64, ValueType: arrow.BinaryTypes.String}
	encoded := tableOf("s", array.NewDictionaryArray(kind, table.Column(0).Data().Chunk(0), words.NewArray()))
	byWord := partitiond.ShortSpec("s string", "bucket(1000, s)", "")
	measure("dictionary", func() (*partitiond.Result, error) { return client.PartitionTable(b.Context(), byWord, encoded) })
}
