-- Marks trajectory $1 as read, unless it has changed since revision $2. Gives whether any skill was used in it.
UPDATE evolution_trajectories trajectory SET changed_from = NULL, turns_read = user_turns
WHERE id = $1 AND revision = $2 AND changed_from IS NOT NULL
RETURNING EXISTS (SELECT FROM skill_uses WHERE conversation_id = trajectory.conversation_id)
