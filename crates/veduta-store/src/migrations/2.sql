-- Events gain results and page documents, which format 1 cannot read. The tables stay as they are,
-- and an index finds the runs that revise one.
CREATE INDEX revisions ON events (iif(json_valid(body), body ->> 'parent', NULL))
WHERE substr(body, 1, 20) = '{"event":"revising",';
