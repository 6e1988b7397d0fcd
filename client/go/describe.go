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
	description  *Description
}

// A need is a column that the server reads, or a struct around some.
type need struct {
	name        string
	dottedName  string
	icebergType string
	children    []*need
	// What a list holds. That of a map has the children "key" and "value".
	element *need
	isMap   bool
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
	for _, field := range description.Fields {
		found.tuples.add([]string{field.Name}, field.Type)
	}
	spec.needs.Store(&found)
	return &found, nil
}

func (n *need) add(path []string, icebergType string) {
	for _, name := range path {
		n = n.child(name)
	}
	n.setType(icebergType)
}

// child finds the child of that name, or else adds it.
func (n *need) child(name string) *need {
	if i := slices.IndexFunc(n.children, func(child *need) bool { return child.name == name }); i >= 0 {
		return n.children[i]
	}
	child := &need{name: name, dottedName: name}
	if n.dottedName != "" {
		child.dottedName = n.dottedName + "." + name
	}
	n.children = append(n.children, child)
	return child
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
