-- Works out what skill $1 takes from its atoms, and gives the tags that a skill without text is named after.
WITH members AS MATERIALIZED (
    SELECT atom.id, atom.space, atom.embedding, atom.category, atom.tags
    FROM skill_trajectory_links link
    JOIN atoms atom ON atom.id = link.atom_id
    WHERE link.skill_id = $1
    ORDER BY link.atom_id DESC
    LIMIT 100
), latest AS (
    SELECT space FROM members WHERE space IS NOT NULL ORDER BY id DESC LIMIT 1
), summary AS (
    UPDATE user_skills
    SET space = (SELECT space FROM latest),
        embedding = (SELECT l2_normalize(avg(embedding)) FROM members JOIN latest USING (space)),
        category = coalesce((SELECT mode() WITHIN GROUP (ORDER BY category) FROM members), category),
        tags = ARRAY(SELECT tag FROM members, unnest(tags) tag GROUP BY tag HAVING count(*) > 1 ORDER BY count(*) DESC, tag LIMIT 5),
        project = CASE WHEN upstream IS NULL THEN (
            SELECT CASE WHEN count(DISTINCT project) = 1 AND count(project) = count(*) THEN min(project) END
            FROM skill_trajectory_links link
            JOIN evolution_trajectories trajectory ON trajectory.id = link.trajectory_id
            WHERE link.skill_id = $1
        ) END
    WHERE id = $1
)
SELECT tags FROM members ORDER BY id LIMIT 1
