package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/table"

	"partitiond"
	"partitiond/partitiondtest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A failingCatalog reports an error for every commit, whether or not it makes it.
type failingCatalog struct {
	table.CatalogIO
	commits bool
	failure error
}

func (c failingCatalog) CommitTable(ctx context.Context, name table.Identifier, needs []table.Requirement, updates []table.Update) (table.Metadata, string, error) {
	if c.commits {
		if _, _, err := c.CatalogIO.CommitTable(ctx, name, needs, updates); err != nil {
			return nil, "", err
		}
	}
	return nil, "", c.failure
}

func TestFailedCommits(t *testing.T) {
	client := must(partitiond.NewClient(partitiondtest.Start(t)))
	defer client.Close()
	lost, refused := errors.New("the connection was lost"), fmt.Errorf("%w: no", table.ErrCommitFailed)
	for name, c := range map[string]struct {
		changesSpec, commits bool
		failure, want        error
		files                int
	}{
		"spec changed": {changesSpec: true, commits: true, want: errSpecChanged},
		"refused":      {failure: refused, want: refused},
		"request lost": {failure: lost, want: lost, files: 8},
		"reply lost":   {commits: true, failure: lost, files: 8},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, directory := t.Context(), t.TempDir()
			warehouse := must(hadoop.NewCatalog("local", directory, nil))
			before := must(createOrders(ctx, warehouse))
			catalog := failingCatalog{warehouse, c.commits, c.failure}
			held := table.New(before.Identifier(), before.Metadata(), before.MetadataLocation(), before.FS, catalog)
			if c.changesSpec {
				before = must(changeSpec(ctx, before))
			}

			_, err := appendBatch(ctx, client, catalog, held, sampleOrders(0, 1000))
			if !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
			after := must(warehouse.LoadTable(ctx, before.Identifier()))
			if isSame := after.MetadataLocation() == before.MetadataLocation(); isSame != (err != nil) {
				t.Errorf("the table is at %s after the error %v", after.MetadataLocation(), err)
			}
			if files := must(filepath.Glob(directory + "/shop/orders/data/*")); len(files) != c.files {
				t.Errorf("%d data files are left, want %d", len(files), c.files)
			}
		})
	}
}
