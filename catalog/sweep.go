package catalog

import (
	"context"
	"fmt"
	"path"
	"slices"

	"logpond/store"
)

// sweep deletes the files that no marker has named for the grace period, and
// returns the table as it then is.
func (c *cleaning) sweep(ctx context.Context, s *Snapshot) (*Snapshot, error) {
	var old, folders []store.Entry // by their paths in the table's folder
	if _, err := c.walk(ctx, s, "", 0, &old, &folders); err != nil {
		return nil, err
	}
	if err := c.listOldRetired(ctx, s, &old); err != nil {
		return nil, err
	}
	old, err := c.unused(ctx, s, old)
	if err != nil {
		return nil, err
	}
	if len(old) > 0 && !c.DryRun {
		// A writer may have stalled just before its marker. With that number
		// taken, it must look at the clock again, and gives its files up.
		if s, err = c.Commit(ctx, s, Change{Operation: "CLEAN UP"}); err != nil {
			return nil, fmt.Errorf("cannot begin the clean-up: %w", err)
		}
		if old, err = c.unused(ctx, s, old); err != nil {
			return nil, err
		}
	}
	emptied := map[string]bool{}
	for _, entry := range old {
		if err := c.delete(ctx, c.table+"/"+entry.Name); err != nil {
			return nil, err
		}
		if c.done.Bytes += entry.Size; ownDataFile.MatchString(path.Base(entry.Name)) {
			c.done.Files++
		}
		emptied[path.Dir(entry.Name)] = true
	}
	for _, folder := range folders {
		// It fails, as it should, on a folder that has something in it.
		if (emptied[folder.Name] || folder.ModTime.Before(c.cutoff)) && c.delete(ctx, c.table+"/"+folder.Name) == nil {
			emptied[path.Dir(folder.Name)] = true
		}
	}
	return s, nil
}

// walk lists, below a folder, the old files that are not in the table and the
// folders with none that is, the deepest first. It reports whether it found one that is.
func (c *cleaning) walk(ctx context.Context, s *Snapshot, folder string, depth int, old, folders *[]store.Entry) (inUse bool, err error) {
	entries, err := c.store.List(ctx, path.Join(c.table, folder))
	flat, isFlat := c.store.(store.Flat)
	for _, entry := range entries {
		name := entry.Name
		entry.Name = path.Join(folder, name)
		switch {
		case s.Files[entry.Name] != nil:
			inUse = true
		case entry.IsLink || entry.IsSpecial:
		case entry.IsDir && isFlat && ownFolders[0].MatchString(name):
			if err := c.walkFlat(ctx, flat, s, name, old); err != nil {
				return false, err
			}
		case entry.IsDir && depth < len(ownFolders) && ownFolders[depth].MatchString(name):
			used, err := c.walk(ctx, s, entry.Name, depth+1, old, folders)
			if err != nil {
				return false, err
			}
			if inUse = inUse || used; !used {
				*folders = append(*folders, entry)
			}
		case !entry.IsDir && depth > 0 && c.isOldDataFile(name, entry):
			*old = append(*old, entry)
		}
	}
	return inUse, err
}

func (c *cleaning) isOldDataFile(name string, entry store.Entry) bool {
	return ownDataFile.MatchString(name) && entry.ModTime.Before(c.cutoff)
}

// listOldRetired adds the files of retired positions that have had a successor for the grace period, or were never committed.
func (c *cleaning) listOldRetired(ctx context.Context, s *Snapshot, old *[]store.Entry) error {
	entries, err := c.store.List(ctx, stateFolder(c.table))
	if slices.ContainsFunc(entries, func(e store.Entry) bool { return e.Name == s.retired.File && !e.ModTime.Before(c.cutoff) }) {
		return err
	}
	for _, entry := range entries {
		if path.Ext(entry.Name) == retiredSuffix && ownStateFile.MatchString(entry.Name) && entry.ModTime.Before(c.cutoff) {
			entry.Name = path.Base(stateFolder(c.table)) + "/" + entry.Name
			*old = append(*old, entry)
		}
	}
	return err
}

// unused leaves out the files that the table has, or had within the grace period.
func (c *cleaning) unused(ctx context.Context, s *Snapshot, files []store.Entry) ([]store.Entry, error) {
	if len(files) == 0 {
		return nil, nil
	}
	removed, err := c.removedSince(ctx, s, c.cutoff)
	return slices.DeleteFunc(files, func(f store.Entry) bool {
		return s.Files[f.Name] != nil || removed[f.Name] || path.Base(f.Name) == s.retired.File
	}), err
}
