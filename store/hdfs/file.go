package hdfs

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"syscall"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"logpond/store"
	"logpond/store/internal/backend"
)

// file reads up to the size it had when opened. After a failure it reconnects
// and resumes at the same offset.
type file struct {
	ctx    context.Context
	store  *Store
	name   string
	entry  store.Entry
	inode  uint64
	offset int64
	closed bool

	// Both are nil between a failure and the next attempt.
	client *client
	reader *gohdfs.FileReader
}

// Open implements store.Store. Reads fail once ctx ends.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	f := &file{ctx: ctx, store: s, name: name}
	err := s.run("open", name, backend.CheckName, func(string) error {
		return f.withReader(func() error {
			f.entry, f.inode = backend.EntryOf(f.reader.Stat()), inodeOf(f.reader.Stat())
			return nil
		})
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) Entry() store.Entry { return f.entry }

func (f *file) Read(p []byte) (n int, err error) {
	remaining := f.entry.Size - f.offset
	switch {
	case f.closed:
		return 0, f.store.describe("read", f.name, fs.ErrClosed)
	case len(p) == 0:
		return 0, nil
	case remaining <= 0:
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), remaining)]
	err = f.withReader(func() error {
		if inodeOf(f.reader.Stat()) != f.inode || f.reader.Stat().Size() < f.entry.Size {
			return errReplaced
		}
		if _, err := f.reader.Seek(f.offset, io.SeekStart); err != nil {
			return err
		}
		n, err = f.reader.Read(p)
		return err
	})
	if err != nil {
		return 0, f.store.describe("read", f.name, err)
	}
	f.offset += int64(n)
	return n, nil
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	offset, err := backend.SeekTarget(f.offset, f.entry.Size, offset, whence)
	f.offset = offset
	return offset, f.store.describe("seek in", f.name, err)
}

func (f *file) Close() error {
	f.closed = true
	f.disconnect(nil)
	return nil
}

// withReader runs an attempt with f.reader connected, riding out an outage.
func (f *file) withReader(attempt func() error) error {
	return retry(f.ctx, f.store.limits.outage, isTransient, func() error {
		err := f.connect()
		if err == nil {
			err = attempt()
		}
		if err = simplify(err); err != nil {
			f.disconnect(err)
		}
		return err
	})
}

func (f *file) connect() (err error) {
	if f.reader != nil {
		return nil
	}
	if f.client, err = f.store.pool.borrow(f.ctx); err != nil {
		return err
	}
	f.reader, err = f.client.openOneVersion(f.store.path(f.name))
	return f.client.confirmRead(err)
}

func (f *file) disconnect(outcome error) {
	if f.reader != nil {
		f.reader.Close()
	}
	if f.client != nil {
		f.store.pool.giveBack(f.client, outcome)
	}
	f.client, f.reader = nil, nil
}

// openOneVersion returns a reader whose size and blocks belong together. The
// library asks for them separately, by path, and a Replace may come between.
func (c *client) openOneVersion(path string) (*gohdfs.FileReader, error) {
	for {
		reader, err := c.Open(path)
		if err != nil {
			return nil, err
		}
		if reader.Stat().IsDir() {
			return nil, syscall.EISDIR
		}
		if reader.Stat().Size() == 0 {
			return reader, nil
		}
		// An empty read makes it fetch the list of blocks.
		if _, err := reader.Read(nil); err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		current, err := c.Stat(path)
		if err != nil {
			return nil, err
		}
		if inodeOf(current) == inodeOf(reader.Stat()) {
			return reader, nil
		}
	}
}

func inodeOf(info fs.FileInfo) uint64 {
	status, _ := info.Sys().(*gohdfs.FileStatus)
	return status.GetFileId()
}
