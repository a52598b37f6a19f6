package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/dejabug/dejabug/internal/client"
	"github.com/dejabug/dejabug/internal/ingest"
	"github.com/dejabug/dejabug/internal/model"
	"github.com/dejabug/dejabug/internal/source"
)

// maxUploadStall is how long a sender may be silent, and keep another from its turn.
const maxUploadStall = 30 * time.Second

// apiUpload takes what [client.Client.Upload] sends, and reads the files as they arrive. Nothing is put on disk.
func apiUpload(v *request) (any, error) {
	if !v.uploads.allow(v.visitor.Name) {
		return nil, v.uploads.refuse(v.w, "this login has sent too many runs")
	}
	if !v.uploads.acquire() {
		return nil, v.uploads.refuse(v.w, "too many other runs are being read")
	}
	defer v.uploads.release()
	ctx, cancel := context.WithTimeout(v.r.Context(), model.MaxUploadTime)
	defer cancel()
	body := &uploadBody{r: v.r.Body, connection: http.NewResponseController(v.w)}
	_ = body.connection.SetWriteDeadline(time.Now().Add(model.MaxUploadTime + time.Minute)) // A connection without deadlines needs none moved.
	var u model.Upload
	var receipt model.UploadReceipt
	parts, err := body.parts(v.w, v.r.Header)
	if err == nil {
		err = readAbout(parts, &u)
	}
	if err == nil {
		receipt, err = v.app.Upload(ctx, u, body.files(parts))
	}
	switch mistake, ok := errors.AsType[ingest.UploadError](err); {
	case err == nil:
		return receipt, nil
	case ok:
		return nil, httpError{http.StatusUnprocessableEntity, string(mistake)}
	case body.err != nil:
		return nil, bodyError(body.err)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, httpErrorf(http.StatusRequestEntityTooLarge, "the run takes over %s to send and read; send less", model.MaxUploadTime)
	}
	return nil, err
}

// An uploadBody is the body of a request that holds a run.
type uploadBody struct {
	r          io.Reader
	connection *http.ResponseController
	unpacked   io.Reader
	// err is what went wrong with the transfer or its framing, as opposed to a file's content or the database.
	err error
}

func (b *uploadBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(maxUploadStall))
	// Once the body has ended, a deadline that passed would cancel the request.
	defer func() { _ = b.connection.SetReadDeadline(time.Time{}) }()
	return b.r.Read(p)
}

// note keeps the first error that is not a clean end.
func (b *uploadBody) note(err error) error {
	if err != io.EOF { //nolint:errorlint // A wrapped EOF is a form that was cut off.
		b.err = cmp.Or(b.err, err)
	}
	return err
}

func (b *uploadBody) parts(w http.ResponseWriter, h http.Header) (*multipart.Reader, error) {
	kind, params, _ := mime.ParseMediaType(h.Get("Content-Type")) // A malformed type is none of ours.
	encoding := h.Get("Content-Encoding")
	if kind != "multipart/form-data" || params["boundary"] == "" || encoding != "" && encoding != "gzip" {
		return nil, httpErrorf(http.StatusUnsupportedMediaType, "send multipart/form-data, plain or with Content-Encoding: gzip")
	}
	b.unpacked = b
	if encoding == "gzip" {
		unpacked, err := gzip.NewReader(b)
		if err != nil {
			return nil, bodyError(err)
		}
		b.unpacked = http.MaxBytesReader(w, unpacked, model.MaxUploadSize)
	}
	return multipart.NewReader(b.unpacked, params["boundary"]), nil
}

func readAbout(parts *multipart.Reader, about *model.Upload) error {
	part, err := parts.NextRawPart()
	if err != nil {
		return bodyError(err)
	}
	if part.FormName() != client.AboutPart {
		return httpErrorf(http.StatusBadRequest, "the first part must be named %q, and hold the run's metadata as JSON", client.AboutPart)
	}
	// Keys that this version does not know are left alone, since pipelines are often upgraded first.
	if err := json.NewDecoder(http.MaxBytesReader(nil, part, maxBody)).Decode(about); err != nil {
		return bodyError(err)
	}
	return nil
}

func (b *uploadBody) files(parts *multipart.Reader) ingest.Files {
	return func(yield func(source.File, error) bool) {
		for {
			part, err := parts.NextRawPart()
			if b.note(err) != nil && b.err == nil {
				// Only its end shows whether gzip's checksum holds.
				_, err = io.Copy(io.Discard, b.unpacked)
				if b.note(err) == nil {
					return
				}
			}
			if b.err != nil {
				yield(source.File{}, b.err)
				return
			}
			// Part.FileName would drop the folders.
			_, params, _ := mime.ParseMediaType(part.Header.Get("Content-Disposition"))
			if !yield(source.StreamFile(cmp.Or(params["filename"], "log"), partReader{part, b}), nil) {
				return
			}
		}
	}
}

type partReader struct {
	part io.Reader
	body *uploadBody
}

func (r partReader) Read(p []byte) (int, error) {
	n, err := r.part.Read(p)
	return n, r.body.note(err)
}
