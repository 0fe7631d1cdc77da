package cf

import (
	"math"
	"testing"

	"github.com/fhs/go-netcdf/netcdf"
)

func TestOnlyEqualPackingsShareATable(t *testing.T) {
	packed := func(scale, missing float64) *packing {
		return &packing{stored: netcdf.SHORT, scale: scale, high: 100, missing: []float64{missing}}
	}
	first := packed(2, 9).table()
	if first[7] != 14 || packed(2, 9).table() != first {
		t.Errorf("7 reads as %v, or its table was made again", first[7])
	}
	if got := packed(3, 9).table()[7]; got != 21 {
		t.Errorf("with another scale, 7 reads as %v", got)
	}
	if got := packed(3, 7).table()[7]; !math.IsNaN(float64(got)) {
		t.Errorf("as the mark of a gap, 7 reads as %v", got)
	}
}
