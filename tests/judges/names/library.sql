-- A lending library whose routines name columns in many ways. Tables share column names, and
-- variables and aliases take them too, so that a search of the text would be wrong.

CREATE SCHEMA archive;

CREATE TABLE member (
    id int PRIMARY KEY, name text, email text, "Card No" text, joined date, status text, note text
);
CREATE TABLE title (id int PRIMARY KEY, name text, isbn text UNIQUE, price numeric, note text);
CREATE TABLE item (id int PRIMARY KEY, title_id int, shelf text, status text, note text);
CREATE TABLE loan (
    id serial PRIMARY KEY, member_id int, item_id int, due date, returned date, renewals int
);
CREATE TABLE fine (loan_id int PRIMARY KEY, amount numeric, paid boolean, note text);
CREATE TABLE event (at timestamptz, what text, who int);
CREATE TABLE urgent_event (level int) INHERITS (event);
CREATE TABLE archive.loan (id int, member_id int, due date, returned date);

CREATE VIEW open_loan AS SELECT id, member_id, due FROM loan WHERE returned IS NULL;

CREATE FUNCTION card_of(who int) RETURNS text LANGUAGE sql AS $$
    SELECT "Card No" FROM member WHERE id = who
$$;

-- PostgreSQL stores this body parsed, so it follows a rename.
CREATE FUNCTION shelf_of(wanted int) RETURNS text LANGUAGE sql
    RETURN (SELECT shelf FROM item WHERE id = wanted);

CREATE FUNCTION member_by_email(address text) RETURNS member LANGUAGE sql AS $$
    SELECT * FROM member WHERE lower(email) = lower($1)
$$;

CREATE FUNCTION greeting(address text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    found_member member := member_by_email(address);
    note text := 'Your status and email are unchanged.';
BEGIN
    RETURN found_member.name || note;
END $$;

CREATE FUNCTION is_new(m member) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN m.joined > current_date - 30;
END $$;

CREATE FUNCTION replacement_cost(wanted int) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    cost title.price%TYPE := 0;
    the_item item%ROWTYPE;
BEGIN
    SELECT * INTO STRICT the_item FROM item WHERE id = wanted;
    IF the_item.status = 'lost' THEN
        cost := 25;
    END IF;
    RETURN cost;
END $$;

CREATE FUNCTION overdue_count() RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT count(*) FROM open_loan WHERE due < current_date);
END $$;

CREATE FUNCTION stock() RETURNS TABLE (name text, copies bigint) LANGUAGE plpgsql AS $$
BEGIN
    RETURN QUERY
        SELECT t.isbn AS name, count(*) FROM title t JOIN item ON title_id = t.id GROUP BY 1;
END $$;

CREATE PROCEDURE charge() LANGUAGE plpgsql AS $$
DECLARE
    late record;
BEGIN
    FOR late IN SELECT * FROM loan WHERE returned IS NULL LOOP
        CONTINUE WHEN late.due >= current_date;
        INSERT INTO fine (loan_id, amount) VALUES (late.id, 1)
            ON CONFLICT (loan_id) DO UPDATE SET amount = fine.amount + excluded.amount;
    END LOOP;
END $$;

CREATE PROCEDURE renew(whose int) LANGUAGE plpgsql AS $$
DECLARE
    theirs CURSOR FOR SELECT l.* FROM loan l WHERE member_id = whose FOR UPDATE;
BEGIN
    FOR one IN theirs LOOP
        EXIT WHEN one.renewals > 2;
        UPDATE loan SET due = current_date + 14 WHERE CURRENT OF theirs;
    END LOOP;
END $$;

CREATE FUNCTION lend(whom int, which int, OUT loan_number int) LANGUAGE plpgsql AS $$
BEGIN
    PERFORM FROM member WHERE id = whom AND status = 'active';
    IF NOT FOUND THEN
        RAISE 'No loans to %', (SELECT name FROM member WHERE id = whom);
    END IF;
    INSERT INTO loan (member_id, item_id) VALUES (whom, which) RETURNING id INTO loan_number;
EXCEPTION WHEN unique_violation THEN
    INSERT INTO urgent_event (what, level) VALUES (SQLERRM, 1);
END $$;

CREATE PROCEDURE put_away() LANGUAGE plpgsql AS $$
BEGIN
    WITH moved AS (DELETE FROM loan WHERE returned IS NOT NULL RETURNING *)
    INSERT INTO archive.loan (id, due) SELECT id, due FROM moved;
    INSERT INTO event VALUES (now(), 'put away', NULL);
END $$;

CREATE FUNCTION old_loans(whose int) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    total bigint;
BEGIN
    EXECUTE 'SELECT count(*) FROM archive.loan WHERE member_id = $1' INTO total USING whose;
    RETURN total;
END $$;

CREATE FUNCTION unpaid() RETURNS numeric LANGUAGE plpgsql AS $$
BEGIN
    RETURN sum(amount) FROM (SELECT * FROM fine) AS every_fine WHERE NOT paid;
END $$;

CREATE FUNCTION log_status() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.status IS DISTINCT FROM OLD.status THEN
        INSERT INTO event (what, who) VALUES (NEW.status, NEW.id);
        NEW.note := NULL;
    END IF;
    RETURN NEW;
END $$;
CREATE TRIGGER member_status BEFORE UPDATE ON member FOR EACH ROW EXECUTE FUNCTION log_status();
CREATE TRIGGER item_status BEFORE UPDATE ON item FOR EACH ROW EXECUTE FUNCTION log_status();

CREATE FUNCTION log_titles() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO event (what) SELECT name FROM added;
    RETURN NULL;
END $$;
CREATE TRIGGER new_titles AFTER INSERT ON title REFERENCING NEW TABLE AS added
    FOR EACH STATEMENT EXECUTE FUNCTION log_titles();
