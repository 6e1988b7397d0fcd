package partitiond

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// RowsToWrite makes the batch that the groups' rows index, from the batch that was given. It has
// ChangedColumns in place. Any Kinds are in the assigner's KindColumn, or else in a new column,
// "_row_kind". The caller releases it.
func (r *Result) RowsToWrite(batch arrow.RecordBatch) (arrow.RecordBatch, error) {
	if batch.NumRows() != int64(r.rowCount) {
		return nil, newError(ErrInvalidRequest, "the result is for %d rows, not %d", r.rowCount, batch.NumRows())
	}
	fields := batch.Schema().Fields()
	pieces := make([][]arrow.Array, len(fields))
	count := int64(0)
	for _, run := range r.sourceRuns() {
		count += int64(run.len())
		for i, column := range batch.Columns() {
			piece := array.NewSlice(column, int64(run.start), int64(run.end))
			defer piece.Release()
			pieces[i] = append(pieces[i], piece)
		}
	}
	columns := make([]arrow.Array, len(fields))
	for i, field := range fields {
		column, err := join(pieces[i], &need{dottedName: field.Name})
		if err != nil {
			return nil, err
		}
		defer column.Release()
		columns[i] = column
	}
	for _, column := range r.ChangedColumns {
		values, err := join(column.Values.Chunks(), &need{dottedName: column.Path[0]})
		if err != nil {
			return nil, err
		}
		if fields, columns, err = withColumn(fields, columns, column.Path, column.hasTwin, values); err != nil {
			return nil, err
		}
	}
	fields, columns, err := r.withKinds(fields, columns)
	if err != nil {
		return nil, err
	}
	metadata := batch.Schema().Metadata()
	return array.NewRecordBatch(arrow.NewSchema(fields, &metadata), columns, count), nil
}

func (r *Result) withKinds(fields []arrow.Field, columns []arrow.Array) ([]arrow.Field, []arrow.Array, error) {
	const newColumn = "_row_kind"
	if r.Kinds == nil {
		return fields, columns, nil
	}
	isNew := r.kindColumn == ""
	if isNew && slices.Contains(fieldNames(fields), newColumn) {
		cause := "the row kinds would replace it; name it as KindColumn, or rename it"
		return nil, nil, columnError(ErrInvalidRequest, &need{dottedName: newColumn}, cause)
	}
	kinds := array.NewStringBuilder(memory.NewGoAllocator())
	kinds.AppendValues(r.Kinds, nil)
	return withColumn(fields, columns, []string{cmp.Or(r.kindColumn, newColumn)}, []bool{isNew}, kinds.NewArray())
}

// withColumn replaces or adds the column at path, which runs down through structs.
func withColumn(fields []arrow.Field, columns []arrow.Array, path []string, hasTwin []bool, values arrow.Array) (_ []arrow.Field, _ []arrow.Array, err error) {
	refuse := func(cause string) error { return columnError(ErrTypeMismatch, &need{dottedName: path[0]}, cause) }
	found := spellingsOf(path[0], fieldNames(fields), len(hasTwin) > 0 && hasTwin[0])
	if len(found) > 1 {
		return nil, nil, refuse("several of the batch's columns match it equally well")
	}
	if found == nil {
		found, fields, columns = []int{len(fields)}, append(fields, arrow.Field{Name: path[0], Type: arrow.Null}), append(columns, nil)
	}
	i := found[0]
	if len(path) > 1 {
		parent, isStruct := columns[i].(*array.Struct)
		if !isStruct && fields[i].Type.ID() != arrow.NULL {
			return nil, nil, refuse(fmt.Sprintf("Arrow's %s is not a plain struct, so it cannot take the member %q", fields[i].Type.Name(), path[1]))
		}
		if values, err = withMember(parent, path[1:], hasTwin[min(1, len(hasTwin)):], values); err != nil {
			return nil, nil, err
		}
	}
	fields[i].Type, fields[i].Nullable, columns[i] = values.DataType(), true, values
	return fields, columns, nil
}

// withMember gives a struct, which may be nil, a member. The struct is present wherever that is.
func withMember(parent *array.Struct, path []string, hasTwin []bool, values arrow.Array) (arrow.Array, error) {
	isPresent := func(row int) bool { return parent != nil && parent.IsValid(row) }
	var fields []arrow.Field
	var members []arrow.Array
	if parent != nil {
		fields = parent.DataType().(*arrow.StructType).Fields()
		for i := range fields {
			members = append(members, masked(parent.Field(i), isPresent))
		}
	}
	fields, members, err := withColumn(fields, members, path, hasTwin, values)
	if err != nil {
		return nil, err
	}
	children := make([]arrow.ArrayData, len(members))
	for i, member := range members {
		children[i] = member.Data()
	}
	whole := array.NewData(arrow.StructOf(fields...), values.Len(), []*memory.Buffer{nil}, children, 0, 0)
	return masked(array.MakeFromData(whole), func(row int) bool { return isPresent(row) || values.IsValid(row) }), nil
}

// masked is the array with nulls in the rows that are not kept.
func masked(values arrow.Array, isKept func(row int) bool) arrow.Array {
	data := values.Data().(*array.Data)
	if layout := data.DataType().Layout().Buffers; len(layout) == 0 || layout[0].Kind != arrow.KindBitmap {
		return values
	}
	bitmap := make([]byte, (data.Offset()+data.Len()+7)/8)
	for row := range data.Len() {
		bitutil.SetBitTo(bitmap, data.Offset()+row, isKept(row) && values.IsValid(row))
	}
	buffers := slices.Concat([]*memory.Buffer{memory.NewBufferBytes(bitmap)}, data.Buffers()[1:])
	made := array.NewData(data.DataType(), data.Len(), buffers, data.Children(), array.UnknownNullCount, data.Offset())
	if encoded, isEncoded := values.(*array.Dictionary); isEncoded {
		made.SetDictionary(encoded.Dictionary().Data())
	}
	return array.MakeFromData(made)
}

// sourceRuns is the source rows as runs of consecutive ones. There is at least one run.
func (r *Result) sourceRuns() []span {
	if r.SourceRows == nil {
		return []span{{0, r.rowCount}}
	}
	runs := []span{{}}
	for _, row := range r.SourceRows {
		if runs[len(runs)-1].end != int(row) {
			runs = append(runs, span{int(row), int(row)})
		}
		runs[len(runs)-1].end++
	}
	return runs
}
