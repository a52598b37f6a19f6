-- +goose Up

-- Slash commands. A finished one stays for as long as a poll could find its comment again.
CREATE TABLE commands (
    id      TEXT PRIMARY KEY,
    author  TEXT NOT NULL, -- with the place, as two trackers may share a login
    written BIGINT NOT NULL,
    stage   TEXT NOT NULL,
    body    TEXT NOT NULL
);
CREATE INDEX commands_by_author ON commands (author, written);
