-- A job that tunes holds a whole spec.
UPDATE jobs SET value = json_set(value, '$.tune', json_object(
    'name', value ->> '$.tune.name', 'tag', value ->> '$.tune.tag', 'prompt', value ->> '$.tune.prompt', 'interactive', value -> '$.tune.interactive',
    'from', (value ->> '$.tune.from.name') || '@' || (value ->> '$.tune.from.version'), 'from_model', value ->> '$.tune.from.model',
    'search', json_object('target', 1, 'max_examples', 5, 'reason', 'auto', 'max_iterations', value -> '$.tune.max_iterations',
        'max_time', value -> '$.tune.max_time', 'max_error', value -> '$.tune.max_error', 'plain', value -> '$.tune.plain'),
    'scoring', json_object('criteria', value ->> '$.tune.criteria'),
    'models', json_object('task', json_object('name', value ->> '$.tune.model'), 'embed', json_object('name', value ->> '$.tune.embed_model'))
)) WHERE value -> '$.tune' IS NOT NULL;
