package collector

import (
	"context"
	"errors"
	"fmt"
	"time"

	"logpond/catalog"
	"logpond/tables"
)

// Receiver is another Logpond, which commits for a collector that forwards.
// The JSON of the types in this file is the protocol between the two.
type Receiver interface {
	Look(ctx context.Context, table string, l Lookup) (Positions, error)
	FindHolder(ctx context.Context, table string, q CopyQuestion) (CopyAnswer, error)
	// Ship returns once the shipment's marker has committed, and calls progress
	// while that is drawing nearer. Sending a shipment twice repeats nothing.
	Ship(ctx context.Context, table string, s *Shipment, progress func()) (Receipt, error)
}

var (
	// ErrOutdated is a receiver's answer to a sender whose positions or definition are not the table's.
	ErrOutdated = fmt.Errorf("%w since the sender looked", catalog.ErrConflict)
	// ErrMalformed is its answer to what no collector would send.
	ErrMalformed = errors.New("it is not what a collector sends")
	// ErrUnreadable is for a shipment that would replace a row in a file that is damaged or gone.
	ErrUnreadable = errors.New("a sender's last record has grown, and its row cannot be replaced")
)

// Lookup asks for the positions that a machine last moved, and those of a host. Either may be empty.
type Lookup struct {
	Machine string `json:"machine,omitempty"`
	Host    string `json:"host,omitempty"`
	// Retired, if set, asks for the retired positions with this first line instead of the live ones.
	Retired *string `json:"retired,omitempty"`
}

// Positions answers a Lookup.
type Positions struct {
	Definition tables.Definition `json:"definition"`
	Edition    string            `json:"edition"` // tells that definition from others
	Sources    []catalog.Source  `json:"sources"`
	HasRetired bool              `json:"hasRetired"`
}

// Shipment is raw text, and the positions that it takes its sources to.
type Shipment struct {
	Edition string           `json:"edition"`
	Zone    MachineZone      `json:"zone"`
	Frames  []Frame          `json:"frames"`
	Sources []catalog.Source `json:"sources"`
	// Seen has the committed positions of those sources, and of any that may be the same files.
	Seen map[string]Position `json:"seen"`
	// Hurry says that the sender has more to do, so the commit should not wait for company.
	Hurry bool `json:"hurry,omitempty"`
}

// Position is a source's Offset and Open.
type Position [2]int64

func positionOf(s *catalog.Source) Position { return Position{s.Offset, s.Open} }
func (p Position) offset() int64            { return p[0] }
func (p Position) open() int64              { return p[1] }

// Frame is a byte range of one source.
type Frame struct {
	Origin
	Offset int64 `json:"offset"`
	// Cut takes out the source's rows from Offset on. Such a frame has no text.
	Cut bool `json:"cut,omitempty"`
	// Chunks each hold whole records, except where these two say so of the frame's ends.
	Chunks        [][]byte `json:"-"`
	StartsMidLine bool     `json:"startsMidLine,omitempty"`
	EndsMidLine   bool     `json:"endsMidLine,omitempty"`
}

// Origin is a tables.Origin on its way to another machine.
type Origin struct {
	Source      string `json:"source"`
	File        string `json:"file,omitempty"`
	Host        string `json:"host,omitempty"`
	HostIsFixed bool   `json:"hostIsFixed,omitempty"`
	Timezone    string `json:"timezone,omitempty"`
	Year        int    `json:"year,omitempty"`
	Written     int64  `json:"written,omitempty"` // in microseconds
	IsUnicode   bool   `json:"isUnicode,omitempty"`
}

func packOrigin(o tables.Origin) Origin {
	return Origin{o.Source, o.File, o.Host, o.HostIsFixed, o.Timezone, o.Year, o.Written.UnixMicro(), o.IsUnicode}
}

func (o Origin) unpack(zone *time.Location) tables.Origin {
	return tables.Origin{
		Source: o.Source, File: o.File, Host: o.Host, HostIsFixed: o.HostIsFixed,
		Zone: zone, Timezone: o.Timezone, Year: o.Year, Written: time.UnixMicro(o.Written), IsUnicode: o.IsUnicode,
	}
}

// Receipt says that a shipment is committed, and what only parsing it could tell.
type Receipt struct {
	Rows      int64            `json:"rows"`
	Flagged   int64            `json:"flagged"`
	Flags     map[string]int64 `json:"flags,omitempty"`
	LastTimes map[string]int64 `json:"lastTimes"` // by source
}

// CopyQuestion asks which of some sources, if any, has a file's last lines among its rows.
type CopyQuestion struct {
	Edition   string      `json:"edition"`
	Zone      MachineZone `json:"zone"`
	FirstLine string      `json:"firstLine"`
	Sources   []string    `json:"sources"`
	Origin    Origin      `json:"origin"`
	Start     int64       `json:"start"`
	Text      []byte      `json:"text"`
}

// CopyAnswer is undecided if the table has no rows of that part of the sources.
type CopyAnswer struct {
	Holder  string `json:"holder,omitempty"`
	Decided bool   `json:"decided"`
}
