-- The refund desk keeps its logic in the database.
CREATE SCHEMA refunds;

CREATE TABLE refunds.claimants (
    id bigint PRIMARY KEY,
    town text,
    iban text NOT NULL
);

CREATE TABLE refunds.claims (
    id bigint PRIMARY KEY,
    claimant_id bigint NOT NULL REFERENCES refunds.claimants (id),
    amount numeric(10, 2) NOT NULL,
    state text NOT NULL DEFAULT 'open'
);

CREATE TABLE refunds.payouts (
    claim_id bigint NOT NULL REFERENCES refunds.claims (id),
    account text NOT NULL,
    amount numeric(10, 2) NOT NULL
);

CREATE TABLE refunds.payout_log (
    paid_to text,
    logged_at timestamptz
);

COMMENT ON TABLE refunds.claimants IS 'People who have asked for their money back.';
COMMENT ON TABLE refunds.payouts IS 'Transfers for the bank to make.';

CREATE FUNCTION refunds.account_of(claimant bigint) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
    typed text;
BEGIN
    SELECT iban INTO typed FROM refunds.claimants WHERE id = claimant;
    RETURN upper(replace(typed, ' ', ''));
END
$$;

CREATE PROCEDURE refunds.pay_claims(most numeric)
LANGUAGE plpgsql AS $$
DECLARE
    claim record;
    payee text;
BEGIN
    FOR claim IN SELECT id, claimant_id, amount FROM refunds.claims WHERE state = 'approved' LOOP
        IF claim.amount <= most THEN
            payee := refunds.account_of(claim.claimant_id);
            INSERT INTO refunds.payouts (claim_id, account, amount)
            VALUES (claim.id, payee, claim.amount);
        END IF;
    END LOOP;
END
$$;

CREATE FUNCTION refunds.log_payout() RETURNS trigger
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO refunds.payout_log (paid_to, logged_at) VALUES (NEW.account, now());
    RETURN NEW;
END
$$;

CREATE TRIGGER payout_made AFTER INSERT ON refunds.payouts
FOR EACH ROW EXECUTE FUNCTION refunds.log_payout();

-- Nobody can tell from here which table this fills, so it is a gap.
CREATE PROCEDURE refunds.archive_log(archive text)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE 'INSERT INTO ' || archive || ' SELECT paid_to FROM refunds.payout_log';
END
$$;
