-- +goose Up
ALTER TABLE runs ADD COLUMN role      TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN timed_out INTEGER NOT NULL DEFAULT 0;
ALTER TABLE runs ADD COLUMN log       TEXT NOT NULL DEFAULT ''; -- the name of a failed run's main log
