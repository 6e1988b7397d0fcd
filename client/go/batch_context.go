package partitiond

import (
	"math"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"google.golang.org/protobuf/proto"

	pb "partitiond/partitiondv1"
)

// At sets NOW(). Without it, a call reads this clock once.
func At(now time.Time) Option { return func(o *callOptions) { o.now = &now } }

// Metadata gives the keys that METADATA reads and that all rows share, as a JSON object.
func Metadata(object string) Option { return func(o *callOptions) { o.metadata = object } }

// MetadataColumns gives the keys that METADATA reads and that have a value for each row.
func MetadataColumns(columns arrow.RecordBatch) Option {
	return func(o *callOptions) { o.metadataColumns = columns }
}

// contextRows is a source whose batches carry what derived columns read besides the rows.
type contextRows struct {
	source
	nowNanos  *int64
	constants string
	// Nil if no metadata has a value for each row.
	columns *arrowRows
}

func inContext(rows source, description *Description, options *callOptions) (*contextRows, error) {
	made := &contextRows{source: rows}
	if description.ReadsNow {
		// Cut to microseconds, which every timestamp column holds.
		now := time.Now().Truncate(time.Microsecond)
		if options.now != nil {
			now = *options.now
		}
		if now.Before(time.Unix(0, math.MinInt64)) || now.After(time.Unix(0, math.MaxInt64)) {
			return nil, newError(ErrInvalidRequest, "NOW() must be in the years 1678 to 2261")
		}
		made.nowNanos = proto.Int64(now.UnixNano())
	}
	made.constants = options.metadata
	given := options.metadataColumns
	if given == nil {
		return made, nil
	}
	if given.NumRows() != int64(rows.rowCount()) {
		return nil, newError(ErrInvalidRequest, "the metadata has %d values for %d rows", given.NumRows(), rows.rowCount())
	}
	var keys need
	for _, field := range given.Schema().Fields() {
		keys.add([]string{field.Name}, typeName(field.Type))
	}
	table := array.NewTableFromRecords(given.Schema(), []arrow.RecordBatch{given})
	defer table.Release()
	var err error
	made.columns, err = newArrowRows(table, rows.rowCount(), &keys)
	return made, err
}

func (c *contextRows) encode(want span, budget int) (*pb.Batch, int, error) {
	batch, count, err := c.source.encode(want, budget)
	if err != nil {
		return nil, 0, err
	}
	batch.Context = &pb.BatchContext{NowNanos: c.nowNanos, MetadataJson: c.constants}
	if c.columns != nil {
		// These have one chunk each, so they never stop short.
		columns, _, err := c.columns.encode(span{want.start, want.start + count}, budget)
		if err != nil {
			return nil, 0, err
		}
		batch.Context.MetadataColumns = columns.GetColumns().Columns
	}
	return batch, count, nil
}

func (c *contextRows) now() time.Time {
	if c.nowNanos == nil {
		return time.Time{}
	}
	return time.Unix(0, *c.nowNanos).UTC()
}
