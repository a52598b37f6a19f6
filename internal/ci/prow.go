package ci

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/dejabug/dejabug/internal/config"
	"github.com/dejabug/dejabug/internal/glob"
	"github.com/dejabug/dejabug/internal/model"
)

const (
	// A presubmit's runs lie under their pull requests, and this folder points to them.
	prowPointers = "pr-logs/directory/"
	// snowflakeDigits is the length of the IDs that Prow derives from the clock.
	snowflakeDigits = 19
	maxRunFiles     = 200
)

var (
	prowRoots = []string{"logs/", prowPointers, "pr-logs/pull/batch/"}
	prowFiles = []string{
		"build-log.txt", "*-build-log.txt", "artifacts/**/build-log.txt", "artifacts/**/*junit*.xml",
		"artifacts/**/e2e-events*.json", "artifacts/**/e2e-timelines_spyglass_*.json",
	}
)

// A prow reads a bucket that Prow uploads to. Each run is listed as a group of
// one, since it takes a request to learn whether the run has finished.
type prow struct {
	config config.Source
	web    *web
	bucket bucket
	place  prowPlace
	files  []string
}

type prowRef struct {
	// Path is the run's folder.
	Path string `json:"path"`
}

func openProw(c config.Source, o Options) (Source, error) {
	p := &prow{config: c, files: c.Files}
	if len(glob.Included(c.Files)) == 0 {
		p.files = slices.Concat(prowFiles, c.Files)
	}
	var err error
	p.bucket, p.web, p.place, err = openBucket(c, o)
	return p, err
}

func guessProw(page *url.URL) (config.Source, bool) {
	place, ok := prowPlaceOf(page)
	c := config.Source{Bucket: place.scheme + "://" + place.bucket}
	if c.URL = "https://storage.googleapis.com"; place.scheme == "s3" {
		c.URL = "https://s3.amazonaws.com"
	}
	return c, ok
}

func (p *prow) List(ctx context.Context, q Query) (Listing, error) {
	folders, err := p.jobFolders(ctx)
	if err != nil {
		return Listing{}, err
	}
	l, err := listAll(ctx, Concurrency(p.config), folders, func(ctx context.Context, folder string) (Listing, error) {
		return p.listJob(ctx, folder, q)
	})
	for _, pattern := range glob.Included(p.config.Jobs) {
		found := false
		for folder := range l.Marks {
			found = found || glob.MatchName([]string{pattern}, path.Base(folder))
		}
		if !found && err == nil {
			l.Warnings = append(l.Warnings, fmt.Sprintf("no job in the bucket matches %q; check jobs and bucket", pattern))
		}
	}
	return l, err
}

// jobFolders returns the folders that may list the runs of the configured jobs.
func (p *prow) jobFolders(ctx context.Context) ([]string, error) {
	var folders []string
	for _, pattern := range glob.Included(p.config.Jobs) {
		prefix, whole := glob.LiteralPrefix(pattern)
		for _, root := range prowRoots {
			if whole {
				folders = append(folders, root+pattern+"/")
				continue
			}
			found, err := listBucket(ctx, p.bucket, bucketQuery{prefix: root + prefix, shallow: true})
			if err != nil {
				return nil, err
			}
			folders = append(folders, found...)
		}
	}
	slices.Sort(folders)
	return slices.DeleteFunc(slices.Compact(folders), func(folder string) bool {
		return !strings.HasSuffix(folder, "/") || !glob.MatchName(p.config.Jobs, path.Base(folder))
	}), nil
}

// A prowMark says which of a job's runs are too old to look at. IDs follow the
// order in which runs were made, so the newest ID of one day is a safe floor
// once that day has left the window.
type prowMark struct {
	floor, next string
	nextAt      int64
}

func (p *prow) listJob(ctx context.Context, folder string, q Query) (Listing, error) {
	var mark prowMark
	_, err := fmt.Sscan(q.Marks[folder], &mark.floor, &mark.next, &mark.nextAt)
	marked := err == nil
	query := bucketQuery{prefix: folder, shallow: true}
	if marked && len(mark.floor) == snowflakeDigits { // Names sort as text, so a counter's 1000 would be skipped after 999.
		query.from = folder + mark.floor
	}
	names, err := listBucket(ctx, p.bucket, query)
	if err != nil {
		return Listing{}, err
	}
	var ids []string
	for _, name := range names {
		if id := strings.TrimSuffix(path.Base(name), ".txt"); strings.Trim(id, "0123456789") == "" {
			ids = append(ids, id)
		}
	}
	slices.SortFunc(ids, compareIDs)
	if ids = slices.Compact(ids); len(ids) == 0 && !marked {
		return Listing{}, nil
	}
	newest := mark.floor
	if len(ids) > 0 {
		newest = ids[len(ids)-1]
	}
	switch {
	case q.Glance:
	case !marked || compareIDs(newest, mark.floor) < 0:
		mark = prowMark{next: newest, nextAt: q.Now.Unix()}
		if mark.floor, err = p.findFloor(ctx, folder, ids, q.Since); err != nil {
			return Listing{}, err
		}
	case q.Since.Unix() > mark.nextAt:
		mark = prowMark{floor: mark.next, next: newest, nextAt: q.Now.Unix()}
	}
	l := Listing{Marks: map[string]string{folder: fmt.Sprintf("%s %s %d", mark.floor, mark.next, mark.nextAt)}}
	for _, id := range slices.Backward(ids) {
		if compareIDs(id, mark.floor) > 0 {
			l.Entries = append(l.Entries, prowGroup(folder+id))
		}
	}
	return l, nil
}

func prowGroup(name string) Entry {
	return Entry{Name: name, Stamp: "finished", Group: true, Run: model.Run{Job: path.Base(path.Dir(name)), Name: path.Base(name)}}
}

// compareIDs compares numbers that may be too large for any integer type.
func compareIDs(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) }

// findFloor returns the highest ID up to which all runs started before since, or "0".
func (p *prow) findFloor(ctx context.Context, folder string, ids []string, since time.Time) (string, error) {
	var failure error
	known := map[int]bool{}
	old := func(i int) bool {
		if _, ok := known[i]; !ok && failure == nil {
			var run model.Run
			runPath, err := p.resolve(ctx, folder+ids[i])
			if err == nil {
				_, err = p.describe(ctx, runPath, "started.json", &run)
			}
			if errors.Is(err, ErrGone) && runPath != "" {
				_, err = p.describe(ctx, runPath, "finished.json", &run)
			}
			_, failure = optional("", err) // A run that cannot be dated counts as new, and is reported when it is read.
			at := cmp.Or(run.Started, run.Finished)
			known[i] = !at.IsZero() && at.Before(since)
		}
		return known[i]
	}
	first := sort.Search(len(ids), func(i int) bool { return !old(i) })
	// A run that queued for long starts after its successors, so look a little further.
	for i := first - 1; i >= max(first-4, 0); i-- {
		if !old(i) {
			first = i
		}
	}
	if first == 0 {
		return "0", failure
	}
	return ids[first-1], failure
}

// resolve returns the folder of a listed run.
func (p *prow) resolve(ctx context.Context, name string) (string, error) {
	if !strings.HasPrefix(name, prowPointers) {
		return name, nil
	}
	data, err := p.download(ctx, name+".txt")
	if err != nil {
		return "", err
	}
	if target, err := url.Parse(strings.TrimSpace(string(data))); err == nil {
		if place, ok := prowPlaceOf(target); ok {
			return place.path, nil
		}
	}
	return "", permanentError{fmt.Errorf("%s.txt does not point to a run", name)}
}

func (p *prow) download(ctx context.Context, name string) (data []byte, err error) {
	err = p.web.get(ctx, p.bucket.address(name), func(resp *http.Response) (err error) {
		data, err = readAll(resp.Body, maxMetadata)
		return err
	})
	return data, err
}

// describe adds what one metadata file says to run. A malformed file gives a warning.
func (p *prow) describe(ctx context.Context, folder, file string, run *model.Run) (warnings []string, err error) {
	data, err := p.download(ctx, folder+"/"+file)
	if err != nil {
		return nil, err
	}
	if err := metadataFiles[metadataIndex(file)].read(bytes.NewReader(data), run); err != nil {
		warnings = []string{fmt.Sprintf("%s/%s: %v", folder, file, err)}
	}
	return warnings, nil
}

// describeMore is describe for files that a run may lack.
func (p *prow) describeMore(ctx context.Context, folder string, run *model.Run, files ...string) (warnings []string, err error) {
	for _, file := range files {
		more, err := p.describe(ctx, folder, file, run)
		if err != nil && !errors.Is(err, ErrGone) {
			return nil, err
		}
		warnings = append(warnings, more...)
	}
	return warnings, nil
}

func (p *prow) Expand(ctx context.Context, group Entry) (Listing, error) {
	e := group
	e.Group = false
	var warnings []string
	folder, err := p.resolve(ctx, e.Name)
	if err == nil {
		warnings, err = p.describe(ctx, folder, "finished.json", &e.Run)
	}
	if errors.Is(err, ErrGone) {
		return Listing{Unfinished: true}, nil
	}
	if err == nil && len(p.config.Branches) > 0 {
		_, err = p.describeMore(ctx, folder, &e.Run, "prowjob.json", "started.json") // Open gives the warnings.
		e.Excluded = !glob.MatchName(p.config.Branches, e.Run.Branch)
	}
	e.Ref = pack(prowRef{folder})
	return Listing{Entries: []Entry{e}, Warnings: warnings}, err
}

func (p *prow) Open(ctx context.Context, e Entry) (Contents, error) {
	ref, err := unpack[prowRef](e)
	if err != nil {
		return Contents{}, err
	}
	names, err := listBucket(ctx, p.bucket, bucketQuery{prefix: ref.Path + "/"})
	if err != nil {
		return Contents{}, err
	}
	c := Contents{Run: e.Run}
	if slices.Contains(names, ref.Path+"/prowjob.json") {
		c.Warnings, err = p.describeMore(ctx, ref.Path, &c.Run, "prowjob.json")
	}
	if err == nil && (c.Run.Started.IsZero() || c.Run.Branch == "") {
		var more []string
		more, err = p.describeMore(ctx, ref.Path, &c.Run, "started.json")
		c.Warnings = append(c.Warnings, more...)
	}
	if err != nil {
		return Contents{}, err
	}
	if pull := path.Base(path.Dir(path.Dir(ref.Path))); strings.HasPrefix(ref.Path, "pr-logs/") && pull != "batch" {
		fill(&c.Run.Change, pull)
	}
	place := prowPlace{p.place.scheme, p.place.bucket, ref.Path}
	c.Run.ID, c.Run.URL = place.String(), p.link(place, c.Run.URL)

	// The run's own log comes before its steps'.
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	for _, name := range names {
		if within := strings.TrimPrefix(name, ref.Path+"/"); glob.MatchPath(p.files, within) && !isBookkeeping(within) && !strings.HasSuffix(name, "/") {
			c.Files = append(c.Files, p.web.file(within, p.bucket.address(name)))
		}
	}
	if len(c.Files) > maxRunFiles {
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s: only %d of %d files were read; narrow files", ref.Path, maxRunFiles, len(c.Files)))
		c.Files = c.Files[:maxRunFiles]
	}
	if len(c.Files) == 0 && glob.MatchPath(p.files, "build-log.txt") {
		// The controller may write finished.json before the pod uploads its log, or for a pod that never will.
		c.Files = []File{p.web.file("build-log.txt", p.bucket.address(ref.Path+"/build-log.txt"))}
		c.Late = time.Since(c.Run.Finished) < time.Hour
	}
	return c, nil
}

// link returns the run's Prow page, or failing that its log in the bucket.
func (p *prow) link(place prowPlace, stated string) string {
	switch {
	case p.config.ProwURL != "":
		return p.config.ProwURL + "/view/" + place.scheme + "/" + place.bucket + "/" + place.path
	case stated != "":
		return stated
	}
	return p.web.address("/"+place.bucket+"/"+place.path+"/build-log.txt", nil)
}

// placeOf returns where the run at a page is stored, if that is in this bucket.
func (p *prow) placeOf(page *url.URL) (prowPlace, bool) {
	place, ok := prowPlaceOf(page)
	if rest, below := p.web.below(page); !ok && below {
		if m := prowObject.FindStringSubmatch(rest); m != nil {
			place, ok = prowPlace{p.place.scheme, m[1], m[2]}, true
		}
	}
	return place, ok && place.scheme == p.place.scheme && place.bucket == p.place.bucket
}

func (p *prow) FindLog(page *url.URL) (File, bool) {
	place, ok := p.placeOf(page)
	return p.web.file("build-log.txt", p.bucket.address(place.path+"/build-log.txt")), ok
}

func (p *prow) Find(ctx context.Context, page *url.URL) ([]Entry, error) {
	place, ok := p.placeOf(page)
	if !ok {
		return nil, ErrForeign
	}
	l, err := p.Expand(ctx, prowGroup(place.path))
	for i := range l.Entries {
		e := &l.Entries[i]
		e.Excluded = e.Excluded || !glob.MatchName(p.config.Jobs, e.Run.Job)
		if strings.HasPrefix(e.Name, "pr-logs/") && !strings.HasPrefix(e.Name, "pr-logs/pull/batch/") {
			e.Name = prowPointers + e.Run.Job + "/" + e.Run.Name // as List names it
		}
	}
	return l.Entries, err
}
