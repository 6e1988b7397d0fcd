package partitiond_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	"partitiond"
	"partitiond/partitiondtest"
)

type row = map[string]any

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}

func refusal(t *testing.T, err error, reason partitiond.Reason) *partitiond.Error {
	t.Helper()
	var failure *partitiond.Error
	if !errors.As(err, &failure) || !errors.Is(err, reason) {
		t.Fatalf("got %v, want %s", err, reason)
	}
	return failure
}

func connect(t *testing.T, address string, options ...partitiond.ClientOption) *partitiond.Client {
	client := must(partitiond.NewClient(address, options...))
	t.Cleanup(func() { client.Close() })
	return client
}

func newClient(t *testing.T, options ...partitiond.ClientOption) *partitiond.Client {
	return connect(t, partitiondtest.Start(t), options...)
}

// wholeAndSplit runs a test with batches that hold all of the rows, and with far smaller ones.
func wholeAndSplit(t *testing.T, test func(*testing.T, *partitiond.Client)) {
	address := partitiondtest.Start(t)
	t.Run("whole", func(t *testing.T) { test(t, connect(t, address)) })
	t.Run("by rows", func(t *testing.T) { test(t, connect(t, address, partitiond.WithBatchSize(3, 1<<20))) })
	t.Run("by bytes", func(t *testing.T) { test(t, connect(t, address, partitiond.WithBatchSize(1000, 24))) })
}

// intercept puts a function between the client and each call.
func intercept(around func(request, reply proto.Message, call func() error) error) partitiond.ClientOption {
	return partitiond.WithDialOptions(grpc.WithUnaryInterceptor(func(ctx context.Context, method string,
		request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption,
	) error {
		return around(request.(proto.Message), reply.(proto.Message), func() error {
			return invoke(ctx, method, request, reply, conn, options...)
		})
	}))
}

func record(sent *[]byte) partitiond.ClientOption {
	return intercept(func(request, _ proto.Message, call func() error) error {
		*sent = append(*sent, must(proto.Marshal(request))...)
		return call()
	})
}

func pathsByRow(result *partitiond.Result) []string {
	count := len(result.BadRows)
	for _, group := range result.Groups {
		count += len(group.Rows)
	}
	paths := make([]string, count)
	for _, group := range result.Groups {
		for _, row := range group.Rows {
			paths[row] = group.Path
		}
	}
	return paths
}

func arrayOf(kind arrow.DataType, values string) arrow.Array {
	made, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader(values), array.WithUseNumber())
	return must(made, err)
}

func tableOf(name string, chunks ...arrow.Array) arrow.Table {
	schema := arrow.NewSchema([]arrow.Field{{Name: name, Type: chunks[0].DataType(), Nullable: true}}, nil)
	return array.NewTableFromSlice(schema, [][]arrow.Array{chunks})
}

type vector struct {
	Name                string
	Schema, Spec, Order json.RawMessage
	Rows                []row
	Paths               []string
	Permutation         []int64
}

func vectors(t *testing.T, name string) []vector { return vectorsOf[vector](t, name) }

func vectorsOf[T any](t *testing.T, name string) (cases []T) {
	decoder := json.NewDecoder(bytes.NewReader(must(os.ReadFile("../../tests/vectors/" + name + ".jsonl"))))
	decoder.UseNumber()
	for decoder.More() {
		var next T
		if err := decoder.Decode(&next); err != nil {
			t.Fatal(err)
		}
		cases = append(cases, next)
	}
	if len(cases) == 0 {
		t.Fatal("no cases in", name)
	}
	return cases
}
