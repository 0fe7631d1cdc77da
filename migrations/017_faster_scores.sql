-- +goose Up

-- The views keep their values. Pooling now runs in parallel, which a subquery for each forecast prevented.

-- This is season for a query that must have no subquery. Its caller repeats some work instead.
-- +goose StatementBegin
CREATE FUNCTION forecastd.inline_season(knots integer, half_step float8, stamp date) RETURNS TABLE (knot integer, next integer, share real)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT floor(place)::int % knots + 1, ceil(place)::int % knots + 1, (place - floor(place))::real
    FROM (
        SELECT CASE WHEN knots = 12 THEN date_part('month', stamp) - 1
                    ELSE ((stamp - date '1970-01-01' + half_step) / 365.2425 + 10000) * knots - 0.5 END AS place
    ) year;
END;
-- +goose StatementEnd

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION forecastd.season(knots integer, half_step float8, stamp date) RETURNS TABLE (knot integer, next integer, share real)
LANGUAGE sql IMMUTABLE PARALLEL SAFE ROWS 1
BEGIN ATOMIC
    SELECT * FROM forecastd.inline_season(knots, half_step, stamp) OFFSET 0;
END;
-- +goose StatementEnd

-- Whether a region's observed mean is in its 90% interval, as by store.Score.Mean. Null without a spread.
CREATE FUNCTION forecastd.covers_mean(value float8, anomaly float8, bias float8, location float8, scale float8, shape float8[]) RETURNS boolean
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN CASE WHEN scale IS NOT NULL THEN
    value - bias + 1e-6 * (abs(value) + abs(anomaly) + abs(bias)) >= forecastd.quantile(location, scale, shape, -1.6448536269514722) AND
    value - bias - 1e-6 * (abs(value) + abs(anomaly) + abs(bias)) <= forecastd.quantile(location, scale, shape, 1.6448536269514722) END;

CREATE OR REPLACE VIEW forecastd.verified AS
SELECT stream, mode, method, region, init, lead, valid_time, weight, sse, absolute_error, error,
       anomaly_product, forecast_square, observed_square, crps, covered, brier, reference,
       (ARRAY['DJF', 'MAM', 'JJA', 'SON'])[date_part('month', valid_time)::int % 12 / 3 + 1] AS season,
       date_part('month', valid_time)::int AS month,
       date_part('year', valid_time)::int AS year,
       -- The planner would not inline curve_at with these arguments.
       value - (curves[1][knot] + share * (curves[1][next] - curves[1][knot])) AS mean_anomaly,
       forecastd.covers_mean(value, anomaly, error / weight, location, scale, shape) AS mean_covered,
       value, anomaly, location, scale, shape
FROM forecastd.referred_region
JOIN forecastd.outcome USING (region_id)
CROSS JOIN forecastd.inline_season(knots, half_step, valid_time)
WHERE weight IS NOT NULL AND (comparator_id = 0 OR (comparator_id, method) IN (SELECT id, name COLLATE "C" FROM forecastd.stream));

-- A score that only some of the forecasts have is null, since it would be of other dates than n and the rest.
CREATE OR REPLACE VIEW forecastd.pooled AS
WITH split AS (
    -- Each way of splitting the forecasts, so that pooling is written once. A filter on split leaves one branch.
    -- The union takes each number from its array once, so calling covers_mean below costs less than mean_covered.
    SELECT *, 'none' AS split, 0 AS part FROM forecastd.verified
    UNION ALL SELECT *, 'season', month % 12 / 3 + 1 FROM forecastd.verified
    UNION ALL SELECT *, 'month', month FROM forecastd.verified
    UNION ALL SELECT *, 'year', year FROM forecastd.verified
)
SELECT stream, mode, method, region, lead, split, part, count(*) AS n,
       sqrt(sum(sse) / sum(weight)) AS rmse,
       sum(absolute_error) / sum(weight) AS mae, sum(error) / sum(weight) AS bias,
       sum(anomaly_product) / nullif(sqrt(sum(forecast_square) * sum(observed_square)), 0) AS acc,
       nullif(sum(coalesce(crps, 'NaN')), 'NaN') / sum(weight) AS crps,
       nullif(sum(coalesce(covered, 'NaN')), 'NaN') / sum(weight) AS coverage90,
       nullif(sum(coalesce(brier, 'NaN')), 'NaN') / sum(weight) AS brier,
       sqrt(sum((error / weight) * (error / weight)) / count(*)) AS region_mean_rmse,
       corr(mean_anomaly, mean_anomaly - error / weight) AS region_mean_correlation,
       nullif(sum(coalesce(forecastd.covers_mean(value, anomaly, error / weight, location, scale, shape)::int::float8, 'NaN')), 'NaN') / count(*) AS region_mean_coverage90,
       CASE split WHEN 'season' THEN (ARRAY['DJF', 'MAM', 'JJA', 'SON'])[part] END AS season
FROM split
-- An xid can be hashed but not sorted. The planner expects far too many groups, and would otherwise sort every row on disk.
GROUP BY stream, mode, method, region, lead, split, part, '0'::xid;

DROP VIEW forecastd.split;
