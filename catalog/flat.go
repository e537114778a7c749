package catalog

import (
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"logpond/store"
)

// Each request to a store.Flat takes tens of milliseconds, so there the catalog
// lists what it would otherwise probe for, and makes up to flatRequests at once.
const flatRequests = 10

func (c *Catalog) requestsAtOnce() int {
	if _, isFlat := c.store.(store.Flat); isFlat {
		return flatRequests
	}
	return 1
}

// askEach returns the answer for each item, in order.
func askEach[Item, Answer any](c *Catalog, items []Item, ask func(Item) Answer) []Answer {
	answers := make([]Answer, len(items))
	var asking errgroup.Group
	asking.SetLimit(c.requestsAtOnce())
	for i, item := range items {
		if len(items) == 1 || c.requestsAtOnce() == 1 {
			answers[i] = ask(item)
		} else {
			asking.Go(func() error { answers[i] = ask(item); return nil })
		}
	}
	_ = asking.Wait() // any errors are in the answers
	return answers
}

// advanceByListing is advanceToEnd in a flat store. The listing only says how far the run must at least go.
func (c *Catalog) advanceByListing(ctx context.Context, flat store.Flat, s *Snapshot) (*Snapshot, error) {
	var after string
	if s.Version >= 0 {
		after = path.Base(markerName(s.Table, s.Version))
	}
	entries, err := flat.ListBelow(ctx, logFolder(s.Table), after)
	if err != nil {
		return nil, err
	}
	listed := s.Version
	for _, entry := range entries {
		if m := numberedFile.FindStringSubmatch(entry.Name); m != nil && m[2] == "json" {
			if version, err := strconv.ParseInt(m[1], 10, 63); err == nil {
				listed = version
			}
		}
	}
	if s, err = c.advancePast(ctx, s, listed); err == nil && s.Version < listed {
		return nil, c.missingMarker(s.Table, s.Version+1)
	}
	return s, err
}

// walkFlat is walk below one of a table's top folders, by one listing. No folders are left to delete.
func (c *cleaning) walkFlat(ctx context.Context, flat store.Flat, s *Snapshot, top string, old *[]store.Entry) error {
	entries, err := flat.ListBelow(ctx, path.Join(c.table, top), "")
	for _, entry := range entries {
		entry.Name = top + "/" + entry.Name
		folder, name := path.Split(entry.Name)
		folders := strings.Split(strings.TrimSuffix(folder, "/"), "/")
		isInOwnFolder := len(folders) <= len(ownFolders) && slices.EqualFunc(ownFolders[:len(folders)], folders, (*regexp.Regexp).MatchString)
		if s.Files[entry.Name] == nil && isInOwnFolder && c.isOldDataFile(name, entry) {
			*old = append(*old, entry)
		}
	}
	return err
}
