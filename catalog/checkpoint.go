package catalog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"logpond/store"
)

// checkpointEvery bounds the markers that opening a small table reads.
const checkpointEvery = 20

// A checkpoint costs as much as its table is large. So a large table whose markers
// come fast spaces them out, doubling the gap until they are checkpointPause apart.
const (
	checkpointPause = 10 * time.Second
	widestGap       = 8 * checkpointEvery
	// entriesPerMarker is how many files and positions a table needs for each marker of a wider gap.
	entriesPerMarker = 250
)

// checkpointIfDue notes a skipped checkpoint, so that readers know how far the run of markers must at least go.
func (c *Catalog) checkpointIfDue(ctx context.Context, s *Snapshot) error {
	if c.isCheckpointDue(ctx, s) {
		return c.writeCheckpoint(ctx, s)
	} else if s.Version%checkpointEvery == 0 {
		return c.store.Replace(ctx, skippedName(s.Table), fmt.Appendf(nil, `{"version":%d}`, s.Version))
	}
	return nil
}

// isCheckpointDue holds early after large markers, which are slow to read.
func (c *Catalog) isCheckpointDue(ctx context.Context, s *Snapshot) bool {
	if isEarly := len(s.timeline.changes) > mostChanges; isEarly || s.Version%checkpointEvery != 0 {
		return isEarly
	}
	allowed := int64(min(widestGap, (len(s.Files)+len(s.Sources))/entriesPerMarker))
	for gap := int64(checkpointEvery); 2*gap <= allowed; gap *= 2 {
		if s.Version%(2*gap) != 0 { // the marker a gap ago had a better claim
			written, err := c.modTime(ctx, markerName(s.Table, s.Version-gap))
			return err != nil || c.Now().Sub(written) >= checkpointPause
		}
	}
	return true
}

func lastCheckpointName(table string) string { return logFolder(table) + "/_last_checkpoint" }

func stateFolder(table string) string { return table + "/_logpond" }

func skippedName(table string) string { return stateFolder(table) + "/skipped" }

func stateName(table string, version int64) string {
	return fmt.Sprintf("%s/%020d.state", stateFolder(table), version)
}

func checkpointName(table string, version int64) string {
	return fmt.Sprintf("%s/%020d.checkpoint.parquet", logFolder(table), version)
}

type lastCheckpoint struct {
	Version int64 `json:"version"`
	Size    int   `json:"size"` // its rows
}

// writeCheckpoint saves a snapshot twice: as a state, which Logpond reads, and
// as a Delta checkpoint, which has no place for read positions. Nobody else may
// have the snapshot yet.
func (c *Catalog) writeCheckpoint(ctx context.Context, s *Snapshot) error {
	if err := c.trimTombstones(ctx, s); err != nil {
		return err
	}
	if err := s.timeline.settle(); err != nil {
		return err
	}
	stateData, stateErr := s.encodeState()
	checkpointData, rows, checkpointErr := s.encodeDeltaCheckpoint()
	pointer, pointerErr := json.Marshal(lastCheckpoint{s.Version, rows})
	if err := errors.Join(stateErr, checkpointErr, pointerErr); err != nil {
		return err
	}
	if err := c.store.Replace(ctx, stateName(s.Table, s.Version), stateData); err != nil {
		return err
	}
	if err := c.store.Replace(ctx, checkpointName(s.Table, s.Version), checkpointData); err != nil {
		return err
	}
	// A pointer that went back could name a checkpoint whose later markers are gone.
	if named, err := c.lastCheckpointVersion(ctx, s.Table); err != nil || named > s.Version || c.isStale(s, s.readAt) {
		return err
	}
	return c.store.Replace(ctx, lastCheckpointName(s.Table), pointer)
}

// lastCheckpointVersion returns -1 if no checkpoint is named. A damaged pointer
// names none, and the next checkpoint mends it.
func (c *Catalog) lastCheckpointVersion(ctx context.Context, table string) (int64, error) {
	return c.readPointer(ctx, lastCheckpointName(table))
}

func (c *Catalog) readPointer(ctx context.Context, name string) (int64, error) {
	data, err := store.ReadFile(ctx, c.store, name)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	pointer := lastCheckpoint{Version: -1}
	_ = json.NewDecoder(bytes.NewReader(data)).Decode(&pointer)
	return pointer.Version, nil
}

// readCheckpoint returns the table as of its last checkpoint, or as it was
// before its first marker.
func (c *Catalog) readCheckpoint(ctx context.Context, table string, trustPointer bool, d depth) (*Snapshot, error) {
	version, err := c.lastCheckpointVersion(ctx, table)
	if err != nil {
		return nil, err
	}
	if version >= 0 && trustPointer {
		if s, err := c.readState(ctx, table, version, d); !errors.Is(err, fs.ErrNotExist) {
			return s, err
		}
	}
	// The pointer is lost, or names a checkpoint that another Delta program wrote.
	entries, err := c.store.List(ctx, stateFolder(table))
	if err != nil {
		return nil, err
	}
	for _, entry := range slices.Backward(entries) {
		if version, err := strconv.ParseInt(strings.TrimSuffix(entry.Name, ".state"), 10, 64); err == nil {
			s, err := c.readState(ctx, table, version, d)
			if errors.Is(err, fs.ErrNotExist) && !entry.IsLink { // it has just been superseded
				return c.readCheckpoint(ctx, table, false, d)
			}
			return s, err
		}
	}
	return d.empty(table), nil
}
