-- What nothing will ever move on, although the queue is empty. A draft takes the weight $1 from $2 conversations.
WITH open_trial AS (SELECT * FROM skill_trials WHERE verdict IS NULL)
SELECT 'a failed job: ' || job::text FROM operations.jobs job WHERE state = 'failed'
UNION ALL
SELECT 'an atom that is ' || state FROM atoms WHERE state <> 'routed'
UNION ALL
SELECT 'a trial without an end: ' || open_trial::text FROM open_trial
WHERE skill_id::text NOT IN (SELECT subject ->> 'skill' FROM operations.jobs WHERE kind = 'check' AND state = 'waiting')
UNION ALL
SELECT format('%s is %s, which does not fit its trial', name, state) FROM user_skills
WHERE merged_into IS NULL AND (state = 'staging') <> (id IN (SELECT skill_id FROM open_trial))
UNION ALL
SELECT name || ' cannot be recalled' FROM user_skills WHERE state <> 'baby' AND merged_into IS NULL AND recall_embedding IS NULL
UNION ALL
SELECT skill.name || ' has the evidence for a draft'
FROM user_skills skill
JOIN skill_trajectory_links link ON link.skill_id = skill.id AND link.fresh
JOIN atoms atom ON atom.id = link.atom_id
WHERE skill.state IN ('baby', 'main')
GROUP BY skill.id, skill.name
HAVING sum(atom.weight) >= $1 AND count(DISTINCT link.trajectory_id) >= $2
