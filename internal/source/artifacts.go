package source

import (
	"archive/zip"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/google/go-github/v60/github"

	"github.com/dejabug/dejabug/internal/glob"
)

const (
	maxArtifact = 100 << 20
	// maxUnpacked bounds what is read of one artifact, which may be a zip bomb.
	maxUnpacked = 1 << 30
)

var defaultArtifacts = []string{"*junit*", "*surefire*", "*test*result*", "*test*report*"}

// An artifact is a zip file that a workflow run uploaded.
type artifact struct {
	ID   int64  `json:"id"`
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// artifacts returns the artifacts that hold test reports, by the ID of the job that made them.
func (a *actions) artifacts(ctx context.Context, g actionsGroup, jobs []*actionsJob) (map[int64][]artifact, error) {
	globs := a.config.Artifacts
	if globs == nil {
		globs = defaultArtifacts
	}
	byJob := map[int64][]artifact{}
	if len(globs) == 0 {
		return byJob, nil
	}
	return byJob, getPages(ctx, a.client, g.path()+"/artifacts", url.Values{}, func(page github.ArtifactList) bool {
		for _, found := range page.Artifacts {
			if found.GetExpired() || !glob.MatchName(globs, found.GetName(), strings.ToLower(found.GetName())) {
				continue
			}
			if job, ok := uploader(found, jobs); ok {
				byJob[job.GetID()] = append(byJob[job.GetID()], artifact{found.GetID(), found.GetName(), found.GetSizeInBytes()})
			}
		}
		return true
	})
}

// uploader works out which job made an artifact, which GitHub does not say: one
// that ran at the time, and among those the one whose name is most like it.
func uploader(found *github.Artifact, jobs []*actionsJob) (*actionsJob, bool) {
	const slack = 2 * time.Second
	at := found.GetCreatedAt().Time
	running := slices.DeleteFunc(slices.Clone(jobs), func(job *actionsJob) bool {
		return at.Before(job.GetStartedAt().Add(-slack)) || job.CompletedAt != nil && at.After(job.CompletedAt.Add(slack))
	})
	if len(running) == 0 {
		running = jobs
	}
	var alike []*actionsJob
	best, name := 0, words(found.GetName())
	for _, job := range running {
		shared := len(slices.DeleteFunc(words(job.GetName()), func(word string) bool { return !slices.Contains(name, word) }))
		if shared > best {
			alike, best = nil, shared
		}
		if shared == best {
			alike = append(alike, job)
		}
	}
	return reportOwner(alike, jobResult)
}

func words(name string) []string {
	return strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

// addReports adds the XML files in a job's artifacts. A zip file cannot be read
// as a stream, so each lies in a temporary file until the contents are released.
func (a *actions) addReports(ctx context.Context, c *Contents, ref actionsRef) error {
	var temps []*os.File
	c.Release = func() {
		for _, temp := range temps {
			_ = temp.Close()
			_ = os.Remove(temp.Name())
		}
	}
	for _, art := range ref.Artifacts {
		temp, err := os.CreateTemp("", "dejabug-*.zip")
		if err != nil {
			c.Release()
			return fmt.Errorf("%w; set TMPDIR to a folder that can be written, or artifacts: []", err)
		}
		_ = os.Remove(temp.Name()) // Where an open file can be removed, a killed process leaves nothing behind.
		temps = append(temps, temp)
		files, err := a.unzip(ctx, ref.Repo, art, temp)
		warnings, err := optional(fmt.Sprintf("%s %s: the artifact %s", c.Run.Job, c.Run.Name, art.Name), err)
		if err != nil {
			c.Release()
			return err
		}
		c.Files, c.Warnings = append(c.Files, files...), append(c.Warnings, warnings...)
	}
	return nil
}

func (a *actions) unzip(ctx context.Context, repo string, art artifact, temp *os.File) ([]File, error) {
	size := art.Size
	if size <= maxArtifact {
		address := a.address(fmt.Sprintf("/repos/%s/actions/artifacts/%d/zip", repo, art.ID), nil)
		err := a.get(ctx, address, func(resp *http.Response) (err error) {
			size, err = io.Copy(io.NewOffsetWriter(temp, 0), io.LimitReader(resp.Body, maxArtifact+1))
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if size > maxArtifact {
		return nil, permanentError{fmt.Errorf("it is larger than %d MiB", maxArtifact>>20)}
	}
	archive, err := zip.NewReader(temp, size)
	if err != nil {
		return nil, permanentError{err}
	}
	var files []File
	var unpacked uint64
	for _, member := range archive.File {
		if !isReport(member.Name) {
			continue
		}
		if unpacked += min(member.UncompressedSize64, maxUnpacked+1); unpacked > maxUnpacked {
			err := fmt.Errorf("its reports from %s on, since they unpack to more than %d MiB", member.Name, maxUnpacked>>20)
			return files, permanentError{err}
		}
		read := func(_ context.Context, use func(io.Reader) error) error {
			r, err := member.Open()
			if err == nil {
				defer r.Close()
				err = use(r)
			}
			if err != nil {
				return fmt.Errorf("%w: %w", ErrMalformed, err)
			}
			return nil
		}
		files = append(files, File{Name: art.Name + "/" + member.Name, Report: true, Read: read})
	}
	return files, nil
}
