package partitiond

import (
	"context"

	pb "partitiond/partitiondv1"
)

// A Description says what a spec means, and what a writer must send for it.
type Description = pb.Description

// Describe checks a spec and says what it means.
func (c *Client) Describe(ctx context.Context, spec *Spec) (*Description, error) {
	var reply pb.DescribeResponse
	if err := c.call(ctx, "Describe", &pb.DescribeRequest{Spec: spec.message}, &reply); err != nil {
		return nil, err
	}
	if reply.Description == nil {
		return nil, newError(ErrBadReply, "the reply has no description")
	}
	return reply.Description, nil
}

// needs holds the columns to send for a spec: as rows, and as partition tuples.
type needs struct {
	rows, tuples need
	description  *Description
}

func (c *Client) needsOf(ctx context.Context, spec *Spec) (*needs, error) {
	if known := spec.needs.Load(); known != nil {
		return known, nil
	}
	description, err := c.Describe(ctx, spec)
	if err != nil {
		return nil, err
	}
	found := needs{description: description}
	for _, column := range description.InputColumns {
		found.rows.add(column.Path, column.Type)
	}
	found.rows.shareAmongSpellings()
	for _, field := range description.Fields {
		found.tuples.add([]string{field.Name}, field.Type)
	}
	spec.needs.Store(&found)
	return &found, nil
}
