WITH w AS (SELECT * FROM q1) SELECT DISTINCT shop, n / area, 100.0 * n / sum(n) OVER () FROM w LEFT JOIN u USING (shop) WHERE shop NOT IN (SELECT shop FROM t WHERE took > '1:00:00')
