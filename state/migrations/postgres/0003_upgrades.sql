-- +goose Up
ALTER TABLE runs ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0; -- an earlier algorithm read it
ALTER TABLE bugs ADD COLUMN carry    TEXT NOT NULL DEFAULT '{}';

-- The hits as an earlier algorithm left them, until its bugs are carried over.
CREATE TABLE former_hits (
    run       BIGINT NOT NULL,
    seq       INTEGER NOT NULL,
    text      BIGINT NOT NULL,
    signature TEXT NOT NULL,
    file      TEXT NOT NULL,
    line      BIGINT NOT NULL,
    rank      INTEGER NOT NULL,
    PRIMARY KEY (run, seq)
);
