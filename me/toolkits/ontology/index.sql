CREATE TABLE state (stamp TEXT);
CREATE TABLE records (
    n INTEGER PRIMARY KEY, id TEXT, entity INTEGER, kind TEXT, name TEXT, called TEXT, words TEXT,
    source TEXT, place TEXT, cells TEXT
);
CREATE TABLE sources (source TEXT PRIMARY KEY, file TEXT, records INTEGER, roles TEXT);
CREATE TABLE pairs (a INTEGER, b INTEGER, score REAL, why TEXT, firm INTEGER, clash INTEGER);
CREATE TABLE outcomes (a INTEGER, b INTEGER, score REAL, why TEXT, merged_by TEXT);
CREATE TABLE edges (a INTEGER, type TEXT, b INTEGER, origin TEXT);
CREATE UNIQUE INDEX records_by_id ON records (id);
CREATE INDEX records_by_entity ON records (entity);
CREATE INDEX records_by_name ON records (called);
CREATE INDEX pairs_from ON pairs (a);
CREATE INDEX pairs_to ON pairs (b);
CREATE INDEX outcomes_from ON outcomes (a);
CREATE INDEX edges_from ON edges (a);
CREATE INDEX edges_to ON edges (b);
