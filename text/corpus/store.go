package corpus

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"

	"github.com/edsrzf/mmap-go"

	"github.com/valence-ml/valence/kernels"
)

// A Store holds messages as ids, in mapped temporary files. So a corpus can be
// larger than memory, and still be read in any order.
type Store struct {
	idFile, endFile column
	ids             []int32
	ends            []int64
	messages, total int
}

// column is one temporary file: written, and then mapped.
type column struct {
	file   *os.File
	writer *bufio.Writer
	mapped mmap.MMap
}

const temporaryNames = ".valence-corpus-*.ids"

func (c *column) create(folder string) (err error) {
	if c.file, err = os.CreateTemp(folder, temporaryNames); err != nil {
		return err
	}
	unlinkTemporaries(filepath.Dir(c.file.Name()))
	c.writer = bufio.NewWriterSize(c.file, 1<<20)
	return nil
}

// unlinkTemporaries takes the name from a new file, and from any whose process was killed before it could.
// No process is harmed: an open file outlives its name, and Windows refuses to remove one.
func unlinkTemporaries(folder string) {
	names, _ := fs.Glob(os.DirFS(folder), temporaryNames) // the pattern is well formed
	for _, name := range names {
		_ = os.Remove(filepath.Join(folder, name))
	}
}

func (c *column) seal(size int) (err error) {
	if err = c.writer.Flush(); err == nil && size > 0 {
		c.mapped, err = mmap.Map(c.file, mmap.RDONLY, 0)
	}
	c.writer = nil
	return err
}

func (c *column) close() (err error) {
	if c.mapped != nil {
		err = c.mapped.Unmap()
	}
	if c.file != nil {
		err = errors.Join(err, c.file.Close())
		_ = os.Remove(c.file.Name()) // gone already, except on Windows
	}
	*c = column{}
	return err
}

func newStore(folder string) (*Store, error) {
	s := new(Store)
	if err := errors.Join(s.idFile.create(folder), s.endFile.create(folder)); err != nil {
		return nil, errors.Join(storeFailure(err), s.Close())
	}
	return s, nil
}

func storeFailure(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot keep the tokenised corpus on disk: %w", err)
}

func (s *Store) add(ids []int32) error {
	s.messages, s.total = s.messages+1, s.total+len(ids)
	_, err := s.idFile.writer.Write(kernels.Bytes(ids))
	if err == nil {
		_, err = s.endFile.writer.Write(binary.NativeEndian.AppendUint64(s.endFile.writer.AvailableBuffer(), uint64(s.total)))
	}
	return storeFailure(err)
}

func (s *Store) seal() error {
	err := errors.Join(s.idFile.seal(s.total), s.endFile.seal(s.messages))
	s.ids, s.ends = kernels.View[int32](kernels.HostBuffer(s.idFile.mapped)), kernels.View[int64](kernels.HostBuffer(s.endFile.mapped))
	return storeFailure(err)
}

// Len is the number of messages.
func (s *Store) Len() int { return s.messages }

// Tokens is the number of tokens in all the messages.
func (s *Store) Tokens() int { return s.total }

// Message returns the ids of message i. They are read-only, and valid until Close.
func (s *Store) Message(i int) []int32 {
	var start int64
	if i > 0 {
		start = s.ends[i-1]
	}
	return s.ids[start:s.ends[i]]
}

// Close deletes the files.
func (s *Store) Close() error {
	s.ids, s.ends = nil, nil
	return errors.Join(s.idFile.close(), s.endFile.close())
}

// Range returns the tokens from first to end, counted over the whole store.
func (s *Store) Range(first, end int) []int32 { return s.ids[first:end] }

// Cuts yields each place in Range(first, end) where a message ends, and last its length.
func (s *Store) Cuts(first, end int) iter.Seq[int] {
	return func(yield func(int) bool) {
		i, _ := slices.BinarySearch(s.ends, int64(first+1))
		for _, cut := range s.ends[i:] {
			if !yield(min(int(cut), end)-first) || int(cut) >= end {
				return
			}
		}
	}
}
