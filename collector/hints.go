package collector

import (
	"slices"

	"logpond/catalog"
)

// mostHints bounds the paths and archive hashes that a source remembers.
const mostHints = 8

func (f *fileLoad) rememberPath(s *catalog.Source) {
	if s.Machine != f.Machine {
		s.Machine, s.Paths = f.Machine, nil
	}
	f.remember(s, &s.Paths, f.origin.File)
}

func (f *fileLoad) rememberArchive(s *catalog.Source) { f.remember(s, &s.Archives, f.archive) }

func (f *fileLoad) remember(s *catalog.Source, hints *[]string, hint string) {
	if hint != "" && !slices.Contains(*hints, hint) {
		if *hints = append(*hints, hint); len(*hints) > mostHints {
			*hints = slices.Delete(*hints, 1, 2) // the first path says where a file began
		}
		f.ledger.changed[s.ID] = true
	}
}
