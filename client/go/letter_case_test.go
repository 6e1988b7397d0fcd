package partitiond_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"partitiond"
)

// structOf has a string member for each name.
func structOf(names ...string) *arrow.StructType {
	var fields []arrow.Field
	for _, name := range names {
		fields = append(fields, arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true})
	}
	return arrow.StructOf(fields...)
}

func textBatch(names, rows string) arrow.RecordBatch {
	return array.RecordFromStructArray(arrayOf(structOf(strings.Fields(names)...), rows).(*array.Struct), nil)
}

func firstRow(batch arrow.RecordBatch) string {
	return strings.TrimSpace(array.RecordToStructArray(batch).ValueStr(0))
}

func TestADerivedColumnReplacesOnlyItsOwn(t *testing.T) {
	client := newClient(t)
	write := func(columns, target string, batch arrow.RecordBatch) (arrow.RecordBatch, error) {
		spec := partitiond.ShortSpec(columns, "", "").WithDerivation(partitiond.Derive("", `'new' AS "`+target+`"`))
		return must(client.Partition(t.Context(), spec, batch)).RowsToWrite(batch)
	}
	flat := textBatch("X", `[{"X":"old"}]`)
	equal(t, firstRow(must(write("x string, X string", "x", flat))), `{"X":"old","x":"new"}`)
	equal(t, firstRow(must(write("x string", "x", flat))), `{"X":"new"}`)
	nested := batchOf("S", arrayOf(structOf("X"), `[{"X":"old"}]`))
	equal(t, firstRow(must(write("s struct<x string, X string>", "s.x", nested))), `{"S":{"X":"old","x":"new"}}`)

	_, err := write("city string", "city", textBatch("City CITY", `[{}]`))
	refusal(t, err, partitiond.ErrTypeMismatch)
	_, err = write("x struct<y string>", "x.y", flat)
	refusal(t, err, partitiond.ErrTypeMismatch)
}

func TestAStructSpelledTwoWaysIsSentWithTheMembersOfBoth(t *testing.T) {
	client := newClient(t)
	spec := partitiond.ShortSpec("geo struct<city string>, area string", "geo.city, area", "").
		WithDerivation(partitiond.Derive("Geo struct<zip string>", "$Geo.zip AS area"))
	want := []string{"geo.city=a/area=7"}
	for _, name := range []string{"geo", "Geo", "GEO"} {
		batch := batchOf(name, arrayOf(structOf("city", "zip"), `[{"city":"a","zip":"7"}]`))
		equal(t, pathsByRow(must(client.Partition(t.Context(), spec, batch))), want)
		rows := []row{{name: row{"city": "a", "zip": "7"}}}
		equal(t, pathsByRow(must(client.PartitionRows(t.Context(), spec, rows))), want)
	}
}

func TestAColumnSpelledTwoWaysComesBackWhole(t *testing.T) {
	spec := must(partitiond.PaimonSpec([]byte(`{"version":3,"id":0,"fields":[
		{"id":0,"name":"pt","type":"STRING","defaultValue":"z"},{"id":1,"name":"v","type":"STRING"}],
		"partitionKeys":["pt"],"primaryKeys":[],"options":{}}`))).WithDerivation(partitiond.Derive("PT string", "$PT AS v"))
	client := newClient(t, partitiond.WithBatchSize(1, 1<<20))
	result := must(client.Partition(t.Context(), spec, textBatch("PT", `[{"PT":"a"},{}]`)))
	equal(t, result.ChangedColumns[0].Path, []string{"pt"})
	equal(t, texts(result.ChangedColumns[0].Values), []string{"a", "z"})
}

func TestTheNewColumnOfKindsReplacesNone(t *testing.T) {
	assigner := newAssigner(t, newClient(t), paimonTable(`"id"`, `"bucket":"-1",`), partitiond.AssignerConfig{})
	check(t, assigner.CompleteTable(t.Context()))
	result := must(assigner.Assign(t.Context(), []row{{"id": 1, "pt": "a"}}))
	rows := must(result.RowsToWrite(textBatch("_ROW_KIND", `[{"_ROW_KIND":"old"}]`)))
	equal(t, rows.Column(0).ValueStr(0), "old")
	equal(t, rows.ColumnName(int(rows.NumCols())-1), "_row_kind")
	_, err := result.RowsToWrite(textBatch("_row_kind", `[{}]`))
	refusal(t, err, partitiond.ErrInvalidRequest)
}
