package collector

import (
	"maps"
	"slices"

	"logpond/catalog"
)

// ledger is the read positions as they will be after the next commit.
type ledger struct {
	committed   map[string]catalog.Source // never changed, only replaced
	sources     map[string]*catalog.Source
	byFirstLine map[string][]*catalog.Source
	changed     map[string]bool // sources to commit
	unsettled   map[string]bool // sources with rows that are not in files yet
}

// reset starts over from committed positions.
func (l *ledger) reset(committed map[string]catalog.Source) {
	*l = ledger{
		committed: committed, sources: map[string]*catalog.Source{}, byFirstLine: map[string][]*catalog.Source{},
		changed: map[string]bool{}, unsettled: map[string]bool{},
	}
	for _, id := range slices.Sorted(maps.Keys(committed)) {
		l.index(detached(committed[id]))
	}
}

// detached returns a copy of a source that shares nothing with it.
func detached(s catalog.Source) *catalog.Source {
	s.Paths, s.Marks, s.Archives = slices.Clone(s.Paths), slices.Clone(s.Marks), slices.Clone(s.Archives)
	return &s
}

// index makes a source findable by its ID and its first line.
func (l *ledger) index(s *catalog.Source) {
	l.sources[s.ID] = s
	if !slices.Contains(l.byFirstLine[s.FirstLine], s) {
		l.byFirstLine[s.FirstLine] = append(l.byFirstLine[s.FirstLine], s)
	}
}

// beginningWith lists the sources that have text and the given first line.
func (l *ledger) beginningWith(firstLine string) (found []*catalog.Source) {
	for _, s := range l.byFirstLine[firstLine] {
		if l.sources[s.ID] == s && s.FirstLine == firstLine && s.Offset > 0 {
			found = append(found, s)
		}
	}
	return found
}

// changes lists the sources to commit.
func (l *ledger) changes() (sources []catalog.Source) {
	for _, id := range slices.Sorted(maps.Keys(l.changed)) {
		sources = append(sources, *detached(*l.sources[id]))
	}
	return sources
}

func (l *ledger) isAnyUnsettled(sources []*catalog.Source) bool {
	return slices.ContainsFunc(sources, func(s *catalog.Source) bool { return l.unsettled[s.ID] })
}
