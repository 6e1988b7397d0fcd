package partitiond

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	pb "partitiond/partitiondv1"
)

// plainRows is a source of Go maps or structs. It writes their needed members as JSON Lines.
// encoding/json would not do: it writes bytes as base64, refuses NaN, and alters bad UTF-8.
type plainRows struct {
	rows reflect.Value
	root *need
	// Whether the call names a zone.
	hasZone bool
	fields  map[structUse][]structField
}

type structUse struct {
	kind reflect.Type
	need *need
}

type structField struct {
	name  string
	index []int
	need  *need
}

func newPlainRows(rows any, root *need, hasZone bool) (*plainRows, error) {
	value := reflect.ValueOf(rows)
	if value.Kind() != reflect.Slice || value.Type().Elem().Kind() == reflect.Uint8 {
		return nil, newError(ErrInvalidRequest, "rows must be a slice of maps or structs, not %T", rows)
	}
	return &plainRows{value, root, hasZone, map[structUse][]structField{}}, nil
}

func (p *plainRows) rowCount() int { return p.rows.Len() }

func (p *plainRows) encode(want span, budget int) (*pb.Batch, int, error) {
	var text []byte
	for row := range want.len() {
		longer, err := p.appendValue(text, p.rows.Index(want.start+row), p.root)
		if err != nil {
			err.Row, err.Message = int64(row), fmt.Sprintf("row %d, %s", row, err.Message)
			return nil, 0, err
		}
		if len(longer) >= budget {
			if row == 0 {
				return nil, 0, errOverBudget
			}
			return jsonBatch(text), row, nil
		}
		text = append(longer, '\n')
	}
	return jsonBatch(text), want.len(), nil
}

func (p *plainRows) appendValue(text []byte, value reflect.Value, need *need) ([]byte, *Error) {
	value = indirect(value)
	switch {
	case !value.IsValid() || value.Kind() == reflect.Map && value.IsNil():
		return append(text, "null"...), nil
	case need.icebergType != "":
		return p.appendScalar(text, value, need)
	case need.isMap && value.Kind() == reflect.Map:
		return p.appendEntries(text, value, need.element)
	case need.element != nil:
		return p.appendList(text, value, need)
	case value.Kind() == reflect.Struct:
		return p.appendStruct(text, value, need)
	case value.Kind() == reflect.Map && value.Type().Key().Kind() == reflect.String:
		return p.appendMap(text, value, need)
	case need == p.root:
		return nil, newError(ErrTypeMismatch, "a %s is not a struct or a map with string keys", value.Type())
	}
	return nil, unsupported(value, need)
}

func (p *plainRows) appendList(text []byte, list reflect.Value, column *need) ([]byte, *Error) {
	if list.Kind() != reflect.Slice && list.Kind() != reflect.Array {
		return nil, unsupported(list, column)
	}
	if list.Kind() == reflect.Slice && list.IsNil() {
		return append(text, "null"...), nil
	}
	return p.appendArray(text, list.Len(), list.Index, column.element)
}

func (p *plainRows) appendArray(text []byte, count int, at func(int) reflect.Value, element *need) (_ []byte, err *Error) {
	text = append(text, '[')
	for i := range count {
		if i > 0 {
			text = append(text, ',')
		}
		if text, err = p.appendValue(text, at(i), element); err != nil {
			return nil, err
		}
	}
	return append(text, ']'), nil
}

// appendEntries writes a map in the order of its keys' text, since Go's own order is random.
func (p *plainRows) appendEntries(text []byte, object reflect.Value, entry *need) ([]byte, *Error) {
	values := map[string]reflect.Value{}
	for key, value := range object.Seq2() {
		spelled, err := p.appendValue(nil, key, entry.child("key"))
		if err != nil {
			return nil, err
		}
		values[string(spelled)] = value
	}
	keys := slices.Sorted(maps.Keys(values))
	text = fmt.Appendf(text, `{"keys":[%s],"values":`, strings.Join(keys, ","))
	text, err := p.appendArray(text, len(keys), func(i int) reflect.Value { return values[keys[i]] }, entry.child("value"))
	return append(text, '}'), err
}

// indirect follows pointers and interfaces. The result is not valid if one is nil.
func indirect(value reflect.Value) reflect.Value {
	for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
		value = value.Elem()
	}
	return value
}

func (p *plainRows) appendMember(text []byte, name string, value reflect.Value, need *need) ([]byte, *Error) {
	if text[len(text)-1] != '{' {
		text = append(text, ',')
	}
	return p.appendValue(append(appendString(text, name), ':'), value, need)
}

func (p *plainRows) appendMap(text []byte, object reflect.Value, parent *need) (_ []byte, err *Error) {
	text = append(text, '{')
	for _, need := range parent.children {
		exact := reflect.ValueOf(need.name).Convert(object.Type().Key())
		keys := []reflect.Value{exact}
		if !object.MapIndex(exact).IsValid() {
			keys = slices.DeleteFunc(object.MapKeys(), func(key reflect.Value) bool {
				return parent.childFor(key.String(), nil) != need
			})
		}
		for _, key := range keys {
			if text, err = p.appendMember(text, key.String(), object.MapIndex(key), need); err != nil {
				return nil, err
			}
		}
	}
	return append(text, '}'), nil
}

func (p *plainRows) appendStruct(text []byte, object reflect.Value, parent *need) (_ []byte, err *Error) {
	use := structUse{object.Type(), parent}
	fields, isKnown := p.fields[use]
	if !isKnown {
		fields = neededFields(use)
		p.fields[use] = fields
	}
	text = append(text, '{')
	for _, field := range fields {
		// Behind a nil embedded pointer the value is not valid, and so is written as null.
		value, _ := object.FieldByIndexErr(field.index)
		if text, err = p.appendMember(text, field.name, value, field.need); err != nil {
			return nil, err
		}
	}
	return append(text, '}'), nil
}

// neededFields names fields as encoding/json does. It ignores omitempty: zero is a value.
func neededFields(use structUse) []structField {
	var fields []structField
	var names []string
	// The last field that is a value of its own. Fields embedded in it follow it, and are skipped.
	var whole []int
	for _, field := range reflect.VisibleFields(use.kind) {
		if whole != nil && len(field.Index) > len(whole) && slices.Equal(field.Index[:len(whole)], whole) {
			continue
		}
		tag := field.Tag.Get("json")
		name, _, _ := strings.Cut(tag, ",")
		if field.Anonymous && name == "" && isStruct(field.Type) {
			continue
		}
		whole = field.Index
		if field.IsExported() && tag != "-" {
			name = cmp.Or(name, field.Name)
			fields, names = append(fields, structField{name: name, index: field.Index}), append(names, name)
		}
	}
	for i := range fields {
		fields[i].need = use.need.childFor(names[i], names)
	}
	return slices.DeleteFunc(fields, func(field structField) bool { return field.need == nil })
}

func isStruct(kind reflect.Type) bool {
	return kind.Kind() == reflect.Struct || kind.Kind() == reflect.Pointer && kind.Elem().Kind() == reflect.Struct
}
