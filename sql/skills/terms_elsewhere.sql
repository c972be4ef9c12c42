-- The share of the latest atoms outside skill $1 that have each term.
WITH others AS (
    SELECT atom.terms FROM skill_trajectory_links link JOIN atoms atom ON atom.id = link.atom_id
    WHERE link.skill_id <> $1 ORDER BY link.atom_id DESC LIMIT 500
)
SELECT term, (count(*) / ((SELECT count(*) FROM others) + 5.0))::real
FROM others, jsonb_object_keys(terms) term
GROUP BY term
