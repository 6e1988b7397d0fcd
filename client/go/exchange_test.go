//go:build linux

package partitiond_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"google.golang.org/protobuf/proto"

	"partitiond"
	"partitiond/partitiondtest"
)

const smallMessage = 10_000

var byWholeID = partitiond.ShortSpec("id long", "id", "")

// randomIDs gives a table, and the path of each of its rows under byWholeID.
func randomIDs(seed uint64, count int) (arrow.Table, []string) {
	chance := rand.New(rand.NewPCG(seed, 0))
	ids, paths := make([]int64, count), make([]string, count)
	for i := range ids {
		ids[i] = chance.Int64N(100)
		paths[i] = fmt.Sprint("id=", ids[i])
	}
	return tableOf("id", partitiond.Group{Rows: ids}.Indices()), paths
}

func sharing(t *testing.T, options ...partitiond.ClientOption) (*partitiond.Client, string) {
	directory := t.TempDir()
	address := partitiondtest.Start(t, "--exchange-dir", directory)
	return connect(t, address, append(options, partitiond.WithExchangeDir(directory))...), directory
}

func filesIn(directory string) []string { return must(filepath.Glob(filepath.Join(directory, "*"))) }

func placesRightly(t *testing.T, client *partitiond.Client, seed uint64, count int) {
	t.Helper()
	table, paths := randomIDs(seed, count)
	equal(t, pathsByRow(must(client.PartitionTable(t.Context(), byWholeID, table))), paths)
}

func TestEachFormGoesThroughAFile(t *testing.T) {
	var sent []byte
	client, _ := sharing(t, record(&sent))
	table, paths := randomIDs(1, 20_000)
	ids := table.Column(0).Data().Chunk(0).(*array.Int64)
	var lines []byte
	var rows []row
	for _, id := range ids.Int64Values() {
		lines, rows = fmt.Appendf(lines, "{\"id\":%d}\n", id), append(rows, row{"id": id})
	}
	positions := make([]int64, ids.Len())
	for i := range positions {
		positions[i] = int64(i)
	}
	kind := &arrow.DictionaryType{IndexType: ids.DataType(), ValueType: ids.DataType()}
	dictionary := array.NewDictionaryArray(kind, partitiond.Group{Rows: positions}.Indices(), ids)
	nested := tableOf("g", must(array.NewStructArray([]arrow.Array{dictionary}, []string{"id"})))
	byField := partitiond.ShortSpec("g struct<id long>", "g.id as id", "")

	ctx := t.Context()
	equal(t, pathsByRow(must(client.PartitionTable(ctx, byWholeID, table))), paths)
	equal(t, pathsByRow(must(client.PartitionTable(ctx, byField, nested))), paths)
	equal(t, pathsByRow(must(client.PartitionJSONLines(ctx, byWholeID, lines))), paths)
	equal(t, pathsByRow(must(client.PartitionRows(ctx, byWholeID, rows))), paths)
	values := must(client.Evaluate(ctx, partitiond.Derive("id long", "$id + 0"), table))
	equal(t, values.Columns[0].Chunk(0).(*array.Int64).Int64Values(), ids.Int64Values())
	equal(t, len(sent) < smallMessage, true)
}

func TestAnAssignerGoesThroughAFile(t *testing.T) {
	client, directory := sharing(t)
	assigner := newAssigner(t, client, paimonTable(`"id"`, ""), partitiond.AssignerConfig{})
	rows, buckets := make([]row, 10_000), make([]int32, 10_000)
	for i := range rows {
		rows[i], buckets[i] = row{"id": i, "pt": "a"}, 3
	}
	check(t, assigner.LoadKeys(t.Context(), `{"pt":"a"}`, 3, rows))
	check(t, assigner.CompleteTable(t.Context()))
	equal(t, bucketsByRow(must(assigner.Assign(t.Context(), rows))), buckets)
	equal(t, strings.Count(string(must(os.ReadFile(filesIn(directory)[0]))), `"pt"`), len(rows))
}

func TestAFileIsPrivateReusedShrunkAndRemoved(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o077))
	client, directory := sharing(t)
	files := filesIn(directory)
	status := func() os.FileInfo { return must(os.Stat(files[0])) }
	equal(t, status().Mode(), 0o640)
	placesRightly(t, client, 1, 100)
	equal(t, status().Size(), 0)
	long := tableOf("s", arrayOf(arrow.BinaryTypes.String, `["`+strings.Repeat("a", 20<<20)+`"]`))
	must(client.PartitionTable(t.Context(), partitiond.ShortSpec("s string", "truncate(1, s)", ""), long))
	equal(t, status().Size(), 20<<20)
	placesRightly(t, client, 1, 10_000)
	equal(t, status().Size(), 80_000)
	equal(t, filesIn(directory), files)
	client.Close()
	equal(t, filesIn(directory), nil)
}

func TestGoroutinesAndOverlappingMessagesHaveTheirOwnFiles(t *testing.T) {
	client, directory := sharing(t, partitiond.WithBatchSize(30_000, 8<<20))
	var calls sync.WaitGroup
	for seed := range uint64(6) {
		calls.Go(func() { placesRightly(t, client, seed, 200_000) })
	}
	calls.Wait()
	equal(t, len(filesIn(directory)) <= 4, true)
}

func TestOverlappingMessagesAnswerAsOneWould(t *testing.T) {
	client, _ := sharing(t, partitiond.WithBatchSize(1<<16, 8<<20))
	lacking, good := strings.Repeat("{}\n", 150_000), strings.Repeat("{\"id\":1}\n", 150_000)
	_, err := client.PartitionJSONLines(t.Context(), byWholeID, []byte(good+strings.Repeat("{\"id\":true}\n", 150_000)))
	equal(t, refusal(t, err, partitiond.ErrBadRow).Row, 150_000)
	_, err = client.PartitionJSONLines(t.Context(), byWholeID, []byte(lacking))
	refusal(t, err, partitiond.ErrMissingColumn)
	groups := must(client.PartitionJSONLines(t.Context(), byWholeID, []byte(lacking+good))).Groups
	equal(t, []int{len(groups), len(groups[0].Rows), len(groups[1].Rows)}, []int{2, 150_000, 150_000})
}

func TestAFileThatIsRemovedOrAbandonedMidCall(t *testing.T) {
	var directory string
	var removals atomic.Int32
	cancel := func() {}
	client, directory := sharing(t, intercept(func(_, _ proto.Message, call func() error) error {
		if cancel(); removals.Add(-1) >= 0 {
			check(t, os.Remove(filesIn(directory)[0]))
		}
		return call()
	}))
	placesRightly(t, client, 1, 10_000)
	check(t, os.Remove(filesIn(directory)[0]))
	removals.Store(1)
	placesRightly(t, client, 2, 10_000)

	table, _ := randomIDs(3, 10_000)
	removals.Store(2)
	_, err := client.PartitionTable(t.Context(), byWholeID, table)
	refusal(t, err, partitiond.ErrExchangeFailed)

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err = client.PartitionTable(ctx, byWholeID, table)
	equal(t, errors.Is(err, context.Canceled), true)
	equal(t, filesIn(directory), nil)
}

func TestAFileThatCannotGrowLeavesTheBatchInTheMessage(t *testing.T) {
	client, directory := sharing(t)
	var usual syscall.Rlimit
	check(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual))
	check(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 18, Max: usual.Max}))
	defer syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual)
	placesRightly(t, client, 1, 200_000)
	equal(t, filesIn(directory), nil)
}

func TestANewClientRemovesOnlyUnlockedFiles(t *testing.T) {
	_, directory := sharing(t)
	check(t, os.WriteFile(filepath.Join(directory, "partitiond-notes"), nil, 0o600))
	living := filesIn(directory)
	check(t, os.WriteFile(filepath.Join(directory, "partitiond-"+strings.Repeat("0", 32)), nil, 0o640))
	connect(t, "unix:"+filepath.Join(directory, "unused"), partitiond.WithExchangeDir(directory)).Close()
	equal(t, filesIn(directory), living)
}

func TestAnExchangeDirectoryThatCannotServe(t *testing.T) {
	directory, address := t.TempDir(), partitiondtest.Start(t)
	_, err := partitiond.NewClient(partitiondtest.StartTCP(t), partitiond.WithExchangeDir(directory))
	refusal(t, err, partitiond.ErrInvalidRequest)
	_, err = partitiond.NewClient(address, partitiond.WithExchangeDir(filepath.Join(directory, "missing")))
	refusal(t, err, partitiond.ErrExchangeFailed)
	table, _ := randomIDs(1, 10_000)
	_, err = connect(t, address, partitiond.WithExchangeDir(directory)).PartitionTable(t.Context(), byWholeID, table)
	equal(t, strings.Contains(refusal(t, err, partitiond.ErrExchangeFailed).Message, "--exchange-dir"), true)
}
