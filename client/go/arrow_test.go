package partitiond_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"partitiond"
	"partitiond/partitiondtest"
)

func dictionaryOf(values arrow.DataType) arrow.DataType {
	return &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: values}
}

func TestArrowForms(t *testing.T) {
	const long = "more-than-twelve-bytes"
	type form struct {
		kind                 arrow.DataType
		column, a, b, pa, pb string
	}
	forms := []form{
		{arrow.FixedWidthTypes.Boolean, "boolean", "true", "false", "true", "false"},
		{arrow.PrimitiveTypes.Int8, "long", "-1", "7", "-1", "7"},
		{arrow.PrimitiveTypes.Uint64, "long", "9007199254740993", "7", "9007199254740993", "7"},
		{arrow.PrimitiveTypes.Float32, "double", "1.5", "-2", "1.5", "-2.0"},
		{&arrow.Decimal32Type{Precision: 5, Scale: 1}, "decimal(9, 2)", `"14.5"`, `"-1"`, "14.50", "-1.00"},
		{&arrow.Decimal256Type{Precision: 50, Scale: 1}, "decimal(9, 2)", `"14.5"`, `"-1"`, "14.50", "-1.00"},
		{arrow.FixedWidthTypes.Date32, "date", "-1", "17486", "1969-12-31", "2017-11-16"},
		{arrow.FixedWidthTypes.Date64, "date", "-86400000", "0", "1969-12-31", "1970-01-01"},
		{arrow.FixedWidthTypes.Time32s, "time", "61", "62", "00%3A01%3A01", "00%3A01%3A02"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 3}, "fixed[3]", `"YWJj"`, `"eHl6"`, "YWJj", "eHl6"},
		{arrow.BinaryTypes.BinaryView, "binary", `"YWJj"`, `"eHl6"`, "YWJj", "eHl6"},
		{dictionaryOf(arrow.PrimitiveTypes.Int64), "long", "-1", "7", "-1", "7"},
	}
	for _, kind := range []arrow.DataType{
		arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
		dictionaryOf(arrow.BinaryTypes.String), arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String),
	} {
		forms = append(forms, form{kind, "string", `"` + long + `"`, `""`, long, ""})
	}
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		for _, f := range forms {
			t.Run(f.kind.String(), func(t *testing.T) {
				values := arrayOf(f.kind, "["+strings.Join(slices.Repeat([]string{f.a, f.a, "null", f.b, f.b}, 5), ",")+"]")
				paths := slices.Repeat([]string{"v=" + f.pa, "v=" + f.pa, "v=null", "v=" + f.pb, "v=" + f.pb}, 5)
				var chunks []arrow.Array
				var want []string
				for _, cut := range [][2]int64{{3, 20}, {5, 5}, {8, 25}, {2, 3}, {0, 1}} {
					chunks, want = append(chunks, array.NewSlice(values, cut[0], cut[1])), append(want, paths[cut[0]:cut[1]]...)
				}
				spec := partitiond.ShortSpec("v "+f.column, "v", "")
				equal(t, pathsByRow(must(client.PartitionTable(t.Context(), spec, tableOf("V", chunks...)))), want)
				equal(t, len(must(client.PartitionTable(t.Context(), spec, tableOf("v", chunks[1]))).Groups), 0)
			})
		}
	})
}

func TestOnlyNeededValuesAreSent(t *testing.T) {
	var sent []byte
	client := newClient(t, record(&sent))
	spec := partitiond.ShortSpec("geo struct<city string, note string>, other string", "geo.city as c", "")
	for _, kind := range []arrow.DataType{
		arrow.BinaryTypes.String, arrow.BinaryTypes.StringView, dictionaryOf(arrow.BinaryTypes.String),
	} {
		geo := arrow.StructOf(arrow.Field{Name: "note", Type: kind}, arrow.Field{Name: "city", Type: kind})
		rows := arrow.StructOf(arrow.Field{Name: "other", Type: kind}, arrow.Field{Name: "geo", Type: geo, Nullable: true})
		whole := array.RecordFromStructArray(arrayOf(rows, `[
			{"other": "private", "geo": {"note": "private", "city": "private, and before the slice"}},
			{"other": "private", "geo": {"note": "private", "city": "Oslo"}},
			{"other": "private", "geo": null},
			{"other": "private", "geo": {"note": "private", "city": "private, and after the slice"}}
		]`).(*array.Struct), nil)
		equal(t, pathsByRow(must(client.Partition(t.Context(), spec, whole.NewSlice(1, 3)))), []string{"c=Oslo", "c=null"})
	}
	must(client.PartitionRows(t.Context(), spec, []row{{"other": "private", "geo": row{"note": "private", "city": "Oslo"}}}))
	equal(t, bytes.Contains(sent, []byte("private")), false)
}

func TestChangedColumnsComeBackWhole(t *testing.T) {
	spec := partitiond.ShortSpec("ts timestamptz", "day(ts) as d", "")
	table := tableOf("ts", arrayOf(arrow.FixedWidthTypes.Timestamp_ns, "[1000, 2000, null, 4000, -1, 6000, 7000]"))
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		result := must(client.PartitionTable(t.Context(), spec, table))
		equal(t, pathsByRow(result)[4], "d=1969-12-31")
		equal(t, result.ChangedColumns[0].Path, []string{"ts"})
		want := tableOf("ts", arrayOf(arrow.FixedWidthTypes.Timestamp_us, "[1, 2, null, 4, -1, 6, 7]"))
		equal(t, array.ChunkedEqual(result.ChangedColumns[0].Values, want.Column(0).Data()), true)
	})
}

func TestBatchesShrinkToTheServersLimit(t *testing.T) {
	client := connect(t, partitiondtest.Start(t, "--max-rows", "5000"))
	ids := make([]int64, 100_000)
	for i := range ids {
		ids[i] = int64(i * 7919 % len(ids))
	}
	spec := partitiond.ShortSpec("id long", "truncate(1000, id) as p", "id desc").Sorted()
	result := must(client.PartitionTable(t.Context(), spec, tableOf("id", partitiond.Group{Rows: ids}.Indices())))
	equal(t, len(result.Groups), 100)
	equal(t, result.SortOrderID, 1)
	for _, group := range result.Groups {
		least := group.Partition["p"].(int64)
		equal(t, group.Path, fmt.Sprint("p=", least))
		for i, row := range group.Rows {
			if ids[row] != least+999-int64(i) {
				t.Fatalf("%s has %d at %d", group.Path, ids[row], i)
			}
		}
	}
}

func TestArrowRefusals(t *testing.T) {
	client, spec := newClient(t), partitiond.ShortSpec("id long", "id", "")
	_, err := client.PartitionTable(t.Context(), spec, tableOf("id", arrayOf(arrow.ListOf(arrow.Null), "[[]]")))
	equal(t, refusal(t, err, partitiond.ErrTypeMismatch).Field, "id")

	misspelt := tableOf("di", arrayOf(arrow.PrimitiveTypes.Int64, "[1, 2]"))
	_, err = client.PartitionTable(t.Context(), spec, misspelt)
	equal(t, refusal(t, err, partitiond.ErrMissingColumn).Field, "id")
	result := must(client.PartitionTable(t.Context(), spec, misspelt, partitiond.MayBeAbsent("id")))
	equal(t, pathsByRow(result), []string{"id=null", "id=null"})
	equal(t, result.AbsentColumns, []string{"id"})
}

type uuidType struct{ arrow.ExtensionBase }

type uuidArray struct{ array.ExtensionArrayBase }

func (*uuidType) ArrayType() reflect.Type                      { return reflect.TypeFor[uuidArray]() }
func (*uuidType) ExtensionName() string                        { return "arrow.uuid" }
func (*uuidType) Serialize() string                            { return "" }
func (u *uuidType) ExtensionEquals(o arrow.ExtensionType) bool { return o == u }

func (u *uuidType) Deserialize(arrow.DataType, string) (arrow.ExtensionType, error) { return u, nil }

func TestWrappedArrays(t *testing.T) {
	const long = "more-than-twelve-bytes"
	storage := &arrow.FixedSizeBinaryType{ByteWidth: 16}
	uuids := array.NewExtensionArrayWithStorage(&uuidType{arrow.ExtensionBase{Storage: storage}},
		arrayOf(storage, `[null, "95w+CWd8S72keT80nLeF5w==", null]`))
	views := array.NewDictionaryArray(dictionaryOf(arrow.BinaryTypes.StringView),
		arrayOf(arrow.PrimitiveTypes.Int8, "[4, 1, null, 3]"),
		arrayOf(arrow.BinaryTypes.StringView, `["unused", null, "unused", "b", "`+long+`"]`))
	spec := partitiond.ShortSpec("v string", "v", "")
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		equal(t, pathsByRow(must(client.PartitionTable(t.Context(), spec, tableOf("v", uuids)))),
			[]string{"v=null", "v=f79c3e09-677c-4bbd-a479-3f349cb785e7", "v=null"})
		equal(t, pathsByRow(must(client.PartitionTable(t.Context(), spec, tableOf("v", views)))),
			[]string{"v=" + long, "v=null", "v=null", "v=b"})
	})
}
