package ingest

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/forecastd/forecastd/ingest/internal/decode"
)

// A file is one that the source has, or once had.
type file struct {
	key     string
	name    string // for messages
	path    string // empty until it is on this machine
	note    fileNote
	state   fileState
	block   int     // the samples that are decoded together; 0 if unknown
	spooled spooled // its only sample, if that was read with its header and is not blank
	isMask  bool    // so it may not be data

	read      bool // this pull learned something new of its samples
	review    bool // its steps must be made again, even from the same bytes
	rewritten bool // it has the times of its last version

	// Of downloads:
	slot    *slot
	discard func(path string) // removes it from the cache
}

type fileState uint8

const (
	gone      fileState = iota // or unreadable: only its times are known
	unchanged                  // since its note was saved
	changed                    // so its steps may need rebuilding, and its note saving
)

func isFinal(f *file) bool { return !f.note.Preliminary }

// markPresent records that a known file is still there, and as it was.
func (f *file) markPresent() {
	f.state = unchanged
	if f.note.Review {
		f.state = changed
		f.review = true
	}
}

// A catalog holds the files that a source has or once had, and what went wrong with them in this pull.
type catalog struct {
	byKey      map[string]*file
	first, end time.Time // the samples from first up to end are wanted
	now        time.Time // samples after it are held; zero if they may be in the future
	declared   uint64    // a digest of the keys that say how to read the files
	unscreened bool      // every sample is taken as it is

	decisions map[int64][]*decision // of all the files, by time
	listing   *decode.Listing       // of some file that this pull has admitted
	spool     spool                 // of the fields that were read with their headers

	failures   failures
	rejected   int  // files that came, and could not be used
	incomplete bool // a download failed, so more may be had next time
}

// configure takes from a pull's settings which samples are wanted, and how they are read.
func (c *catalog) configure(src *Source, opt Options) {
	c.first, c.end = src.span()
	c.unscreened = src.Screen != nil && !*src.Screen
	if opt.Onto == nil {
		c.now = opt.Now
	}
	c.declared = xxhash.Sum64(fmt.Append(nil, src.Units, src.MissingValue, src.ValidRange, writeNote(src.MinQuality), src.Stamped, c.unscreened,
		src.Variable, src.Variables, src.LeadUnits))
}

// note returns a file's note, which is empty if the file is unknown.
func (c *catalog) note(key string) fileNote {
	if f := c.byKey[key]; f != nil {
		return f.note
	}
	return fileNote{}
}

// isOutdated reports whether a file was last read by an earlier release, or with other keys.
func (c *catalog) isOutdated(f *file) bool {
	return f.note.Format < noteFormat || f.note.Declared != c.declared
}

// replace puts a file whose header has been read in place of any older version.
func (c *catalog) replace(f *file, listing *decode.Listing) {
	f.note.Format = noteFormat
	f.note.Declared = c.declared
	f.note.Times = runsOf(listing.Times)
	f.note.Covers = listing.Covers
	f.note.PreliminaryAt = listing.Preliminary
	f.block = listing.Block
	f.state = changed
	f.read = true
	if old := c.byKey[f.key]; old != nil {
		f.note.Decisions = old.note.Decisions
		for at, findings := range old.note.Findings {
			if (sample{time: at, file: old}).isMisdated() && slices.Contains(listing.Times, at) {
				sample{time: at, file: f}.setFindings(findings)
			}
		}
		f.review = old.note.Review || c.isOutdated(old)
		f.rewritten = old.note.Version != f.note.Version && slices.Equal(old.note.Times, f.note.Times)
	}
	c.byKey[f.key] = f
	c.listing = listing
}

// matchLocal marks the files found on this machine that are as they were, and returns the rest.
func (c *catalog) matchLocal(found []*file) (fresh []*file) {
	for _, f := range found {
		old := c.byKey[f.key]
		if old == nil || old.note.Version != f.note.Version || old.note.Preliminary != f.note.Preliminary || c.isOutdated(old) {
			fresh = append(fresh, f)
			continue
		}
		old.path = f.path
		old.markPresent()
	}
	return fresh
}

// matchDownload reports whether a download has the bytes of a known file, whose note it then brings up to date.
func (c *catalog) matchDownload(f *file) bool {
	old := c.byKey[f.key]
	if old == nil {
		return false
	}
	if old.note.Version != f.note.Version || c.isOutdated(old) && f.path != "" {
		old.state = gone
		return false
	}
	old.path, old.discard = f.path, f.discard
	if old.note.tag() != f.note.tag() || old.note.From != f.note.From || old.note.Retry {
		old.note.takeDownload(f.note)
		old.state = changed
	}
	return true
}

// reject gives up on a file until the next pull.
func (c *catalog) reject(f *file, cause error) {
	c.failures.add(f.name, cause)
	c.rejected++
	if f.state == changed {
		f.note.Times = nil // its header alone must not close a step
	}
	f.state = gone
	if f.discard != nil {
		f.discard(f.path)
	}
}

// newest returns the latest time in the files for which counts is true.
func (c *catalog) newest(counts func(*file) bool) (newest time.Time) {
	for _, f := range c.byKey {
		if counts(f) {
			newest = later(newest, f.note.Times.newest())
		}
	}
	return newest
}

// emptySpool discards the fields that were read with their headers.
func (c *catalog) emptySpool() {
	c.spool.empty()
	for _, f := range c.byKey {
		f.spooled = spooled{}
	}
}

func (c *catalog) anyUsable() bool {
	for _, f := range c.byKey {
		if f.state != gone {
			return true
		}
	}
	return false
}

func (c *catalog) countRead() (count int) {
	for _, f := range c.byKey {
		if f.read && f.state != gone {
			count++
		}
	}
	return count
}

// takeChangedNotes returns the notes that need saving. While a download is lacking, it leaves out
// the files of the blocked samples, so that the next pull tries their revision again.
func (c *catalog) takeChangedNotes(blocked []sample) map[string]json.RawMessage {
	notes := map[string]json.RawMessage{}
	for _, f := range c.byKey {
		if f.state == changed {
			f.note.Review = false
			f.review = false
			f.state = unchanged
			notes[f.key] = writeNote(f.note)
		}
	}
	if c.incomplete {
		for _, sample := range blocked {
			delete(notes, sample.file.key)
		}
	}
	return notes
}
