package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"
	awss3 "github.com/aws/aws-sdk-go-v2/service/s3"

	"logpond/store"
	"logpond/store/internal/backend"
)

const (
	// headSize is fetched by Open: about what can be sent in the time that a request takes.
	headSize = 256 << 10
	// A request asks for rangeGrowth times what was read since the last seek, and at
	// least leastRange. A long read thus takes few requests, and a short one wastes little.
	leastRange, rangeGrowth = 64 << 10, 32
)

// file reads the version of an object that was there when it was opened. After
// a failure it resumes at the same offset.
type file struct {
	ctx    context.Context
	store  *Store
	name   string
	key    string
	entry  store.Entry
	etag   string
	head   []byte
	offset int64
	sought int64 // where the present run of reads began
	closed bool

	// The latest request's body has the bytes from next to end, unless it is nil.
	body      io.ReadCloser
	next, end int64
}

// Open implements store.Store. Reads fail once ctx ends. A folder counts as missing.
func (s *Store) Open(ctx context.Context, name string) (store.File, error) {
	f := &file{ctx: ctx, store: s, name: name}
	err := s.run("open", name, backend.CheckName, func(key string) error {
		if f.key = key; name == "." {
			return syscall.EISDIR
		}
		return s.retry(ctx, f.fetchHead)
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

func (f *file) fetchHead() error {
	answer, err := f.get(byteRange(0, headSize))
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable { // it is empty
		answer, err = f.get(nil)
	}
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	_, size, err := extentOf(answer)
	if err != nil {
		return err
	}
	f.entry = store.Entry{Name: path.Base(f.name), Size: size, ModTime: aws.ToTime(answer.LastModified)}
	f.etag, f.head = aws.ToString(answer.ETag), make([]byte, min(size, headSize))
	return fill(f.head, answer.Body)
}

func (f *file) get(part *string) (*awss3.GetObjectOutput, error) {
	return f.store.client.GetObject(f.ctx, &awss3.GetObjectInput{Bucket: &f.store.bucket, Key: &f.key, Range: part})
}

func byteRange(start, end int64) *string {
	return aws.String(fmt.Sprintf("bytes=%d-%d", start, end-1))
}

// extentOf returns where in the object an answer begins, and the object's size.
func extentOf(answer *awss3.GetObjectOutput) (start, size int64, err error) {
	if answer.ContentRange == nil && answer.ETag == nil { // as with a gateway's own page
		return 0, 0, errNotS3
	}
	if answer.ContentRange == nil && answer.ContentLength != nil {
		return 0, *answer.ContentLength, nil
	}
	if _, err := fmt.Sscanf(aws.ToString(answer.ContentRange), "bytes %d-%d/%d", &start, new(int64), &size); err != nil || size < 0 {
		return 0, 0, errNotS3
	}
	return start, size, nil
}

// fill reads bytes that are due, so that any end is unexpected.
func fill(p []byte, body io.Reader) error {
	_, err := io.ReadFull(body, p)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (f *file) Entry() store.Entry { return f.entry }

func (f *file) Read(p []byte) (n int, err error) {
	switch {
	case f.closed:
		return 0, f.store.describe("read", f.name, fs.ErrClosed)
	case len(p) == 0:
		return 0, nil
	case f.offset >= f.entry.Size:
		return 0, io.EOF
	case f.offset < int64(len(f.head)):
		n = copy(p, f.head[f.offset:])
	default:
		// The usual read has its bytes waiting, and is spared the cost of setting up retries.
		if n = f.readWaiting(p); n == 0 {
			err = f.store.retry(f.ctx, func() (err error) { n, err = f.readAnew(p); return err })
		}
	}
	f.offset += int64(n)
	return n, f.store.describe("read", f.name, err)
}

// readWaiting reads from the latest request if that has the offset close ahead.
// After a failure it has nothing, and a new request finds out why.
func (f *file) readWaiting(p []byte) (n int) {
	gap := f.offset - f.next
	if f.body == nil || gap < 0 || gap > headSize || f.offset >= f.end {
		return 0
	}
	skipped, err := io.CopyN(io.Discard, f.body, gap)
	if err == nil {
		n, err = f.body.Read(p[:min(int64(len(p)), f.end-f.offset)])
	}
	if f.next += skipped + int64(n); err != nil {
		f.hangUp()
	}
	return n
}

// readAnew reads the first bytes of a new request. What a later failure cuts short thus gets a fresh run of retries.
func (f *file) readAnew(p []byte) (int, error) {
	f.hangUp()
	length := max(leastRange, int64(len(p)), rangeGrowth*(f.offset-f.sought))
	end := min(f.offset+length, f.entry.Size)
	answer, err := f.get(byteRange(f.offset, end))
	if statusOf(err) == http.StatusRequestedRangeNotSatisfiable {
		return 0, store.ErrReplaced
	} else if err != nil {
		return 0, err
	}
	start, size, err := extentOf(answer)
	switch {
	case err != nil:
	case aws.ToString(answer.ETag) != f.etag || size != f.entry.Size:
		err = store.ErrReplaced
	case start != f.offset:
		err = errNotS3
	default:
		p = p[:min(int64(len(p)), end-start, 4<<10)]
		err = fill(p, answer.Body)
	}
	if err != nil {
		answer.Body.Close()
		return 0, err
	}
	f.body, f.next, f.end = answer.Body, start+int64(len(p)), end
	return len(p), nil
}

// hangUp ends the latest request. Reading a short rest keeps the connection for the next.
func (f *file) hangUp() {
	if f.body == nil {
		return
	}
	if f.end-f.next <= leastRange {
		_, _ = io.CopyN(io.Discard, f.body, leastRange+1)
	}
	f.body.Close()
	f.body = nil
}

func (f *file) Seek(offset int64, whence int) (int64, error) {
	offset, err := backend.SeekTarget(f.offset, f.entry.Size, offset, whence)
	if offset != f.offset {
		f.offset, f.sought = offset, offset
	}
	return offset, f.store.describe("seek in", f.name, err)
}

func (f *file) Close() error {
	f.closed = true
	f.hangUp()
	return nil
}
