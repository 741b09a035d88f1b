PRAGMA user_version = 1;
CREATE TABLE marks (key TEXT, name TEXT, maker TEXT, mark BLOB, UNIQUE (key, maker, mark));
INSERT INTO marks VALUES ('my keys', 'My keys', '1 154 model', x'003c0038');
INSERT INTO marks VALUES ('my keys', 'My keys', 'barcode', x'510a01430e59e8900a21d0b5bf7e180c81f861bb7db6bfbcd68409f73919c483');
