-- Two ranges, because an index cannot answer "not equal".
SELECT id, passages FROM atoms WHERE space < $1 OR space > $1 LIMIT 200
