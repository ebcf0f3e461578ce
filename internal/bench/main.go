// Command bench drives a real ICE server over loopback, checks every answer, and prints each
// operation beside its floor as a Markdown table. docs/performance.md gives the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	rows                      *regexp.Regexp
	duration                  time.Duration
	rounds, callers           int
	scale                     scale
	catalog, listed, bin, dir string
}

func main() {
	log.SetFlags(log.Ltime)
	o := options{rows: regexp.MustCompile("")}
	flag.TextVar(o.rows, "rows", o.rows, "run only the rows whose name matches this `regexp`")
	flag.DurationVar(&o.duration, "duration", 2*time.Second, "how long each side runs in each round")
	flag.IntVar(&o.rounds, "rounds", 3, "rounds, of which the median is printed")
	flag.IntVar(&o.callers, "callers", 16, "concurrent callers; each row also runs with one")
	flag.IntVar(&o.scale.tenants, "tenants", 100, "tenants")
	flag.IntVar(&o.scale.members, "members", 100, "members of each tenant")
	flag.IntVar(&o.scale.tools, "tools", 50, "tools of each tenant's app")
	flag.IntVar(&o.scale.candidates, "candidates", 5000, "unpublished candidates that each round of publish starts with")
	flag.StringVar(&o.catalog, "catalog", "", "a tools/list `file` to use in place of the largest generated catalog")
	flag.StringVar(&o.listed, "listed", "", "a tools/list `file` to list over MCP in place of 100 generated tools")
	flag.StringVar(&o.bin, "bin", "bin", "the `directory` of ice and waid")
	flag.StringVar(&o.dir, "dir", os.TempDir(), "the `directory` for scratch data; its disk decides what fsync costs")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, o)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func (o options) check() error {
	switch {
	case flag.NArg() > 0:
		return fmt.Errorf("%q is not a flag: choose rows with -rows", flag.Arg(0))
	case o.duration <= 0 || min(o.rounds, o.callers, o.scale.tenants, o.scale.members, o.scale.candidates) < 1:
		return errors.New("-duration, -rounds, -callers, -tenants, -members and -candidates must be positive")
	case o.scale.tools < liveTools:
		return fmt.Errorf("-tools must be at least %d, as that many are live for each member", liveTools)
	}
	return nil
}

func run(ctx context.Context, o options) (err error) {
	if err := o.check(); err != nil {
		return err
	}
	rows, err := chooseRows(o)
	if err != nil {
		return err
	}
	r := &rig{scale: o.scale, bin: o.bin}
	defer func() { err = errors.Join(err, r.close()) }()
	if err := r.start(ctx, o.dir); err != nil {
		return err
	}
	log.Printf("seeding %s", o.scale)
	if err := r.seed(ctx); err != nil {
		return fmt.Errorf("seeding: %w", err)
	}
	var results []result
	for _, row := range rows {
		measured, err := r.measureRow(ctx, row, o)
		if err != nil {
			return fmt.Errorf("%s: %w", row.name, err)
		}
		results = append(results, measured...)
	}
	fmt.Printf("%s\n\n%s", setting(o), table(results))
	return nil
}

func chooseRows(o options) ([]row, error) {
	listed, listedErr := catalogOr(o.listed, 100)
	largest, largestErr := catalogOr(o.catalog, 1274)
	if err := errors.Join(listedErr, largestErr); err != nil {
		return nil, err
	}
	var all []string
	rows := slices.DeleteFunc(allRows(listed, largest), func(row row) bool {
		all = append(all, row.name)
		return !o.rows.MatchString(row.name)
	})
	if len(rows) == 0 {
		return nil, fmt.Errorf("-rows matches none of:\n%s", strings.Join(all, "\n"))
	}
	return rows, nil
}

func catalogOr(file string, generated int) (template, error) {
	if file == "" {
		return generate(generated), nil
	}
	t, err := readCatalog(file)
	if err != nil {
		err = fmt.Errorf("%s: %w", file, err)
	}
	return t, err
}
