-- Triggers write the events, so a plain INSERT is as good as a command.

-- Arguments: the target's kind, the column whose value names the event, and the columns of the payload.
CREATE FUNCTION record_event() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
DECLARE
  fields jsonb := to_jsonb(NEW);
BEGIN
  INSERT INTO events (project_id, kind, actor, target_kind, target_id, payload)
  SELECT coalesce((fields ->> 'project_id')::integer, NEW.id),
    TG_ARGV[0] || '.' || coalesce(fields ->> TG_ARGV[1], TG_ARGV[1]),
    current_actor(), TG_ARGV[0], NEW.id,
    coalesce(jsonb_strip_nulls(jsonb_object_agg(name, fields -> name)), '{}')
  FROM unnest(TG_ARGV[2:]) AS name;
  RETURN NULL;
END $$;

CREATE TRIGGER event AFTER INSERT OR UPDATE OF status ON projects
  FOR EACH ROW EXECUTE FUNCTION record_event('project', 'status', 'stopped_reason');
CREATE TRIGGER event_configured AFTER UPDATE OF config ON projects
  FOR EACH ROW EXECUTE FUNCTION record_event('project', 'configured');
CREATE TRIGGER event_head AFTER UPDATE OF head_id ON projects
  FOR EACH ROW EXECUTE FUNCTION record_event('project', 'head_moved', 'head_id');
CREATE TRIGGER event AFTER INSERT OR UPDATE ON ideas
  FOR EACH ROW EXECUTE FUNCTION record_event('idea', 'status', 'title');
CREATE TRIGGER event AFTER INSERT OR UPDATE OF status ON runs
  FOR EACH ROW EXECUTE FUNCTION record_event('run', 'status', 'idea_id', 'role', 'harness', 'counts', 'error');
CREATE TRIGGER event AFTER INSERT OR UPDATE OF state ON workers
  FOR EACH ROW EXECUTE FUNCTION record_event('worker', 'state', 'kind', 'run_id', 'harness', 'reason', 'ending', 'error');
CREATE TRIGGER event AFTER INSERT OR UPDATE OF verdict ON candidates
  FOR EACH ROW EXECUTE FUNCTION record_event('candidate', 'verdict', 'run_id', 'summary', 'cause', 'verdict_reason');
CREATE TRIGGER event AFTER INSERT OR UPDATE OF stage ON submissions
  FOR EACH ROW EXECUTE FUNCTION record_event('submission', 'stage', 'run_id', 'candidate_id');
-- A run waits for the trunk's verdict, and gets that of its own screen directly.
CREATE TRIGGER event_decided AFTER UPDATE OF stage ON submissions
  FOR EACH ROW WHEN (OLD.stage = 'trunk' AND NEW.stage = 'settled' AND NEW.run_id IS NOT NULL)
  EXECUTE FUNCTION record_event('submission', 'decided', 'run_id', 'candidate_id');
CREATE TRIGGER event AFTER INSERT ON comments
  FOR EACH ROW EXECUTE FUNCTION record_event('comment', 'kind', 'target_kind', 'target_id', 'priority');
CREATE TRIGGER event AFTER INSERT ON trials
  FOR EACH ROW EXECUTE FUNCTION record_event('trial', 'requested', 'worker_id');
CREATE TRIGGER event_finished AFTER UPDATE OF finished_at ON trials
  FOR EACH ROW EXECUTE FUNCTION record_event('trial', 'finished', 'worker_id');

CREATE FUNCTION announce_event() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('pawl_events',
    jsonb_build_object('project', NEW.project_id, 'kind', NEW.kind, 'run', NEW.payload -> 'run_id')::text);
  RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION announce_event();

-- A registration has no project yet, so it has no event.
CREATE FUNCTION announce_registration() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_notify('pawl_events', '{"project": 0, "kind": "registration"}');
  RETURN NULL;
END $$;

CREATE TRIGGER announce AFTER INSERT OR UPDATE ON registrations EXECUTE FUNCTION announce_registration();
