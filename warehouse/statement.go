package warehouse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"logpond/catalog"
	"logpond/collector/input"
	"logpond/sql"
	"logpond/tables"
	"logpond/tables/hive"
)

// Statement is a query, a DELETE, a statement that saves a query, or one of Hive's statements.
type Statement struct {
	text      string
	ddl       *hive.Statement // nil for a query
	deletion  *sql.Delete
	save      *sql.Save
	malformed error
}

var tablelessVerbs = []hive.Verb{hive.ShowTables, hive.Use, hive.AddJar, hive.Set}

// ParseScript cuts a script into statements. One that is malformed fails when it is executed.
func ParseScript(script string) []Statement {
	var statements []Statement
	for _, extent := range sql.Extents(script) {
		s := Statement{text: script[extent.Start:extent.End]}
		if s.deletion, s.malformed = sql.ParseDelete(s.text); s.deletion == nil && s.malformed == nil {
			s.save, s.malformed = sql.ParseSave(s.text)
		}
		if s.deletion == nil && s.save == nil && s.malformed == nil {
			s.ddl, s.malformed = hive.Parse(script[:extent.End], extent.Start)
		}
		statements = append(statements, s)
	}
	return statements
}

// GivesNoRows reports whether the statement has no result to show.
func (s Statement) GivesNoRows() bool {
	return s.malformed != nil || s.deletion != nil || s.save != nil || s.ddl != nil && !s.ddl.Explain && !slices.Contains([]hive.Verb{hive.ShowTables, hive.ShowPartitions, hive.Describe}, s.ddl.Verb)
}

// Writes reports whether the statement could change the warehouse, or load files into it.
func (s Statement) Writes() bool {
	return s.deletion != nil || s.save != nil || s.ddl != nil && s.GivesNoRows() && !slices.Contains(tablelessVerbs, s.ddl.Verb)
}

// Outcome is what a statement did, also if it then failed.
type Outcome struct {
	Query string // gives the statement's rows through SQL(), if it has any
	Table string
	Loads []Load
	Notes []string
}

// Load is one Ingest that a statement made.
type Load struct {
	IngestResult
	HasPartitionTime bool   // rows with no time of their own took the partition's
	HostPartition    string // the partition that names the host, if the table has one
}

func (o *Outcome) note(format string, args ...any) {
	o.Notes = append(o.Notes, fmt.Sprintf(format, args...))
}

// Execute carries out a statement, but for running the query that gives its rows.
func (w *Warehouse) Execute(ctx context.Context, statement Statement) (o Outcome, err error) {
	s := statement.ddl
	switch {
	case statement.malformed != nil:
		return o, statement.malformed
	case statement.deletion != nil:
		return w.executeDelete(ctx, *statement.deletion)
	case statement.save != nil:
		return w.executeSave(ctx, *statement.save)
	case s == nil:
		return Outcome{Query: statement.text}, nil
	case !slices.Contains(tablelessVerbs, s.Verb):
		if o.Table, err = tables.CleanName(s.Table); err != nil {
			return o, s.At.Errorf("%w", err)
		}
	}
	if s.Explain {
		return o, w.explain(ctx, s, &o)
	}
	switch s.Verb {
	case hive.CreateTable:
		err = w.createDeclared(ctx, s, &o)
	case hive.AlterTable:
		err = w.alterDeclared(ctx, s, &o)
	case hive.DropTable:
		if err = w.DropTable(ctx, o.Table); err == nil {
			o.note("Dropped table %s.", o.Table)
		} else if s.Optional && errors.Is(err, catalog.ErrNoTable) {
			err = nil
		}
	case hive.LoadData, hive.RepairTable:
		err = w.loadData(ctx, s, &o)
	case hive.ShowPartitions:
		err = w.showPartitions(ctx, s, &o)
	case hive.ShowTables:
		o.Query = "FROM (SHOW TABLES) WHERE regexp_full_match(name, " + sql.Literal(likeToRegex(s.Like)) + ") ORDER BY name"
	case hive.Describe:
		o.Query = `DESCRIBE "` + o.Table + `"`
	case hive.AddJar, hive.Set:
		o.note("%s has no effect here", strings.TrimSpace(statement.text))
	}
	return o, err
}

// declared returns the definition that a CREATE TABLE or ALTER TABLE asks for.
func (w *Warehouse) declared(ctx context.Context, s *hive.Statement, o *Outcome) (d tables.Definition, err error) {
	if s.Verb == hive.AlterTable {
		snapshot, err := w.Table(ctx, o.Table)
		if err != nil {
			return d, err
		}
		if d = snapshot.Definition; d.Hive == nil {
			return d, fmt.Errorf("table %s was not made by CREATE TABLE: change it with logpond alter", o.Table)
		}
	}
	if d, o.Notes, err = d.Declare(s); err == nil && s.Path.Text != "" {
		d.Hive.Location, err = w.locationToKeep(s.Path)
	}
	return d, err
}

func (w *Warehouse) createDeclared(ctx context.Context, s *hive.Statement, o *Outcome) error {
	definition, err := w.declared(ctx, s, o)
	if err != nil {
		return err
	}
	if err := w.CreateTable(ctx, o.Table, definition); s.Optional && errors.Is(err, ErrTableExists) {
		o.Notes = []string{"Table " + o.Table + " exists, and stays as it is."}
		return nil
	} else if err != nil {
		return err
	}
	o.note("Created table %s.", o.Table)
	if definition.Hive.Location == "" {
		return nil
	}
	o.note("Its LOCATION is read now, and again at each MSCK REPAIR TABLE %s.", o.Table)
	if err := w.loadData(ctx, s, o); !errors.Is(err, input.ErrNoFiles) {
		return err
	}
	o.note("There are no files at %s yet.", definition.Hive.Location)
	return nil
}

func (w *Warehouse) alterDeclared(ctx context.Context, s *hive.Statement, o *Outcome) error {
	definition, err := w.declared(ctx, s, o)
	if err == nil {
		_, err = w.Alter(ctx, AlterRequest{Table: o.Table, Changes: definition, IsWhole: true})
	}
	if err == nil {
		o.note("Altered table %s. Its rows stay as they are; logpond reparse reads the flagged ones again.", o.Table)
	}
	return err
}

// explain checks a statement as far as it can, and lists what it was understood to say.
func (w *Warehouse) explain(ctx context.Context, s *hive.Statement, o *Outcome) error {
	settings := []tables.Setting{{Name: "statement", Value: string(s.Verb)}, {Name: "table", Value: o.Table}}
	if s.Verb == hive.CreateTable || s.Verb == hive.AlterTable {
		definition, err := w.declared(ctx, s, o)
		if err != nil {
			return err
		}
		table, err := tables.Compile(definition)
		if err != nil {
			return err
		}
		settings = append(settings, table.Settings()...)
	} else {
		settings = append(settings, tables.Setting{Name: "path", Value: s.Path.Text})
		for _, value := range s.Partition {
			settings = append(settings, tables.Setting{Name: "partition " + value.Key, Value: value.Value})
		}
	}
	var rows []string
	for _, setting := range settings {
		if setting.Value != "" {
			rows = append(rows, "("+sql.Literal(setting.Name)+", "+sql.Literal(setting.Value)+")")
		}
	}
	o.Query = "FROM (VALUES " + strings.Join(rows, ", ") + ") AS explained(setting, value)"
	return nil
}
