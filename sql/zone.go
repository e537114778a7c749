package sql

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"logpond/catalog"
	"logpond/sql/internal/duck"
	"logpond/tables"
)

type zoneKey struct{}

// WithTimezone returns a context whose queries use a zone, whatever Options and the tables say.
func WithTimezone(ctx context.Context, name string) context.Context {
	return context.WithValue(ctx, zoneKey{}, name)
}

// Timezone names the zone of Options, or else the machine's.
func (e *Engine) Timezone() string { return zoneName(e.options.Timezone) }

// zoneName spells a zone that has been checked as other programs know it.
func zoneName(name string) string {
	name, _ = icuZone(name)
	if name == "" {
		target, _ := os.Readlink("/etc/localtime")
		_, name, _ = strings.Cut(target, "zoneinfo/")
		if _, err := tables.LoadZone(name); name == "" || err != nil {
			name = presentOffset(time.Local)
		}
	}
	if offset, isOffset := strings.CutPrefix(name, "GMT"); isOffset && strings.Contains(offset, ":") {
		return offset
	}
	return name
}

// setZone sets the zone in which the query reads literals and shows times.
func (s *session) setZone() error {
	chosen, _ := s.limited.Value(zoneKey{}).(string)
	name := cmp.Or(chosen, s.engine.options.Timezone)
	if name == "" {
		s.zoneOfTables = s.tablesZone()
		name = s.zoneOfTables
	}
	zone, err := icuZone(name)
	if err != nil || zone == "" {
		return err
	}
	if err := s.conn.Exec("SET SESSION TimeZone = " + duck.Literal(zone)); err != nil {
		return fmt.Errorf("time zone %q: %w", name, err)
	}
	return nil
}

// tablesZone is the zone of the first table that the statement names, so that
// adding a join or a subquery does not change what its literals mean.
func (s *session) tablesZone() string {
	var first *catalog.Snapshot
	for _, name := range s.statement.references.names {
		i := slices.IndexFunc(s.snapshots, func(snapshot *catalog.Snapshot) bool { return snapshot.Table == name })
		switch {
		case i < 0:
		case first == nil:
			first = s.snapshots[i]
		case s.snapshots[i].Definition.Timezone != first.Definition.Timezone && s.engine.options.Warn != nil:
			s.engine.options.Warn(fmt.Errorf("%s and %s have different time zones, and this query uses that of %[1]s (%[3]s); --timezone chooses",
				first.Table, name, cmp.Or(first.Definition.Timezone, "the machine's")))
			return first.Definition.Timezone
		}
	}
	if first == nil {
		return ""
	}
	return first.Definition.Timezone
}

// icuZone spells a zone for DuckDB. The empty name is the machine's zone.
func icuZone(name string) (string, error) {
	if name == "" {
		return machineZone(), nil
	}
	location, err := tables.LoadZone(name)
	switch {
	case err != nil:
		return "", err
	case location == time.Local:
		return machineZone(), nil
	case name[0] == '+' || name[0] == '-':
		return presentOffset(location), nil
	}
	return location.String(), nil
}

// machineZone follows Go's reading of TZ, which is the one that ingest used.
// It returns "" where DuckDB's default, the system's zone, is right.
func machineZone() string {
	name, set := os.LookupEnv("TZ")
	if !set {
		return ""
	}
	name = strings.TrimPrefix(name, ":")
	if target, err := os.Readlink(name); err == nil && !strings.Contains(name, "zoneinfo/") {
		name = target
	}
	if _, inDatabase, found := strings.Cut(name, "zoneinfo/"); found {
		name = inDatabase
	}
	if location, err := time.LoadLocation(name); err == nil && location != time.Local {
		return location.String()
	}
	return presentOffset(time.Local)
}

// presentOffset uses the one spelling in which DuckDB keeps an offset's
// minutes: it refuses "+05:30", and reads "UTC+05:30" as five hours.
func presentOffset(location *time.Location) string {
	return "GMT" + time.Now().In(location).Format("-07:00")
}
