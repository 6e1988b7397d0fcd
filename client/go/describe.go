package partitiond

import (
	"context"
	"slices"
	"strings"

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
}

// A need is a column that the server reads, or a struct around some.
type need struct {
	name        string
	dottedName  string
	icebergType string
	children    []*need
}

func (c *Client) needsOf(ctx context.Context, spec *Spec) (*needs, error) {
	if known := spec.needs.Load(); known != nil {
		return known, nil
	}
	description, err := c.Describe(ctx, spec)
	if err != nil {
		return nil, err
	}
	var found needs
	for _, column := range description.InputColumns {
		found.rows.add(column.Path, column.Type)
	}
	for _, field := range description.Fields {
		found.tuples.add([]string{field.Name}, field.Type)
	}
	spec.needs.Store(&found)
	return &found, nil
}

func (n *need) add(path []string, icebergType string) {
	for depth, name := range path {
		i := slices.IndexFunc(n.children, func(child *need) bool { return child.name == name })
		if i < 0 {
			i = len(n.children)
			n.children = append(n.children, &need{name: name, dottedName: strings.Join(path[:depth+1], ".")})
		}
		n = n.children[i]
	}
	n.icebergType = icebergType
}

// childFor returns the need that a name may stand for, or nil. An exact match among the names
// shuts out the other spellings. Without one, all are sent for the server to judge.
func (n *need) childFor(name string, names []string) *need {
	var alike *need
	for _, child := range n.children {
		if child.name == name {
			return child
		}
		if strings.EqualFold(child.name, name) && !slices.Contains(names, child.name) {
			alike = child
		}
	}
	return alike
}
