CREATE TABLE holds (
  project_id integer NOT NULL REFERENCES projects,
  key text NOT NULL,
  reason text NOT NULL,
  PRIMARY KEY (project_id, key)
);
COMMENT ON TABLE holds IS 'While a project has a row here, no agent starts. The daemon removes it when its cause has gone.';

CREATE TABLE spend_readings (
  project_id integer PRIMARY KEY REFERENCES projects,
  command jsonb NOT NULL,
  began_at timestamptz NOT NULL,
  ended_at timestamptz NOT NULL,
  error text,
  usd double precision,
  read_at timestamptz
);
COMMENT ON TABLE spend_readings IS 'The last run of the [spend] command. usd and read_at are from the last that worked.';

CREATE TABLE notifications (
  comment_id integer PRIMARY KEY REFERENCES comments,
  state text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'sent', 'dropped')),
  error text
);
CREATE INDEX ON notifications (comment_id) WHERE state = 'waiting';
COMMENT ON TABLE notifications IS 'The comments for the [notify] webhook, and what became of each.';

-- Queued in the comment's own transaction, so none is missed, and none from before [notify] was set is sent.
CREATE FUNCTION queue_notification() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  INSERT INTO notifications (comment_id)
  SELECT NEW.id FROM projects
  WHERE id = NEW.project_id AND config -> 'notify' IS NOT NULL
    AND (NEW.kind = 'escalation' OR (current_agent()).mode = 'closing');
  RETURN NULL;
END $$;

CREATE TRIGGER notify AFTER INSERT ON comments FOR EACH ROW
  WHEN (NEW.kind IN ('escalation', 'finding')) EXECUTE FUNCTION queue_notification();

-- The closing note is what the daemon has put into the inbox in the transaction that ends the stop.
CREATE FUNCTION queue_closing_note() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO notifications (comment_id)
  SELECT id FROM comments
  WHERE project_id = NEW.id AND author = 'daemon' AND priority IS NOT NULL AND created_at = now() ORDER BY id
  ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;

CREATE TRIGGER notify AFTER UPDATE OF stopped_at ON projects FOR EACH ROW
  WHEN (NEW.stopped_at IS NOT NULL AND NEW.config -> 'notify' IS NOT NULL) EXECUTE FUNCTION queue_closing_note();

DO $$
BEGIN
  EXECUTE format('GRANT SELECT ON holds, spend_readings, notifications TO %I',
    (SELECT 'pawl_' || id || '_reader' FROM installation));
END $$;
