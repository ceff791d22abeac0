CREATE TABLE hosts (
  name text PRIMARY KEY,
  home text NOT NULL,
  labels text[] NOT NULL,
  -- Seconds of silence after which another host may give up its work.
  lost_after double precision NOT NULL,
  seen_at timestamptz NOT NULL DEFAULT now(),
  -- Since when it has reached Postgres and Temporal without a break.
  steady_since timestamptz NOT NULL DEFAULT now(),
  lost boolean NOT NULL DEFAULT false,
  losses integer NOT NULL DEFAULT 0
);
COMMENT ON TABLE hosts IS 'One for each PAWL_HOME whose daemon has served this database.';

CREATE TABLE offers (
  host text NOT NULL REFERENCES hosts,
  project_id integer NOT NULL REFERENCES projects,
  harnesses text[] NOT NULL,
  evaluates boolean NOT NULL,
  lacks text[] NOT NULL,
  PRIMARY KEY (project_id, host)
);
COMMENT ON TABLE offers IS 'What a host can do for a project that has a remote, and what it lacks for the rest.';

CREATE TABLE given_up (
  worker_id integer PRIMARY KEY REFERENCES workers,
  cleared boolean NOT NULL DEFAULT false
);
COMMENT ON TABLE given_up IS 'Agents of lost hosts. cleared is true once the host has come back and ended the agent.';

-- commit_sha is set for a trial that was pushed to the remote, and host once its evaluation has begun.
ALTER TABLE trials ADD commit_sha text, ADD host text;

DO $$
BEGIN
  EXECUTE format('GRANT SELECT ON hosts, offers, given_up TO %I', (SELECT 'pawl_' || id || '_reader' FROM installation));
END $$;
