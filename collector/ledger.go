package collector

import (
	"iter"
	"maps"
	"slices"

	"logpond/catalog"
)

// ledger is the read positions as they will be after the next commit. A table can
// have very many, so it copies the committed ones only as they are asked for.
type ledger struct {
	committed   map[string]catalog.Source  // never changed, only replaced
	sources     map[string]*catalog.Source // nil for one that was dropped
	hasAll      bool                       // of the committed ones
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
}

// source returns nil for an unknown ID.
func (l *ledger) source(id string) *catalog.Source {
	s, isKnown := l.sources[id]
	if committed, isCommitted := l.committed[id]; !isKnown && isCommitted {
		s = detached(committed)
		l.sources[id] = s
	}
	return s
}

// all yields every source, with its ID.
func (l *ledger) all() iter.Seq2[string, *catalog.Source] {
	l.indexCommitted()
	return func(yield func(string, *catalog.Source) bool) {
		for id, s := range l.sources {
			if s != nil && !yield(id, s) {
				return
			}
		}
	}
}

// indexCommitted puts the committed sources ahead of the new ones, whenever it is first called.
func (l *ledger) indexCommitted() {
	if l.hasAll {
		return
	}
	later := l.byFirstLine
	l.hasAll, l.byFirstLine = true, map[string][]*catalog.Source{}
	for _, id := range slices.Sorted(maps.Keys(l.committed)) {
		if s := l.source(id); s != nil {
			l.byFirstLine[s.FirstLine] = append(l.byFirstLine[s.FirstLine], s)
		}
	}
	for firstLine, sources := range later {
		for _, s := range sources {
			l.list(firstLine, s)
		}
	}
}

func (l *ledger) drop(id string) {
	l.sources[id] = nil
	delete(l.changed, id)
}

// detached returns a copy of a source that shares nothing with it.
func detached(s catalog.Source) *catalog.Source {
	s.Paths, s.Marks, s.Archives = slices.Clone(s.Paths), slices.Clone(s.Marks), slices.Clone(s.Archives)
	return &s
}

// index makes a source findable by its ID and its first line.
func (l *ledger) index(s *catalog.Source) {
	l.sources[s.ID] = s
	l.list(s.FirstLine, s)
}

func (l *ledger) list(firstLine string, s *catalog.Source) {
	if !slices.Contains(l.byFirstLine[firstLine], s) {
		l.byFirstLine[firstLine] = append(l.byFirstLine[firstLine], s)
	}
}

// beginningWith lists the sources that have text and the given first line.
func (l *ledger) beginningWith(firstLine string) (found []*catalog.Source) {
	l.indexCommitted()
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
