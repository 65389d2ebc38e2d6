-- A row is one passage of an entry. `state` is 0 until it has a vector, 1 until Chroma has that, and then 2.
CREATE TABLE passages (
    row INTEGER PRIMARY KEY AUTOINCREMENT,
    file TEXT NOT NULL,
    id TEXT NOT NULL,
    part INTEGER NOT NULL,
    digest BLOB NOT NULL,
    kind TEXT NOT NULL,
    episode TEXT NOT NULL,
    position INTEGER NOT NULL,
    moment REAL,
    pointing INTEGER NOT NULL,
    state INTEGER NOT NULL DEFAULT 0,
    stems TEXT NOT NULL,
    text TEXT NOT NULL,
    details TEXT NOT NULL,
    vector BLOB
);
CREATE INDEX by_file ON passages (file, id);
CREATE INDEX by_id ON passages (id);
CREATE INDEX by_episode ON passages (episode, position);
CREATE INDEX by_moment ON passages (moment);
CREATE INDEX waiting ON passages (state) WHERE state < 2;
CREATE INDEX pointers ON passages (row) WHERE pointing;

CREATE VIRTUAL TABLE keywords USING fts5(stems, content=passages, content_rowid=row, tokenize="ascii tokenchars '_./:-'");
CREATE TABLE removed (row INTEGER PRIMARY KEY);
CREATE TRIGGER on_insert AFTER INSERT ON passages BEGIN
    INSERT INTO keywords (rowid, stems) VALUES (new.row, new.stems);
END;
CREATE TRIGGER on_delete AFTER DELETE ON passages BEGIN
    INSERT INTO keywords (keywords, rowid, stems) VALUES ('delete', old.row, old.stems);
    INSERT INTO removed VALUES (old.row);
END;

-- `word` is null for a stem that queries are not expanded to.
CREATE TABLE stems (stem TEXT PRIMARY KEY, count INTEGER NOT NULL, word TEXT, vector BLOB);
CREATE INDEX words_waiting ON stems (stem) WHERE word IS NOT NULL AND vector IS NULL;

CREATE TABLE files (file TEXT PRIMARY KEY, stamp TEXT NOT NULL);
CREATE TABLE edition AS SELECT hex(randomblob(8)) AS edition;
