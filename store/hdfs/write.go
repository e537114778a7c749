package hdfs

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"slices"
	"syscall"

	gohdfs "github.com/colinmarc/hdfs/v2"

	"logpond/store"
	"logpond/store/internal/backend"
)

// packetSize is the library's. Given more at once, it first copies all of it.
const packetSize = 64 << 10

// Put implements store.Store.
func (s *Store) Put(ctx context.Context, name string, data []byte) error {
	return s.run("write", name, backend.CheckFileName, func(file string) error {
		return s.writeFile(ctx, file, data)
	})
}

// PutIfAbsent implements store.Store with a rename that does not overwrite.
func (s *Store) PutIfAbsent(ctx context.Context, name string, data []byte) error {
	return s.run("write", name, backend.CheckFileName, func(file string) error {
		replyLost, err := s.publish(ctx, file, data, false)
		if !replyLost {
			return err
		}
		// Exactly one writer may be told that it won, so make sure.
		stored, err := store.ReadFile(ctx, s, name)
		if err == nil && !bytes.Equal(stored, data) {
			return fs.ErrExist
		}
		return simplify(err)
	})
}

// Replace implements store.Store.
func (s *Store) Replace(ctx context.Context, name string, data []byte) error {
	return s.run("replace", name, backend.CheckFileName, func(file string) error {
		_, err := s.publish(ctx, file, data, true)
		return err
	})
}

// Delete implements store.Store.
func (s *Store) Delete(ctx context.Context, name string) error {
	return s.run("delete", name, backend.CheckFileName, func(file string) error {
		return s.remove(ctx, file)
	})
}

func (s *Store) remove(ctx context.Context, file string) error {
	return s.withClient(ctx, func(c *client) error {
		if err := c.Remove(file); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return c.confirmRead(nil)
	})
}

// publish writes data to a temporary file and renames it. replyLost reports
// that a retry found the temporary file gone: an attempt that seemed to fail
// has moved it.
func (s *Store) publish(ctx context.Context, file string, data []byte, overwrite bool) (replyLost bool, err error) {
	temp := backend.TempBeside(file)
	if err := s.writeFile(ctx, temp, data); err != nil {
		return false, err
	}
	attempts := 0
	err = s.withClient(ctx, func(c *client) error {
		attempts++
		return c.rename(temp, file, overwrite)
	})
	if attempts > 1 && errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	// Losing a race is routine, so tidying up after it rides out a failover too.
	if errors.Is(err, fs.ErrExist) && s.remove(ctx, temp) == nil {
		return false, err
	}
	if err != nil {
		s.discard(ctx, temp)
	}
	return false, err
}

// writeFile writes a durable file. Every attempt starts it afresh.
func (s *Store) writeFile(ctx context.Context, file string, data []byte) error {
	created := false
	err := s.withClient(ctx, func(c *client) error {
		w, err := s.create(c, file)
		if err != nil {
			return err
		}
		created = true
		if s.needsGroup(path.Dir(file)) {
			if err := s.setGroup(c, file); err != nil {
				return err
			}
		}
		if err := s.send(w, data); err != nil {
			return err
		}
		// The NameNode closes a file only once a DataNode has reported its last block.
		return retry(ctx, s.limits.stall, gohdfs.IsErrReplicating, w.Close)
	})
	if err != nil && created {
		s.discard(ctx, file)
	}
	return err
}

// create starts an empty file, expecting the usual case and repairing the others.
func (s *Store) create(c *client, file string) (*gohdfs.FileWriter, error) {
	attempt := func() (*gohdfs.FileWriter, error) {
		if err := s.ensureFolder(c, path.Dir(file)); err != nil {
			return nil, err
		}
		return c.CreateFile(file, s.defaults.Replication, s.defaults.BlockSize, s.access.FileMode())
	}
	w, err := attempt()
	switch {
	case errors.Is(err, fs.ErrNotExist):
		s.forgetFolders()
	case errors.Is(err, fs.ErrExist):
		if err := removeLeftover(c, file); err != nil {
			return nil, err
		}
	default:
		return w, err
	}
	return attempt()
}

// removeLeftover removes what an earlier attempt wrote, and that attempt's lease with it.
func removeLeftover(c *client, file string) error {
	info, err := c.Stat(file)
	if err != nil {
		return err
	}
	if info.IsDir() {
		return syscall.EISDIR
	}
	return c.Remove(file)
}

// send writes data to the DataNodes and has them sync it. Close alone would
// leave it in their page cache, and Sync covers only the current block. Empty
// data causes no Write, after which the file could never be closed.
func (s *Store) send(w *gohdfs.FileWriter, data []byte) error {
	for block := range slices.Chunk(data, int(s.defaults.BlockSize)) {
		for packet := range slices.Chunk(block, packetSize) {
			if _, err := w.Write(packet); err != nil {
				return err
			}
		}
		if err := w.Sync(); err != nil {
			return err
		}
	}
	return nil
}

// discard tries briefly to remove a file, even if ctx has ended. No marker
// names the file, so failing to only wastes space.
func (s *Store) discard(ctx context.Context, file string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.limits.cleanup)
	defer cancel()
	_ = s.pool.use(ctx, func(c *client) error { return c.Remove(file) })
}
