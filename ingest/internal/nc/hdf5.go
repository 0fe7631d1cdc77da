package nc

/*
#cgo pkg-config: hdf5
#cgo CFLAGS: -O3
#cgo LDFLAGS: -ldeflate
#include <stdlib.h>
#include <hdf5.h>
#include <libdeflate.h>

enum { NOT_PLAIN, DEFLATED, SHUFFLED_AND_DEFLATED };

// storage_of tells whether a dataset is only deflated, perhaps after a shuffle, in this machine's byte order.
static int storage_of(hid_t dataset) {
	hid_t type = H5Dget_type(dataset);
	hid_t properties = H5Dget_create_plist(dataset);
	int n = H5Pget_nfilters(properties);
	int plain = (n == 1 || n == 2) && H5Tget_order(type) == H5T_ORDER_LE && H5Tget_order(H5T_NATIVE_INT) == H5T_ORDER_LE;
	for (int i = 0; plain && i < n; i++) {
		H5Z_filter_t filter = H5Pget_filter2(properties, i, NULL, NULL, NULL, 0, NULL, NULL);
		plain = filter == (i == n - 1 ? H5Z_FILTER_DEFLATE : H5Z_FILTER_SHUFFLE);
	}
	H5Tclose(type);
	H5Pclose(properties);
	return !plain ? NOT_PLAIN : n == 1 ? DEFLATED : SHUFFLED_AND_DEFLATED;
}

// extent_of fills in a dataset's lengths, and returns their number.
static int extent_of(hid_t dataset, hsize_t lengths[H5S_MAX_RANK]) {
	hid_t space = H5Dget_space(dataset);
	int rank = H5Sget_simple_extent_dims(space, lengths, NULL);
	H5Sclose(space);
	return rank;
}

static hid_t open_file(const char *path) { return H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT); }

static herr_t read_chunk(hid_t dataset, const hsize_t *offset, uint32_t *skipped, void *out, size_t size) {
#if H5_VERS_MAJOR >= 2
	return H5Dread_chunk2(dataset, H5P_DEFAULT, offset, skipped, out, &size);
#else
	return H5Dread_chunk(dataset, H5P_DEFAULT, offset, skipped, out);
#endif
}

static int inflate_whole(const void *in, size_t in_size, void *out, size_t out_size) {
	struct libdeflate_decompressor *d = libdeflate_alloc_decompressor();
	int ok = d && libdeflate_zlib_decompress(d, in, in_size, out, out_size, NULL) == LIBDEFLATE_SUCCESS;
	libdeflate_free_decompressor(d);
	return ok;
}

static inline void join_planes(uint8_t *restrict out, const uint8_t *restrict planes, size_t count, size_t width) {
	for (size_t i = 0; i < count; i++)
		for (size_t plane = 0; plane < width; plane++)
			out[i * width + plane] = planes[plane * count + i];
}

// The compiler vectorises the loop where it knows the width.
static void unshuffle(void *out, const void *planes, size_t count, size_t width) {
	switch (width) {
	case 2:  join_planes(out, planes, count, 2); break;
	case 4:  join_planes(out, planes, count, 4); break;
	default: join_planes(out, planes, count, width);
	}
}
*/
import "C"

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/forecastd/forecastd/internal/format/libnetcdf"
)

type hdf5ID = C.hid_t

// An hdf5Dataset is the storage behind a variable that is only deflated, perhaps after a shuffle.
type hdf5Dataset struct {
	id       hdf5ID
	shuffled bool
	// extent is how far the variable was written. Along an unlimited dimension, others may go further.
	extent []int
}

var errNotPlain = errors.New("the chunk is not stored plainly")

// openHDF5 returns the dataset behind a variable, or errNotPlain.
func (v *Var) openHDF5() (*hdf5Dataset, error) {
	path := C.CString(v.file.path)
	defer C.free(unsafe.Pointer(path))
	name := C.CString(v.Path())
	defer C.free(unsafe.Pointer(name))

	d := &hdf5Dataset{}
	err := libnetcdf.Do(func() error {
		file := C.open_file(path)
		d.id = C.H5Dopen2(file, name, C.H5P_DEFAULT)
		v.file.hdf5 = append(v.file.hdf5, d.id, file)

		storage := C.storage_of(d.id)
		var lengths [C.H5S_MAX_RANK]C.hsize_t
		if storage == C.NOT_PLAIN || int(C.extent_of(d.id, &lengths[0])) != len(v.Dims) {
			return errNotPlain
		}
		d.shuffled = storage == C.SHUFFLED_AND_DEFLATED
		for _, length := range lengths[:len(v.Dims)] {
			d.extent = append(d.extent, int(length))
		}
		return nil
	})
	return d, err
}

func (f *File) closeHDF5() {
	for _, id := range f.hdf5 {
		C.H5Idec_ref(id)
	}
}

// readDeflated returns the stored bytes of the chunk at an origin, which inflate to size.
func (d *hdf5Dataset) readDeflated(origin []int, size int, buffer []byte) ([]byte, error) {
	// Deflating never doubles a chunk, so a header that says more is damaged.
	largest := C.hsize_t(2*size + smallestChunk)
	offset := make([]C.hsize_t, len(origin))
	for i, index := range origin {
		offset[i] = C.hsize_t(index)
	}
	err := libnetcdf.Do(func() error {
		var stored C.hsize_t
		if C.H5Dget_chunk_storage_size(d.id, &offset[0], &stored) < 0 || stored == 0 || stored > largest {
			return errNotPlain
		}
		buffer = slices.Grow(buffer[:0], int(stored))[:stored]
		var skippedFilters C.uint32_t
		status := C.read_chunk(d.id, &offset[0], &skippedFilters, unsafe.Pointer(&buffer[0]), C.size_t(stored))
		if status < 0 || skippedFilters != 0 {
			return errNotPlain
		}
		return nil
	})
	return buffer, err
}

// inflate reports whether src is intact and fills dst exactly.
func inflate(dst, src []byte) bool {
	return C.inflate_whole(unsafe.Pointer(&src[0]), C.size_t(len(src)), unsafe.Pointer(&dst[0]), C.size_t(len(dst))) != 0
}

// unshuffle joins values whose bytes lie in planes, one after another.
func unshuffle(dst, planes []byte, width int) {
	C.unshuffle(unsafe.Pointer(&dst[0]), unsafe.Pointer(&planes[0]), C.size_t(len(dst)/width), C.size_t(width))
}
