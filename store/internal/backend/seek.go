package backend

import (
	"io"
	"io/fs"
)

// SeekTarget returns the offset that a Seek leads to from at, in a file of some size.
func SeekTarget(at, size, offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += at
	case io.SeekEnd:
		offset += size
	}
	if offset < 0 {
		return at, fs.ErrInvalid
	}
	return offset, nil
}
