// This program creates an Iceberg table in a local warehouse, appends to it, changes its partition
// spec and appends again. It prints the location of the table's metadata after each append.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/table"

	"partitiond"
)

func main() {
	server := flag.String("server", "127.0.0.1:50051", "partitiond's address")
	warehouse := flag.String("warehouse", "warehouse", "the directory to create the table in")
	flag.Parse()
	if err := run(context.Background(), *server, *warehouse); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, server, warehouse string) error {
	client, err := partitiond.NewClient(server)
	if err != nil {
		return err
	}
	defer client.Close()
	catalog, err := hadoop.NewCatalog("local", warehouse, nil)
	if err != nil {
		return err
	}
	tbl, err := createOrders(ctx, catalog)
	if err != nil {
		return err
	}
	if tbl, err = appendBatch(ctx, client, catalog, tbl, sampleOrders(0, 1000)); err != nil {
		return err
	}
	fmt.Println(tbl.MetadataLocation())

	if tbl, err = changeSpec(ctx, tbl); err != nil {
		return err
	}
	if tbl, err = appendBatch(ctx, client, catalog, tbl, sampleOrders(1000, 2000)); err != nil {
		return err
	}
	fmt.Println(tbl.MetadataLocation())
	return nil
}

func changeSpec(ctx context.Context, tbl *table.Table) (*table.Table, error) {
	transaction := tbl.NewTransaction()
	err := transaction.UpdateSpec(true).
		RemoveField("id_bucket").
		AddField("id", iceberg.BucketTransform{NumBuckets: 8}, "id_bucket_8").
		AddIdentity("city").
		AddField("price", iceberg.TruncateTransform{Width: 1000}, "price_band").
		Commit()
	if err != nil {
		return nil, err
	}
	return transaction.Commit(ctx)
}
