// Package stored reads and writes the format in which fits are kept.
//
// After a first line that names the format and its version, a stored value is a
// sequence of records. Each is a line with a name, a space and JSON:
//
//	rank 64            any value that encoding/json takes
//	curves [941,8]     a matrix; its rows follow the line, as little-endian float32 or float64
//	basis [3,"modes"]  a [Part], with its number and kind; its own records follow
//	basis [3,""]       the same part again, which is stored only once
//
// Names are written out in each part's Store method, so renaming a Go field changes nothing here.
package stored

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/internal/numeric/linalg"
)

// chunkValues is how many numbers are converted to bytes at a time.
const chunkValues = 1 << 16

// A Part is a pointer to something that can be stored.
type Part interface {
	// Kind names the part's type in the format.
	Kind() string
	// Store passes each of the part's fields to the codec, always in the same order.
	Store(*Codec)
}

// A Codec either writes fields or reads them, so one method describes a part in both
// directions. After an error it does nothing more.
type Codec struct {
	writer  io.Writer
	written int64
	encoded []byte // scratch
	reader  *bufio.Reader
	kinds   []Part // an example of each kind that can be read
	parts   []Part // those seen so far, by number
	err     error
}

// Write stores the fields that store passes to its codec, and returns the number of bytes that it took.
// A [bufio.Writer] is flushed before and after each large matrix, so that equal matrices reach the writer under it in equal pieces.
func Write(w io.Writer, format string, store func(*Codec)) (int64, error) {
	c := &Codec{writer: w}
	c.write([]byte(format + "\n"))
	store(c)
	return c.written, c.err
}

// Read restores them. Kinds has an example of each type of part that they may hold.
func Read(r io.Reader, format string, store func(*Codec), kinds []Part) error {
	c := &Codec{reader: bufio.NewReader(r), kinds: kinds}
	if line := c.readLine(); c.err == nil && line != format {
		return fmt.Errorf("its format is %.40q, and this release reads %q", line, format)
	}
	store(c)
	return c.err
}

// Value stores or restores what a pointer points to, as JSON.
func (c *Codec) Value(name string, pointer any) {
	if c.err != nil {
		return
	}
	if c.writer != nil {
		text, err := json.Marshal(pointer)
		c.fail(name, err)
		c.write(fmt.Appendf(nil, "%s %s\n", name, text))
		return
	}
	found, text, _ := strings.Cut(c.readLine(), " ")
	if found != name {
		c.fail(name, fmt.Errorf("found %.40q in its place", found))
	}
	c.fail(name, json.Unmarshal([]byte(text), pointer))
}

// Has reports whether the next record has a name, as it always does in writing. It serves records that earlier releases did not store.
func (c *Codec) Has(name string) bool {
	if c.reader == nil {
		return true
	}
	next, _ := c.reader.Peek(len(name) + 1) // the next record meets any error again
	return string(next) == name+" "
}

// Optional is [Codec.Value] for such a record. If it is absent, the value is left as it is.
func (c *Codec) Optional(name string, pointer any) {
	if c.Has(name) {
		c.Value(name, pointer)
	}
}

// Matrix stores or restores a matrix of float32.
func (c *Codec) Matrix(name string, m *f32.Matrix) {
	rows, cols := c.shape(name, m.Rows, m.Cols)
	if c.reader != nil {
		*m = f32.New(rows, cols)
	}
	if cols > 0 {
		numbers(c, name, m.Flat())
	}
	c.flushIfLarge(name, rows*cols)
}

// Dense stores or restores a matrix of float64, which may be nil.
func (c *Codec) Dense(name string, m **mat.Dense) {
	var rows, cols int
	if *m != nil {
		rows, cols = (*m).Dims()
	}
	if rows, cols = c.shape(name, rows, cols); rows == 0 || cols == 0 {
		return
	}
	if c.reader != nil {
		*m = mat.NewDense(rows, cols, nil)
	}
	for i := range rows {
		numbers(c, name, (*m).RawRowView(i))
	}
	c.flushIfLarge(name, rows*cols)
}

// Link stores or restores a part that others may share. It may be nil.
func Link[P Part](c *Codec, name string, part *P) {
	var number int // from 1; zero for nil
	var kind string
	if c.writer != nil && !reflect.ValueOf(part).Elem().IsZero() {
		if number = 1 + slices.Index(c.parts, Part(*part)); number == 0 {
			c.parts = append(c.parts, *part)
			number, kind = len(c.parts), (*part).Kind()
		}
	}
	c.Value(name, &[]any{&number, &kind})
	if c.err != nil || number == 0 {
		return
	}
	if c.reader != nil {
		found, ok := c.find(number, kind).(P)
		if !ok {
			c.fail(name, fmt.Errorf("part %d, of kind %q, is unknown or out of place", number, kind))
			return
		}
		*part = found
	}
	if kind != "" {
		(*part).Store(c)
	}
}

// List stores or restores a slice: its length, and then what store makes of each element. An absent list is empty.
func List[E any](c *Codec, name string, list *[]E, store func(*E)) {
	length := len(*list)
	c.Optional(name, &length)
	for i := 0; i < length && c.err == nil; i++ {
		if c.reader != nil {
			*list = append(*list, *new(E))
		}
		store(&(*list)[i])
	}
}

// find returns a part that was read earlier, or else a new one of a kind. It is nil if there is neither.
func (c *Codec) find(number int, kind string) Part {
	if kind == "" && 0 < number && number <= len(c.parts) {
		return c.parts[number-1]
	}
	i := slices.IndexFunc(c.kinds, func(example Part) bool { return example.Kind() == kind })
	if i < 0 {
		return nil
	}
	part := reflect.New(reflect.TypeOf(c.kinds[i]).Elem()).Interface().(Part)
	c.parts = append(c.parts, part)
	return part
}

// shape stores or restores that of a matrix. After an error it is empty.
func (c *Codec) shape(name string, rows, cols int) (int, int) {
	c.Value(name, &[]*int{&rows, &cols})
	if rows < 0 || cols < 0 {
		c.fail(name, fmt.Errorf("a matrix cannot be %d × %d", rows, cols))
	} else if c.reader != nil {
		c.fail(name, linalg.CheckMemory(1, rows, max(1, cols)))
	}
	if c.flushIfLarge(name, rows*cols); c.err != nil {
		return 0, 0
	}
	return rows, cols
}

// flushIfLarge is called on both sides of the values of a matrix.
func (c *Codec) flushIfLarge(name string, values int) {
	if buffered, ok := c.writer.(*bufio.Writer); ok && values >= chunkValues {
		c.fail(name, buffered.Flush())
	}
}

func numbers[T float32 | float64](c *Codec, name string, values []T) {
	for chunk := range slices.Chunk(values, chunkValues) {
		switch {
		case c.err != nil:
			return
		case c.reader != nil:
			c.fail(name, readNumbers(c.reader, chunk))
		default:
			c.encoded, _ = binary.Append(c.encoded[:0], binary.LittleEndian, chunk) // floats always encode
			c.write(c.encoded)
		}
	}
}

// readNumbers is binary.Read, which takes twice as long over the float32 that make up most of a fit.
func readNumbers[T float32 | float64](r *bufio.Reader, dst []T) error {
	singles, ok := any(dst).([]float32)
	if !ok {
		return binary.Read(r, binary.LittleEndian, dst)
	}
	const size = 4
	for part := range slices.Chunk(singles, r.Size()/size) {
		encoded, err := r.Peek(size * len(part))
		if err == io.EOF {
			return io.ErrUnexpectedEOF
		} else if err != nil {
			return err
		}
		for i := range part {
			part[i] = math.Float32frombits(binary.LittleEndian.Uint32(encoded[size*i:]))
		}
		_, _ = r.Discard(len(encoded)) // it cannot fail for what has been peeked
	}
	return nil
}

func (c *Codec) write(p []byte) {
	if c.err == nil {
		var n int
		n, c.err = c.writer.Write(p)
		c.written += int64(n)
	}
}

func (c *Codec) readLine() string {
	line, err := c.reader.ReadString('\n')
	if err == io.EOF {
		err = io.ErrUnexpectedEOF
	}
	c.err = err
	return strings.TrimSuffix(line, "\n")
}

// fail notes the first error.
func (c *Codec) fail(name string, err error) {
	if c.err == nil && err != nil {
		c.err = fmt.Errorf("%s: %w", name, err)
	}
}
