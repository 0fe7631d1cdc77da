package nc

import (
	"slices"
	"sync"
)

// The sizes, in bytes, at which reading chunks directly pays.
const (
	smallestRead  = 32 << 10 // a smaller one is not worth opening the file again
	smallestChunk = 1 << 10  // for smaller ones, the calls cost more than the inflating
	largestChunk  = 1 << 30
)

// A chunkReader takes a variable's chunks from HDF5 as they are stored, and inflates them with
// libdeflate. That is about three times as fast as the library's own path, and needs its lock only briefly.
type chunkReader struct {
	dataset *hdf5Dataset // nil if the variable cannot be read this way
	shape   []int        // of a chunk
	width   int          // of a value
}

type chunkBuffers struct{ deflated, inflated []byte }

// unshuffle joins the bytes of each inflated value, in the memory of the deflated ones.
func (b *chunkBuffers) unshuffle(width int) {
	joined := slices.Grow(b.deflated[:0], len(b.inflated))[:len(b.inflated)]
	unshuffle(joined, b.inflated, width)
	b.deflated, b.inflated = b.inflated, joined
}

var chunkScratch = sync.Pool{New: func() any { return &chunkBuffers{} }}

// readChunks fills dst with a box of values, or reports that it cannot. Whatever is unusual,
// damage included, is left to libnetcdf.
func (v *Var) readChunks(start, count []int, dst []byte) bool {
	if len(dst) < smallestRead {
		return false
	}
	if v.chunks == nil {
		v.chunks = v.newChunkReader()
	}
	return v.chunks.dataset != nil && v.chunks.read(start, count, dst)
}

func (v *Var) newChunkReader() *chunkReader {
	c := &chunkReader{shape: v.Chunk(), width: v.Width()}
	// A variable that is named like a dimension has another name in HDF5.
	renamed := slices.ContainsFunc(v.file.Vars, func(w *Var) bool {
		return slices.ContainsFunc(w.Dims, func(dim Dim) bool { return dim.Name == v.Name })
	})
	if size := Product(c.shape) * c.width; renamed || size < smallestChunk || size > largestChunk {
		return c
	}
	if dataset, err := v.openHDF5(); err == nil {
		c.dataset = dataset
	}
	return c
}

func (c *chunkReader) read(start, count []int, dst []byte) bool {
	first := make([]int, len(start))
	end := make([]int, len(start))
	for i := range start {
		first[i] = start[i] - start[i]%c.shape[i]
		end[i] = start[i] + count[i]
		if end[i] > c.dataset.extent[i] {
			return false // the rest of the last chunk was never written, and may hold anything
		}
	}

	buffers := chunkScratch.Get().(*chunkBuffers)
	defer chunkScratch.Put(buffers)
	size := Product(c.shape) * c.width
	buffers.inflated = slices.Grow(buffers.inflated[:0], size)[:size]

	origin := slices.Clone(first)
	for {
		var err error
		buffers.deflated, err = c.dataset.readDeflated(origin, size, buffers.deflated)
		if err != nil || !inflate(buffers.inflated, buffers.deflated) {
			return false
		}
		if c.dataset.shuffled {
			buffers.unshuffle(c.width)
		}
		c.scatter(dst, start, count, buffers.inflated, origin)
		if !advance(origin, first, end, c.shape) {
			return true
		}
	}
}

// advance moves an index to the next one of a box, last dimension first, and reports whether there was one.
func advance(index, first, end, by []int) bool {
	for i := len(index) - 1; i >= 0; i-- {
		index[i] += by[i]
		if index[i] < end[i] {
			return true
		}
		index[i] = first[i]
	}
	return false
}

// scatter copies to the box dst the part of a chunk that lies in it.
func (c *chunkReader) scatter(dst []byte, start, count []int, chunk []byte, origin []int) {
	first := make([]int, len(start))
	end := make([]int, len(start))
	by := make([]int, len(start))
	run := 1 // values that are consecutive in both
	consecutive := true
	for i := len(start) - 1; i >= 0; i-- {
		first[i] = max(start[i], origin[i])
		end[i] = min(start[i]+count[i], origin[i]+c.shape[i])
		by[i] = 1
		if consecutive {
			by[i] = end[i] - first[i]
			run *= by[i]
			consecutive = by[i] == max(count[i], c.shape[i])
		}
	}

	chunkStrides := Strides(c.shape)
	boxStrides := Strides(count)
	index := slices.Clone(first)
	for {
		var from, to int
		for i := range index {
			from += (index[i] - origin[i]) * chunkStrides[i]
			to += (index[i] - start[i]) * boxStrides[i]
		}
		copy(dst[to*c.width:][:run*c.width], chunk[from*c.width:])
		if !advance(index, first, end, by) {
			return
		}
	}
}
