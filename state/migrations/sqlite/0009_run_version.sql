-- +goose Up
ALTER TABLE runs ADD COLUMN version BIGINT NOT NULL DEFAULT 0; -- a random number that changes whenever the run is saved
