package collector

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"
	"time"

	"logpond/tables"
)

// MachineZone is a sender's time zone, in which the receiver reads times that nothing else places.
type MachineZone struct {
	Name  string `json:"name,omitempty"`
	Rules []byte `json:"rules,omitempty"` // a TZif file, since /etc/localtime need not have a name
}

var ownZone = sync.OnceValues(func() (MachineZone, error) {
	name := time.Local.String()
	if name == "Local" {
		name = "/etc/localtime"
	}
	if !filepath.IsAbs(name) {
		return MachineZone{Name: name}, nil
	}
	rules, err := os.ReadFile(name)
	return MachineZone{Rules: rules}, err
})

// senderZones finds the zones of a sender's origins.
type senderZones struct {
	machine MachineZone
	table   string
	loaded  map[string]*time.Location
}

func newSenderZones(machine MachineZone, table *tables.Table) senderZones {
	return senderZones{machine, table.Definition.Timezone, map[string]*time.Location{}}
}

func (z senderZones) of(o Origin) (zone *time.Location, err error) {
	name := cmp.Or(o.Timezone, z.table)
	if zone = z.loaded[name]; zone != nil {
		return zone, nil
	}
	if zone, err = tables.LoadZone(name); zone == time.Local {
		zone, err = z.machine.load()
	}
	z.loaded[name] = zone
	return zone, err
}

func (m MachineZone) load() (*time.Location, error) {
	if m.Rules == nil {
		return time.LoadLocation(m.Name)
	}
	return time.LoadLocationFromTZData("the sender's zone", m.Rules)
}
