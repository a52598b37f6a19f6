package client

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/gzip"

	"github.com/dejabug/dejabug/internal/humanize"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

const (
	// RunsPath is the route that takes uploads.
	RunsPath = "/api/v1/runs"
	// AboutPart names the first part of the form, which holds JSON. All others are files.
	AboutPart = "run"
)

// Upload streams one run to the server's upload source, packed with gzip. Each try reads the files again.
func (c *Client) Upload(ctx context.Context, u model.Upload, files []source.File) (receipt model.UploadReceipt, err error) {
	if err := checkLimits(files); err != nil {
		return receipt, err
	}
	err = retry(ctx, func() error {
		body, pipe := io.Pipe()
		buffered := bufio.NewWriterSize(pipe, 64<<10)
		packed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // The level is valid.
		form := multipart.NewWriter(packed)
		header := http.Header{"Content-Type": {form.FormDataContentType()}, "Content-Encoding": {"gzip"}}
		written := make(chan error, 1)
		go func() {
			err := writeForm(ctx, form, u, files)
			if err == nil {
				err = errors.Join(form.Close(), packed.Close(), buffered.Flush())
			}
			written <- err
			pipe.CloseWithError(err)
		}()
		err := c.post(ctx, RunsPath, header, body, &receipt)
		_ = body.Close() // It stops the writer, if the server has answered early.
		if own := <-written; own != nil && !errors.Is(own, io.ErrClosedPipe) {
			return permanentError{own}
		}
		return err
	})
	return receipt, err
}

// checkLimits refuses at once what the server would only after reading much of it.
func checkLimits(files []source.File) error {
	if len(files) > model.MaxUploadFiles {
		return fmt.Errorf("a run may have %d files, and this has %d; pack the small ones into an archive", model.MaxUploadFiles, len(files))
	}
	var size int64
	for _, file := range files {
		if info, err := os.Stat(file.Name); err == nil && file.Local {
			size += info.Size()
		}
	}
	if size > model.MaxUploadSize {
		return fmt.Errorf("the files have %s, over the limit of %s; send only logs and reports",
			humanize.Size(size), humanize.Size(model.MaxUploadSize))
	}
	return nil
}

func writeForm(ctx context.Context, form *multipart.Writer, about model.Upload, files []source.File) error {
	part, err := form.CreateFormField(AboutPart)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(part).Encode(about); err != nil {
		return err
	}
	for _, file := range files {
		disposition := mime.FormatMediaType("form-data", map[string]string{"name": "file", "filename": filepath.ToSlash(file.Name)})
		if part, err = form.CreatePart(textproto.MIMEHeader{"Content-Disposition": {disposition}}); err != nil {
			return err
		}
		err = file.Read(ctx, func(r io.Reader) error {
			_, err := io.Copy(part, r)
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name, err)
		}
	}
	return nil
}
