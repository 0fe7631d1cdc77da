package ingest

import (
	"cmp"
	"context"
	"io"
	"log/slog"
	"slices"
	"time"

	"github.com/forecastd/forecastd/field"
	"github.com/forecastd/forecastd/ingest/internal/decode"
	"github.com/forecastd/forecastd/ingest/internal/regrid"
)

// Options holds the circumstances of a pull. The zero value decodes in this process.
type Options struct {
	CacheDir   string    // for downloads; default: forecastd in the user's cache folder
	CacheBytes int64     // what the cache is trimmed to; default 2 GiB
	Now        time.Time // default: the clock
	// Workers is a command line that calls [ServeWorker]. Files are then decoded in child processes.
	Workers  []string
	Onto     *field.Grid                        // map every field to this grid, as for a comparator, whose samples may be in the future
	Progress func(task string, done, total int) // may be nil
	Log      *slog.Logger                       // may be nil

	impatience time.Duration // for tests: divides every wait for a server
}

func (o Options) withDefaults() Options {
	if o.Now.IsZero() {
		o.Now = time.Now()
	}
	if o.Progress == nil {
		o.Progress = noProgress
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	return o
}

// ServeWorker decodes files for the process that started this one through [Options.Workers].
// Its argument is the standard input, which is a socket.
func ServeWorker(stdin io.ReadWriter) error { return decode.Serve(stdin) }

// Pull brings an archive up to date with a source, whose relative paths start in the working
// directory. A file that fails does not stop the others: Pull saves what it can, and its error
// has a line for each cause.
func Pull(ctx context.Context, src Source, into Archive, opt Options) (Report, error) {
	p := &pull{src: src, opt: opt.withDefaults()}
	defer p.close()
	fresh, err := p.open(ctx, into)
	if err != nil {
		return Report{}, err
	}
	p.headers.spool = &p.files.spool
	before := snapshotOf(p.files)
	if slices.ContainsFunc(p.src.Paths, isURL) {
		err = p.download(ctx, fresh)
	} else {
		err = p.absorb(ctx, fresh)
	}
	report := newReport(before, p.files, p.steps)
	report.Complete = err == nil && !p.files.incomplete && p.files.anyUsable()
	return report, p.files.failures.join(err)
}

// A pull is one call to [Pull]. It makes its parts, and passes files from one to the next.
type pull struct {
	src Source
	opt Options

	files   *catalog      // what is known of the source's files
	steps   *stepStore    // and of the archive's steps
	web     *web          // nil if nothing is fetched
	remote  *downloader   // nil if the samples are local
	pool    *decode.Pool  // decodes files
	headers *headerReader // admits them to the catalog
	planner *planner      // picks the periods that they touch
	builder *builder      // makes steps of their samples
}

// open loads the archive's notes, checks the settings against them, and returns the local files that are new or changed.
func (p *pull) open(ctx context.Context, archive Archive) (fresh []*file, err error) {
	if err := p.src.Resolve("."); err != nil {
		return nil, err
	}
	if p.files, p.steps, err = loadNotes(ctx, archive); err != nil {
		return nil, err
	}
	p.files.configure(&p.src, p.opt)
	if isURL(p.src.Mask) || slices.ContainsFunc(p.src.Paths, isURL) {
		if p.web, err = newWeb(&p.src, p.opt); err != nil {
			return nil, err
		}
	}
	mask, err := readMask(ctx, &p.src, p.web, p.opt.Workers)
	if err != nil {
		return nil, err
	}
	spec := decode.Spec{
		Query:  p.src.query(),
		Recipe: regrid.Recipe{Box: p.src.Box, Coarsen: p.src.Coarsen, Onto: p.opt.Onto, Mask: mask},
	}
	if p.steps.isEmpty() {
		p.steps.layout = &Layout{Step: p.src.Step, Recipe: writeNote(newRecipe(&p.src, mask))}
	} else {
		if err := checkSettings(p.steps.layout, &p.src, spec.Recipe); err != nil {
			return nil, err
		}
		layout := p.steps.layout
		if p.opt.Onto != nil && p.opt.Onto.Cells() > layout.Grid.Cells() {
			layout.Grid = p.opt.Onto
		}
		if !isNamedByColumn(layout.Grid, layout.Variable) {
			spec.Query.Variable = layout.Variable
		}
	}
	p.pool = decode.NewPool(p.opt.Workers, spec)
	p.headers = &headerReader{pool: p.pool, files: p.files, layout: p.steps.layout, opt: &p.opt, grids: map[uint64]gridFit{}}
	p.planner = &planner{steps: p.steps, read: map[int64]uint64{}}
	p.builder = &builder{pool: p.pool, files: p.files, steps: p.steps, planner: p.planner, opt: &p.opt}

	found, err := p.src.localFiles(p.opt.Log)
	return p.files.matchLocal(found), err
}

// download absorbs the remote files that are due, with any fresh local ones.
func (p *pull) download(ctx context.Context, local []*file) error {
	p.remote = &downloader{web: p.web, src: &p.src, opt: p.opt, pool: p.pool, files: p.files, steps: p.steps}
	p.opt.Progress = noProgress // the downloader's count stands for all the work
	return p.remote.run(ctx, local, p.absorb)
}

// absorb reads new versions of files, saves the steps that they complete or revise, and then their notes.
// An interrupted pull therefore looks at the same files again, and skips the steps already made of them.
func (p *pull) absorb(ctx context.Context, fresh []*file) error {
	defer p.pool.Close()
	defer p.files.emptySpool()
	for {
		if err := p.headers.admit(ctx, fresh); err != nil {
			return err
		}
		line, err := p.builder.trimmedTimeline(ctx)
		if err != nil {
			return err
		}
		due, err := p.planner.due(p.files.screenDates(line))
		if err != nil {
			return err
		}
		var replan bool
		if fresh = nil; p.remote != nil {
			fresh, replan, err = p.remote.restore(ctx, toRead(due))
		}
		if err == nil && !replan {
			replan, err = p.builder.build(ctx, due)
		}
		switch {
		case err != nil:
			return err
		case replan:
		case p.steps.isEmpty(): // until there is a step, the user may still change any setting
			return p.builder.explainEmpty()
		default:
			return p.steps.saveFileNotes(ctx, p.files.takeChangedNotes(p.builder.blocked))
		}
	}
}

func (p *pull) close() {
	if p.pool != nil {
		p.pool.Close()
	}
	if p.web != nil {
		p.web.client.Close()
	}
}
