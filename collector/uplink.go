package collector

import (
	"context"
	"fmt"
	"time"

	"logpond/catalog"
	"logpond/tables"
)

// viewLifetime bounds how long a sender holds positions that the table has retired.
const viewLifetime = 10 * time.Minute

// Uplink is what a collector that forwards knows of one table. That may be out of
// date, since the receiver checks each shipment against the catalog. It is for
// one Session at a time.
type Uplink struct {
	receiver       Receiver
	table, machine string

	expires    time.Time
	compiled   *tables.Table
	edition    string
	hasRetired bool
	known      map[string]catalog.Source // committed positions; never changed, only replaced
	hosts      map[string]bool           // whose live sources are among them
	recalled   map[hostAndLine]bool      // whose retired ones are
}

type hostAndLine struct{ host, firstLine string }

// NewUplink returns an Uplink that has asked nothing yet.
func NewUplink(receiver Receiver, table, machine string) *Uplink {
	return &Uplink{receiver: receiver, table: table, machine: machine}
}

// Job returns the job with which to begin a session.
func (u *Uplink) Job(ctx context.Context) (Job, error) {
	if time.Now().After(u.expires) {
		if err := u.refresh(ctx); err != nil {
			return Job{}, err
		}
	}
	return Job{Name: u.table, Machine: u.machine, Table: u.compiled, Uplink: u}, nil
}

func (u *Uplink) refresh(ctx context.Context) error {
	found, err := u.receiver.Look(ctx, u.table, Lookup{Machine: u.machine})
	if err != nil {
		return err
	}
	if u.compiled, err = tables.Compile(found.Definition); err != nil {
		return fmt.Errorf("the receiver defines %s in a way that this Logpond does not know, so upgrade it: %w", u.table, err)
	}
	u.expires, u.edition, u.hasRetired = time.Now().Add(viewLifetime), found.Edition, found.HasRetired
	u.known, u.hosts, u.recalled = map[string]catalog.Source{}, map[string]bool{}, map[hostAndLine]bool{}
	for _, s := range found.Sources {
		u.known[s.ID] = s
	}
	return nil
}

// doubt makes the next session ask again, if err is not nil: what failed may have committed.
func (u *Uplink) doubt(err error) error {
	if err != nil {
		u.expires = time.Time{}
	}
	return err
}
