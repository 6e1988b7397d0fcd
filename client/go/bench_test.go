package partitiond_test

import (
	"testing"

	"partitiond"
	"partitiond/partitiondtest"
)

func BenchmarkMillionRows(b *testing.B) {
	client := must(partitiond.NewClient(partitiondtest.Start(b)))
	defer client.Close()
	ids, structs := make([]int64, 1_000_000), make([]struct{ ID int64 }, 1_000_000)
	for i := range ids {
		ids[i] = int64(i * 7919 % len(ids))
		structs[i].ID = ids[i]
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
}
