package partitiond_test

import (
	"encoding/json"
	"testing"

	"partitiond"
)

func TestTupleVectors(t *testing.T) {
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		for _, v := range vectors(t, "iceberg-tuples") {
			t.Run(v.Name, func(t *testing.T) {
				spec := must(partitiond.SpecFromParts(v.Schema, v.Spec, nil))
				result := must(client.PartitionRows(t.Context(), spec, v.Rows))
				for i, path := range pathsByRow(result)[:len(v.Paths)] {
					if v.Paths[i] != "" {
						equal(t, path, v.Paths[i])
					}
				}

				// The server must be able to read back every kind of value that a group holds.
				var tuples []row
				for _, group := range result.Groups {
					tuples = append(tuples, group.Partition)
				}
				projection, err := client.Project(t.Context(), spec, []byte("true"), tuples...)
				equal(t, len(must(projection, err).MatchWholly), len(tuples))
			})
		}
	})
}

func TestSortVectors(t *testing.T) {
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		for _, v := range vectors(t, "iceberg-sort") {
			t.Run(v.Name, func(t *testing.T) {
				spec := must(partitiond.SpecFromParts(v.Schema, []byte("[]"), v.Order)).Sorted()
				rows := []int64{}
				for _, group := range must(client.PartitionRows(t.Context(), spec, v.Rows)).Groups {
					rows = append(rows, group.Rows...)
				}
				equal(t, rows, v.Permutation)
			})
		}
	})
}

func TestProject(t *testing.T) {
	parsed := func(text []byte) (value any) {
		equal(t, json.Unmarshal(text, &value), nil)
		return value
	}
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		spec := partitiond.ShortSpec("id long", "truncate(10, id) as p", "")
		var tuples []row
		for p := 0; p <= 50; p += 10 {
			tuples = append(tuples, row{"p": p})
		}
		got := must(client.Project(t.Context(), spec, []byte(`{"type":"gt-eq","term":"id","value":35}`), tuples...))
		equal(t, parsed(got.Inclusive), parsed([]byte(`{"type":"gt-eq","term":"p","value":30}`)))
		equal(t, parsed(got.Strict), parsed([]byte(`{"type":"gt","term":"p","value":30}`)))
		equal(t, got.MayMatch, []int{3, 4, 5})
		equal(t, got.MatchWholly, []int{4, 5})

		_, err := client.Project(t.Context(), spec, []byte(`{"type":"is-null","term":"nope"}`))
		refusal(t, err, partitiond.ErrInvalidFilter)

		_, err = client.Project(t.Context(), spec, []byte(`{"type":"is-null","term":"id"}`), row{"p": nil}, row{"q": 10})
		equal(t, refusal(t, err, partitiond.ErrMissingColumn).Row, int64(1))
	})
}

func TestClustering(t *testing.T) {
	var grid []row
	for i := range 16 {
		grid = append(grid, row{"x": i % 4, "y": i / 4})
	}
	spec := partitiond.ShortSpec("x int, y int", "", "")
	axes := []partitiond.Axis{{Name: "x", Min: "0", Max: "3"}, {Name: "y", Min: "0", Max: "3"}}
	wholeAndSplit(t, func(t *testing.T, client *partitiond.Client) {
		// A Hilbert curve only ever steps to a neighbour.
		rows := must(client.PartitionRows(t.Context(), spec.Hilbert(axes...), grid)).Groups[0].Rows
		for i := 1; i < len(grid); i++ {
			dx, dy := rows[i]%4-rows[i-1]%4, rows[i]/4-rows[i-1]/4
			equal(t, dx*dx+dy*dy, 1)
		}
		// Z-order finishes each quadrant before the next.
		rows = must(client.PartitionRows(t.Context(), spec.ZOrder(axes...), grid)).Groups[0].Rows
		for i, row := range rows {
			first := rows[i/4*4]
			equal(t, [2]int64{row % 4 / 2, row / 8}, [2]int64{first % 4 / 2, first / 8})
		}
	})
}
