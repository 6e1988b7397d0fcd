package partitiond

import (
	"cmp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// RowsToWrite makes the batch that the groups' rows index, from the batch that was given. It has
// ChangedColumns in place, which must be top-level ones, as all of Paimon's are. Any Kinds are in
// the assigner's KindColumn, or else in a new column, "_row_kind". The caller releases it.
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
	put := func(name string, chunks ...arrow.Array) {
		names, wanted := fieldNames(fields), need{children: []*need{{name: name}}}
		i := slices.IndexFunc(names, func(given string) bool { return wanted.childFor(given, names) != nil })
		if i < 0 {
			i, fields, pieces = len(fields), append(fields, arrow.Field{Name: name}), append(pieces, nil)
		}
		fields[i].Type, fields[i].Nullable, pieces[i] = chunks[0].DataType(), true, chunks
	}
	for _, column := range r.ChangedColumns {
		if len(column.Path) > 1 {
			return nil, newError(ErrInvalidRequest, "the changed column %q is in a struct", strings.Join(column.Path, "."))
		}
		put(column.Path[0], column.Values.Chunks()...)
	}
	if r.Kinds != nil {
		kinds := array.NewStringBuilder(memory.NewGoAllocator())
		kinds.AppendValues(r.Kinds, nil)
		put(cmp.Or(r.kindColumn, "_row_kind"), kinds.NewArray())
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
	metadata := batch.Schema().Metadata()
	return array.NewRecordBatch(arrow.NewSchema(fields, &metadata), columns, count), nil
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
