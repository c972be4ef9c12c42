INSERT INTO atoms (
    id, trajectory_id, start_message, end_message, intent, summary, tags, category, score, weight, small_talk,
    lessons, passages, terms, keywords, turns
)
SELECT id, $1, (span ->> 'start')::integer, (span ->> 'end')::integer, intent, summary, tags, category, score, weight,
    small_talk, lessons, passages, terms, keywords, turns
FROM jsonb_to_recordset($2) AS reading (
    id uuid, span jsonb, intent text, summary text, tags text[], category text, score smallint, weight smallint,
    small_talk boolean, lessons jsonb, passages jsonb, terms jsonb, keywords text[], turns uuid[]
)
