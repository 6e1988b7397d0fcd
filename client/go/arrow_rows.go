package partitiond

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	pb "partitiond/partitiondv1"
)

// From this many rows, a chunk is worth a message of its own. Shorter ones are copied together.
const longChunk = 1 << 15

// arrowRows is a source of the needed columns of a table.
type arrowRows struct {
	columns []arrowColumn
	count   int
}

type arrowColumn struct {
	name   string
	need   *need
	kind   arrow.DataType
	chunks []arrow.Array
	// The row after each chunk. No chunk is empty.
	ends []int
}

func newArrowRows(table arrow.Table, count int, root *need) (*arrowRows, error) {
	rows := &arrowRows{count: count}
	names := fieldNames(table.Schema().Fields())
	for i, name := range names {
		need := root.childFor(name, names)
		if need == nil {
			continue
		}
		column := arrowColumn{name: name, need: need, kind: table.Column(i).DataType()}
		end := 0
		for _, chunk := range table.Column(i).Data().Chunks() {
			if chunk.Len() > 0 {
				end += chunk.Len()
				column.chunks, column.ends = append(column.chunks, chunk), append(column.ends, end)
			}
		}
		if end < count {
			return nil, columnError(ErrMalformedBatch, need, "it is shorter than the table")
		}
		rows.columns = append(rows.columns, column)
	}
	return rows, nil
}

func fieldNames(fields []arrow.Field) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = field.Name
	}
	return names
}

func columnError(reason Reason, column *need, cause string) *Error {
	err := newError(reason, "column %q: %s", column.dottedName, cause)
	err.Field, err.Cause = column.dottedName, cause
	return err
}

func (r *arrowRows) rowCount() int { return r.count }

func (r *arrowRows) encode(want span, budget int) (*pb.Batch, int, error) {
	for _, column := range r.columns {
		want.end = column.goodEnd(want)
	}
	count := uint32(want.len())
	set := &pb.ColumnSet{RowCount: &count}
	encoder := arrowEncoder{budget}
	for _, column := range r.columns {
		values, err := column.slice(want, encoder.budget)
		if err != nil {
			return nil, 0, err
		}
		// The message may refer to the buffers after this: they are the caller's or the collector's.
		encoded, err := encoder.column(column.name, values, column.need)
		values.Release()
		if err != nil {
			return nil, 0, err
		}
		set.Columns = append(set.Columns, encoded)
	}
	return &pb.Batch{Form: &pb.Batch_Columns{Columns: set}}, want.len(), nil
}

func (c *arrowColumn) chunkOf(row int) int {
	i, _ := slices.BinarySearch(c.ends, row+1)
	return i
}

// goodEnd stops at the end of the first chunk, unless it is short and cheap to join to the next.
func (c *arrowColumn) goodEnd(want span) int {
	if want.len() == 0 {
		return want.end
	}
	first := c.chunkOf(want.start)
	isFlat := formatOf(c.kind) != "" && !arrow.IsNested(c.kind.ID())
	if isFlat && c.chunks[first].Len() < longChunk {
		return want.end
	}
	return min(want.end, c.ends[first])
}

func (c *arrowColumn) slice(rows span, budget int) (arrow.Array, error) {
	if rows.len() == 0 {
		return array.MakeArrayOfNull(memory.NewGoAllocator(), c.kind, 0), nil
	}
	var pieces []arrow.Array
	for i := c.chunkOf(rows.start); rows.len() > 0; i++ {
		first, end := c.ends[i]-c.chunks[i].Len(), min(rows.end, c.ends[i])
		piece := array.NewSlice(c.chunks[i], int64(rows.start-first), int64(end-first))
		defer piece.Release()
		if text, ok := piece.(array.BinaryLike); ok {
			budget -= len(text.ValueBytes())
		}
		pieces, rows.start = append(pieces, piece), end
	}
	if budget < 0 {
		return nil, errOverBudget
	}
	return join(pieces, c.need)
}

// join returns one array, which the caller releases.
func join(pieces []arrow.Array, column *need) (arrow.Array, error) {
	if len(pieces) == 1 {
		pieces[0].Retain()
		return pieces[0], nil
	}
	joined, err := array.Concatenate(pieces, memory.NewGoAllocator())
	if err != nil {
		return nil, columnError(ErrMalformedBatch, column, "its chunks cannot be joined")
	}
	return joined, nil
}
