-- Order $1, unless it is done. A run waits for the cases that are being written, if that was heard of within $2 seconds.
UPDATE eval_orders taken SET state = 'open', updated_at = now()
FROM user_skills skill
WHERE taken.id = $1 AND taken.state <> 'done' AND skill.id = skill_id
RETURNING skill.name, taken.version, options, tokens, kind = 'run' AND EXISTS (
    SELECT FROM eval_orders other
    WHERE other.skill_id = taken.skill_id AND other.kind = 'generate' AND other.state = 'open'
        AND other.updated_at > now() - make_interval(secs => $2)
)
