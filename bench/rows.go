package main

import (
	"context"
	"path/filepath"
	"strconv"
)

// quarterDegree is the row that runs only when it is named.
const quarterDegree = "quarter-degree"

var rows = []row{
	{"global", "default backfill of 510 inits on 2,154 simulated global 1° weeks", defaultBackfill((*bench).global)},
	{"tasmania", "default backfill of 513 inits on real daily SST", defaultBackfill((*bench).tasmania)},
	{"hadisst-one-fit", "backfill of 192 inits and 12 leads on real global monthly SST, without refits", oneFit((*bench).hadisst)},
	{"global-one-fit", "the global backfill without refits", oneFit((*bench).global)},
	{"tasmania-one-fit", "Tasmania's without refits", oneFit((*bench).tasmania)},
	{"kflow", "all of lab series on the paper's SST problem, beside JAX's loop of 1,000 Kernel Flows steps", (*bench).kernelFlows},
	{"pod", "100 POD modes of the global weeks", (*bench).pod},
	{"ingest", "weekly 1° means of 280 native OISST files", (*bench).ingest},
	{"eb", "empirical Bayes on 2,000 points in 8 dimensions", (*bench).empiricalBayes},
	{"burgers-1024", "Burgers' equation at 1,024 points", burgers(1024)},
	{"burgers-4096", "the same at 4,096", burgers(4096)},

	{"weekly-run", "a dozen runs of the global stream, each with a new week, and the database's growth", (*bench).weeklyRun},
	{"idle-run", "run of it with nothing new", query("run")},
	{"status", "its status", query("status")},
	{"scores", "its scores", query("scores sst")},
	{"reliability", "its reliability tables", query("scores sst --reliability")},
	{"explain", "its explanation", query("explain sst")},
	{"export-range", "export of its last 52 hindcasts", (*bench).exportRange},
	{"export-members", "export of 100 members", query("export sst --members 100 --out OUT")},
	{"skill-maps", "maps of its skill", query("export sst --skill --out OUT")},
	{"outlook", "a map of the chance of a four-week heatwave", query("outlook sst --event heatwave --lasting 4 --out OUT")},

	{"steps", "default backfill of 35 simulated years of days on 960 cells, and of 350", tenfold(region{}, region{longer: true})},
	{"cells", "the same on 960 cells, and on ten times as many", tenfold(region{}, region{finer: true})},
	{"predictors", "the same with 2 fields as predictors, and with 20", tenfold(region{predictors: 2}, region{predictors: 20})},
	{"sites", "the same with 1,000 sites, and with 10,000", tenfold(region{sites: 1000}, region{sites: 10000})},
	{"members", "export of 100 members on those cells, and of 1,000", (*bench).members},

	{quarterDegree, "ingest and fit of 2,300 weeks of simulated global 0.25° days; needs 45 GB of disk", (*bench).quarterDegree},
}

// size chooses between a full and a small input.
func size[T any](b *bench, full, small T) T {
	if b.small {
		return small
	}
	return full
}

func (b *bench) yardstick(script string, arguments ...string) []string {
	return append([]string{b.python, filepath.Join(b.shared, "tools", script)}, arguments...)
}

func (b *bench) peer(script string, arguments ...string) []string {
	return append([]string{b.python, filepath.Join("bench", "peers", script)}, arguments...)
}

func (b *bench) job(arguments ...string) []string {
	return append([]string{b.self, jobCommand}, arguments...)
}

// computation is a program that times itself, leaving out its start and the reading of its input.
func computation(name, result string, argv []string) program {
	return program{name: name, argv: argv, clock: "seconds", result: []string{result}}
}

func (b *bench) kernelFlows(context.Context) ([]program, error) {
	modes := filepath.Join(b.shared, "data/series/paper-sst-modes.csv")
	ours := []string{b.forecastd, "lab", "series", modes, "--model", "paper", "--train", "427", "--format", "json"}
	return []program{
		{name: "forecastd", argv: ours},
		{name: "JAX", argv: b.yardstick("kflow_yardstick.py", modes), clock: "seconds"},
	}, nil
}

func (b *bench) pod(ctx context.Context) ([]program, error) {
	o := b.globalOcean()
	file, err := b.simulated(ctx, "snapshots.f32", "snapshots", o)
	weeks := strconv.Itoa(o.Samples)
	return []program{
		computation("forecastd", "energy", b.job("pod", file, weeks)),
		computation("NumPy", "energy", b.peer("pod.py", "gram", file, weeks)),
		computation("scikit-learn", "energy", b.peer("pod.py", "randomized", file, weeks)),
	}, err
}

func (b *bench) empiricalBayes(ctx context.Context) ([]program, error) {
	file, err := b.input(ctx, "regression.f32", "regression", size(b, "2000", "300"))
	return []program{
		computation("forecastd", "log_likelihood", b.job("eb", file)),
		computation("scikit-learn", "log_likelihood", b.peer("gp.py", file)),
	}, err
}

func (b *bench) ingest(ctx context.Context) ([]program, error) {
	folder, err := b.input(ctx, "oisst", "oisst", filepath.Join(b.shared, "data/native"), size(b, "280", "14"))
	files := filepath.Join(folder, "*.nc")
	return []program{
		computation("forecastd", "mean", b.job("ingest", files)),
		computation("xarray", "mean", b.peer("ingest.py", files)),
	}, err
}

func burgers(points int) plan {
	return func(b *bench, _ context.Context) ([]program, error) {
		n := strconv.Itoa(size(b, points, points/4))
		return []program{
			computation("forecastd", "l2_error", []string{b.forecastd, "lab", "pde", "burgers", "--points", n, "--format", "json"}),
			computation("NumPy", "l2_error", b.yardstick("pde_yardstick.py", n)),
		}, nil
	}
}
