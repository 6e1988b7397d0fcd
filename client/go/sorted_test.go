package partitiond_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"partitiond"
)

// Few letters and many sizes give ties, prefixes of one another, and long shared fronts.
func TestSortedRunsMergeAsAStableSortDoes(t *testing.T) {
	client := newClient(t, partitiond.WithBatchSize(37, 1<<20))
	spec := partitiond.ShortSpec("p long, s string", "p", "s").Sorted()
	random := rand.New(rand.NewPCG(7, 7))
	rows, want := make([]row, 1000), map[int64][]int64{}
	for i := range rows {
		p := random.Int64N(12)
		text := strings.Repeat("k", int(p)) + strings.Repeat("a", 8*random.IntN(2))
		for range random.IntN(5) {
			text += []string{"\x00", "a", "é"}[random.IntN(3)]
		}
		rows[i], want[p] = row{"p": p, "s": text}, append(want[p], int64(i))
	}
	groups := must(client.PartitionRows(t.Context(), spec, rows)).Groups
	equal(t, len(groups), len(want))
	for _, group := range groups {
		members := want[group.Partition["p"].(int64)]
		slices.SortStableFunc(members, func(a, b int64) int {
			return strings.Compare(rows[a]["s"].(string), rows[b]["s"].(string))
		})
		equal(t, group.Rows, members)
	}
}
