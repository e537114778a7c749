package hdfs

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"
	"syscall"

	"logpond/store"
	"logpond/store/internal/backend"
)

// List implements store.Store.
func (s *Store) List(ctx context.Context, dir string) ([]store.Entry, error) {
	var children []fs.FileInfo
	err := s.run("list", dir, backend.CheckName, func(folder string) error {
		return s.withClient(ctx, func(c *client) (err error) {
			children, err = c.children(folder)
			return c.confirmRead(err)
		})
	})
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	entries := make([]store.Entry, len(children))
	for i, child := range children {
		entries[i] = backend.EntryOf(child)
	}
	// The NameNode compares signed bytes, which puts accents before ASCII.
	slices.SortFunc(entries, func(a, b store.Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, nil
}

func (c *client) children(folder string) ([]fs.FileInfo, error) {
	reader, err := c.Open(folder)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if !reader.Stat().IsDir() {
		return nil, syscall.ENOTDIR
	}
	return reader.Readdir(0)
}
