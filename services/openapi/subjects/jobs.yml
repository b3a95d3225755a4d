# Submitting, listing, showing and ending jobs.
paths:
  /v1/models:
    post:
      operationId: submitJob
      summary: Queue a training job
      description: Looks in the manifest, the zip and the buckets first, and reports every problem at once.
      parameters:
        - name: dry_run
          in: query
          schema: {oneOf: [type: boolean, enum: [report]]}
          description: Only check, and queue nothing. With `report`, errors come in a 200 too.
        - name: from
          in: query
          schema: {type: string}
          description: The id of a job of yours, which gives the parts that are left out, and its secrets.
        - {name: example, in: query, schema: {type: string}, description: An example that gives those parts.}
        - name: Idempotency-Key
          in: header
          schema: {type: string}
          description: A request that is sent again with the same key gives the first one's job, and makes no other.
      requestBody:
        required: true
        content: {multipart/form-data: {schema: {$ref: "#/components/schemas/Submission"}}}
      responses:
        "200":
          description: A dry run found nothing wrong, or is a report.
          content: {application/json: {schema: {$ref: "#/components/schemas/Verdict"}}}
        "201":
          description: The job is queued, or was by the key's first use. The header `Location` has its path.
          headers:
            Location: {required: true, schema: {type: string}}
            Idempotent-Replayed: {schema: {type: boolean}}
          content: {application/json: {schema: {$ref: "#/components/schemas/NewJob"}}}
        "400": *invalid
        "409":
          description: The `Idempotency-Key` has made a job from something else.
          content: *error
        "415": {$ref: "#/components/responses/NotAForm"}
        <<: *refusals
    get:
      operationId: listJobs
      summary: List your jobs
      description: >-
        A job must pass every filter that is given. A sweep's trials are found only by `name`, or by an `id_prefix`
        that goes beyond the sweep's name.
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1}, description: "Without it, every job."}
        - $ref: "#/components/parameters/after"
        - {name: status, in: query, schema: {type: string}, description: "Statuses, with commas between."}
        - {name: name, in: query, schema: {type: string}, description: The whole name.}
        - {name: framework, in: query, schema: {type: string}, description: The framework's whole name.}
        - {name: id_prefix, in: query, schema: {type: string}, description: How the id starts.}
        - {name: q, in: query, schema: {type: string}, description: "Part of the id, name or description, in any case."}
        - name: sort
          in: query
          schema: {enum: [submitted, name, status, duration]}
          description: By `submitted` if it is left out.
        - name: order
          in: query
          schema: {enum: [asc, desc]}
          description: If it is left out, `asc` for a name or status, and otherwise `desc`.
        - {name: total, in: query, schema: {type: boolean}, description: Count all that pass the filters.}
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/Jobs"}}}}
        "400": *invalid
        <<: *refusals

  /v1/models/{id}:
    parameters: [*id]
    get:
      operationId: showJob
      summary: Show a job
      responses:
        "200": {description: The job., content: {application/json: {schema: {$ref: "#/components/schemas/Job"}}}}
        "404": *missing
        <<: *refusals
    patch:
      operationId: haltJob
      summary: Stop a job, and keep what it has written
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Halt"}}}}
      responses:
        "202":
          description: It will stop. One that has ended is left as it is.
          content: {application/json: {schema: {$ref: "#/components/schemas/JobId"}}}
        "400": *invalid
        "404": *missing
        "422": *malformed
        <<: *refusals
    delete:
      operationId: deleteJob
      summary: Kill a job and forget it, but leave its results
      responses:
        "200": {description: It is gone., content: {application/json: {schema: {$ref: "#/components/schemas/JobId"}}}}
        "404": *missing
        <<: *refusals

  /v1/models/{id}/resume:
    parameters: [*id]
    post:
      operationId: resumeJob
      summary: Have a halted or failed job go on from its checkpoint
      description: It keeps its id, and its log, metrics and webhooks go on. Its `retries` and `time_limit` count anew.
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Resume"}}}}
      responses:
        "202": {description: It is queued., content: {application/json: {schema: {$ref: "#/components/schemas/Resumed"}}}}
        "400": *invalid
        "404": *missing
        "409":
          description: It has completed, has not ended, or is a sweep's trial.
          content: *error
        <<: *refusals

  /v1/models/{id}/timeline:
    parameters: [*id]
    get:
      operationId: showTimeline
      summary: List what has happened to a job
      responses:
        "200":
          description: "Its latest 1,000 steps, oldest first."
          content: {application/json: {schema: {$ref: "#/components/schemas/Timeline"}}}
        "404": *missing
        <<: *refusals

  /v1/models/{id}/manifest:
    parameters: [*id]
    get:
      operationId: showManifest
      summary: Get a job's manifest, without its secrets
      description: It is written afresh, with the defaults that the job was given. Each secret is a `${NAME}`.
      parameters: [{name: format, in: query, schema: {enum: [yaml, json]}, description: YAML if it is left out.}]
      responses:
        "200":
          description: The manifest.
          content: {application/yaml: {schema: {type: string}}, application/json: {schema: {type: object}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

components:
  schemas:
    Submission:
      type: object
      description: With `from` or `example`, any part may be left out.
      properties:
        manifest: {type: string, format: binary, description: YAML or JSON.}
        model_definition: {type: string, format: binary, description: A zip. A dry run may leave it out.}
        variables: {type: string, description: "A JSON object of texts: the value of each `${NAME}` in the manifest."}
    Finding:
      type: object
      required: [severity, line, field, message]
      properties:
        severity: {enum: [error, warning]}
        line: {type: integer, description: "Of the manifest, from 1; or 0."}
        field: {type: string}
        message: {type: string}
    Verdict:
      type: object
      required: [valid, warnings, findings]
      properties:
        valid: {type: boolean}
        warnings: *texts
        findings: *findings
        variables: {type: array, items: {$ref: "#/components/schemas/Variable"}, description: In a report.}
    Variable:
      type: object
      description: A `${NAME}` of the manifest.
      required: [name, kept]
      properties: {name: {type: string}, kept: {type: boolean, description: Whether `from` supplies it.}}
    NewJob:
      type: object
      required: [model_id, location]
      properties: {model_id: {type: string}, location: {type: string}, warnings: *texts}
    Halt: {type: object, required: [status], properties: {status: {enum: [halt]}}}
    Resume:
      type: object
      description: Limits to change, written as in a manifest.
      properties: {memory: {type: string}, disk: {type: string}, time_limit: {type: string}}
    Resumed:
      type: object
      required: [model_id, log_bytes]
      properties:
        model_id: {type: string}
        log_bytes: {type: integer, format: int64, description: The `offset` at which its log goes on.}
    JobId: {type: object, required: [model_id], properties: {model_id: {type: string}}}

    Jobs:
      type: object
      required: [models]
      properties:
        models: {type: array, items: {$ref: "#/components/schemas/Job"}}
        total: {type: integer, description: If it was asked for.}
        next: *next
    Job:
      type: object
      description: Here and below, an empty text or a zero is left out, as in FfDL.
      required: [model_id, location, name, framework, training, data_stores, learners, submitted_ms]
      properties:
        model_id: {type: string}
        location: {type: string}
        name: {type: string}
        description: {type: string}
        framework: {$ref: "#/components/schemas/FrameworkChoice"}
        training: {$ref: "#/components/schemas/Training"}
        data_stores: {type: array, items: {$ref: "#/components/schemas/DataStore"}}
        metrics: {type: array, items: {$ref: "#/components/schemas/Metric"}, description: The latest of each group.}
        learners: {type: array, items: {$ref: "#/components/schemas/Learner"}, description: Those of the last attempt.}
        waiting: {$ref: "#/components/schemas/Waiting"}
        submitted_ms: {type: integer, format: int64, description: Since 1970.}
        started_ms: {type: integer, format: int64, description: When it was first given room.}
        ended_ms: {type: integer, format: int64}
        progress: {type: number, minimum: 0, maximum: 1, description: "The latest value of the metric `progress`, even if it is 0; or a sweep's share of ended trials."}
        silent_seconds: {type: integer, description: "For how long no running learner has printed, if that is long."}
        idle: {type: boolean, description: "With that: whether they also use next to no CPU, GPU or network."}
        time: {$ref: "#/components/schemas/Time"}
        usage: {$ref: "#/components/schemas/JobUsage"}
        failure: {$ref: "#/components/schemas/Failure"}
        checkpoint: {$ref: "#/components/schemas/Checkpoint"}
        sweep: {$ref: "#/components/schemas/Sweep"}
        trial_of: {type: string, description: The id of the sweep that made it.}
    Failure:
      type: object
      description: Why a job is FAILED. Not in a list.
      required: [fault, lines, retry_helps, advice]
      properties:
        fault: {enum: [user, platform]}
        learner: {type: integer, description: The number of the one that failed first.}
        lines: {type: array, items: {type: string}, description: The deciding lines of its log.}
        retry_helps: {type: boolean}
        advice: {type: string}
    Checkpoint:
      type: object
      description: "The latest snapshot of `CHECKPOINT_DIR`, from which another attempt would go on. Not in a list."
      required: [number, attempt, at_ms, files, bytes]
      properties:
        number: {type: integer}
        attempt: {type: integer}
        at_ms: {type: integer, format: int64}
        files: {type: integer}
        bytes: {type: integer, format: int64}
    Time:
      type: object
      description: Where a job's time went, over all its attempts. The parts add up to the total. Not in a list.
      required: [attempts, queued_ms, starting_ms, fetching_ms, running_ms, storing_ms, stopped_ms, total_ms]
      properties:
        attempts: {type: integer}
        queued_ms: {type: integer, format: int64}
        starting_ms: {type: integer, format: int64}
        fetching_ms: {type: integer, format: int64}
        running_ms: {type: integer, format: int64}
        storing_ms: {type: integer, format: int64}
        stopped_ms: {type: integer, format: int64, description: "Halted or failed, before it was resumed."}
        total_ms: {type: integer, format: int64, description: "From its submission to its end, or to now."}
    JobUsage:
      type: object
      description: What the latest attempt that ran a command has used. Not in a list.
      required: [attempt, learners, hints]
      properties:
        attempt: {type: integer}
        learners: {type: array, items: {$ref: "#/components/schemas/LearnerUsage"}}
        hints: {type: array, items: {type: string}, description: What to change in the manifest.}
    LearnerUsage:
      type: object
      description: What could not be measured is left out.
      required: [number, label, seconds, source, cpus]
      properties:
        number: {type: integer}
        label: {type: string}
        seconds: {type: number, description: For how long it was measured.}
        source: {enum: [cgroup, proc]}
        cpus: &level {$ref: "#/components/schemas/Level"}
        memory_bytes: *level
        gpus: *level
        gpu_memory_bytes: *level
        disk_bytes: *level
        silent_seconds: {type: integer}
        idle: {type: boolean}
    Level:
      type: object
      required: [mean, peak]
      properties:
        asked: {type: number}
        mean: {type: number}
        peak: {type: number}
        now: {type: number, description: While its command runs.}
    Learner:
      type: object
      required: [number, role, index, label, status]
      properties:
        number: {type: integer, description: "`LEARNER_ID`, from 1."}
        role: {enum: [chief, worker, ps, evaluator]}
        index: {type: integer, description: From 0 within its role.}
        label: {type: string, description: "Such as `worker-0`."}
        status: *status
        exit_code: {type: integer, description: "Its command's, even if it is 0."}
        reason: {type: string, description: "Why one of several ended as it did."}
    Role:
      type: object
      required: [number, memory_unit, port, command]
      properties:
        number: {type: integer}
        cpus: {type: number}
        gpus: {type: number}
        memory: {type: number}
        memory_unit: {enum: [MB, MiB, GB, GiB]}
        port: {type: integer}
        command: {type: string}
        env: {type: array, items: {type: string}, description: The names of its own.}
    FrameworkChoice:
      type: object
      required: [name, version]
      properties: {name: {type: string}, version: {type: string}}
    Training:
      type: object
      required: [command, memory_unit, input_data, output_data, results, training_status]
      properties:
        command: {type: string}
        cpus: {type: number}
        gpus: {type: number}
        gpu_type: {type: string}
        gpu_cards: {type: array, items: {$ref: "#/components/schemas/Card"}, description: Those of the last attempt.}
        memory: {type: number}
        memory_unit: {enum: [MB, MiB, GB, GiB]}
        learners: {type: integer, description: "The workers, whose resources are the ones above."}
        roles:
          type: object
          additionalProperties: {$ref: "#/components/schemas/Role"}
          description: "Those of `chief`, `ps` and `evaluator` that the job has."
        completion: {enum: [all, chief]}
        priority: {type: integer}
        time_limit_seconds: {type: integer}
        retries: {type: integer}
        disk: {type: number}
        disk_unit: {enum: [MB, MiB, GB, GiB]}
        env: {type: array, items: {type: string}, description: The names alone.}
        hyperparams: {type: object, additionalProperties: {oneOf: [type: number, type: boolean, type: string]}}
        input_data: *texts
        output_data: {type: array, items: {type: string}, nullable: true}
        results: {type: string, description: "Where they go: `s3://`, `swift://` or, for a volume, `file://`. A sweep's are its best trial's, or empty."}
        training_status: {$ref: "#/components/schemas/Status"}
    Card:
      type: object
      required: [index, uuid, name, memory_bytes]
      properties:
        index: {type: integer}
        uuid: {type: string}
        name: {type: string}
        memory_bytes: *int64
    Status:
      type: object
      required: [status, status_description, submitted]
      properties:
        status: *status
        status_description: {type: string, description: The same as `status`.}
        status_message: {type: string}
        error_code: {type: string, description: "FfDL's, such as `C201`."}
        reason: {type: string, description: "What it waits for, or why it ended as it did."}
        exit_code: {type: integer, description: "The command's, even if it is 0."}
        submitted: *moment
        completed: *moment
    DataStore:
      type: object
      required: [data_store_id, type, connection]
      properties:
        data_store_id: {type: string, description: "The manifest's id, and `-input` or `-output`."}
        type: {enum: [mount_cos, s3_datastore, swift_datastore, mount_volume]}
        connection:
          type: object
          additionalProperties: {type: string}
          description: "`bucket`, and any `prefix`, `auth_url`, `region`, `domain_name`, `project_id` or `path`."
    Timeline:
      type: object
      required: [steps]
      properties: {steps: {type: array, items: {$ref: "#/components/schemas/Step"}}}
    Step:
      type: object
      required: [at_ms, event, status]
      properties:
        at_ms: *time
        event: {type: string, description: "Such as `submit`, `place` or `halt`."}
        status: {type: string, description: The one that the event led to.}
        reason: {type: string}
