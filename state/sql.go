package state

import (
	"cmp"
	"context"
	"crypto/rand"
	"database/sql"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"
)

// A querier is a database or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// A beginner is a database or a connection.
type beginner interface {
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
}

// A reader runs queries and keeps its first error, after which it does nothing.
// So a series of queries needs one check, at its end.
type reader struct {
	ctx  context.Context
	from querier
	err  error
}

// check keeps err if it is the first, and reports whether there has been none.
func (r *reader) check(err error) bool {
	if r.err == nil {
		r.err = err
	}
	return r.err == nil
}

// each scans every row of a query into dest, and calls row after each.
func (r *reader) each(query string, args, dest []any, row func()) {
	if r.err != nil {
		return
	}
	rows, err := r.from.QueryContext(r.ctx, query, args...)
	if !r.check(err) {
		return
	}
	defer rows.Close()
	for rows.Next() && r.check(rows.Scan(dest...)) {
		row()
	}
	r.check(rows.Err())
}

// column returns a query's one column.
func column[T any](r *reader, query string, args ...any) (list []T) {
	var v T
	r.each(query, args, []any{&v}, func() { list = append(list, v) })
	return list
}

// bodies decodes a query's one column of JSON.
func bodies[T any](r *reader, query string, args ...any) (list []T) {
	var body []byte
	r.each(query, args, []any{&body}, func() { list = append(list, decode[T](r, body)) })
	return list
}

func decode[T any](r *reader, body []byte) (v T) {
	r.check(json.Unmarshal(body, &v))
	return v
}

// A batch is a reader within a transaction that also writes. It prepares each statement once.
type batch struct {
	*reader
	tx       *sql.Tx
	prepared map[string]*sql.Stmt
	// ready holds statements that outlive the transaction, if it may use them.
	ready    map[string]*sql.Stmt
	postgres bool
}

func (b *batch) prepare(query string) {
	switch {
	case b.err != nil || b.prepared[query] != nil:
	case b.ready[query] != nil:
		b.prepared[query] = b.tx.StmtContext(b.ctx, b.ready[query])
	default:
		b.prepared[query], b.err = b.tx.PrepareContext(b.ctx, query)
	}
}

// QueryContext makes the batch its reader's querier.
func (b *batch) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if b.ready[query] == nil {
		return b.tx.QueryContext(ctx, query, args...)
	}
	b.prepare(query)
	return b.prepared[query].QueryContext(ctx, args...)
}

// exec runs a statement, and returns the number of rows that it changed.
func (b *batch) exec(query string, args ...any) (n int64) {
	if b.prepare(query); b.err != nil {
		return 0
	}
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = storable(s)
		}
	}
	if result, err := b.prepared[query].ExecContext(b.ctx, args...); b.check(err) {
		n, b.err = result.RowsAffected()
	}
	return n
}

// json encodes a body.
func (b *batch) json(v any) string {
	data, err := json.Marshal(v)
	b.check(err)
	return string(data)
}

// storable drops what PostgreSQL refuses in text.
func storable(s string) string {
	if utf8.ValidString(s) && !strings.Contains(s, "\x00") {
		return s // Checking is ten times as quick as mending.
	}
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\ufffd")
}

// write runs one transaction.
func (s *Store) write(ctx context.Context, on beginner, what string, do func(*batch)) error {
	if s.writing != nil {
		select {
		case s.writing <- struct{}{}:
			defer func() { <-s.writing }()
		case <-ctx.Done():
			return s.failed(what, ctx.Err())
		}
	}
	if err := s.file.check(); err != nil {
		return s.failed(what, err)
	}
	tx, err := on.BeginTx(ctx, nil)
	if err != nil {
		return s.failed(what, err)
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	b := &batch{reader: &reader{ctx: ctx}, tx: tx, prepared: map[string]*sql.Stmt{}, postgres: s.path == ""}
	// The transaction ends with ctx, and then its statements fail. SQLite's driver would watch ctx with a goroutine for each.
	if b.from = b; !b.postgres {
		b.ctx = context.WithoutCancel(ctx)
	}
	if do(b); b.err != nil {
		return s.failed(what, cmp.Or(ctx.Err(), b.err))
	}
	return s.failed(what, tx.Commit())
}

// writeFacts is write for a transaction that may change what [Store.Facts] returns.
func (s *Store) writeFacts(ctx context.Context, on beginner, what string, do func(*batch)) error {
	return s.writeRuns(ctx, on, what, func(b *batch) {
		do(b)
		b.exec(upsertSetting, epochSetting, b.json(rand.Text()))
	})
}

// writeRuns is writeFacts for a transaction that changes no text, and gives each run that it changes a new version.
func (s *Store) writeRuns(ctx context.Context, on beginner, what string, do func(*batch)) error {
	return s.write(ctx, on, what, func(b *batch) {
		do(b)
		b.exec(upsertSetting, revisionSetting, b.json(rand.Text())) // Last, since other writers wait for this row.
	})
}

// read runs queries that all see the database at one moment.
func (s *Store) read(ctx context.Context, what string, do func(*reader)) error {
	if err := s.file.check(); err != nil {
		return s.failed(what, err)
	}
	options := &sql.TxOptions{ReadOnly: true}
	if s.path == "" {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return s.failed(what, err)
	}
	defer func() { _ = tx.Rollback() }() // There is nothing to commit.
	r := &reader{ctx: ctx, from: tx}
	do(r)
	return s.failed(what, r.err)
}

func micros(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func fromMicros(n int64) time.Time {
	if n == 0 {
		return time.Time{}
	}
	return time.UnixMicro(n).UTC()
}

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
