package catalog

import (
	"slices"
	"time"
)

// Source is a log file's read position, and the evidence by which the file is
// known again under any name. Offsets count decompressed bytes.
type Source struct {
	ID      string   `json:"id"`
	Host    string   `json:"host"`
	Machine string   `json:"machine"` // that read it
	Paths   []string `json:"paths"`   // where that machine found it, the latest last

	// Offset is where the stored records end. The last of them, from Open on, may
	// be unfinished; if it cannot be, Open equals Offset.
	Offset int64 `json:"offset"`
	Open   int64 `json:"open"`
	// LastTime is that record's time in microseconds, for lines with none of their own.
	LastTime int64 `json:"lastTime,string"`
	// Timezone and Year are set if they were given for this file.
	Timezone string `json:"timezone,omitempty"`
	Year     int    `json:"year,omitempty"`

	// Erased is for Snapshot.ErasedTo.
	Erased int64 `json:"erased,omitempty"`

	FirstLine string `json:"firstLine,omitempty"` // its hash, once it is complete
	Marks     []Mark `json:"marks"`               // in order, ending at Offset
	// Archives are hashes of compressed files whose content is all stored, which
	// spare decompressing them again.
	Archives  []string  `json:"archives,omitempty"`
	Committed time.Time `json:"committed"`
}

// Mark is a hash of the bytes that lead up to an offset.
type Mark struct {
	At   int64  `json:"at"`
	Hash string `json:"hash"`
}

// Path is where the source was last found. It is empty for network input.
func (s *Source) Path() string {
	if len(s.Paths) == 0 {
		return ""
	}
	return s.Paths[len(s.Paths)-1]
}

// WasAt reports whether a machine has read the source at a path.
func (s *Source) WasAt(machine, path string) bool {
	return s.Machine == machine && slices.Contains(s.Paths, path)
}

// sameRows reports whether two states of a source cover the same rows.
func (s Source) sameRows(other Source) bool {
	return s.ID == other.ID && s.Offset == other.Offset && s.Open == other.Open
}

// MayBe reports whether two sources could turn out to be the same file.
func (s *Source) MayBe(other *Source) bool {
	if s.Host != other.Host && !slices.ContainsFunc(s.Paths, func(path string) bool { return other.WasAt(s.Machine, path) }) {
		return false
	}
	if s.FirstLine != "" && other.FirstLine != "" && s.FirstLine != other.FirstLine {
		return false
	}
	return !slices.ContainsFunc(s.Marks, func(own Mark) bool {
		return slices.ContainsFunc(other.Marks, func(m Mark) bool { return m.At == own.At && m.Hash != own.Hash })
	})
}
