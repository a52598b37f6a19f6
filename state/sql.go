package state

import (
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"encoding/json"
	"errors"
	"strings"
	"time"
)

// A querier is a database, a connection or a transaction.
type querier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

type beginner interface {
	BeginTx(ctx context.Context, opts *sql.TxOptions) (*sql.Tx, error)
}

// A batch is a transaction that prepares each statement once and keeps its
// first error, so that a run of writes reads as a list.
type batch struct {
	*sql.Tx
	prepared map[string]*sql.Stmt
	// ready holds statements that outlive the transaction, if it may use them.
	ready map[string]*sql.Stmt
	err   error
}

//nolint:sqlclosecheck // The transaction's end closes them.
func (b *batch) prepare(ctx context.Context, query string) {
	switch {
	case b.err != nil || b.prepared[query] != nil:
	case b.ready[query] != nil:
		b.prepared[query] = b.StmtContext(ctx, b.ready[query])
	default:
		b.prepared[query], b.err = b.PrepareContext(ctx, query)
	}
}

// exec runs a statement, unless an earlier one failed, and returns the number of rows that it changed.
func (b *batch) exec(ctx context.Context, query string, args ...any) int64 {
	if b.prepare(ctx, query); b.err != nil {
		return 0
	}
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = storable(s)
		}
	}
	var result sql.Result
	if result, b.err = b.prepared[query].ExecContext(ctx, args...); b.err != nil {
		return 0
	}
	var n int64
	n, b.err = result.RowsAffected()
	return n
}

// json encodes a body.
func (b *batch) json(v any) string {
	data, err := json.Marshal(v)
	b.err = errors.Join(b.err, err)
	return string(data)
}

// storable drops what PostgreSQL refuses in text.
func storable(s string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(s, "\x00", ""), "\ufffd")
}

// write runs one transaction.
func (s *Store) write(ctx context.Context, on beginner, what string, do func(*batch) error) error {
	if s.writing != nil {
		select {
		case s.writing <- struct{}{}:
			defer func() { <-s.writing }()
		case <-ctx.Done():
			return s.failed(what, ctx.Err())
		}
	}
	tx, err := on.BeginTx(ctx, nil)
	if err != nil {
		return s.failed(what, err)
	}
	defer func() { _ = tx.Rollback() }() // It does nothing after a commit.
	b := &batch{Tx: tx, prepared: map[string]*sql.Stmt{}}
	if err := do(b); b.err != nil {
		return s.failed(what, b.err)
	} else if err != nil {
		return s.failed(what, err)
	}
	return s.failed(what, tx.Commit())
}

// read runs queries that all see the database at one moment.
func (s *Store) read(ctx context.Context, what string, do func(querier) error) error {
	options := &sql.TxOptions{ReadOnly: true}
	if s.path == "" {
		options.Isolation = sql.LevelRepeatableRead
	}
	tx, err := s.db.BeginTx(ctx, options)
	if err != nil {
		return s.failed(what, err)
	}
	defer func() { _ = tx.Rollback() }() // There is nothing to commit.
	return s.failed(what, do(tx))
}

// each scans every row of a query into dest, and calls row after each.
func each(ctx context.Context, q querier, query string, args, dest []any, row func() error) error {
	rows, err := q.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }() // Err reports what matters.
	for rows.Next() {
		if err := rows.Scan(dest...); err != nil {
			return err
		}
		if err := row(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// bodies decodes a query's one column of JSON.
func bodies[T any](ctx context.Context, q querier, query string, args ...any) ([]T, error) {
	var list []T
	var body []byte
	err := each(ctx, q, query, args, []any{&body}, func() error {
		var v T
		err := json.Unmarshal(body, &v)
		list = append(list, v)
		return err
	})
	return list, err
}

// key hashes text to a primary key, which any replica can work out without asking.
func key(parts ...string) int64 {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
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
