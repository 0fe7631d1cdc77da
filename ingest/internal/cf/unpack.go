package cf

import (
	"math"
	"reflect"
	"slices"
	"sync/atomic"

	"github.com/fhs/go-netcdf/netcdf"

	"github.com/forecastd/forecastd/ingest/internal/dataset"
	"github.com/forecastd/forecastd/ingest/internal/nc"
)

// unpack fills dst from stored numbers, with NaN for those that are missing.
func unpack[Out float32 | float64](p *packing, dst []Out, stored []byte) {
	switch p.stored {
	case netcdf.BYTE:
		unpackAs(p, dst, dataset.Cast[int8](stored))
	case netcdf.UBYTE:
		unpackAs(p, dst, stored)
	case netcdf.SHORT:
		unpackAs(p, dst, dataset.Cast[int16](stored))
	case netcdf.USHORT:
		unpackAs(p, dst, dataset.Cast[uint16](stored))
	case netcdf.INT:
		unpackAs(p, dst, dataset.Cast[int32](stored))
	case netcdf.UINT:
		unpackAs(p, dst, dataset.Cast[uint32](stored))
	case netcdf.INT64:
		unpackAs(p, dst, dataset.Cast[int64](stored))
	case netcdf.UINT64:
		unpackAs(p, dst, dataset.Cast[uint64](stored))
	case netcdf.FLOAT:
		unpackAs(p, dst, dataset.Cast[float32](stored))
	default:
		unpackAs(p, dst, dataset.Cast[float64](stored))
	}
}

func unpackAs[Out float32 | float64, In dataset.Number](p *packing, dst []Out, stored []In) {
	nan := Out(math.NaN())
	low, high := p.low, p.high
	scale, offset := p.scale, p.offset
	// The first mark is tested with the range. Few files have more.
	mark := math.NaN()
	var further []float64
	if len(p.missing) > 0 {
		mark = p.missing[0]
		further = p.missing[1:]
	}
	dst = dst[:len(stored)]
	for i, number := range stored {
		if x := float64(number); x >= low && x <= high && x != mark {
			dst[i] = Out(x*scale + offset)
		} else {
			dst[i] = nan
		}
	}
	for _, mark := range further {
		for i, number := range stored {
			if float64(number) == mark {
				dst[i] = nan
			}
		}
	}
}

// A lookupTable holds the value of every 16-bit pattern. Looking one up is twice as fast as working it out.
type lookupTable struct {
	packing packing
	values  [1 << 16]float32
}

// lastTable is kept because the files of a folder are nearly always packed alike.
var lastTable atomic.Pointer[lookupTable]

func (p *packing) table() *[1 << 16]float32 {
	if last := lastTable.Load(); last != nil && reflect.DeepEqual(last.packing, *p) {
		return &last.values
	}
	codes := make([]uint16, 1<<16)
	for i := range codes {
		codes[i] = uint16(i)
	}
	table := &lookupTable{packing: *p}
	unpack(p, table.values[:], dataset.Cast[byte](codes))
	lastTable.Store(table)
	return &table.values
}

// coordinates reads the first part of v that has the given shape. Valid ranges are ignored:
// on coordinates they are often left over from before a change of convention.
func coordinates(v *nc.Var, shape []int) ([]float64, error) {
	stored, err := v.Read(make([]int, len(shape)), shape, nil)
	if err != nil {
		return nil, err
	}
	p := plainPacking(v)
	if isAxis(v) { // zero is a place and a time, even where a writer has made it the fill
		p.missing = slices.DeleteFunc(p.missing, func(mark float64) bool { return mark == 0 })
	}
	values := make([]float64, nc.Product(shape))
	unpack(&p, values, stored)
	return values, nil
}
