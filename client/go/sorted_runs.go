package partitiond

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// A run is one batch's share of a group.
type run struct {
	batch   int
	members []uint32
}

// An entry has eight bytes of a row's sort key, which settle most comparisons.
type entry struct {
	front      uint64
	batch, row uint32
}

// A runMerger merges the sorted runs of one group after another.
type runMerger struct {
	answers         []*answer
	entries, merged []entry
}

func addSortedRows(groups []Group, answers []*answer, positions [][]int) {
	runs := make([][]run, len(groups))
	for n, a := range answers {
		for i, position := range positions[n] {
			if members := a.members(i); len(members) > 0 {
				runs[position] = append(runs[position], run{n, members})
			}
		}
	}
	merger := runMerger{answers: answers}
	for i := range groups {
		for _, e := range merger.merge(runs[i]) {
			groups[i].Rows = append(groups[i].Rows, int64(answers[e.batch].writeStart)+int64(e.row))
		}
	}
}

func (m *runMerger) key(batch int, row uint32) []byte {
	return m.answers[batch].sortKeys.Value(int(row))
}

// sharedBytes relies on the order: what the ends of all the runs share, the keys between them do.
func (m *runMerger) sharedBytes(runs []run) int {
	shared := m.key(runs[0].batch, runs[0].members[0])
	for _, r := range runs {
		for _, row := range [...]uint32{r.members[0], r.members[len(r.members)-1]} {
			key, size := m.key(r.batch, row), 0
			for size < min(len(key), len(shared)) && key[size] == shared[size] {
				size++
			}
			shared = shared[:size]
		}
	}
	return len(shared)
}

// merge is stable: of rows with equal keys, those of the earlier run come first. Its result lasts
// until the next call.
func (m *runMerger) merge(runs []run) []entry {
	if len(runs) == 0 {
		return nil
	}
	shared, bounds := m.sharedBytes(runs), make([]int, 1, len(runs)+1)
	m.entries = m.entries[:0]
	for _, r := range runs {
		for _, row := range r.members {
			key := m.key(r.batch, row)
			m.entries = append(m.entries, entry{frontOf(key[min(shared, len(key)):]), uint32(r.batch), row})
		}
		bounds = append(bounds, len(m.entries))
	}
	m.merged = slices.Grow(m.merged[:0], len(m.entries))[:len(m.entries)]
	for width := 1; width < len(runs); width *= 2 {
		for first := 0; first < len(runs); first += 2 * width {
			start, middle, end := bounds[first], bounds[min(first+width, len(runs))], bounds[min(first+2*width, len(runs))]
			m.mergeTwo(m.entries[start:end], middle-start, m.merged[start:end])
		}
		m.entries, m.merged = m.merged, m.entries
	}
	return m.entries
}

// frontOf gives the first eight bytes, padded with zeros, as a number that compares as they do.
func frontOf(key []byte) uint64 {
	if len(key) >= 8 {
		return binary.BigEndian.Uint64(key)
	}
	var padded [8]byte
	copy(padded[:], key)
	return binary.BigEndian.Uint64(padded[:])
}

// mergeTwo merges the runs on either side of middle.
func (m *runMerger) mergeTwo(both []entry, middle int, out []entry) {
	left, right, done := 0, middle, 0
	for ; left < middle && right < len(both); done++ {
		early, late := both[left], both[right]
		// Which comes first is a coin's toss, so it is not a branch.
		takesRight := 0
		if late.front < early.front {
			takesRight = 1
		}
		if late.front == early.front && bytes.Compare(m.key(int(late.batch), late.row), m.key(int(early.batch), early.row)) < 0 {
			takesRight = 1
		}
		out[done] = both[left+(right-left)&-takesRight]
		left, right = left+1-takesRight, right+takesRight
	}
	done += copy(out[done:], both[left:middle])
	copy(out[done:], both[right:])
}
