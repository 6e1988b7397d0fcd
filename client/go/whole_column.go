package partitiond

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// wholeColumn joins a column that some batch returned. A batch that did not return it had it in
// the table's type and unchanged, so that part is copied from the caller's rows.
func wholeColumn(answers []*answer, path []string, rows source) (ChangedColumn, error) {
	whole := ChangedColumn{Path: path}
	var d decoder
	var kind arrow.DataType
	chunks := make([]arrow.Array, len(answers))
	for i, a := range answers {
		if column := a.returned(path); column != nil {
			if chunks[i] = decode[arrow.Array](&d, column.Column.GetArrow(), a.writeCount()); d.err != nil {
				return whole, d.err
			}
			kind, whole.hasTwin = chunks[i].DataType(), column.HasTwin
		}
	}
	for i, a := range answers {
		if chunks[i] == nil {
			chunks[i] = a.unchanged(givenColumn(rows, path), kind)
		}
		if chunks[i] == nil || !arrow.TypeEqual(chunks[i].DataType(), kind) {
			return whole, newError(ErrBadReply, "a reply lacks the column %q", strings.Join(path, "."))
		}
	}
	whole.Values = arrow.NewChunked(kind, chunks)
	return whole, nil
}

func givenColumn(rows source, path []string) *arrowColumn {
	if table, isArrow := rows.(*arrowRows); isArrow && len(path) == 1 {
		var names []string
		for _, column := range table.columns {
			names = append(names, column.name)
		}
		if found := spellingsOf(path[0], names, false); len(found) == 1 {
			return &table.columns[found[0]]
		}
	}
	return nil
}

// unchanged gives a column's value for each row to write, or nil if it cannot.
func (a *answer) unchanged(column *arrowColumn, kind arrow.DataType) arrow.Array {
	if column == nil && a.writeCount() > 0 {
		return nil
	}
	builder := array.NewBuilder(memory.NewGoAllocator(), kind)
	for row, isPlaced := range flags(a.rows, a.writeCount()) {
		source := a.start + a.sourceOf(row)
		i := column.chunkOf(source)
		if !isPlaced {
			builder.AppendNull()
		} else if !appendFrom(builder, column.chunks[i], source-column.ends[i]+column.chunks[i].Len()) {
			return nil
		}
	}
	return builder.NewArray()
}

// appendFrom copies a value to a builder of the same type, or of a wider one.
func appendFrom(to array.Builder, from arrow.Array, i int) bool {
	if from.IsNull(i) {
		to.AppendNull()
		return true
	}
	switch from := from.(type) {
	case array.ExtensionArray:
		return appendFrom(to, from.Storage(), i)
	case *array.Dictionary:
		return appendFrom(to, from.Dictionary(), from.GetValueIndex(i))
	case *array.RunEndEncoded:
		return appendFrom(to, from.Values(), from.GetPhysicalIndex(i))
	case *array.Decimal32:
		return appendTo(to, decimal128.FromI64(int64(from.Value(i))))
	case *array.Decimal64:
		return appendTo(to, decimal128.FromI64(int64(from.Value(i))))
	case *array.Decimal128:
		return appendTo(to, from.Value(i))
	case *array.Decimal256:
		return appendTo(to, decimal128.FromBigInt(from.Value(i).BigInt()))
	case *array.Float16:
		return appendTo(to, from.Value(i).Float32())
	case *array.Timestamp:
		kind, isTimestamp := to.Type().(*arrow.TimestampType)
		unit := from.DataType().(*arrow.TimestampType).Unit
		return isTimestamp && appendTo(to, arrow.Timestamp(arrow.ConvertTimestampValue(unit, kind.Unit, int64(from.Value(i)))))
	}
	// What is left for text to carry is narrow integers, dates and times, whose text is exact.
	return copyAs[string](to, from, i) || copyAs[[]byte](to, from, i) || copyAs[int32](to, from, i) ||
		copyAs[int64](to, from, i) || copyAs[float32](to, from, i) || copyAs[float64](to, from, i) ||
		copyAs[arrow.Date32](to, from, i) || to.AppendValueFromString(from.ValueStr(i)) == nil
}

func copyAs[T any](to array.Builder, from arrow.Array, i int) bool {
	typed, ok := from.(interface{ Value(int) T })
	return ok && appendTo(to, typed.Value(i))
}

func appendTo[T any](to array.Builder, value T) bool {
	typed, ok := to.(interface{ Append(T) })
	if ok {
		typed.Append(value)
	}
	return ok
}
