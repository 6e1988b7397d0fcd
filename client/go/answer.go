package partitiond

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	pb "partitiond/partitiondv1"
)

// An answer is the checked reply for one batch.
type answer struct {
	span
	reply *pb.PartitionResult

	offsets, rows []uint32
	keys          *array.Binary
	paths         *array.String
	partitions    []arrow.Array
	manifestBytes []*array.Binary
	// Nil unless they were asked for.
	sortKeys *array.Binary
}

func readAnswer(reply *pb.PartitionResult, part span, hasSortKeys bool) (*answer, error) {
	packed := reply.GetPackedGroups()
	a := &answer{
		span:    part,
		reply:   reply,
		offsets: arrow.GetData[uint32](packed.GetRowOffsets()),
		rows:    arrow.GetData[uint32](packed.GetRows()),
	}
	if packed == nil || !a.listsEachRowOnce() {
		return nil, newError(ErrBadReply, "the reply does not list each of the %d rows once", part.len())
	}
	var d decoder
	groups := int(packed.GroupCount)
	a.keys = decode[*array.Binary](&d, packed.Keys, groups)
	a.paths = decode[*array.String](&d, packed.Paths, groups)
	for _, column := range packed.Partitions {
		a.partitions = append(a.partitions, decode[arrow.Array](&d, column.GetArrow(), groups))
	}
	for _, data := range packed.ManifestBytes {
		a.manifestBytes = append(a.manifestBytes, decode[*array.Binary](&d, data, groups))
	}
	if hasSortKeys {
		a.sortKeys = decode[*array.Binary](&d, reply.SortKeys.GetArrow(), part.len())
	}
	return a, d.err
}

func (a *answer) listsEachRowOnce() bool {
	bad, groups := a.reply.BadRows.GetRows(), int(a.reply.PackedGroups.GroupCount)
	if int(a.reply.RowCount) != a.len() || len(a.rows)+len(bad) != a.len() || len(a.offsets) != groups+1 ||
		a.offsets[0] != 0 || int(a.offsets[groups]) != len(a.rows) || !slices.IsSorted(a.offsets) {
		return false
	}
	seen := make([]bool, a.len())
	for _, rows := range [][]uint32{a.rows, bad} {
		for _, row := range rows {
			if int(row) >= len(seen) || seen[row] {
				return false
			}
			seen[row] = true
		}
	}
	return true
}

// group returns all of a group but its rows.
func (a *answer) group(i int) Group {
	group := Group{
		Partition:     make(map[string]any, len(a.partitions)),
		ManifestBytes: make([][]byte, len(a.manifestBytes)),
		Path:          a.paths.Value(i),
		Key:           a.keys.ValueString(i),
	}
	for field, column := range a.partitions {
		group.Partition[a.reply.PackedGroups.Partitions[field].Name] = goValue(column, i)
	}
	for field, column := range a.manifestBytes {
		if column.IsValid(i) {
			group.ManifestBytes[field] = append([]byte{}, column.Value(i)...)
		}
	}
	return group
}

// returned finds a column among those that the server sent back, or gives nil.
func (a *answer) returned(path []string) *pb.ArrowData {
	for _, column := range a.reply.ReturnedColumns {
		if slices.Equal(column.Path, path) {
			return column.Column.GetArrow()
		}
	}
	return nil
}
