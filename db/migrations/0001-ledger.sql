-- One row. The id keeps this database's logins, task queues and workflow ids apart from another's.
CREATE TABLE installation (
  id text NOT NULL DEFAULT substr(md5(gen_random_uuid()::text), 1, 8),
  -- Makes PAWL_SEED repeatable for Pawl and unguessable for agents.
  seed_salt text NOT NULL DEFAULT gen_random_uuid()::text,
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row)
);
INSERT INTO installation DEFAULT VALUES;

CREATE TABLE projects (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  name text NOT NULL UNIQUE,
  path text NOT NULL,
  repo text NOT NULL,
  -- json keeps the order of the keys, which decides the order of the roles.
  config json NOT NULL,
  survey jsonb NOT NULL,
  host text NOT NULL,
  evaluator_id integer,
  head_id integer,
  status text NOT NULL DEFAULT 'ready' CHECK (status IN ('ready', 'active', 'paused', 'stopped')),
  stop_cause text,
  stopped_reason text,
  stopping_since timestamptz,
  stopped_at timestamptz,
  started_at timestamptz,
  resumed_at timestamptz,
  earlier_seconds double precision NOT NULL DEFAULT 0,
  waiting_for text
);
COMMENT ON TABLE projects IS 'A repository with a pawl.toml. head_id is the latest keep on the trunk.';

-- What `init` asks the daemon to measure and register. A failed one leaves nothing else behind.
CREATE TABLE registrations (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  host text NOT NULL,
  request json NOT NULL,
  outcome jsonb
);

CREATE TABLE evaluators (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  key text NOT NULL,
  definition jsonb NOT NULL,
  UNIQUE (project_id, key)
);
COMMENT ON TABLE evaluators IS 'What a measurement was made with. Figures compare only under one evaluator.';

CREATE TABLE candidates (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  run_id integer,
  parent_id integer REFERENCES candidates,
  tree_sha text NOT NULL,
  commit_sha text NOT NULL,
  summary text NOT NULL,
  origin text NOT NULL CHECK (origin IN ('baseline', 'run', 'merge', 'recovered', 'skipped', 'reference')),
  verdict text NOT NULL DEFAULT 'pending' CHECK (verdict IN ('pending', 'keep', 'interesting', 'discard', 'crash')),
  cause text,
  verdict_reason text,
  verdict_by text,
  judged_at timestamptz,
  UNIQUE (project_id, tree_sha)
);
CREATE INDEX ON candidates (run_id);
CREATE INDEX ON candidates (project_id, id) WHERE verdict = 'keep';
COMMENT ON TABLE candidates IS 'One git tree each, with its latest verdict.';

ALTER TABLE projects ADD FOREIGN KEY (evaluator_id) REFERENCES evaluators, ADD FOREIGN KEY (head_id) REFERENCES candidates;

CREATE TABLE heads (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  candidate_id integer NOT NULL REFERENCES candidates,
  dropped boolean NOT NULL DEFAULT false
);
CREATE INDEX ON heads (project_id, id);
COMMENT ON TABLE heads IS 'The trunk: the rows not dropped are the baseline and then each keep, in order.';

CREATE TABLE ideas (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  title text NOT NULL CONSTRAINT title_is_not_empty CHECK (btrim(title) <> ''),
  hypothesis text,
  plan text,
  family text,
  track text,
  status text NOT NULL DEFAULT 'ready'
    CHECK (status IN ('seed', 'proposed', 'ready', 'scheduled', 'done', 'parked', 'rejected')),
  priority integer NOT NULL DEFAULT 2 CONSTRAINT priority_is_0_to_4 CHECK (priority BETWEEN 0 AND 4),
  harness text,
  base_candidate_id integer REFERENCES candidates,
  max_runs integer NOT NULL DEFAULT 2 CHECK (max_runs > 0),
  provenance text,
  created_by text NOT NULL,
  -- When it was filed as a seed, also after it has been developed.
  seeded_at timestamptz
);
CREATE INDEX ON ideas (project_id, status, priority, id);
CREATE INDEX ON ideas (project_id, id);
CREATE INDEX ON ideas (created_by);
COMMENT ON TABLE ideas IS 'The queue. Priority 0 is the most urgent; base_candidate_id pins where a run starts.';

CREATE TABLE idea_links (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  idea_id integer NOT NULL REFERENCES ideas,
  target_id integer NOT NULL REFERENCES ideas,
  kind text NOT NULL CHECK (kind IN ('after', 'supersedes')),
  UNIQUE (idea_id, target_id, kind),
  CONSTRAINT link_is_to_another_idea CHECK (idea_id <> target_id)
);
CREATE INDEX ON idea_links (target_id);
COMMENT ON TABLE idea_links IS 'An idea waits for those it comes after. A superseded idea does not run.';

CREATE TABLE runs (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  idea_id integer NOT NULL REFERENCES ideas,
  attempt integer NOT NULL,
  role text NOT NULL,
  harness text NOT NULL,
  model text,
  track text,
  base_candidate_id integer NOT NULL REFERENCES candidates,
  bar_id integer NOT NULL REFERENCES candidates,
  pinned boolean NOT NULL,
  branch boolean NOT NULL,
  status text NOT NULL DEFAULT 'queued' CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'timed_out')),
  counts boolean NOT NULL DEFAULT true,
  -- The status that it will close with, known once its commits are pinned.
  outcome text CHECK (outcome IN ('succeeded', 'failed', 'timed_out')),
  recovered_id integer REFERENCES candidates,
  error text,
  started_at timestamptz,
  finished_at timestamptz
);
CREATE INDEX ON runs (project_id, role, id);
CREATE INDEX ON runs (project_id) WHERE finished_at IS NULL;
CREATE INDEX ON runs (idea_id);
COMMENT ON TABLE runs IS 'One attempt at an idea. counts is false when the fault was not the agent''s.';

ALTER TABLE candidates ADD FOREIGN KEY (run_id) REFERENCES runs;

CREATE TABLE submissions (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  kind text NOT NULL CHECK (kind IN ('commit', 'remeasure', 'ruling')),
  candidate_id integer NOT NULL REFERENCES candidates,
  run_id integer REFERENCES runs,
  commit_sha text,
  track text,
  branch boolean NOT NULL DEFAULT false,
  bar_id integer REFERENCES candidates,
  merge_id integer REFERENCES candidates,
  merged_onto_id integer REFERENCES candidates,
  redo_idea_id integer REFERENCES ideas,
  ruling jsonb,
  stage text NOT NULL CHECK (stage IN ('screen', 'trunk', 'settled')),
  kept boolean NOT NULL DEFAULT false
);
CREATE INDEX ON submissions (run_id);
CREATE INDEX ON submissions (candidate_id);
CREATE INDEX ON submissions (project_id, stage) WHERE stage <> 'settled';
COMMENT ON TABLE submissions IS 'A candidate on its way to a verdict: a run''s commit, or a person''s request.';

CREATE TABLE judgements (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  candidate_id integer NOT NULL REFERENCES candidates,
  bar_id integer REFERENCES candidates,
  track text,
  evaluator_id integer NOT NULL REFERENCES evaluators,
  verdict text NOT NULL CHECK (verdict IN ('keep', 'interesting', 'discard', 'crash')),
  cause text NOT NULL,
  reason text NOT NULL
);
CREATE INDEX ON judgements (candidate_id);
CREATE INDEX ON judgements (evaluator_id, id);
COMMENT ON TABLE judgements IS 'Every verdict ever given, and against which bar. Append-only.';

CREATE TABLE measurements (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  candidate_id integer NOT NULL REFERENCES candidates,
  evaluator_id integer NOT NULL REFERENCES evaluators,
  purpose text NOT NULL,
  -- Names the question that it answers, so that a repeated activity finds it.
  key text NOT NULL UNIQUE,
  metrics jsonb,
  error text,
  seconds double precision NOT NULL,
  usd double precision NOT NULL DEFAULT 0,
  seed integer NOT NULL,
  host text NOT NULL,
  CHECK ((metrics IS NULL) <> (error IS NULL))
);
CREATE INDEX ON measurements (candidate_id, evaluator_id);
CREATE INDEX ON measurements (evaluator_id) WHERE usd > 0;
COMMENT ON TABLE measurements IS 'One evaluation each: its metrics, or the error that made it a crash.';

-- A table of its own, so that agents can be denied it.
CREATE TABLE measurement_units (
  measurement_id integer PRIMARY KEY REFERENCES measurements,
  units jsonb NOT NULL
);

CREATE TABLE workers (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  kind text NOT NULL,
  project_id integer NOT NULL REFERENCES projects,
  run_id integer UNIQUE REFERENCES runs,
  harness text,
  model text,
  runtime text,
  host text,
  state text NOT NULL DEFAULT 'requested' CHECK (state IN ('requested', 'starting', 'running', 'exited', 'killed')),
  reason text,
  mode text NOT NULL DEFAULT 'routine' CHECK (mode IN ('routine', 'incidents', 'scout', 'closing')),
  triggers text[] NOT NULL DEFAULT '{}',
  requested_by text NOT NULL,
  files text NOT NULL DEFAULT 'nothing' CHECK (files IN ('nothing', 'seeds', 'ideas')),
  login text UNIQUE,
  log_dir text,
  worktree text,
  session_id text,
  usage jsonb,
  usd double precision,
  claimed_at timestamptz,
  started_at timestamptz,
  ended_at timestamptz,
  ending text,
  seconds double precision,
  error text
);
CREATE INDEX ON workers (project_id, kind, id);
CREATE INDEX ON workers (project_id, ended_at);
CREATE INDEX ON workers (project_id) WHERE ended_at IS NULL;
COMMENT ON TABLE workers IS 'One agent each; kind is its role. A row in the state requested asks for a launch.';

CREATE TABLE trials (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  worker_id integer REFERENCES workers,
  tree_sha text NOT NULL CHECK (tree_sha ~ '^[0-9a-f]{40,64}$'),
  evaluator_id integer REFERENCES evaluators,
  metrics jsonb,
  error text,
  seconds double precision,
  usd double precision NOT NULL DEFAULT 0,
  finished_at timestamptz,
  collected boolean NOT NULL DEFAULT false
);
CREATE INDEX ON trials (project_id) WHERE NOT collected;
CREATE INDEX ON trials (project_id) WHERE usd > 0;
COMMENT ON TABLE trials IS 'What `pawl eval` scored. A trial is no candidate and gets no verdict.';

CREATE TABLE comments (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  target_kind text NOT NULL DEFAULT 'project' CHECK (target_kind IN ('project', 'idea', 'run', 'candidate', 'worker')),
  target_id integer,
  author text NOT NULL,
  kind text NOT NULL DEFAULT 'note' CHECK (kind IN ('note', 'finding', 'decision', 'escalation')),
  body text NOT NULL,
  priority integer CONSTRAINT priority_is_0_to_4 CHECK (priority BETWEEN 0 AND 4),
  acked_at timestamptz,
  -- Lets the daemon say a thing only once.
  key text,
  UNIQUE (project_id, key)
);
CREATE INDEX ON comments (project_id, id);
CREATE INDEX ON comments (target_kind, target_id);
CREATE INDEX ON comments (author);
CREATE INDEX ON comments (priority, id) WHERE priority IS NOT NULL AND acked_at IS NULL;
COMMENT ON TABLE comments IS 'Notes, findings, decisions and escalations. Those with a priority form the inbox.';

CREATE TABLE events (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  created_at timestamptz NOT NULL DEFAULT now(),
  project_id integer NOT NULL REFERENCES projects,
  kind text NOT NULL,
  actor text NOT NULL,
  target_kind text NOT NULL,
  target_id integer NOT NULL,
  payload jsonb NOT NULL DEFAULT '{}',
  -- Ids commit out of order. A reader that follows the log goes by the transaction instead.
  xid xid8 NOT NULL DEFAULT pg_current_xact_id()
);
CREATE INDEX ON events (project_id, id);
CREATE INDEX ON events (xid);
CREATE INDEX ON events (actor) WHERE kind = 'idea.ready';
COMMENT ON TABLE events IS 'Every change to the ledger. Append-only.';

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE '% is append-only: add a row instead', TG_TABLE_NAME USING ERRCODE = 'insufficient_privilege';
END $$;

CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON events EXECUTE FUNCTION refuse_change();
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON judgements EXECUTE FUNCTION refuse_change();
