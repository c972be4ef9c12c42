CREATE OR REPLACE VIEW analytics.eval_scores WITH (security_invoker) AS
SELECT user_id, skill_id, analytics.skill_name(user_id, skill_id) AS skill, version, arm,
    (figures #>> '{all,passed}')::integer AS passed, (figures #>> '{all,failed}')::integer AS failed,
    (figures #>> '{all,errors}')::integer AS errors, (figures #>> '{easy,rate}')::float AS easy,
    (figures #>> '{medium,rate}')::float AS medium, (figures #>> '{hard,rate}')::float AS hard,
    (figures #>> '{gain,value}')::float AS gain, (figures #>> '{gain,low}')::float AS gain_low,
    (figures #>> '{gain,high}')::float AS gain_high, (figures ->> 'stability')::float AS stability,
    (figures ->> 'note')::float AS note, CASE arm WHEN 'candidate' THEN coverage END AS coverage,
    (figures ->> 'tokens')::bigint AS tokens, (figures ->> 'millis')::bigint AS millis, ran_at
FROM eval_results, jsonb_each(arms) AS each_arm (arm, figures);
COMMENT ON VIEW analytics.eval_scores IS 'The latest evals of each version, with a row for vanilla, reference and candidate.';

CREATE OR REPLACE VIEW analytics.release_status WITH (security_invoker) AS
SELECT user_id, skill_id, analytics.skill_name(user_id, skill_id) AS skill, version, status, ruled_at, released_at
FROM gate_rulings;
COMMENT ON VIEW analytics.release_status IS 'What the gate last ruled on each version, and when it was last packaged.';

GRANT SELECT ON analytics.eval_scores, analytics.release_status TO skillmill_app, skillmill_system, skillmill_analyst;
