package partitiond

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"unicode/utf8"
)

// Table JSON can hold credentials anywhere, so only listed keys are kept. Whether what is left is
// valid is for the server to say.
//
// A shape maps each key that is kept to the shape of its value, or of its elements if it is an
// array. A nil shape keeps the value whole.
type shape map[string]shape

func (s shape) with(value shape, keys ...string) shape {
	for _, key := range keys {
		s[key] = value
	}
	return s
}

func scalars(keys ...string) shape { return shape{}.with(shape{}, keys...) }

var (
	schemaShape = func() shape {
		s := scalars("schema-id", "id", "name", "required",
			"element-id", "element-required", "key-id", "value-id", "value-required")
		return s.with(s, "type", "fields", "element", "key", "value").with(nil, "write-default")
	}()
	partitionFieldShape = scalars("source-id", "source-ids", "transform", "field-id", "name")
	// Format 1 has a bare array of fields in place of the object.
	specShape      = maps.Clone(partitionFieldShape).with(shape{}, "spec-id").with(partitionFieldShape, "fields")
	sortOrderShape = scalars("order-id").
			with(scalars("source-id", "source-ids", "transform", "direction", "null-order"), "fields")
	metadataShape = scalars("format-version", "current-schema-id", "default-spec-id", "default-sort-order-id").
			with(schemaShape, "schema", "schemas").
			with(specShape, "partition-spec", "partition-specs").
			with(sortOrderShape, "sort-orders")
	// A nested type is never a key, so its name is enough.
	paimonShape = scalars("version", "id", "partitionKeys", "primaryKeys").
			with(scalars("id", "name", "defaultValue").with(scalars("type"), "type"), "fields").
			with(scalars("bucket", "bucket-key", "bucket-function.type", "data-file.path-directory",
			"dynamic-bucket.assigner-parallelism", "dynamic-bucket.initial-buckets",
			"dynamic-bucket.max-buckets", "dynamic-bucket.target-row-num", "merge-engine",
			"partition.default-name", "partition.legacy-name"), "options")
)

var byteOrderMark = []byte("\ufeff")

func strip(document []byte, kept shape, what string) (string, error) {
	value, err := parseDocument(document, what)
	if err != nil {
		return "", err
	}
	return writeDocument(value, kept)
}

func stripMetadata(document []byte) (string, error) {
	value, err := parseDocument(document, "the table metadata")
	if err != nil {
		return "", err
	}
	table, ok := value.(map[string]any)
	if inner, isReply := table["metadata"]; isReply {
		table, ok = inner.(map[string]any)
	}
	if !ok {
		return "", newError(ErrInvalidSpec, "the table metadata is not a JSON object")
	}
	dropOldSchemas(table)
	return writeDocument(table, metadataShape)
}

func dropOldSchemas(table map[string]any) {
	schemas, _ := table["schemas"].([]any)
	wanted, ok := table["current-schema-id"].(json.Number)
	current := slices.DeleteFunc(slices.Clone(schemas), func(schema any) bool {
		object, _ := schema.(map[string]any)
		return object["schema-id"] != wanted
	})
	if ok && len(current) > 0 {
		table["schemas"] = current
	}
}

func parseDocument(document []byte, what string) (any, error) {
	document = bytes.TrimPrefix(document, byteOrderMark)
	if !utf8.Valid(document) {
		return nil, newError(ErrInvalidSpec, "%s is not UTF-8", what)
	}
	// The parser's own message quotes the document.
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(document, new(json.RawMessage)), &syntax) {
		return nil, newError(ErrInvalidSpec, "%s is not valid JSON at byte %d", what, syntax.Offset)
	}
	decoder := json.NewDecoder(bytes.NewReader(document))
	decoder.UseNumber() // A default value keeps all of its digits.
	var value any
	err := decoder.Decode(&value)
	return value, err
}

func writeDocument(value any, kept shape) (string, error) {
	prune(value, kept)
	text, err := json.Marshal(value)
	return string(text), err
}

func prune(value any, kept shape) {
	if kept == nil {
		return
	}
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			prune(element, kept)
		}
	case map[string]any:
		for key, member := range value {
			if below, ok := kept[key]; ok {
				prune(member, below)
			} else {
				delete(value, key)
			}
		}
	}
}
