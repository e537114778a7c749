// Package tables says what a table is, and turns log text into its typed
// columns. It drops no line but blank ones: text that does not fit a table
// becomes a flagged row that keeps it.
package tables

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Definition is what a user says about a table. The catalog stores it as JSON.
type Definition struct {
	Format     string       `json:"format,omitempty"`
	Regex      string       `json:"regex,omitempty"`
	Layout     string       `json:"layout,omitempty"` // a log4j ConversionPattern
	Hive       *Declaration `json:"hive,omitempty"`   // if set, Regex is in Java's dialect
	Types      []Column     `json:"types,omitempty"`  // of the groups that are not strings
	Time       []string     `json:"time,omitempty"`   // the groups that give the event time
	TimeFormat string       `json:"timeFormat,omitempty"`
	Timezone   string       `json:"timezone,omitempty"`
	Encoding   string       `json:"encoding,omitempty"`
	Multiline  *bool        `json:"multiline,omitempty"` // nil leaves it to the format
	KeepRaw    *bool        `json:"keepRaw,omitempty"`   // clean rows keep their text too
	Query      string       `json:"query,omitempty"`     // of a table that holds its result, and no logs
	Upkeep
}

// IsResult reports whether CREATE TABLE ... AS made the table. Its columns are
// the query's alone, and none has a built-in meaning.
func (d Definition) IsResult() bool { return d.Query != "" }

// HasPattern reports whether the definition says how to parse a line.
func (d Definition) HasPattern() bool { return d.Format != "" || d.Regex != "" || d.Layout != "" }

// KeepsRaw reports whether clean rows keep their text.
func (d Definition) KeepsRaw() bool { return d.KeepRaw != nil && *d.KeepRaw }

// With returns d amended by whatever changes sets. A new pattern starts afresh,
// except for the settings that describe the logs or the table, and not the pattern.
func (d Definition) With(changes Definition) Definition {
	if changes.HasPattern() && (changes.Format != d.Format || changes.Regex != d.Regex || changes.Layout != d.Layout) {
		d = Definition{Format: changes.Format, Regex: changes.Regex, Layout: changes.Layout, Timezone: d.Timezone, Encoding: d.Encoding, KeepRaw: d.KeepRaw, Upkeep: d.Upkeep}
	}
	d.Upkeep = d.Upkeep.With(changes.Upkeep)
	d.Hive, d.KeepRaw = cmp.Or(changes.Hive, d.Hive), cmp.Or(changes.KeepRaw, d.KeepRaw)
	d.Types = append(slices.DeleteFunc(slices.Clone(d.Types), func(old Column) bool {
		return slices.ContainsFunc(changes.Types, func(c Column) bool { return strings.EqualFold(c.Name, old.Name) })
	}), changes.Types...)
	if len(changes.Time) > 0 {
		d.Time = changes.Time
	}
	d.TimeFormat = cmp.Or(changes.TimeFormat, d.TimeFormat)
	d.Timezone = cmp.Or(changes.Timezone, d.Timezone)
	d.Encoding = cmp.Or(changes.Encoding, d.Encoding)
	d.Multiline = cmp.Or(changes.Multiline, d.Multiline)
	return d
}

// Amended is With for a table that lives on: when one regex takes the place of
// another, what was said of the groups that stay still holds.
func (t *Table) Amended(changes Definition) Definition {
	old, next := t.Definition, t.Definition.With(changes)
	if old.Regex == "" || next.Regex == "" || next.Hive != nil {
		return next
	}
	bare, err := Compile(Definition{Regex: next.Regex})
	if old.Hive != nil && err != nil { // it names no columns, so it is a new input.regex for the declared ones
		old.Regex = next.Regex
		return old.With(changes)
	}
	if old.Hive != nil || err != nil {
		return next
	}
	isGone := func(group string) bool { return bare.slotOf(group) < 0 }
	old.Regex, old.Types = next.Regex, slices.DeleteFunc(slices.Clone(old.Types), func(c Column) bool { return isGone(c.Name) })
	if slices.ContainsFunc(t.timeGroups, isGone) {
		old.Time, old.TimeFormat = nil, ""
	}
	return old.With(changes)
}

// Setting is one part of a definition, under the name of its flag.
type Setting struct{ Name, Value string }

// Settings lists every part of the definition in one spelling, so that two
// tables parse alike if their settings are equal. Unset parts are empty.
func (t *Table) Settings() []Setting {
	var types []string
	for i, field := range t.fields {
		if keyed, slot := t.format.keyed, t.fieldSlots[i]; keyed != nil && slot >= len(keyed.groups) && field.Type.Kind != Map {
			types = append(types, t.groups[slot]+":"+field.Type.String()) // declaring a key is what makes its column
		} else if field.Type.Kind != String && field.Type.Kind != Map {
			types = append(types, field.Name+":"+field.Type.String())
		}
	}
	d := t.Definition
	return []Setting{
		{"format", d.Format}, {"regex", d.Regex}, {"layout", d.Layout}, {"declared", d.Hive.String()}, {"types", strings.Join(types, ",")},
		{"time", strings.Join(t.timeGroups, ",")}, {"time-format", d.TimeFormat}, {"timezone", d.Timezone},
		{"encoding", t.encodingName}, {"multiline", strconv.FormatBool(t.multiline || t.joinsMessages)}, {"keep-raw", strconv.FormatBool(d.KeepsRaw())},
		{"partition-by", strings.Join(d.Partitioning(), ",")}, {"retention", d.Retention}, {"grace", d.Grace},
		{"counters", t.fieldList(t.counted)}, {"index", t.fieldList(t.indexed)},
	}
}

// Differences describes each setting in which other departs from t.
func (t *Table) Differences(other *Table) []string {
	return t.compare(other, "%s setting is %s, not %s")
}

// Changes is Differences for a table that next takes the place of.
func (t *Table) Changes(next *Table) []string { return t.compare(next, "%s: %[3]s (was %[2]s)") }

func (t *Table) compare(other *Table, wording string) (differences []string) {
	theirs := other.Settings()
	for i, own := range t.Settings() {
		if own != theirs[i] {
			differences = append(differences, fmt.Sprintf(wording, own.Name, quoted(own.Value), quoted(theirs[i].Value)))
		}
	}
	return differences
}

func quoted(value string) string {
	if value == "" {
		return "unset"
	}
	return "'" + value + "'"
}

var nameSyntax = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,127}$`)

// CleanName returns a table's name as it is stored. Case does not count, as in SQL.
func CleanName(name string) (string, error) {
	if !nameSyntax.MatchString(name) {
		if scheme, _, isURL := strings.Cut(name, "://"); isURL { // the rest may hold a secret
			name = scheme + "://..."
		}
		return "", fmt.Errorf("%q cannot name a table: use a letter, then up to 127 letters, digits and underscores", name)
	}
	return strings.ToLower(name), nil
}
