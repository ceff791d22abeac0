-- Checked here, so that an idea which could never run is refused however it is filed.

-- An agent may name only a harness that the config uses, because another would spend on an account unasked.
CREATE FUNCTION check_harness(config jsonb, harness text) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF NOT (config -> 'harnesses' || jsonb_path_query_array(config, '$.roles.*.harnesses[*]')) ? harness
      AND (public.current_project() IS NOT NULL OR NOT (harness IN ('claude', 'codex', 'pi') OR config -> 'harness' ? harness)) THEN
    RAISE 'The project has no harness "%". Name one of its harnesses, or none.', harness;
  END IF;
END $$;

CREATE FUNCTION check_idea() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
DECLARE
  config jsonb := (SELECT config::jsonb FROM projects WHERE id = NEW.project_id);
BEGIN
  IF NEW.track IS DISTINCT FROM OLD.track AND NOT config -> 'tracks' ? NEW.track THEN
    RAISE 'The project has no track "%". Name one of its [tracks.*], or none.', NEW.track;
  END IF;
  IF NEW.harness IS DISTINCT FROM OLD.harness THEN
    PERFORM check_harness(config, NEW.harness);
  END IF;
  IF NEW.base_candidate_id IS NOT NULL
      AND NOT EXISTS (SELECT FROM candidates WHERE id = NEW.base_candidate_id AND project_id = NEW.project_id) THEN
    RAISE 'The project has no candidate %. Pin the idea to one of its own.', NEW.base_candidate_id;
  END IF;
  IF NEW.status = 'seed' THEN
    NEW.seeded_at := coalesce(NEW.seeded_at, clock_timestamp());
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER check_idea BEFORE INSERT OR UPDATE ON ideas FOR EACH ROW EXECUTE FUNCTION check_idea();

CREATE FUNCTION check_idea_link() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = public, pg_temp AS $$
BEGIN
  IF NOT EXISTS (
    SELECT FROM ideas idea JOIN ideas target USING (project_id) WHERE idea.id = NEW.idea_id AND target.id = NEW.target_id
  ) THEN
    RAISE 'The project has no idea %. See `pawl idea list`.', NEW.target_id;
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER check_idea_link BEFORE INSERT ON idea_links FOR EACH ROW EXECUTE FUNCTION check_idea_link();

CREATE FUNCTION complete_comment() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  target_project integer;
BEGIN
  IF NEW.target_kind = 'project' THEN
    NEW.target_id := NEW.project_id;
  ELSIF NEW.target_kind IN ('idea', 'run', 'candidate', 'worker') THEN
    -- Readers find comments by their target, so one on another project's row would be a write to that project.
    EXECUTE format('SELECT project_id FROM public.%I WHERE id = $1', NEW.target_kind || 's')
      INTO target_project USING NEW.target_id;
    IF target_project IS NULL OR target_project <> NEW.project_id THEN
      RAISE 'The project has no % %. Comment on one of its own.', NEW.target_kind, NEW.target_id;
    END IF;
  END IF;
  -- An escalation that missed the inbox would reach nobody.
  IF NEW.kind = 'escalation' THEN
    NEW.priority := coalesce(NEW.priority, 1);
  END IF;
  RETURN NEW;
END $$;

CREATE TRIGGER complete_comment BEFORE INSERT ON comments FOR EACH ROW EXECUTE FUNCTION complete_comment();
