package trino

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"logpond/sql"
)

// signature is a type of Trino's.
type signature struct {
	RawType   string
	Arguments []argument
}

// argument is a number, a type, or a field of a row.
type argument struct {
	number int64
	name   string
	of     signature
}

func (a *argument) UnmarshalJSON(text []byte) error {
	var wire struct {
		Kind  string
		Value json.RawMessage
	}
	if err := json.Unmarshal(text, &wire); err != nil {
		return err
	}
	switch wire.Kind {
	case "LONG":
		return json.Unmarshal(wire.Value, &a.number)
	case "TYPE":
		return json.Unmarshal(wire.Value, &a.of)
	case "NAMED_TYPE":
		var field struct {
			FieldName     struct{ Name string }
			TypeSignature signature
		}
		err := json.Unmarshal(wire.Value, &field)
		a.name, a.of = field.FieldName.Name, field.TypeSignature
		return err
	}
	return nil
}

func (s signature) argument(i int) argument {
	if i >= len(s.Arguments) {
		return argument{}
	}
	return s.Arguments[i]
}

// converter respells the JSON of a Trino type as JSON that DuckDB casts to its own nearest type.
type converter struct {
	duckType string
	respell  func(out, value []byte) ([]byte, error) // nil if the spelling is the same
}

func (c converter) append(out, value []byte) ([]byte, error) {
	if c.respell == nil || string(value) == "null" {
		return append(out, value...), nil
	}
	return c.respell(out, value)
}

// rowConverter turns pages into the batches of a sql.Foreign.
type rowConverter struct {
	columns []sql.Column
	layout  rowLayout
	zones   zones
}

func newRowConverter(columns []column) *rowConverter {
	r := &rowConverter{zones: zones{}}
	for i, column := range columns {
		c := r.converterFor(column.TypeSignature)
		r.columns = append(r.columns, sql.Column{Name: column.Name, Type: c.duckType})
		r.layout.add(strconv.Itoa(i), c)
	}
	return r
}

func (r *rowConverter) convert(rows [][]json.RawMessage) (out []byte, err error) {
	for _, row := range rows {
		if out, err = r.layout.append(append(out, ','), row); err != nil {
			return nil, fmt.Errorf("cannot read a row from Trino: %w", err)
		}
	}
	out[0] = '['
	return append(out, ']'), nil
}

// rowLayout writes the fields of a row, which Trino sends as an array.
type rowLayout struct {
	keys       [][]byte
	converters []converter
	isTuple    bool
}

func (l *rowLayout) add(name string, c converter) {
	l.keys, l.converters = append(l.keys, append(quoted(name), ':')), append(l.converters, c)
}

func (l *rowLayout) append(out []byte, values []json.RawMessage) (_ []byte, err error) {
	if len(values) != len(l.keys) {
		return nil, fmt.Errorf("it has %d values in place of %d", len(values), len(l.keys))
	}
	brackets := "{}"
	if l.isTuple {
		brackets = "[]"
	}
	out = append(out, brackets[0])
	for i, value := range values {
		if !l.isTuple {
			out = append(out, l.keys[i]...)
		}
		if out, err = l.converters[i].append(out, value); err != nil {
			return nil, err
		}
		out = append(out, ',')
	}
	return closed(out, brackets[1]), nil
}

func closed(out []byte, bracket byte) []byte {
	return append(bytes.TrimSuffix(out, []byte{','}), bracket)
}

var sameSpelling = []string{"boolean", "tinyint", "smallint", "integer", "bigint", "real", "double", "time with time zone", "uuid", "json"}

func (r *rowConverter) converterFor(s signature) converter {
	switch s.RawType {
	case "decimal":
		return converter{duckType: fmt.Sprintf("DECIMAL(%d,%d)", s.argument(0).number, s.argument(1).number)}
	case "timestamp":
		if s.argument(0).number > 6 {
			return converter{"TIMESTAMP_NS", appendDate}
		}
		return converter{"TIMESTAMP", appendDate}
	case "time":
		if s.argument(0).number > 6 {
			return converter{duckType: "TIME_NS"}
		}
		return converter{duckType: "TIME"}
	case "date":
		return converter{"DATE", appendDate}
	case zonedTime:
		return converter{"TIMESTAMPTZ", respellText(r.zones.withOffset)}
	case "interval day to second", "interval year to month":
		return converter{"INTERVAL", respellText(spellInterval)}
	case "varbinary":
		return converter{"BLOB", appendBlob}
	case "array":
		return listOf(r.converterFor(s.argument(0).of))
	case "map":
		return mapOf(r.converterFor(s.argument(0).of), r.converterFor(s.argument(1).of))
	case "row":
		return r.rowOf(s.Arguments)
	}
	if slices.Contains(sameSpelling, s.RawType) {
		return converter{duckType: strings.ToUpper(s.RawType)}
	}
	return converter{duckType: "VARCHAR"}
}

func listOf(element converter) converter {
	return converter{element.duckType + "[]", func(out, value []byte) (_ []byte, err error) {
		var elements []json.RawMessage
		err = json.Unmarshal(value, &elements)
		out = append(out, '[')
		for i := 0; err == nil && i < len(elements); i++ {
			out, err = element.append(out, elements[i])
			out = append(out, ',')
		}
		return closed(out, ']'), err
	}}
}

// mapOf leaves a nested key as the text that Trino makes of it.
func mapOf(key, element converter) converter {
	if (sql.Column{Type: key.duckType}).Kind() == sql.JSON {
		key = converter{duckType: "VARCHAR"}
	}
	c := converter{duckType: "MAP(" + key.duckType + ", " + element.duckType + ")"}
	if key.respell == nil && element.respell == nil {
		return c
	}
	c.respell = func(out, value []byte) ([]byte, error) {
		entries := json.NewDecoder(bytes.NewReader(value))
		_, err := entries.Token()
		for out = append(out, '{'); err == nil && entries.More(); out = append(out, ',') {
			var entry json.RawMessage
			name, nameErr := entries.Token()
			if err := errors.Join(nameErr, entries.Decode(&entry)); err != nil {
				return nil, err
			}
			if out, err = key.append(out, quoted(fmt.Sprint(name))); err == nil {
				out, err = element.append(append(out, ':'), entry)
			}
		}
		return closed(out, '}'), err
	}
	return c
}

// rowOf gives a struct, or a tuple if DuckDB could not tell the fields apart by name.
func (r *rowConverter) rowOf(fields []argument) converter {
	var names, types, declared []string
	var layout rowLayout
	for _, field := range fields {
		c, name := r.converterFor(field.of), strings.ToLower(field.name)
		layout.isTuple = layout.isTuple || name == "" || slices.Contains(names, name)
		layout.add(field.name, c)
		names, types, declared = append(names, name), append(types, c.duckType), append(declared, identifier(field.name)+" "+c.duckType)
	}
	duckType := "STRUCT(" + strings.Join(declared, ", ") + ")"
	if layout.isTuple {
		duckType = "TUPLE(" + strings.Join(types, ", ") + ")"
	}
	return converter{duckType, func(out, value []byte) ([]byte, error) {
		var values []json.RawMessage
		if err := json.Unmarshal(value, &values); err != nil {
			return nil, err
		}
		return layout.append(out, values)
	}}
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text) // a string cannot fail
	return encoded
}

func respellText(respell func(string) (string, error)) func(out, value []byte) ([]byte, error) {
	return func(out, value []byte) ([]byte, error) {
		var text string
		err := json.Unmarshal(value, &text)
		if err == nil {
			text, err = respell(text)
		}
		return append(out, quoted(text)...), err
	}
}

// appendDate drops the plus that Trino puts before a year of five digits.
func appendDate(out, value []byte) ([]byte, error) {
	return append(out, bytes.Replace(value, []byte(`"+`), []byte(`"`), 1)...), nil
}

func appendBlob(out, value []byte) ([]byte, error) {
	var blob []byte
	err := json.Unmarshal(value, &blob) // from base64
	out = append(out, '"')
	for _, b := range blob {
		out = fmt.Appendf(out, `\\x%02X`, b)
	}
	return append(out, '"'), err
}

var intervalSyntax = regexp.MustCompile(`^(-?)(\d+)(?: ([\d:.]+)|-(\d+))$`)

// spellInterval gives the sign to each part, as DuckDB wants it.
func spellInterval(text string) (string, error) {
	switch m := intervalSyntax.FindStringSubmatch(text); {
	case m == nil:
		return "", fmt.Errorf("%q is not an interval", text)
	case m[3] != "":
		return m[1] + m[2] + " days " + m[1] + m[3], nil
	default:
		return m[1] + m[2] + " years " + m[1] + m[4] + " months", nil
	}
}
