-- Newest first, before event $4. The other arguments may be null.
SELECT event.id, skill.name AS skill, event_type, event.description, version_before, version_after, event.created_at
FROM skill_evolution_events event
JOIN user_skills skill ON skill.id = event.skill_id
WHERE ($1::text IS NULL OR skill.name = $1) AND ($2::text IS NULL OR event_type = $2)
    AND event.id < coalesce($4, 9223372036854775807)
ORDER BY event.id DESC
LIMIT $3
