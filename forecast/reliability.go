package forecast

import (
	"slices"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/forecast/f32"
	"github.com/forecastd/forecastd/forecast/reference"
	"github.com/forecastd/forecastd/forecast/tile"
	"github.com/forecastd/forecastd/verify"
)

// sampledCells is the most of a region's cells that its reliability tables count, evenly spaced. Neighbours verify alike:
// all 941 of Tasmania's move no frequency, pooled over leads, by over 0.01, and add a tenth to a backfill.
const sampledCells = 256

// A sampled cell counts in one region's tables, for its own area and that of those passed over.
type sampled struct {
	region int
	weight float32
}

// sampleRegions returns for each cell of the mesh the regions in whose tables it counts.
// A series has no tables, since its region's mean and spread say as much.
func sampleRegions(m *regionMap, regions []field.Region) [][]sampled {
	sample := make([][]sampled, m.mesh.Cells())
	for region, cells := range m.cells {
		if regions[region].Series != "" || cells == nil {
			continue
		}
		chosen := tile.Sample(len(cells), sampledCells)
		for _, i := range chosen {
			weight := m.mesh.Area[cells[i]] * float32(len(cells)) / float32(len(chosen))
			sample[cells[i]] = append(sample[cells[i]], sampled{region, weight})
		}
	}
	return sample
}

// An eventScorer adds up the reliability tables of one method's forecasts, block by block.
type eventScorer struct {
	*reference.Reference
	grid    *field.Grid
	sample  [][]sampled
	inits   field.Span
	seasons []reference.Season // of each step that is forecast, from the one after the first init
	// tables holds for each region, if it has been met, a table by lead, init and event.
	tables map[int][]verify.Reliability

	// limits holds for each cell of the tile in hand its events' thresholds, by step and event.
	limits [tile.Cells][]eventLimits
	cases  []eventCase // of the cell in hand
}

// An eventCase is one cell's forecast of an event, and what came.
type eventCase struct {
	table       int // among those of a region and lead
	probability float32
	occurred    bool
}

type eventLimits struct {
	reference.Limits
	defined bool
}

func newEventScorer(r *reference.Reference, grid *field.Grid, sample [][]sampled, inits field.Span, seasons []reference.Season) *eventScorer {
	return &eventScorer{Reference: r, grid: grid, sample: sample, inits: inits, seasons: seasons, tables: map[int][]verify.Reliability{}}
}

// at returns the tables of a region and lead, by init and event.
func (s *eventScorer) at(region, lead int) []verify.Reliability {
	perLead := s.inits.Len() * len(s.Events)
	if s.tables[region] == nil {
		leads := len(s.seasons) - s.inits.Len() + 1
		s.tables[region] = make([]verify.Reliability, leads*perLead)
	}
	return s.tables[region][(lead-1)*perLead:][:perLead]
}

// add counts a block. A tile's first lead must come first.
func (s *eventScorer) add(b *Block) {
	for i, cell := range b.Cells {
		regions := s.sample[b.cells.From+i]
		if regions == nil {
			continue
		}
		if b.Lead == 1 {
			s.findLimits(i, cell)
		}
		s.findCases(b, i)
		for _, in := range regions {
			tables := s.at(in.region, b.Lead)
			for _, c := range s.cases {
				tables[c.table].Add(c.probability, c.occurred, in.weight)
			}
		}
	}
}

func (s *eventScorer) findLimits(i, cell int) {
	s.limits[i] = s.limits[i][:0]
	for _, season := range s.seasons {
		for e := range s.Events {
			limits, defined := s.Limits(&s.Events[e], cell, season)
			s.limits[i] = append(s.limits[i], eventLimits{limits, defined && s.Events[e].AppliesAt(s.grid, cell)})
		}
	}
}

// findCases lists those of a block's cell.
func (s *eventScorer) findCases(b *Block, i int) {
	s.cases = s.cases[:0]
	events := len(s.Events)
	for init := range s.inits.All() {
		observed := b.Observed(i, init)
		if field.IsMissing(observed) {
			continue
		}
		distribution := b.Distribution(i, init)
		margin := roundingMargin(b.Climatology(i, init))
		first := (init - s.inits.From) * events
		for e, limits := range s.limits[i][first+(b.Lead-1)*events:][:events] {
			if limits.defined {
				s.cases = append(s.cases, eventCase{first + e, float32(limits.Probability(distribution)), limits.Widened(margin).Holds(observed)})
			}
		}
	}
}

// roundingMargin is how far a value must pass a threshold, so that one which sits on it, such as ice, does not by rounding.
func roundingMargin(near float32) float32 {
	const resolutions = 5
	return resolutions * f32.Resolution(near)
}

// attachEvents gives a method's outcomes the tables that some lanes have added up.
func attachEvents(outcomes []Outcome, method string, lanes []*eventScorer) {
	for i := range outcomes {
		o := &outcomes[i]
		for _, s := range lanes {
			if o.Method != method || s.tables[o.Region] == nil {
				continue
			}
			tables := s.at(o.Region, o.Lead)[(o.Init-s.inits.From)*len(s.Events):][:len(s.Events)]
			if o.Events == nil {
				o.Events = slices.Clip(tables)
				continue
			}
			for e := range tables {
				o.Events[e].Pool(&tables[e])
			}
		}
	}
}
