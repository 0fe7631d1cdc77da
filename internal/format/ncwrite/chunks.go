package ncwrite

/*
#cgo pkg-config: netcdf hdf5
#include <stdlib.h>
#include <netcdf.h>
#include <hdf5.h>

// open_dataset takes a file that libnetcdf has open. The dataset holds it until that is closed.
static hid_t open_dataset(const char *path, const char *name) {
	hid_t file = H5Fopen(path, H5F_ACC_RDWR, H5P_DEFAULT);
	hid_t dataset = H5Dopen2(file, name, H5P_DEFAULT);
	H5Fclose(file);
	return dataset;
}

static herr_t write_record(hid_t dataset, hsize_t record, const void *deflated, size_t size) {
	hsize_t offset[H5S_MAX_RANK] = {record};
	return H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, offset, size, deflated);
}
*/
import "C"

import (
	"bytes"
	"context"
	"encoding/binary"
	"math"
	"slices"
	"sync"
	"unsafe"

	"github.com/fhs/go-netcdf/netcdf"
	"github.com/klauspost/compress/zlib"

	"github.com/forecastd/forecastd/internal/format/libnetcdf"
	"github.com/forecastd/forecastd/internal/numeric/parallel"
)

// setChunks fills a gap in the binding, without which a record would be spread over many chunks.
func setChunks(file netcdf.Dataset, variable int, shape []uint64) error {
	sizes := make([]C.size_t, len(shape))
	for i, n := range shape {
		sizes[i] = C.size_t(n)
	}
	if status := C.nc_def_var_chunking(C.int(file), C.int(variable), C.NC_CHUNKED, &sizes[0]); status != C.NC_NOERR {
		return netcdf.Error(status)
	}
	return nil
}

// A dataset is the storage behind a variable.
type dataset C.hid_t

// openDataset fails for a libnetcdf before 4.8, which does not share its files, and for a name that it has changed.
func openDataset(path, variable string) (d dataset, ok bool) {
	cPath, cVariable := C.CString(path), C.CString(variable)
	defer C.free(unsafe.Pointer(cPath))
	defer C.free(unsafe.Pointer(cVariable))
	_ = libnetcdf.Do(func() error {
		d = dataset(C.open_dataset(cPath, cVariable))
		return nil
	})
	return d, d >= 0
}

func (d dataset) close() error {
	return libnetcdf.Do(func() error { return check(C.H5Dclose(C.hid_t(d))) })
}

// putChunks writes records of a compressed variable whose chunks hold one each. It compresses them on every
// processor, where libnetcdf would use one, and hands them to HDF5 as they are to be stored.
func (d dataset) putChunks(first int, records [][]float32) error {
	return parallel.For(context.Background(), len(records), func(_, i int) error {
		c := compressors.Get().(*compressor)
		defer compressors.Put(c)
		chunk := c.compress(records[i])
		return libnetcdf.Do(func() error {
			return check(C.write_record(C.hid_t(d), C.hsize_t(first+i), unsafe.Pointer(&chunk[0]), C.size_t(len(chunk))))
		})
	})
}

func check(status C.herr_t) error {
	if status < 0 {
		return netcdf.Error(C.NC_EHDFERR)
	}
	return nil
}

// A compressor does the work of HDF5's filters: it shuffles and deflates.
type compressor struct {
	planes   []byte
	deflated bytes.Buffer
	deflater *zlib.Writer
}

var compressors = sync.Pool{New: func() any {
	deflater, _ := zlib.NewWriterLevel(nil, deflateLevel) // a valid level
	return &compressor{deflater: deflater}
}}

// compress returns bytes that last until the next call.
func (c *compressor) compress(values []float32) []byte {
	n := len(values)
	c.planes = slices.Grow(c.planes[:0], 4*n)[:4*n]
	for i, v := range values {
		var own [4]byte
		binary.NativeEndian.PutUint32(own[:], math.Float32bits(v))
		c.planes[i], c.planes[n+i], c.planes[2*n+i], c.planes[3*n+i] = own[0], own[1], own[2], own[3]
	}
	c.deflated.Reset()
	c.deflater.Reset(&c.deflated)
	_, _ = c.deflater.Write(c.planes) // a buffer takes everything
	_ = c.deflater.Close()
	return c.deflated.Bytes()
}
