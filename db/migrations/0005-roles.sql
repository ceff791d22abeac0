CREATE TABLE incidents (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  kind text NOT NULL CHECK (kind IN ('failed', 'timed_out', 'stillborn', 'stalled')),
  worker_id integer NOT NULL REFERENCES workers,
  detail text NOT NULL,
  handed_to integer REFERENCES workers,
  UNIQUE (worker_id, kind)
);
CREATE INDEX ON incidents (project_id);
CREATE INDEX ON runs (project_id) WHERE status IN ('failed', 'timed_out');
COMMENT ON TABLE incidents IS 'What went wrong with an agent, and which agent was handed it to investigate.';

CREATE TRIGGER event AFTER INSERT ON incidents
  FOR EACH ROW EXECUTE FUNCTION record_event('incident', 'raised', 'kind', 'worker_id');

CREATE TABLE techniques (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL DEFAULT current_project() REFERENCES projects,
  title text NOT NULL,
  mechanism text,
  url text,
  created_by text NOT NULL DEFAULT current_actor()
);
CREATE INDEX ON techniques (project_id, id);
COMMENT ON TABLE techniques IS 'What scouts found outside the repository and did not file as a seed.';

CREATE TRIGGER event AFTER INSERT ON techniques
  FOR EACH ROW EXECUTE FUNCTION record_event('technique', 'filed', 'title');

-- What the campaign remembers of each `when` and `takes`.
CREATE TABLE query_states (
  project_id integer NOT NULL REFERENCES projects,
  key text NOT NULL,
  true_since timestamptz,
  timed_out_at timestamptz,
  PRIMARY KEY (project_id, key)
);

-- The Temporal Schedules that Pawl has made, so that it can find the ones to delete.
CREATE TABLE schedules (
  schedule_id text PRIMARY KEY,
  project_id integer NOT NULL REFERENCES projects
);

ALTER TABLE installation ADD query_password text NOT NULL DEFAULT md5(gen_random_uuid()::text);

-- How many agents in a row asked for the next, up to this one.
ALTER TABLE workers ADD depth integer NOT NULL DEFAULT 0;

CREATE FUNCTION check_launch_request() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
DECLARE
  config jsonb := (SELECT config::jsonb FROM projects WHERE id = NEW.project_id);
  role jsonb := config -> 'roles' -> NEW.kind;
  asker workers := current_agent();
BEGIN
  IF NEW.kind = 'worker' OR role -> 'runs' = 'true' THEN
    RAISE 'The role % does runs, which start from ideas. File one with `pawl idea add`.', NEW.kind;
  ELSIF role IS NULL AND NEW.kind NOT IN ('watchdog', 'research') THEN
    RAISE 'The project has no role "%". Ask for watchdog, research or a sweeping role of its own.', NEW.kind;
  ELSIF role -> 'max_concurrent' = '0' THEN
    RAISE 'The role % is turned off. Raise its max_concurrent, then run `pawl init`.', NEW.kind;
  ELSIF NEW.mode <> 'routine' AND (NEW.mode, NEW.kind) <> ('scout', 'research') THEN
    RAISE 'Only research has another mode to ask for, which is scout.';
  END IF;
  PERFORM check_harness(config, NEW.harness);
  IF asker.id IS NOT NULL THEN
    NEW.depth := asker.depth + 1;
    IF NEW.depth > 2 OR (SELECT count(*) FROM workers WHERE project_id = asker.project_id AND requested_by = current_actor()) >= 3 THEN
      RAISE 'An agent may ask for 3 others, in a chain of 2 at most. Ask a person with an escalation.'
        USING ERRCODE = 'insufficient_privilege';
    END IF;
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER check_launch_request BEFORE INSERT ON workers
  FOR EACH ROW WHEN (NEW.state = 'requested') EXECUTE FUNCTION check_launch_request();

ALTER TABLE workers ENABLE ROW LEVEL SECURITY;
ALTER TABLE techniques ENABLE ROW LEVEL SECURITY;
CREATE POLICY read ON workers FOR SELECT USING (true);
CREATE POLICY read ON techniques FOR SELECT USING (true);
CREATE POLICY request ON workers FOR INSERT WITH CHECK (project_id = current_project() AND state = 'requested');
CREATE POLICY file ON techniques FOR INSERT WITH CHECK (project_id = current_project() AND created_by = current_actor());

-- The query login runs users' `when` and `takes`. It can only read.
DO $$
DECLARE
  prefix text := (SELECT 'pawl_' || id FROM installation);
BEGIN
  EXECUTE format($grants$
    GRANT SELECT ON incidents, techniques TO %1$I;
    GRANT INSERT (project_id, title, mechanism, url, created_by) ON techniques TO %2$I;
    GRANT INSERT (project_id, kind, state, reason, harness, mode) ON workers TO %2$I;
    CREATE ROLE %3$I LOGIN PASSWORD %4$L IN ROLE %1$I;
    ALTER ROLE %3$I SET default_transaction_read_only = on;
  $grants$, prefix || '_reader', prefix || '_agent', prefix || '_query', (SELECT query_password FROM installation));
END $$;
