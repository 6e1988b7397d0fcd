// Command tasks makes the call that tests/bench/tasks.py describes in FOLDER, on the rows of FILE.
//
//	tasks FOLDER ADDRESS FILE
package main

import (
	"bytes"
	"context"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"icebergwriter/bench"
	"partitiond"
)

func main() {
	client := bench.Must(partitiond.NewClient(os.Args[2]))
	defer client.Close()
	var data any = read(os.Args[3])
	if filepath.Ext(os.Args[3]) == ".arrow" {
		data = bench.Must(bench.Must(ipc.NewFileReader(bytes.NewReader(data.([]byte)))).RecordBatchAt(0))
	}
	bench.Serve(jobOf(context.Background(), client, data))
}

func read(name string) []byte { return bench.Must(os.ReadFile(filepath.Join(os.Args[1], name))) }

func text(name string) string { return string(read(name)) }

func specOf(call string) *partitiond.Spec {
	switch {
	case text("paimon") != "":
		return bench.Must(partitiond.PaimonSpec(read("paimon")))
	case call == "sort":
		return partitiond.ShortSpec(text("columns"), text("by"), text("argument")).Sorted()
	}
	spec := partitiond.ShortSpec(text("columns"), text("by"), "")
	if call == "hilbert" {
		return spec.Hilbert(partitiond.Axis{Name: "id"}, partitiond.Axis{Name: "ts"})
	}
	return spec
}

func jobOf(ctx context.Context, client *partitiond.Client, data any) bench.Job {
	call := text("call")
	spec, argument := specOf(call), read("argument")
	switch call {
	case "project":
		return func() func() []int32 {
			buckets := bench.Must(client.ProjectBuckets(ctx, spec, argument, 0))
			return func() []int32 { return buckets }
		}
	case "evaluate":
		derivation := partitiond.Derive(text("columns"), string(argument))
		return func() func() []int32 { return valuesOf(bench.Must(client.Evaluate(ctx, derivation, data))) }
	case "assign":
		assigner := bench.Must(client.NewAssigner(ctx, spec, partitiond.AssignerConfig{}))
		bench.Must(assigner, assigner.CompleteTable(ctx))
		return func() func() []int32 { return groupsOf(assigner.Assign(ctx, data)) }
	}
	if lines, isJSON := data.([]byte); isJSON {
		return func() func() []int32 { return groupsOf(client.PartitionJSONLines(ctx, spec, lines)) }
	}
	return func() func() []int32 { return groupsOf(client.Partition(ctx, spec, data.(arrow.RecordBatch))) }
}

func groupsOf(result *partitiond.Result, err error) func() []int32 {
	groups := bench.Must(result, err).Groups
	return func() (answer []int32) {
		for _, group := range groups {
			answer = bench.AppendRows(answer, group.Rows)
		}
		return answer
	}
}

func valuesOf(evaluation *partitiond.Evaluation) func() []int32 {
	return func() (answer []int32) {
		for _, chunk := range evaluation.Columns[0].Chunks() {
			answer = append(answer, chunk.(*array.Int32).Int32Values()...)
		}
		return answer
	}
}
