package catalog

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/google/uuid"

	"logpond/store"
)

// Every rotated log leaves a position behind. Once enough have not moved for
// retireAfter, they go from the checkpoints to one sorted file, which is read
// only to identify a log that no other position explains.
const (
	retireAfter    = 30 * 24 * time.Hour
	fewestToRetire = 50
	// Every commit takes time for each position, so a table with a fleet's worth retires them sooner.
	manyPositions, retireManyAfter = 5000, 24 * time.Hour
	// A position outlives the last row that retention leaves it by this long.
	outliveRows = 365 * 24 * time.Hour

	retiredSuffix = ".retired"
)

// retirement is what a marker says of the file of retired positions.
type retirement struct {
	File     string   `json:"file"` // in the table's state folder
	Size     int64    `json:"size"`
	Checksum string   `json:"checksum"`
	IDs      []string `json:"ids,omitempty"` // of the sources that have just moved there

	written time.Time
}

func (s *Snapshot) applyRetirement(r retirement) {
	for _, id := range r.IDs {
		delete(s.Sources, id)
	}
	if len(r.IDs) > 0 {
		maps.DeleteFunc(s.erased, func(id string, _ int64) bool { return s.Sources[id].ID == "" })
	}
	s.retired = retirement{File: r.File, Size: r.Size, Checksum: r.Checksum}
}

func (s *Snapshot) retiredName() string { return stateFolder(s.Table) + "/" + s.retired.File }

// A line of the file is the hash of a source's first line, a checksum and the source, between spaces.
func appendRetired(out []byte, source Source) ([]byte, error) {
	encoded, err := json.Marshal(source)
	return fmt.Appendf(out, "%s %s %s\n", source.FirstLine, Checksum(encoded), encoded), err
}

func decodeRetired(line []byte) (source Source, err error) {
	parts := bytes.SplitN(bytes.TrimSuffix(line, []byte("\n")), []byte(" "), 3)
	if len(parts) < 3 || Checksum(parts[2]) != string(parts[1]) || json.Unmarshal(parts[2], &source) != nil || source.FirstLine != string(parts[0]) {
		return source, errors.New("a line is damaged")
	}
	return source, nil
}

// HasRetired reports whether any positions have been retired.
func (s *Snapshot) HasRetired() bool { return s.retired.File != "" }

// Retired returns the retired sources with the given FirstLine that are not in s.Sources again.
func (c *Catalog) Retired(ctx context.Context, s *Snapshot, firstLine string) ([]Source, error) {
	if !s.HasRetired() {
		return nil, nil
	}
	f, err := c.store.Open(ctx, s.retiredName())
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if f.Entry().Size != s.retired.Size {
		return nil, c.unreadable(s.retiredName(), errors.New("it is not of the size that was committed"))
	}
	found, err := searchRetired(f, firstLine)
	if err != nil {
		return nil, c.unreadable(s.retiredName(), err)
	}
	return slices.DeleteFunc(found, func(source Source) bool { return s.Sources[source.ID].ID != "" }), nil
}

func searchRetired(f store.File, firstLine string) (found []Source, err error) {
	const block = 32 << 10
	// scan visits the lines that begin in or after a block, until visit returns false.
	scan := func(at int, visit func(Source) bool) error {
		if _, err := f.Seek(int64(at)*block, io.SeekStart); err != nil {
			return err
		}
		for lines, isWhole := bufio.NewReader(f), at == 0; ; isWhole = true {
			line, err := lines.ReadBytes('\n')
			switch {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil:
				return err
			case !isWhole:
				continue
			}
			if source, err := decodeRetired(line); err != nil || !visit(source) {
				return err
			}
		}
	}
	past := sort.Search(int(f.Entry().Size/block)+1, func(at int) bool {
		isPast := true
		err = errors.Join(err, scan(at, func(s Source) bool { isPast = s.FirstLine >= firstLine; return false }))
		return isPast
	})
	return found, errors.Join(err, scan(max(past-1, 0), func(s Source) bool {
		if s.FirstLine == firstLine {
			found = append(found, s)
		}
		return s.FirstLine <= firstLine
	}))
}

func (c *Catalog) allRetired(ctx context.Context, s *Snapshot) (map[string]Source, error) {
	sources := map[string]Source{}
	if s.retired.File == "" {
		return sources, nil
	}
	data, err := store.ReadFile(ctx, c.store, s.retiredName())
	if err != nil {
		return nil, err
	}
	if Checksum(data) != s.retired.Checksum {
		return nil, c.unreadable(s.retiredName(), errChecksum)
	}
	for line := range bytes.Lines(data) {
		source, err := decodeRetired(line)
		if err != nil {
			return nil, c.unreadable(s.retiredName(), err)
		}
		sources[source.ID] = source
	}
	return sources, nil
}

// idleSources spares each host's newest for the full time, since that shows when the host fell silent.
func (s *Snapshot) idleSources(now time.Time) (ids []string) {
	newest := map[string]time.Time{}
	for _, source := range s.Sources {
		if source.Committed.After(newest[source.Host]) {
			newest[source.Host] = source.Committed
		}
	}
	for id, source := range s.Sources {
		idle := now.Sub(source.Committed)
		if idle > retireAfter || idle > retireManyAfter && len(s.Sources) > manyPositions && source.Committed.Before(newest[source.Host]) {
			ids = append(ids, id)
		}
	}
	return ids
}

// retire moves the positions that have long stood still, if there are enough.
// It counts them, and in a dry run does no more.
func (c *cleaning) retire(ctx context.Context, s *Snapshot) (int, error) {
	now := c.Now()
	r := retirement{File: uuid.NewString() + retiredSuffix, written: now, IDs: s.idleSources(now)}
	if len(r.IDs) < fewestToRetire {
		return 0, nil
	}
	// Earlier files are deleted only while the current one is past its grace, so it must get that old.
	if s.retired.File != "" {
		if written, err := c.modTime(ctx, s.retiredName()); err != nil || !written.Before(c.cutoff) {
			return 0, err
		}
	}
	if slices.Sort(r.IDs); c.DryRun {
		return len(r.IDs), nil
	}
	sources, err := c.allRetired(ctx, s)
	if err != nil {
		return 0, err
	}
	for _, id := range r.IDs {
		sources[id] = s.Sources[id]
	}
	retention := s.Definition.RetentionPeriod()
	isSpent := func(t time.Time) bool { return retention > 0 && t.Before(now.Add(-retention).Add(-outliveRows)) }
	var data []byte
	for _, source := range slices.SortedFunc(maps.Values(sources), func(a, b Source) int { return strings.Compare(a.FirstLine+" "+a.ID, b.FirstLine+" "+b.ID) }) {
		if source.Offset == 0 || isSpent(source.Committed) && isSpent(time.UnixMicro(source.LastTime)) {
			continue
		}
		source.Erased = s.ErasedTo(&source)
		if data, err = appendRetired(data, source); err != nil {
			return 0, err
		}
	}
	r.Size, r.Checksum = int64(len(data)), Checksum(data)
	if err := c.store.Put(ctx, stateFolder(s.Table)+"/"+r.File, data); err != nil {
		return 0, err
	}
	if _, err = c.Commit(ctx, s, Change{Operation: "RETIRE POSITIONS", retire: &r}); errors.Is(err, ErrConflict) {
		return 0, nil // the next clean-up tries again
	}
	return len(r.IDs), err
}

// ErasedTo is the offset before which rows of a source have been deleted or have expired, or 0.
func (s *Snapshot) ErasedTo(source *Source) int64 { return max(source.Erased, s.erased[source.ID]) }
