package main

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/forecastd/forecastd/internal/format/tabular"
	"github.com/forecastd/forecastd/internal/service/results"
	"github.com/forecastd/forecastd/internal/service/store"
)

func (a *app) scoresCommand() *cobra.Command {
	var (
		query       results.Query
		metric      = "rmse"
		reliability bool
		event       string
	)
	cmd := &cobra.Command{
		Use:   "scores STREAM",
		Short: "Show how each method has done, by lead",
		Long: `Prints a table of one score by method and lead, for each mode and region. Its "vs damped" rows
are skill, 1 - rmse / that of damped persistence. The methods in a table made the same forecasts: a model
that was added late has a table of its own, and so has a comparator. A verdict follows, on the issued model
against the best baseline. CSV and JSON have a row per method and lead with every score, and skill
against each baseline with its 95% interval.

With --reliability, it sets the probabilities that the issued model gave each event beside how often
the event happened, and gives their Brier skill.`,
		Example: `  forecastd scores tasmania
  forecastd scores tasmania --metric coverage90 --by season
  forecastd scores tasmania --against kernel
  forecastd scores tasmania --reliability --event heatwave
  forecastd scores tasmania --mode live --format json`,
		Args: cobra.ExactArgs(1),
		RunE: a.onStore(func(ctx context.Context, db *store.Store, args []string) error {
			if reliability || event != "" {
				return a.printReliability(ctx, db, args[0], query, event)
			}
			return a.printScores(ctx, db, args[0], query, metric)
		}),
	}
	flags := cmd.Flags()
	flags.Var(choice((*string)(&query.Mode), string(store.Live), string(store.Hindcast)), "mode", "only these forecasts")
	flags.StringVar(&query.Region, "region", "", "only the region of this `NAME`")
	flags.Var(choice(&query.By, "season", "month", "year"), "by", "split by the valid time")
	flags.StringVar(&query.Against, "against", "", "give each method's paired difference from this `METHOD`")
	flags.Var(choice(&metric, results.MetricNames()...), "metric", "the score in the table")
	flags.BoolVar(&reliability, "reliability", false, "show how the probabilities of events have verified")
	flags.StringVar(&event, "event", "", "only the reliability of the event of this `NAME`")
	for _, other := range []string{"by", "against", "metric"} {
		cmd.MarkFlagsMutuallyExclusive("reliability", other)
		cmd.MarkFlagsMutuallyExclusive("event", other)
	}
	return cmd
}

func (a *app) printReliability(ctx context.Context, from *store.Store, stream string, query results.Query, event string) error {
	stored, err := results.NewReader(from).Stream(ctx, stream)
	if err != nil {
		return err
	}
	report, err := stored.ReliabilityReport(ctx, query, event)
	if err != nil {
		return err
	}
	if report.IsEmpty() {
		a.sayf("%s has no verified probabilities there: they come from a backfill, or from runs once a step is observed", stream)
	}
	if a.format == tabular.Text {
		return report.WriteText(os.Stdout)
	}
	return a.print(report.Table())
}

func (a *app) printScores(ctx context.Context, from *store.Store, stream string, query results.Query, metric string) error {
	stored, err := results.NewReader(from).Stream(ctx, stream)
	if err != nil {
		return err
	}
	var (
		text  string
		table = tabular.New()
	)
	if a.format == tabular.Text {
		text, err = stored.ScoreText(ctx, query, metric)
	} else {
		table, err = stored.ScoreTable(ctx, query)
	}
	if err != nil {
		return err
	}
	if empty := text == "" && len(table.Rows) == 0; empty && (query.Mode != "" || query.Region != "") {
		a.sayf("%s has no verified forecasts in that mode and region", stream)
	} else if empty {
		a.sayf("%s has no verified forecasts yet: `forecastd backfill %[1]s` replays the past", stream)
	}
	if n := len(stored.Withdrawals); n > 0 && query.Mode != store.Hindcast {
		a.sayf("%s: withdrawn live forecasts are left out: %d, listed in the view withdrawals", stream, n)
	}
	if a.format == tabular.Text {
		_, err := os.Stdout.WriteString(text)
		return err
	}
	return a.print(table)
}
