-- The copies of skills that this profile put on an OpenViking server. It changes no others.
CREATE TABLE openviking_owned_names (
    place TEXT NOT NULL,   -- a digest of the server, the account and the library
    name TEXT NOT NULL,
    digest TEXT NOT NULL,  -- of what was written; empty until the server has confirmed it
    PRIMARY KEY (place, name)
) WITHOUT ROWID;
