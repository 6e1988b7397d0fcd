package partitiond

import (
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
)

var plainTypeNames = map[arrow.Type]string{
	arrow.BOOL: "boolean", arrow.INT8: "int", arrow.INT16: "int", arrow.INT32: "int", arrow.INT64: "long",
	arrow.UINT8: "int", arrow.UINT16: "int", arrow.UINT32: "long", arrow.UINT64: "decimal(20, 0)",
	arrow.FLOAT16: "float", arrow.FLOAT32: "float", arrow.FLOAT64: "double",
	arrow.DATE32: "date", arrow.DATE64: "date", arrow.TIME32: "time", arrow.TIME64: "time",
	arrow.STRING: "string", arrow.LARGE_STRING: "string", arrow.STRING_VIEW: "string",
	arrow.BINARY: "binary", arrow.LARGE_BINARY: "binary", arrow.BINARY_VIEW: "binary",
}

var extensionTypeNames = map[string]string{"arrow.uuid": "uuid", "arrow.bool8": "boolean"}

// columnsText spells Arrow fields as the short form does.
func columnsText(fields []arrow.Field) string {
	columns := make([]string, len(fields))
	for i, field := range fields {
		columns[i] = fmt.Sprintf(`"%s": %s`, strings.ReplaceAll(field.Name, `"`, `""`), typeName(field.Type))
	}
	return strings.Join(columns, ", ")
}

// typeName is "unknown", which takes only nulls, for a type that no table has.
func typeName(kind arrow.DataType) string {
	const maxPrecision = 38
	switch kind := kind.(type) {
	case arrow.ExtensionType:
		if name, isKnown := extensionTypeNames[kind.ExtensionName()]; isKnown {
			return name
		}
		return typeName(kind.StorageType())
	case *arrow.DictionaryType:
		return typeName(kind.ValueType)
	case *arrow.RunEndEncodedType:
		return typeName(kind.Encoded())
	case *arrow.MapType:
		return fmt.Sprintf("map<%s, %s>", typeName(kind.KeyType()), typeName(kind.ItemType()))
	case arrow.ListLikeType:
		return fmt.Sprintf("list<%s>", typeName(kind.Elem()))
	case *arrow.StructType:
		return fmt.Sprintf("struct<%s>", columnsText(kind.Fields()))
	case *arrow.FixedSizeBinaryType:
		return fmt.Sprintf("fixed[%d]", kind.ByteWidth)
	case arrow.DecimalType:
		if precision := min(kind.GetPrecision(), maxPrecision); kind.GetScale() >= 0 && kind.GetScale() <= precision {
			return fmt.Sprintf("decimal(%d, %d)", precision, kind.GetScale())
		}
	case *arrow.TimestampType:
		name := "timestamp"
		if kind.TimeZone != "" {
			name += "tz"
		}
		if kind.Unit == arrow.Nanosecond {
			name += "_ns"
		}
		return name
	}
	if name, isKnown := plainTypeNames[kind.ID()]; isKnown {
		return name
	}
	return "unknown"
}

// setType reads a type as Describe spells it. What a nested one holds becomes needs of its own.
func (n *need) setType(text string) {
	text = strings.TrimSuffix(strings.TrimSpace(text), " not null")
	shape, inner, isNested := strings.Cut(strings.TrimSuffix(text, ">"), "<")
	if !isNested {
		n.icebergType = text
		return
	}
	if shape == "struct" {
		for inner != "" {
			var name, kind string
			name, inner = cutOutside(inner, ':')
			kind, inner = cutOutside(inner, ',')
			if name = strings.TrimSpace(name); len(name) > 1 && name[0] == '"' {
				name = strings.ReplaceAll(name[1:len(name)-1], `""`, `"`)
			}
			n.child(name).setType(kind)
		}
		return
	}
	n.element, n.isMap = &need{dottedName: n.dottedName}, shape == "map"
	if n.isMap {
		key, value := cutOutside(inner, ',')
		n.element.child("key").setType(key)
		n.element.child("value").setType(value)
	} else {
		n.element.setType(inner)
	}
}

// cutOutside cuts at the first separator that is in no quotes or brackets.
func cutOutside(text string, separator rune) (before, after string) {
	depth, isQuoted := 0, false
	for i, c := range text {
		switch {
		case c == '"':
			isQuoted = !isQuoted
		case isQuoted:
		case c == '<' || c == '(':
			depth++
		case c == '>' || c == ')':
			depth--
		case c == separator && depth == 0:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}
