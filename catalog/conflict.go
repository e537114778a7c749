package catalog

import (
	"maps"
	"slices"

	"logpond/tables"
)

// conflict says what other writers did between base and latest that voids the change.
// It looks for copies of the change's sources only among suspects, which are IDs.
func (change Change) conflict(base, latest *Snapshot, suspects []string) string {
	switch {
	case base.metadata == nil:
		return "made the table first"
	case latest.isDropped() != base.isDropped() || latest.metadata.ID != base.metadata.ID:
		return "dropped the table"
	case !base.metadata.sameDefinition(latest.metadata) && (!change.Unrepeatable || !base.fitsIn(latest.Columns, latest.Definition)):
		return "changed the definition"
	}
	if change.drop || change.result != nil || change.Table != nil && !base.FitsIn(change.Table) {
		if slices.ContainsFunc(slices.Collect(maps.Keys(latest.Files)), func(path string) bool { return base.Files[path] == nil }) {
			return "added rows under the old definition"
		}
	}
	if slices.ContainsFunc(change.Remove, func(f *File) bool { return latest.Files[f.Path] == nil }) {
		return "removed the same files"
	}
	moved := func(id string) bool { return !base.Sources[id].sameRows(latest.Sources[id]) }
	if slices.ContainsFunc(change.Forget, moved) || slices.ContainsFunc(change.Sources, func(s Source) bool { return moved(s.ID) }) {
		return "read the same source"
	}
	if r := change.retire; r != nil && (slices.ContainsFunc(r.IDs, moved) || latest.retired.File != base.retired.File || !maps.Equal(latest.erased, base.erased)) {
		return "changed the positions"
	}
	for _, id := range suspects {
		if theirs, found := latest.Sources[id]; found && moved(id) && slices.ContainsFunc(change.Sources, func(own Source) bool { return theirs.MayBe(&own) }) {
			return "read what may be the same source"
		}
	}
	return ""
}

// FitsIn reports whether the snapshot's files are valid as they are in a table.
func (s *Snapshot) FitsIn(table *tables.Table) bool {
	return s.fitsIn(table.Columns(), table.Definition)
}

func (s *Snapshot) fitsIn(columns []tables.Column, d tables.Definition) bool {
	return slices.Equal(s.Definition.Partitioning(), d.Partitioning()) &&
		!slices.ContainsFunc(s.Columns, func(c tables.Column) bool { return !slices.Contains(columns, c) })
}

// IsDefinedAs reports whether two snapshots are of one table under one definition.
func (s *Snapshot) IsDefinedAs(other *Snapshot) bool {
	return s.metadata.ID == other.metadata.ID && s.metadata.sameDefinition(other.metadata)
}
