// Package ncwrite writes NetCDF-4 files from a description of their contents.
// It is safe for concurrent use, alongside readers.
package ncwrite

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/fhs/go-netcdf/netcdf"
	"github.com/google/renameio/v2"

	"github.com/forecastd/forecastd/internal/format/libnetcdf"
)

// leastChunk is the fewest values in a chunk of a [Streamed] variable. Tiny chunks are slow, and compress badly.
const leastChunk = 4096

// deflateLevel is the fastest. Higher ones save little more of fields of floats.
const deflateLevel = 1

// Attrs holds attributes: each a string, int32, float32, float64 or []float32. Empty strings are left out.
type Attrs map[string]any

// A Dim is a dimension.
type Dim struct {
	Name string
	Len  int
}

// A Variable is an array over named dimensions.
type Variable struct {
	Name   string
	Dims   []string
	Attrs  Attrs
	Values any // a []float32, []float64, []int32, []byte, Records or Streamed
}

// Records yields a variable's values for each index of its first dimension in turn.
type Records iter.Seq[[]float32]

// Streamed stands for the values of a variable that [File.Stream] gives.
type Streamed struct{}

// A Put writes whole records of a [Streamed] variable, from an index of its first dimension on.
type Put func(variable string, first int, values []float32) error

// A File describes a NetCDF file.
type File struct {
	Dims      []Dim
	Variables []Variable
	Attrs     Attrs
	Compress  bool
	// Uncompressed may name a variable that is left out of that.
	Uncompressed string
	// Stream, if not nil, is called once to write the Streamed variables in any order. It serves values that are computed together.
	Stream func(Put) error
}

// Add appends a variable.
func (f *File) Add(name string, dims []string, values any, attrs Attrs) {
	f.Variables = append(f.Variables, Variable{Name: name, Dims: dims, Values: values, Attrs: attrs})
}

// Write creates or replaces the file at path, which never holds a part of it.
func (f *File) Write(path string) error {
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666))
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		failure.Path = path // the user does not know the temporary name
	}
	if err != nil {
		return err
	}
	defer pending.Cleanup() //nolint:errcheck // the cause of the failure matters more
	if err := f.write(pending.Name()); err != nil {
		return fmt.Errorf("writing %s: %w", path, cmp.Or(probeSpace(pending.File), err))
	}
	return pending.CloseAtomicallyReplace()
}

// probeSpace returns why a file cannot grow, if it cannot. The library reports a full disk as "Permission denied" or an HDF error.
func probeSpace(file *os.File) error {
	const probeBytes = 1 << 20 // more than is left of the block or extent that the file ends in
	_, err := file.Seek(0, io.SeekEnd)
	if err == nil {
		_, err = file.Write(make([]byte, probeBytes))
	}
	return errors.Unwrap(err) // without the temporary name
}

func (f *File) write(path string) (err error) {
	// A process started meanwhile would inherit HDF5's descriptor, and its lock would keep readers out.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()

	var file netcdf.Dataset
	if err := libnetcdf.Do(func() (err error) {
		file, err = netcdf.CreateFile(path, netcdf.CLOBBER|netcdf.NETCDF4|netcdf.CLASSIC_MODEL)
		return err
	}); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, libnetcdf.Do(file.Close)) }()

	if err := libnetcdf.Do(func() error { return f.define(file) }); err != nil {
		return err
	}
	for id, v := range f.Variables {
		if err := f.fill(path, file.VarN(id), v); err != nil {
			return fmt.Errorf("variable %q: %w", v.Name, err)
		}
	}
	if f.Stream == nil {
		return nil
	}
	return f.Stream(func(name string, first int, values []float32) error {
		id := slices.IndexFunc(f.Variables, func(v Variable) bool { return v.Name == name })
		return f.putRecords(path, file.VarN(id), f.Variables[id], first, values)
	})
}

func (f *File) define(file netcdf.Dataset) error {
	for _, dim := range f.Dims {
		if _, err := file.AddDim(dim.Name, uint64(dim.Len)); err != nil {
			return fmt.Errorf("dimension %q: %w", dim.Name, err)
		}
	}
	for id, v := range f.Variables {
		if err := f.defineVariable(file, id, v); err != nil {
			return fmt.Errorf("variable %q: %w", v.Name, err)
		}
	}
	if err := f.Attrs.write(file.Attr); err != nil {
		return err
	}
	return file.EndDef()
}

func (f *File) defineVariable(file netcdf.Dataset, id int, v Variable) (err error) {
	dims := make([]netcdf.Dim, len(v.Dims))
	for i, name := range v.Dims {
		if dims[i], err = file.Dim(name); err != nil {
			return err
		}
	}
	kind := netcdf.FLOAT
	switch v.Values.(type) {
	case []float64:
		kind = netcdf.DOUBLE
	case []int32:
		kind = netcdf.INT
	case []byte:
		kind = netcdf.CHAR
	}
	defined, err := file.AddVar(v.Name, kind, dims)
	if err != nil {
		return err
	}
	switch v.Values.(type) {
	case Records, Streamed:
		err = setChunks(file, id, f.shape(v, f.chunkRecords(v)))
	}
	if err != nil {
		return err
	}
	if f.isCompressed(v) {
		if err := defined.SetCompression(true, true, deflateLevel); err != nil {
			return err
		}
	}
	return v.Attrs.write(defined.Attr)
}

func (f *File) isCompressed(v Variable) bool {
	return f.Compress && len(v.Dims) > 1 && v.Name != f.Uncompressed
}

// chunkRecords returns how many records a chunk holds, of a variable that is written by record.
func (f *File) chunkRecords(v Variable) int {
	if _, oneByOne := v.Values.(Records); oneByOne {
		return 1
	}
	return min(f.length(v.Dims[0]), 1+leastChunk/f.recordLength(v))
}

func (a Attrs) write(attr func(name string) netcdf.Attr) (err error) {
	for _, name := range slices.Sorted(maps.Keys(a)) {
		switch value := a[name].(type) {
		case string:
			if value != "" {
				err = attr(name).WriteBytes([]byte(value))
			}
		case int32:
			err = attr(name).WriteInt32s([]int32{value})
		case float32:
			err = attr(name).WriteFloat32s([]float32{value})
		case []float32:
			err = attr(name).WriteFloat32s(value)
		case float64:
			err = attr(name).WriteFloat64s([]float64{value})
		default:
			err = fmt.Errorf("cannot store a %T", value)
		}
		if err != nil {
			return fmt.Errorf("attribute %q: %w", name, err)
		}
	}
	return nil
}

func (f *File) length(dim string) int {
	return f.Dims[slices.IndexFunc(f.Dims, func(d Dim) bool { return d.Name == dim })].Len
}

// shape returns that of some records of v.
func (f *File) shape(v Variable, records int) []uint64 {
	shape := []uint64{uint64(records)}
	for _, dim := range v.Dims[1:] {
		shape = append(shape, uint64(f.length(dim)))
	}
	return shape
}

func (f *File) recordLength(v Variable) int {
	length := 1
	for _, dim := range v.Dims[1:] {
		length *= f.length(dim)
	}
	return length
}

func (f *File) fill(path string, dst netcdf.Var, v Variable) error {
	switch values := v.Values.(type) {
	case Streamed:
		return nil
	case Records:
		index := 0
		for record := range values {
			if err := f.putRecords(path, dst, v, index, record); err != nil {
				return err
			}
			index++
		}
		return nil
	default:
		return libnetcdf.Do(func() error { return put(dst, values) })
	}
}

func (f *File) putRecords(path string, dst netcdf.Var, v Variable, first int, values []float32) error {
	// A variable that is named like a dimension has another name in HDF5.
	renamed := slices.ContainsFunc(f.Dims, func(d Dim) bool { return d.Name == v.Name })
	if f.isCompressed(v) && f.chunkRecords(v) == 1 && !renamed {
		if dataset, ok := openDataset(path, v.Name); ok {
			err := dataset.putChunks(first, slices.Collect(slices.Chunk(values, f.recordLength(v))))
			return cmp.Or(err, dataset.close())
		}
	}
	start := make([]uint64, len(v.Dims))
	start[0] = uint64(first)
	count := f.shape(v, len(values)/f.recordLength(v))
	return libnetcdf.Do(func() error { return dst.WriteFloat32Slice(values, start, count) })
}

func put(dst netcdf.Var, values any) error {
	switch values := values.(type) {
	case []float32:
		return dst.WriteFloat32s(values)
	case []float64:
		return dst.WriteFloat64s(values)
	case []int32:
		return dst.WriteInt32s(values)
	case []byte:
		return dst.WriteBytes(values)
	default:
		return fmt.Errorf("cannot store a %T", values)
	}
}
