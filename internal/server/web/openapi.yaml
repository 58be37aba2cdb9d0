openapi: 3.0.3
info:
  title: prompttune
  version: "1"
  description: Read the versions in a prompttune catalog, and run them. Objects may gain properties.
security: [{}, {token: []}]

paths:
  /api/v1/prompts:
    get:
      operationId: listPrompts
      summary: List each name and model, as `prompttune list --json` does.
      parameters:
        - {name: search, in: query, description: "Text to find in names, texts and messages.", schema: {type: string}}
      responses:
        "200":
          description: The entries, in order of name and model.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content:
            application/json:
              schema:
                type: object
                required: [prompts]
                properties: {prompts: {type: array, items: {$ref: "#/components/schemas/Entry"}}}
        "304": {$ref: "#/components/responses/NotModified"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}

  /api/v1/prompts/{ref}:
    get:
      operationId: getPrompt
      summary: Get a version, as `prompttune show --json` does.
      parameters: [{$ref: "#/components/parameters/ref"}, {$ref: "#/components/parameters/model"}]
      responses:
        "200":
          description: The version.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}
        "304": {$ref: "#/components/responses/NotModified"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}

  /api/v1/prompts/{name}/history:
    get:
      operationId: getHistory
      summary: List a name's versions, as `prompttune history --json` does.
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {name: model, in: query, description: "Without it, each of the name's models in turn.", schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 1000, default: 100}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: A page of the versions, newest first, and how many there are in all.
          headers: {ETag: {$ref: "#/components/headers/ETag"}}
          content:
            application/json:
              schema:
                type: object
                required: [name, versions, total]
                properties:
                  name: {type: string}
                  versions: {type: array, items: {$ref: "#/components/schemas/Version"}}
                  total: {type: integer}
        "304": {$ref: "#/components/responses/NotModified"}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}

  /api/v1/prompts/{ref}/run:
    post:
      operationId: runPrompt
      summary: Answer one input with a version, as `prompttune run --json` does.
      parameters: [{$ref: "#/components/parameters/ref"}, {$ref: "#/components/parameters/model"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              minProperties: 1
              additionalProperties: false
              properties:
                input: {type: object, additionalProperties: {type: string}, description: A text for each of the prompt's inputs.}
                messages:
                  type: array
                  items: {type: object}
                  description: A conversation in OpenAI's form, in place of the one input that is not given. Earlier turns are sent as turns.
            example: {input: {content: I was charged twice}}
      responses:
        "200":
          description: The answer.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {description: The body is over 1 MiB., content: &error {application/json: {schema: {$ref: "#/components/schemas/Error"}}}}
        "422": {description: "The reply holds no answer, or the input is too long for the context.", content: *error}
        "429":
          description: The server has as many inputs in hand as it allows.
          headers: {Retry-After: {required: true, schema: {type: integer}}}
          content: *error
        "502": {description: "The model server is down, lacks the model, or failed.", content: *error}
        "504": {description: The model gave no answer within the server's --timeout., content: *error}

  /api/v1/prompts/{ref}/batch:
    post:
      operationId: runBatch
      summary: Answer up to 100 inputs with one version, within one --timeout.
      parameters: [{$ref: "#/components/parameters/ref"}, {$ref: "#/components/parameters/model"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [inputs]
              additionalProperties: false
              properties:
                inputs: {type: array, maxItems: 100, items: {type: object, additionalProperties: {type: string}}}
      responses:
        "200":
          description: For each input in order, what the run route would give, with its status.
          content:
            application/json:
              schema:
                type: object
                required: [name, model, version, answers]
                properties:
                  name: {type: string}
                  model: {type: string}
                  version: {type: integer}
                  answers: {type: array, items: {oneOf: [{$ref: "#/components/schemas/Answer"}, {$ref: "#/components/schemas/Error"}]}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "403": {$ref: "#/components/responses/Forbidden"}
        "404": {$ref: "#/components/responses/NotFound"}
        "413": {description: "The body is over 1 MiB, or holds over 100 inputs.", content: *error}

  /healthz:
    get:
      operationId: getHealth
      summary: Say whether the server can read its catalog. It asks no model server.
      security: [{}]
      responses:
        "200": {description: It can., content: &health {application/json: {schema: {type: object, properties: {status: {type: string}}}}}}
        "503": {description: It cannot., content: *health}

  /metrics:
    get:
      operationId: getMetrics
      summary: Count the answers since the server started.
      responses:
        "200": {description: Metrics for Prometheus., content: {text/plain: {schema: {type: string}}}}
        "401": {description: The token is missing or wrong.}

components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: "The token in the link that serve prints, or PROMPTTUNE_TOKEN. With the former, run and batch need none."}
  parameters:
    ref: {name: ref, in: path, required: true, description: "NAME@NUMBER, NAME@TAG, or NAME for the newest that was added or that a run ended with.", schema: {type: string}}
    model: {name: model, in: query, description: "Needed only if the name has several models and the ref is no tag. Without it, a tag follows its latest move on any model.", schema: {type: string}}
  headers:
    ETag: {required: true, description: Send it back as If-None-Match., schema: {type: string}}
  responses:
    NotModified: {description: The ETag in If-None-Match still holds.}
    BadRequest: {description: "The request is not well formed, lacks an input, or needs a model.", content: *error}
    Unauthorized: {description: The token is missing or wrong., content: *error}
    Forbidden: {description: "The Host header is foreign, or a page on another site sent the request.", content: *error}
    NotFound: {description: "There is no such name, model, version or tag.", content: *error}

  schemas:
    Error:
      type: object
      required: [error]
      properties:
        name: {type: string}
        model: {type: string}
        version: {type: integer}
        status: {type: integer, description: "In a batch, the HTTP status of this input."}
        error: {type: string}
        text: {type: string, description: "The model's reply, with status 422."}
    Answer:
      type: object
      required: [text, stage, unsure]
      properties:
        text: {type: string, description: "The model's reply, or the answer of a version that is fitted."}
        label: {type: string}
        labels: {type: array, items: {type: string}, description: "Of a multilabel version, all the labels that apply. It may be empty."}
        confidence: {type: number, nullable: true, description: "The probability that the label, or all of the labels or fields, is right. Null or absent if nothing was fitted to tell."}
        top:
          type: array
          description: The five likeliest labels, where there is a confidence. A multilabel version gives all, each with its own probability.
          items:
            type: object
            required: [label, probability]
            properties:
              label: {type: string}
              probability: {type: number}
        stage: {type: string, enum: [fitted, model, reasoned, escalated], description: The stage that answered.}
        reason: {type: string, description: "What the model wrote before it answered, where it was asked to reason."}
        reply: {type: string, description: "The whole reply, where the version has a schema or an answer field of the user's own."}
        unsure: {type: boolean, description: "The answer is only a best guess: the input is unfamiliar, or outside the version's error limit."}
        truncated: {type: boolean, description: The embedding model read only the start of the input.}
        fields: {type: object, description: Each value has its field's type., additionalProperties: {nullable: true}}
        tool_calls:
          type: array
          description: Of a version with tools, the calls that the model made. It may be empty. No tool is run.
          items: {type: object, required: [name, arguments], properties: {name: {type: string}, arguments: {type: object}}}
        offsets:
          type: object
          description: Where the values of verbatim fields stand in the inputs, in Unicode code points.
          additionalProperties:
            type: array
            items:
              type: object
              properties:
                input: {type: string}
                start: {type: integer}
                end: {type: integer}
                text: {type: string}
        name: {type: string}
        model: {type: string}
        version: {type: integer}
        status: {type: integer, description: "In a batch, the HTTP status of this input."}
        warnings: {type: array, items: {type: string}}
    ID:
      type: object
      required: [name, model, version]
      properties:
        name: {type: string}
        model: {type: string}
        version: {type: integer}
    Version:
      type: object
      required: [name, model, version, text, prompt, metrics, scores, tags, created_at]
      properties:
        name: {type: string}
        model: {type: string}
        version: {type: integer}
        parent: {$ref: "#/components/schemas/ID"}
        move: {type: string}
        message: {type: string}
        task: {type: string}
        run: {type: string}
        examples: {type: integer, description: How many rows of the data the prompt holds.}
        tags: {type: array, items: {type: string}}
        created_at: {type: string, format: date-time}
        text: {type: string}
        prompt: {type: object, description: "The whole prompt: labels or fields, examples, calibration and options."}
        step: {type: integer}
        request: {type: string, description: What a mutator was asked for this version.}
        metrics: {$ref: "#/components/schemas/Metrics"}
        scored_on: {$ref: "#/components/schemas/ScoredOn"}
        scores: {type: array, items: {$ref: "#/components/schemas/Score"}}
    Summary:
      type: object
      required: [name, model, version, excerpt, score, tags, created_at]
      properties:
        name: {type: string}
        model: {type: string}
        version: {type: integer}
        parent: {$ref: "#/components/schemas/ID"}
        move: {type: string}
        message: {type: string}
        task: {type: string}
        run: {type: string}
        examples: {type: integer, description: How many rows of the data the prompt holds.}
        tags: {type: array, items: {type: string}}
        created_at: {type: string, format: date-time}
        excerpt: {type: string}
        calibrated: {type: boolean}
        interim: {type: boolean, description: A run stored it on its way and did not end with it.}
        score: {nullable: true, allOf: [{$ref: "#/components/schemas/Score"}]}
    Entry:
      type: object
      required: [name, model, versions, newest, best, tags]
      properties:
        name: {type: string}
        model: {type: string}
        versions: {type: integer}
        superseded_tags: {type: array, items: {type: string}, description: Tags that hold only for callers that name this model.}
        newest: {$ref: "#/components/schemas/Summary"}
        best: {nullable: true, allOf: [{$ref: "#/components/schemas/Summary"}]}
        match: {description: The newest version that a search found., allOf: [{$ref: "#/components/schemas/Summary"}]}
        tags: {type: object, additionalProperties: {type: integer}}
    Score:
      type: object
      required: [metric, value, scored_on]
      properties:
        metric: {type: string}
        value: {type: number}
        interval: {type: array, items: {type: number}, minItems: 2, maxItems: 2}
        rows: {type: integer}
        scored_on: {$ref: "#/components/schemas/ScoredOn"}
        metrics: {$ref: "#/components/schemas/Metrics"}
        answers:
          type: object
          description: How many test rows got each label, and the mean and standard deviation of the confidence.
          properties: {labels: {type: object, additionalProperties: {type: integer}}, confidence: {type: number}, confidence_sd: {type: number}}
        stages: {type: object, additionalProperties: {type: integer}}
        columns: {type: array, items: {type: string}}
        data_hash: {type: string}
        scorer: {type: string}
        model_digest: {type: string}
        created_at: {type: string, format: date-time}
    Metrics: {type: object, additionalProperties: {type: number}}
    ScoredOn: {type: string, enum: [test, validation, training]}
