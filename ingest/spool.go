package ingest

import (
	"fmt"
	"os"
	"sync"

	"github.com/forecastd/forecastd/ingest/internal/dataset"
)

// spoolBytes is room for nearly three years of daily global fields at 1°. It is no more because the
// temporary folder may be in memory, and because later fields are better decoded while steps are being saved.
const spoolBytes = 256 << 20

// A spool holds the fields that were read with their files' headers until their steps are made, so that those files
// are opened once. It is a temporary file without a name, which a killed process does not leave behind.
// The zero value is empty. Fields may be added concurrently.
type spool struct {
	mu     sync.Mutex
	file   *os.File // nil while it is empty
	size   int64
	failed bool
}

// A spooled is the place of a field in a spool. The zero value is that of a field that is not there.
type spooled struct {
	offset int64
	cells  int
}

func (s *spool) hasRoom() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return !s.failed && s.size < spoolBytes
}

// add keeps a field if it can. One that it cannot is read from its own file later.
func (s *spool) add(values []float32) spooled {
	s.mu.Lock()
	defer s.mu.Unlock()
	place := spooled{s.size, len(values)}
	if s.append(dataset.Cast[byte](values)) != nil {
		s.failed = true
		return spooled{}
	}
	return place
}

func (s *spool) append(data []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "forecastd-fields-"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // it lasts while it is open
	}
	n, err := s.file.WriteAt(data, s.size)
	s.size += int64(n)
	return err
}

// read fills dst, which must be as long as the field.
func (s *spool) read(place spooled, dst []float32) error {
	if _, err := s.file.ReadAt(dataset.Cast[byte](dst), place.offset); err != nil {
		return fmt.Errorf("reading a decoded field back: %w", err)
	}
	return nil
}

// empty discards the fields, whose places then mean nothing.
func (s *spool) empty() {
	if s.file != nil {
		_ = s.file.Close() // nothing in it is needed
	}
	*s = spool{}
}
