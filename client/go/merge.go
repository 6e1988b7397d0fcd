package partitiond

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow/array"
)

const maxFaults = 1000

// merge joins the answers for consecutive batches of the rows.
func merge(answers []*answer, changed [][]string, rows *contextRows) (*Result, error) {
	for i, a := range answers[1:] {
		a.writeStart = answers[i].writeStart + answers[i].writeCount()
	}
	result := &Result{
		SpecID:        answers[0].reply.SpecId,
		SortOrderID:   answers[0].reply.GetSortOrderId(),
		Groups:        mergeGroups(answers),
		AbsentColumns: absentColumns(repliesOf(answers)),
		Now:           rows.now(),
		rowCount:      rows.rowCount(),
	}
	for _, a := range answers {
		result.BadRows, result.Faults = appendBadRows(result.BadRows, result.Faults, a.reply, a.start)
	}
	result.addRowsToWrite(answers)
	for _, path := range changed {
		column, err := wholeColumn(answers, path, rows.source)
		if err != nil {
			return nil, err
		}
		result.ChangedColumns = append(result.ChangedColumns, column)
	}
	return result, nil
}

func (r *Result) addRowsToWrite(answers []*answer) {
	if slices.ContainsFunc(answers, func(a *answer) bool { return a.sourceRows != nil }) {
		r.SourceRows = perRow(answers, func(a *answer, row int) int64 { return int64(a.start + a.sourceOf(row)) })
	}
	if slices.ContainsFunc(answers, func(a *answer) bool { return a.kinds != nil }) {
		r.Kinds = perRow(answers, func(a *answer, row int) string {
			if a.kinds == nil {
				return "+I"
			}
			return a.kinds.Value(row)
		})
	}
	if answers[0].writers != nil {
		r.Writers = perRow(answers, func(a *answer, row int) int32 { return idAt(a.writers, row) })
	}
}

// perRow has a value for each row to write. It is never nil.
func perRow[T any](answers []*answer, value func(a *answer, row int) T) []T {
	last := answers[len(answers)-1]
	values := make([]T, 0, last.writeStart+last.writeCount())
	for _, a := range answers {
		for row := range a.writeCount() {
			values = append(values, value(a, row))
		}
	}
	return values
}

// idAt is -1 for a bad row.
func idAt(ids *array.Int32, row int) int32 {
	if ids == nil || ids.IsNull(row) {
		return -1
	}
	return ids.Value(row)
}

func repliesOf(answers []*answer) []rowReply {
	replies := make([]rowReply, len(answers))
	for i, a := range answers {
		replies[i] = a.reply
	}
	return replies
}

// appendBadRows adds those of a batch that begins at the row start.
func appendBadRows(rows []int64, faults []Fault, reply rowReply, start int) ([]int64, []Fault) {
	for _, row := range reply.GetBadRows().GetRows() {
		rows = append(rows, int64(start)+int64(row))
	}
	listed := reply.GetBadRows().GetFaults()
	for _, fault := range listed[:min(len(listed), maxFaults-len(faults))] {
		faults = append(faults, Fault{int64(start) + int64(fault.Row), fault.Column, fault.Cause})
	}
	return rows, faults
}

// changedPaths lists the columns that some batch changed.
func changedPaths(answers []*answer) [][]string {
	var paths [][]string
	for _, a := range answers {
		for _, column := range a.reply.ReturnedColumns {
			paths = append(paths, column.Path)
		}
	}
	slices.SortFunc(paths, slices.Compare)
	return slices.CompactFunc(paths, slices.Equal)
}

func mergeGroups(answers []*answer) []Group {
	groups, positions := distinctGroups(answers)
	sizes, placed := make([]int, len(groups)), 0
	for n, a := range answers {
		for i, position := range positions[n] {
			sizes[position] += len(a.members(i))
		}
		placed += len(a.rows)
	}
	rows := make([]int64, placed)
	for i, size := range sizes {
		groups[i].Rows, rows = rows[:0:size], rows[size:]
	}
	if answers[0].sortKeys != nil {
		addSortedRows(groups, answers, positions)
		return groups
	}
	for n, a := range answers {
		for i, position := range positions[n] {
			groups[position].Rows = appendShifted(groups[position].Rows, a.members(i), int64(a.writeStart))
		}
	}
	return groups
}

// distinctGroups gives the groups without their rows, and the positions among them of each batch's.
func distinctGroups(answers []*answer) (groups []Group, positions [][]int) {
	var known map[string]int
	if len(answers) > 1 {
		known = make(map[string]int, answers[0].keys.Len())
	}
	// Of each batch's groups, those that no earlier batch has.
	firsts, count := make([][]int, len(answers)), 0
	for n, a := range answers {
		own := make([]int, a.keys.Len())
		for i := range own {
			key := a.keys.ValueString(i)
			position, isKnown := known[key]
			if !isKnown {
				position, firsts[n] = count, append(firsts[n], i)
				if count++; known != nil && n < len(answers)-1 {
					known[key] = position
				}
			}
			own[i] = position
		}
		positions = append(positions, own)
	}
	groups = slices.Grow(groups, count)
	for n, a := range answers {
		groups = a.appendGroups(groups, firsts[n])
	}
	return groups, positions
}

// appendShifted needs rows to have room for the members.
func appendShifted(rows []int64, members []uint32, shift int64) []int64 {
	room := rows[len(rows):cap(rows)][:len(members)]
	for i, row := range members {
		room[i] = shift + int64(row)
	}
	return rows[:len(rows)+len(members)]
}
