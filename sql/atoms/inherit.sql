-- New atoms of trajectory $1 take over from the withdrawn ones in $2, as far as the text before message $3 goes,
-- which has not changed. Gives the skills that are affected.
WITH old AS (
    SELECT * FROM jsonb_to_recordset($2) AS old (
        start_message integer, lessons jsonb, skill_id uuid, fresh boolean, drafted_in integer, spent boolean,
        evidence jsonb
    )
), links AS (
    -- The same request stays with its skill. It is new evidence only if it teaches something else now.
    INSERT INTO skill_trajectory_links (atom_id, skill_id, trajectory_id, fresh, drafted_in, spent)
    SELECT new.id, old.skill_id, $1, old.fresh OR new.lessons <> old.lessons,
        CASE WHEN new.lessons = old.lessons THEN old.drafted_in END, old.spent OR old.drafted_in IS NOT NULL
    FROM old
    JOIN atoms new ON new.trajectory_id = $1 AND new.start_message = old.start_message
    WHERE old.start_message < $3 AND NOT new.small_talk
), evidence AS (
    -- A task that has turned out badly no longer supports steps, nor a description that names its commands.
    UPDATE rule_evidence evidence SET atom_id = new.id
    FROM old, jsonb_to_recordset(old.evidence) AS kept (rule_id uuid, position integer), skill_rules rule, atoms new
    WHERE (evidence.rule_id, evidence.trajectory_id, evidence.position) = (kept.rule_id, $1, kept.position)
        AND kept.position < $3 AND rule.id = kept.rule_id AND (new.score >= $4 OR CASE rule.kind
            WHEN 'step' THEN false
            WHEN 'description' THEN new.lessons @> jsonb_build_array(jsonb_build_object('position', kept.position))
            ELSE true
        END)
        AND new.trajectory_id = $1 AND kept.position >= new.start_message AND kept.position < new.end_message
)
SELECT DISTINCT skill_id FROM old
