# A job's log, metrics and curves.
paths:
  /v1/models/{id}/logs:
    parameters: [*id]
    get:
      operationId: readLog
      summary: Read or follow a job's log
      parameters:
        - $ref: "#/components/parameters/follow"
        - {name: offset, in: query, schema: {type: integer, minimum: 0}, description: The byte to start at.}
        - *learner
      responses:
        "101": {description: "A websocket, which always follows. Each text message is a line."}
        "200":
          description: The log's bytes.
          content: *bytes
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/models/{id}/metrics:
    parameters: [*id]
    get:
      operationId: readMetrics
      summary: Read or follow a job's metrics
      parameters: [$ref: "#/components/parameters/follow"]
      responses:
        "101": {description: "A websocket, which always follows. Each text message is a `Metric`."}
        "200": {description: "A `Metric` on each line, as JSON.", content: *bytes}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/logs/{id}/loglines:
    parameters: [*id]
    get:
      operationId: pageLog
      summary: Read a page of a job's log, oldest line first
      parameters:
        - *learner
        - &pagesize
          name: pagesize
          in: query
          schema: {type: integer, minimum: 0}
          description: 10 by default, up to 10,000.
        - &pos
          name: pos
          in: query
          schema: {type: integer}
          description: The `rindex` to start at; with `since_time`, how many to skip. -1 gives the last page.
        - &since
          name: since_time
          in: query
          schema: {type: string}
          description: Milliseconds since 1970, a date, or a span such as `10m`.
        - &searchType
          name: searchType
          in: query
          schema: {enum: [TERM, NESTED, MATCH]}
          description: Only `TERM` finds any.
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/LogLines"}}}}
        "400": *invalid
        "404": *missing
        "422": *malformed
        <<: *refusals

  /v1/logs/{id}/lines:
    parameters: [*id]
    get:
      operationId: showLog
      summary: Read some lines of a job's log, as a terminal would leave them
      parameters:
        - *learner
        - {name: from, in: query, schema: {type: integer}, description: "The first line, from 1; -1 is the last."}
        - {name: limit, in: query, schema: {type: integer, minimum: 0, maximum: 10000}, description: 1000 by default.}
      responses:
        "200": {description: The lines., content: {application/json: {schema: {$ref: "#/components/schemas/LogText"}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/logs/{id}/search:
    parameters: [*id]
    get:
      operationId: searchLog
      summary: Find the lines of a job's log that hold a text
      parameters:
        - *learner
        - {name: q, in: query, required: true, schema: {type: string}, description: "Plain text, in any ASCII case."}
        - {name: after, in: query, schema: {type: integer, minimum: 0}, description: Look only past this line.}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 10000}, description: 100 by default.}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/Matches"}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/models/{id}/curves:
    parameters: [*id]
    get:
      operationId: readCurves
      summary: Read a job's metrics as curves, thinned so that no spike is lost
      parameters:
        - name: points
          in: query
          schema: {type: integer, minimum: 2, maximum: 100000}
          description: About how many each curve may have; 1000 by default.
        - {name: key, in: query, schema: {type: string}, description: Only the curves of this metric.}
        - {name: from_step, in: query, schema: {type: integer}, description: The first step.}
        - {name: to_step, in: query, schema: {type: integer}, description: The last step.}
      responses:
        "200": {description: The curves., content: {application/json: {schema: {$ref: "#/components/schemas/Curves"}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/logs/{id}/emetrics:
    parameters: [*id]
    get:
      operationId: pageMetrics
      summary: Read a page of a job's metrics, oldest first
      parameters: [*pagesize, *pos, *since, *searchType]
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/Records"}}}}
        "404": *missing
        "422": *malformed
        <<: *refusals

components:
  schemas:
    Metric:
      type: object
      required: [type, timestamp, iteration, Values]
      properties:
        type: {type: string, description: The group's label.}
        timestamp: {type: string, description: ISO 8601.}
        iteration: {type: integer, format: int32}
        Values:
          type: object
          additionalProperties: {oneOf: [type: number, type: string]}
          description: "`NaN`, `Infinity` and `-Infinity` are texts."
        subid: {type: string}
        run: {type: string}

    LogLines:
      type: object
      required: [models]
      properties:
        models: {type: array, items: {$ref: "#/components/schemas/LogLine"}}
        warning: &why {type: string, description: "Why the page is empty, if the query is the cause."}
    LogLine:
      type: object
      required: [meta, line]
      properties:
        meta: {$ref: "#/components/schemas/Meta"}
        line: {type: string, description: With its newline.}
    LogText:
      type: object
      required: [first, total, lines, partial, ended]
      properties:
        first: {type: integer, format: int64, description: The number of the first of `lines`.}
        total: {type: integer, format: int64, description: How many whole lines the log has.}
        lines:
          type: array
          items: {type: string, nullable: true}
          description: Fewer than `limit` if they pass half a MiB. A piece of a line that the next draws over is null.
        partial: {type: string, description: What follows the log's last whole line.}
        ended: {type: boolean, description: The log will have no more.}
    Matches:
      type: object
      required: [matches]
      properties:
        matches: {type: array, items: {$ref: "#/components/schemas/Match"}}
        next: {type: integer, format: int64, description: "What to pass as `after`, until the whole log is searched."}
    Match:
      type: object
      required: [number, text]
      properties: {number: {type: integer, format: int64}, text: {type: string}}
    Curves:
      type: object
      required: [curves]
      properties:
        curves: {type: array, items: {$ref: "#/components/schemas/Curve"}}
        truncated: {type: boolean, description: "There are more than these 1,000; ask for them by `key`."}
    Curve:
      type: object
      required: [label, subid, run, key, count, steps, times_ms, values]
      properties:
        label: {type: string}
        subid: {type: string}
        run: {type: string}
        key: {type: string}
        count: {type: integer, description: How many points these steps have before thinning.}
        steps: {type: array, items: {type: integer, format: int64}, description: Rising.}
        times_ms: {type: array, items: {type: integer, format: int64}}
        values:
          type: array
          items: {oneOf: [type: number, enum: [NaN, Infinity, -Infinity]]}
    Meta:
      type: object
      required: [training_id, time, rindex]
      properties:
        training_id: {type: string}
        time: *time
        rindex: {type: integer, format: int64, description: From 1.}
        attempt: {type: integer}
        subid: {type: string}
        run: {type: string}
    Records:
      type: object
      required: [models]
      properties:
        models: {type: array, items: {$ref: "#/components/schemas/Record"}}
        warning: *why
    Record:
      type: object
      required: [meta, grouplabel, etimes, values]
      properties:
        meta: {$ref: "#/components/schemas/Meta"}
        grouplabel: {type: string}
        etimes: &values {type: object, additionalProperties: {$ref: "#/components/schemas/Value"}}
        values: *values
    Value:
      type: object
      required: [type, value]
      properties: {type: {enum: [STRING, JSONSTRING, INT, FLOAT]}, value: {type: string}}
