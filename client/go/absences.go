package partitiond

import (
	"errors"
	"slices"

	pb "partitiond/partitiondv1"
)

// A rowReply is what the replies of Partition and Evaluate say alike of a batch's rows.
type rowReply interface {
	GetBadRows() *pb.BadRows
	GetAbsentColumns() []string
	GetUndecidedColumns() []string
}

// absences has the refusals for columns that some batch lacked, by dotted name. A JSON key is
// missing only if every row lacks it, and that is known only at the end.
type absences map[string]error

// ask makes a call, which must use read. A part of JSON rows is let off each key that it lacks.
func (a absences) ask(batch *pb.Batch, isSplit bool, read *pb.ReadOptions, call func() error) error {
	for {
		err := call()
		var refusal *Error
		if !isSplit || batch.GetColumns() != nil || !errors.As(err, &refusal) ||
			refusal.Reason != ErrMissingColumn || slices.Contains(read.MayBeAbsent, refusal.Field) {
			return err
		}
		a[refusal.Field] = err
		read.MayBeAbsent = append(read.MayBeAbsent, refusal.Field)
	}
}

func (a absences) check(replies []rowReply) error {
	for _, name := range absentColumns(replies) {
		if err := a[name]; err != nil {
			return err
		}
	}
	return nil
}

// absentColumns lists the columns that no batch had.
func absentColumns(replies []rowReply) []string {
	var absent []string
	for _, reply := range replies {
		absent = append(absent, reply.GetAbsentColumns()...)
	}
	slices.Sort(absent)
	return slices.DeleteFunc(slices.Compact(absent), func(name string) bool {
		return slices.ContainsFunc(replies, func(reply rowReply) bool {
			return !slices.Contains(reply.GetAbsentColumns(), name) && !slices.Contains(reply.GetUndecidedColumns(), name)
		})
	})
}
