// Score invents a month of CI for each seed, backtests it, and says how the
// issues compare with what was planted.
//
//	go run ./internal/testkit/synth/score [-v] [-plain=false] [-crowded] [-keep DIR] SEED...
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime/debug"
	"strconv"

	"github.com/dejabug/dejabug/internal/testkit/synth"
)

func main() {
	verbose := flag.Bool("v", false, "list each bug that was missed, and each issue too many")
	plain := flag.Bool("plain", true, `score the plain "three hits" policy too`)
	keep := flag.String("keep", "", "keep the logs and the config in this `folder`")
	crowded := flag.Bool("crowded", false, "invent a crowded week in place of a month")
	flag.Parse()
	size := synth.Month
	if *crowded {
		size = synth.Crowded
	}
	log.SetFlags(0)
	debug.SetGCPercent(400)
	if flag.NArg() == 0 {
		log.Fatal("give one or more seeds, such as 1 2 3")
	}
	var ours, theirs synth.Score
	for _, seed := range flag.Args() {
		if err := try(seed, size, *keep, *plain, &ours, &theirs); err != nil {
			log.Fatalf("seed %s: %v", seed, err)
		}
		if *verbose {
			for _, miss := range ours.Misses {
				fmt.Println("   ", miss)
			}
		}
		ours.Misses = nil
	}
	show("all seeds, default", ours)
	if *plain {
		show("all seeds, three hits", theirs)
	}
}

func try(seed string, size synth.Size, keep string, plain bool, ours, theirs *synth.Score) (err error) {
	ctx := context.Background()
	n, err := strconv.ParseUint(seed, 10, 64)
	if err != nil {
		return err
	}
	dir := filepath.Join(keep, seed)
	if keep == "" {
		if dir, err = os.MkdirTemp("", "dejabug-synth-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	}
	trial, err := synth.New(n, size).Try(ctx, dir)
	if err != nil {
		return err
	}
	if plain {
		result, err := trial.ThreeHits(ctx)
		if err != nil {
			return err
		}
		score := trial.Score(result)
		show("seed "+seed+", three hits", score)
		theirs.Add(score)
	}
	result, err := trial.Default(ctx)
	if err != nil {
		return err
	}
	score := trial.Score(result)
	show(fmt.Sprintf("seed %s, default, %d runs", seed, result.NewRuns), score)
	ours.Add(score)
	return nil
}

func show(name string, s synth.Score) {
	fmt.Printf("%-32s bugs filed %d of %d (%.1f%%); %d issues: %d bugs and %d outages (%.1f%%); most for one outage %d\n",
		name, s.Found, s.Crossing, 100*s.Recall(), s.Issues, s.Bugs, s.Outages, 100*s.Precision(), s.WorstOutage)
}
