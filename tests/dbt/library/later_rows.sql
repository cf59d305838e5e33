UPDATE raw.members SET tier = 'silver', changed_at = '2026-02-01';
INSERT INTO raw.loans VALUES (11, 1, 6, 101, '2026-02-01', false, 'torn');
INSERT INTO raw.books VALUES ('x2', 'crime', 2002, false, 'low', 'blue');
INSERT INTO raw.visits VALUES (21, 'south');
INSERT INTO raw.gifts VALUES (31, 'Cy');
