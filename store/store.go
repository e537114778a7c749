// Package store is the file system under a warehouse. It guarantees that a
// write which returned nil is durable, and that PutIfAbsent has exactly one
// winner: the two facts that the catalog's commits rest on.
package store

import (
	"context"
	"errors"
	"io"
	"time"
)

// ErrAway is wrapped by an error that may pass with no change to the settings,
// if the store can tell.
var ErrAway = errors.New("the store is away")

// ErrReplaced is wrapped by the error of a Read, in a store that keeps only a file's latest content.
var ErrReplaced = errors.New("the object was replaced while it was being read")

// Store holds files under one root. Names are slash-separated, relative to the
// root, and valid for fs.ValidPath. Writes create missing folders. A Store is
// safe for concurrent use.
type Store interface {
	// Put writes a file under a name that only the caller uses. Until it
	// returns, readers may see the file in part. Once it succeeds, data may be reused.
	Put(ctx context.Context, name string, data []byte) error
	// PutIfAbsent makes the file appear whole, or fails with fs.ErrExist. After
	// any error, fs.ErrExist included, the caller's own write may have been the
	// one that landed: reading the file back settles it.
	PutIfAbsent(ctx context.Context, name string, data []byte) error
	// Replace swaps the file's content atomically, creating it if needed.
	Replace(ctx context.Context, name string, data []byte) error
	// Open fails with fs.ErrNotExist if there is no such file.
	Open(ctx context.Context, name string) (File, error)
	// List returns a folder's entries sorted by name, and none if it is missing.
	// The root is ".".
	List(ctx context.Context, dir string) ([]Entry, error)
	// Delete removes a file or an empty folder. A missing one is not an error.
	Delete(ctx context.Context, name string) error
	// Location is the absolute path or URL of a name.
	Location(name string) string
	Close() error
}

// Flat is a Store whose folders are only the beginnings of names, and whose every
// request is slow. Open takes a folder for a missing file, and Delete leaves one alone.
type Flat interface {
	Store
	// ListBelow returns the files at any depth in a folder, named and sorted by
	// their paths in it, from the first whose path sorts later than after.
	ListBelow(ctx context.Context, dir, after string) ([]Entry, error)
}

// File is an open file, for use by one goroutine.
type File interface {
	io.ReadSeekCloser
	// Entry describes the file as it was when opened.
	Entry() Entry
}

// Entry describes a file or folder.
type Entry struct {
	Name    string // the last element of its path
	Size    int64
	ModTime time.Time
	IsDir   bool
	// IsSpecial marks a pipe, socket or device, which could block whoever opens it.
	IsSpecial bool
	IsLink    bool // the rest describes its target
}

// ReadFile returns a file's whole content, starting over if it is replaced meanwhile.
func ReadFile(ctx context.Context, s Store, name string) ([]byte, error) {
	const mostReplacements = 10 // a faulty server may name a new version in each answer
	for replacements := 0; ; replacements++ {
		f, err := s.Open(ctx, name)
		if err != nil {
			return nil, err
		}
		data := make([]byte, f.Entry().Size)
		_, err = io.ReadFull(f, data)
		_ = f.Close() // only read from
		if !errors.Is(err, ErrReplaced) || replacements == mostReplacements {
			return data, err
		}
	}
}
