package partitiond_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"partitiond"
)

func texts(column *arrow.Chunked) (values []string) {
	for _, chunk := range column.Chunks() {
		for i := range chunk.Len() {
			values = append(values, chunk.ValueStr(i))
		}
	}
	return values
}

func batchOf(name string, values arrow.Array) arrow.RecordBatch {
	schema := arrow.NewSchema([]arrow.Field{{Name: name, Type: values.DataType(), Nullable: true}}, nil)
	return array.NewRecordBatch(schema, []arrow.Array{values}, int64(values.Len()))
}

func TestEvaluateTakesEveryFormOfList(t *testing.T) {
	const lists = `[[1,2],null,[3,4],[5,6],[7,8]]`
	long := arrow.PrimitiveTypes.Int64
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		check := func(inputs string, data any) {
			result := must(client.Evaluate(t.Context(), partitiond.Derive(inputs, "EXPLODE_OUTER($a) AS n", "$a"), data))
			equal(t, texts(result.Columns[0]), []string{"1", "2", "(null)", "3", "4", "5", "6", "7", "8"})
			equal(t, texts(result.Columns[1])[3], "[3,4]")
			equal(t, result.SourceRows, []int64{0, 0, 1, 2, 2, 3, 3, 4, 4})
			equal(t, result.Names[0], "n")
		}
		for _, kind := range []arrow.DataType{arrow.ListOf(long), arrow.LargeListOf(long), arrow.FixedSizeListOf(2, long)} {
			check("", tableOf("a", arrayOf(kind, lists)))
		}
		check("a list<long>", []struct{ A []int }{{[]int{1, 2}}, {}, {[]int{3, 4}}, {[]int{5, 6}}, {[]int{7, 8}}})
	})
}

func TestEvaluateReadsMapsAndStructsInLists(t *testing.T) {
	client := newClient(t)
	derivation := partitiond.Derive(`m map<string, decimal(9, 2)>, s list<struct<"a, b" binary>>`, "$m[].value", `$s[]."a, b"`)
	rows := []row{{"m": map[string]string{"y": "2.50", "x": "1.25"}, "s": []row{{"a, b": []byte("hi")}}}}
	result := must(client.Evaluate(t.Context(), derivation, rows))
	equal(t, texts(result.Columns[0]), []string{`["1.25","2.5"]`})
	equal(t, texts(result.Columns[1]), []string{`["aGk="]`})

	maps := arrayOf(arrow.MapOf(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int32), `[[{"key":"k","value":7}]]`)
	result = must(client.Evaluate(t.Context(), partitiond.Derive("", "$m[].value"), batchOf("m", maps)))
	equal(t, texts(result.Columns[0]), []string{"[7]"})
}

func TestSplitCallsShareTheirContextAndUnit(t *testing.T) {
	now := time.Date(2025, 3, 1, 9, 30, 0, 0, time.UTC)
	rows := []row{{"n": 1000}, {"n": 2000}, {"n": "x"}, {"n": 3001}}
	topics := batchOf("topic", arrayOf(arrow.BinaryTypes.String, `["a","b","c","d"]`))
	derivation := partitiond.Derive("n long", "NANOS_TO_TIMESTAMP($n)", "NOW()", "METADATA('topic')", "METADATA('filename')")
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		result := must(client.Evaluate(t.Context(), derivation, rows, partitiond.At(now), partitiond.ReportBadRows(),
			partitiond.MetadataColumns(topics), partitiond.Metadata(`{"filename":"f"}`)))
		equal(t, texts(result.Columns[0])[1], "1970-01-01T00:00:00.000002")
		equal(t, texts(result.Columns[0])[3], "1970-01-01T00:00:00.000003001")
		equal(t, texts(result.Columns[1])[3], "2025-03-01T09:30:00")
		equal(t, texts(result.Columns[2]), []string{"a", "b", "(null)", "d"})
		equal(t, texts(result.Columns[3]), []string{"f", "f", "(null)", "f"})
		equal(t, result.BadRows, []int64{2})
		equal(t, result.Now, now)
	})
}

func TestDerivedColumnsArePartitionedAndStored(t *testing.T) {
	batch := batchOf("tags", arrayOf(arrow.ListOf(arrow.BinaryTypes.String), `[["a","b"],[],["b"],["a"]]`))
	spec := partitiond.ShortSpec("tag string", "tag", "tag").
		WithDerivation(partitiond.Derive("tags list<string>", "EXPLODE_OUTER($tags) AS tag")).Sorted()
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		result := must(client.Partition(t.Context(), spec, batch))
		equal(t, pathsByRow(result), []string{"tag=a", "tag=b", "tag=null", "tag=b", "tag=a"})
		equal(t, fmt.Sprint(must(result.RowsToWrite(batch)).Column(1)), `["a" "b" (null) "b" "a"]`)
	})
}

func TestADerivedMemberMakesItsStructPresent(t *testing.T) {
	kind := arrow.StructOf(arrow.Field{Name: "zip", Type: arrow.PrimitiveTypes.Int32, Nullable: true})
	batch := batchOf("geo", arrayOf(kind, `[{"zip":7},null]`))
	spec := partitiond.ShortSpec("geo struct<zip int, city string>", "geo.city", "").
		WithDerivation(partitiond.Derive("", `COALESCE(CHAR($geo.zip), 'none') AS "geo.city"`))
	rows := must(must(newClient(t).Partition(t.Context(), spec, batch)).RowsToWrite(batch))
	equal(t, rows.Column(0).ValueStr(0), `{"city":"7","zip":7}`)
	equal(t, rows.Column(0).ValueStr(1), `{"city":"none","zip":null}`)
}

func TestAnAssignerLoadsStoredKeysAndDerivesNewOnes(t *testing.T) {
	spec := paimonTable(`"id"`, `"bucket":"-1",`).
		WithDerivation(partitiond.Derive("raw string", "BIGINT($raw) AS id", "METADATA('topic') AS pt"))
	assigner := newAssigner(t, newClient(t), spec, partitiond.AssignerConfig{})
	check(t, assigner.LoadKeys(t.Context(), `{"pt":"old"}`, 0, []row{{"id": 7}}))
	check(t, assigner.CompleteTable(t.Context()))
	result := must(assigner.Assign(t.Context(), []row{{"raw": "7"}}, partitiond.Metadata(`{"topic":"new"}`)))
	equal(t, result.Kinds, []string{"-D", "+I"})
	_, err := assigner.Assign(t.Context(), []row{}, partitiond.ReportBadRows())
	refusal(t, err, partitiond.ErrInvalidRequest)
}

func TestFunctionsAndEvaluatingOnce(t *testing.T) {
	client := newClient(t)
	isLower := func(f *partitiond.Function) bool { return slices.Contains(f.Names, "LOWER") }
	equal(t, slices.ContainsFunc(must(client.Functions(t.Context())), isLower), true)
	equal(t, texts(must(client.Evaluate(t.Context(), partitiond.Derive("", "6 * 7"), nil)).Columns[0]), []string{"42"})
	_, err := client.Evaluate(t.Context(), partitiond.Derive("", "6 *"), nil)
	refusal(t, err, partitiond.ErrInvalidSpec)
}
