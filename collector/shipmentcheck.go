package collector

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"logpond/catalog"
	"logpond/tables"
)

const (
	longestName = 16 << 10 // of a host or a path
	mostMarks   = earlyMarks + recentMarks + 64
	farthest    = 1 << 60 // offset, so that sums cannot overflow
	lastYear    = 9999
)

var (
	sourceID = regexp.MustCompile(`^[0-9A-Za-z-]{36,64}$`)
	textHash = regexp.MustCompile(`^[0-9a-f]{16}$`)
)

// isStream reports whether a source is a spool's log, which is known by its ID alone.
func isStream(s *catalog.Source) bool { return s.FirstLine == s.ID }

// check refuses what would leave the catalog with a position that no reader could use,
// store a byte twice, or take out more than a source's last record. It returns each frame's origin.
func (s *Shipment) check(table *tables.Table) ([]tables.Origin, error) {
	ends := map[string]int64{} // how far each source is stored, frame by frame
	for i := range s.Sources {
		source := &s.Sources[i]
		if _, twice := ends[source.ID]; twice || !isSound(source) {
			return nil, fmt.Errorf("source %d has no valid position", i)
		}
		ends[source.ID] = s.Seen[source.ID].offset()
	}
	zones, origins := newSenderZones(s.Zone, table), make([]tables.Origin, len(s.Frames))
	for i, f := range s.Frames {
		end, isListed := ends[f.Source]
		switch {
		case !isListed || f.Offset > farthest:
			return nil, fmt.Errorf("frame %d is of no source in the shipment", i)
		case f.Cut && (f.Offset < s.Seen[f.Source].open() || len(f.Chunks) > 0), !f.Cut && f.Offset < end:
			return nil, fmt.Errorf("frame %d covers bytes that are stored", i)
		case !f.Cut && (f.Host == "" || isTooLong(f.Host, f.File) || !isSoundTime(f.Written, f.Year)):
			return nil, fmt.Errorf("frame %d has no valid host, file or time", i)
		}
		end = f.Offset
		for _, chunk := range f.Chunks {
			if end += int64(len(chunk)); len(chunk) > 2*MaxRecord {
				return nil, fmt.Errorf("frame %d has too long a chunk", i)
			}
		}
		zone, err := zones.of(f.Origin)
		if err != nil {
			return nil, err
		}
		ends[f.Source], origins[i] = end, f.unpack(zone)
	}
	if slices.ContainsFunc(s.Sources, func(to catalog.Source) bool { return to.Offset < ends[to.ID] || to.Open < s.Seen[to.ID].open() }) {
		return nil, errors.New("a position falls short of its text")
	}
	return origins, nil
}

func isSound(s *catalog.Source) bool {
	switch {
	case !sourceID.MatchString(s.ID), s.Open < 0, s.Open > s.Offset, s.Offset > farthest:
		return false
	case len(s.Paths) > mostHints, len(s.Archives) > mostHints, len(s.Marks) > mostMarks:
		return false
	case isTooLong(slices.Concat(s.Paths, s.Archives, []string{s.Host, s.Machine, s.Timezone})...):
		return false
	case s.LastTime != tables.NoTime && !isSoundTime(s.LastTime, s.Year):
		return false
	}
	marked := int64(0)
	for _, m := range s.Marks {
		if m.At <= marked || !textHash.MatchString(m.Hash) {
			return false
		}
		marked = m.At
	}
	return isStream(s) || marked == s.Offset && len(s.Paths) > 0 && (s.FirstLine == "" || textHash.MatchString(s.FirstLine))
}

func isTooLong(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return len(name) > longestName })
}

func isSoundTime(micros int64, year int) bool {
	// An offset from UTC can carry a time just past either end of the years that a log can name.
	own := time.UnixMicro(micros).UTC().Year()
	return own >= -1 && own <= lastYear+1 && year >= 0 && year <= lastYear
}
