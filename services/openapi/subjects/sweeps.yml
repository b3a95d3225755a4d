# A sweep is submitted, shown and ended as a job is. This is what it has besides.
paths:
  /v1/models/{id}/trials:
    parameters: [*id]
    get:
      operationId: listTrials
      summary: List a sweep's trials, the best first
      description: A job that is no sweep has none.
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1}, description: "Without it, every trial."}
        - name: curves
          in: query
          schema: {type: integer, minimum: 0, maximum: 100}
          description: Give this many of the first their `curve`.
      responses:
        "200": {description: The leader board., content: {application/json: {schema: {$ref: "#/components/schemas/Trials"}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

components:
  schemas:
    Sweep:
      type: object
      description: How a sweep stands.
      required: [method, metric, goal, trials, parallel, space, made, ended, failed, trained_steps]
      properties:
        method: {enum: [random, grid, asha]}
        metric: {type: string}
        goal: {enum: [maximize, minimize]}
        trials: {type: integer, description: How many it is to make.}
        parallel: {type: integer}
        space:
          type: object
          additionalProperties: {enum: [choices, uniform, log, integer, log_integer]}
          description: The kind of each setting. The manifest has the rest.
        rungs: {type: array, items: *int64, description: ASHA's budgets.}
        rung_variable: {type: string, description: "That holds them. Without it, they are steps of the metric."}
        made: {type: integer}
        ended: {type: integer, description: "Those that are completed, stopped, failed or deleted."}
        failed: {type: integer}
        trained_steps: {type: integer, format: int64, description: The sum of its trials'.}
        best: {$ref: "#/components/schemas/Trial"}
    Trials:
      type: object
      required: [trials]
      properties: {trials: {type: array, items: {$ref: "#/components/schemas/Trial"}}}
    Trial:
      type: object
      required: [number, state, hyperparams, trained_steps]
      properties:
        number: {type: integer, description: From 1.}
        model_id: {type: string, description: "Its job's, unless that has been deleted."}
        state: {enum: [queued, running, stopped, completed, failed, halted, deleted], description: "`stopped` is by ASHA."}
        hyperparams:
          type: object
          additionalProperties: {oneOf: [type: number, type: boolean, type: string]}
          description: Those that the sweep chose.
        value: {oneOf: [type: number, enum: [NaN]], description: The last of the metric.}
        step: {type: integer, format: int64, description: At which that was reported.}
        trained_steps: {type: integer, format: int64, description: "Over all its attempts, when it last stopped."}
        reason: {type: string, description: Why it failed.}
        curve:
          type: object
          description: The metric at up to 100 steps.
          required: [steps, values]
          properties:
            steps: {type: array, items: *int64}
            values: {type: array, items: {oneOf: [type: number, enum: [NaN]]}}
