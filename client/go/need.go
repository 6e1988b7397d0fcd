package partitiond

import (
	"slices"
	"strings"
)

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

func (n *need) add(path []string, icebergType string) {
	for _, name := range path {
		n = n.child(name)
	}
	n.setType(icebergType)
}

// find gives the child of exactly that name, or nil.
func (n *need) find(name string) *need {
	if i := slices.IndexFunc(n.children, func(child *need) bool { return child.name == name }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// child finds the child of that name, or else adds it.
func (n *need) child(name string) *need {
	if child := n.find(name); child != nil {
		return child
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

// shareAmongSpellings gives structs whose names differ only in case each other's members, since a
// table and a derivation may both stand for one struct of the batch.
func (n *need) shareAmongSpellings() {
	for _, child := range n.children {
		for _, other := range n.children {
			if child.children != nil && other != child && strings.EqualFold(child.name, other.name) {
				child.absorb(other)
			}
		}
		child.shareAmongSpellings()
	}
}

func (n *need) absorb(other *need) {
	for _, member := range other.children {
		if own := n.find(member.name); own == nil {
			n.children = append(n.children, member)
		} else if own.children != nil {
			own.absorb(member)
		}
	}
}

// spellingsOf gives the positions of a name, or if there are none, those of it in another letter
// case. With a twin, those would be another column's.
func spellingsOf(name string, names []string, hasTwin bool) (found []int) {
	isExact := hasTwin || slices.Contains(names, name)
	for i, given := range names {
		if given == name || !isExact && strings.EqualFold(given, name) {
			found = append(found, i)
		}
	}
	return found
}
