package partitiond

import (
	"bytes"

	"google.golang.org/protobuf/proto"

	pb "partitiond/partitiondv1"
)

// A Derivation is columns that are computed from the rows', and all that their expressions can
// name. Only the server checks it.
type Derivation = pb.Derivation

// A UserFunction is a function in the expression language.
type UserFunction = pb.UserFunction

// A LookupTable is a table for LOOKUP.
type LookupTable = pb.LookupTable

// Derive makes a derivation of expressions such as "LOWER($url) AS page". The inputs are columns as
// in [ShortSpec], or an Iceberg schema's JSON. They may be empty for a short spec, which has its own.
func Derive(inputs string, expressions ...string) *Derivation {
	derivation := &Derivation{}
	if bytes.HasPrefix(bytes.TrimSpace(bytes.TrimPrefix([]byte(inputs), byteOrderMark)), []byte("{")) {
		derivation.Inputs = &pb.Derivation_InputSchemaJson{InputSchemaJson: inputs}
	} else if inputs != "" {
		derivation.Inputs = &pb.Derivation_InputColumns{InputColumns: inputs}
	}
	for _, expression := range expressions {
		derivation.Columns = append(derivation.Columns, &pb.DerivedColumn{Expression: expression})
	}
	return derivation
}

// WithDerivation returns a spec under which each expression feeds the table's column of its name.
// It keeps a copy of the derivation. With nil, nothing is derived.
func (s *Spec) WithDerivation(derivation *Derivation) *Spec {
	copied := proto.Clone(derivation).(*Derivation)
	return &Spec{message: &pb.Spec{Table: s.message.GetTable(), Order: s.message.GetOrder(), Derivation: copied}}
}
