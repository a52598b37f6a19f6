-- +goose Up
-- Times are microseconds since 1970, and 0 for none. A "body" is JSON.

-- What each file, folder or remote run looked like when it was read.
CREATE TABLE entries (
    source   TEXT NOT NULL,
    entry    TEXT NOT NULL,
    stamp    TEXT NOT NULL,
    warnings TEXT NOT NULL,
    newest   BIGINT NOT NULL, -- the end of its newest run, or when it was read if it had none
    PRIMARY KEY (source, entry)
) WITHOUT ROWID;

CREATE TABLE runs (
    key        INTEGER PRIMARY KEY, -- a hash of id
    id         TEXT NOT NULL,
    source     TEXT NOT NULL,
    entry      TEXT NOT NULL,
    name       TEXT NOT NULL,
    job        TEXT NOT NULL,
    result     TEXT NOT NULL,
    started    BIGINT NOT NULL,
    finished   BIGINT NOT NULL,
    branch     TEXT NOT NULL,
    revision   TEXT NOT NULL,
    change     TEXT NOT NULL,
    repo       TEXT NOT NULL,
    url        TEXT NOT NULL,
    match_only INTEGER NOT NULL,
    logs_read  INTEGER NOT NULL
);
CREATE INDEX runs_by_entry ON runs (source, entry);

-- Each failure's redacted, unmasked text, once per content.
CREATE TABLE texts (
    key       INTEGER PRIMARY KEY, -- a hash of the text as it was first stored
    signature TEXT NOT NULL,
    kind      TEXT NOT NULL,
    subject   TEXT NOT NULL,
    message   TEXT NOT NULL,
    cause     TEXT NOT NULL,
    path      TEXT NOT NULL,
    excerpt   TEXT NOT NULL
);

-- The example is the signature's text with the lowest key, so the order of ingest does not choose it.
CREATE TABLE signatures (
    id      TEXT PRIMARY KEY,
    example BIGINT NOT NULL
) WITHOUT ROWID;

-- A hit repeats the few columns of its text that a plan needs, so that planning reads no excerpt.
CREATE TABLE hits (
    run       BIGINT NOT NULL,
    seq       INTEGER NOT NULL,
    text      BIGINT NOT NULL,
    signature TEXT NOT NULL,
    kind      TEXT NOT NULL,
    subject   TEXT NOT NULL,
    file      TEXT NOT NULL,
    line      BIGINT NOT NULL,
    rank      INTEGER NOT NULL,
    flaky     INTEGER NOT NULL,
    PRIMARY KEY (run, seq)
) WITHOUT ROWID;

CREATE TABLE bugs (
    seq     INTEGER PRIMARY KEY,
    id      TEXT NOT NULL UNIQUE,
    example TEXT NOT NULL
);

CREATE TABLE pins (
    seq       INTEGER PRIMARY KEY,
    signature TEXT NOT NULL UNIQUE,
    bug       TEXT NOT NULL
);

CREATE TABLE decisions (
    seq    INTEGER PRIMARY KEY,
    origin TEXT UNIQUE,
    body   TEXT NOT NULL
);

CREATE TABLE issues (
    tracker TEXT NOT NULL,
    id      TEXT NOT NULL,
    body    TEXT NOT NULL,
    PRIMARY KEY (tracker, id)
);

CREATE TABLE attempts (
    slot TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- The actions that were carried out.
CREATE TABLE journal (
    seq  INTEGER PRIMARY KEY,
    at   BIGINT NOT NULL,
    bug  TEXT NOT NULL,
    body TEXT NOT NULL
);
CREATE INDEX journal_by_bug ON journal (bug);

-- Cursors, health, the pause switch and the fingerprints' version.
CREATE TABLE settings (
    name TEXT PRIMARY KEY,
    body TEXT NOT NULL
);

-- Slash commands. A finished one stays for as long as a poll could find its comment again.
CREATE TABLE commands (
    id      TEXT PRIMARY KEY,
    author  TEXT NOT NULL, -- with the place, as two trackers may share a login
    written BIGINT NOT NULL,
    stage   TEXT NOT NULL,
    body    TEXT NOT NULL
);
CREATE INDEX commands_by_author ON commands (author, written);
