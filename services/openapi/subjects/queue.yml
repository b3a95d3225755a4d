# The queue, its nodes, quotas and usage.
paths:
  /v1/queue:
    get:
      operationId: showQueue
      summary: Show what runs, what waits, and why
      description: Of another user's job, only an admin is told the id, the owner and why it waits.
      parameters:
        - name: limit
          in: query
          schema: {type: integer, minimum: 1, maximum: 250}
          description: How many of the first waiting jobs, and of your own first, to give; 50 if it is left out.
      responses:
        "200": {description: The queue., content: {application/json: {schema: {$ref: "#/components/schemas/Queue"}}}}
        "400": *invalid
        <<: *refusals

  /v1/nodes:
    get:
      operationId: listNodes
      summary: List the machines, and how much of each is booked
      responses:
        "200": {description: All., content: {application/json: {schema: {$ref: "#/components/schemas/Nodes"}}}}
        <<: *refusals

  /v1/nodes/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}, description: The node's.}]
    patch:
      operationId: drainNode
      summary: Drain a machine, or use it again (for admins)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NodeChange"}}}}
      responses:
        "200": {description: The node., content: {application/json: {schema: {$ref: "#/components/schemas/Node"}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/quotas:
    get:
      operationId: listQuotas
      summary: Show the default quota and yours; to an admin, everyone's
      responses:
        "200": &quotas {description: The quotas., content: {application/json: {schema: {$ref: "#/components/schemas/Quotas"}}}}
        <<: *refusals
    patch:
      operationId: changeDefaultQuota
      summary: Change the default quota (for admins)
      requestBody: &quota_change
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/QuotaChange"}}}
      responses:
        "200": *quotas
        "400": *invalid
        <<: *refusals

  /v1/quotas/{user}:
    parameters: [{name: user, in: path, required: true, schema: {type: string}}]
    get:
      operationId: showQuota
      summary: Show your quota; to an admin, anyone's
      responses:
        "200": &quota {description: The quota., content: {application/json: {schema: {$ref: "#/components/schemas/Quota"}}}}
        "404": *missing
        <<: *refusals
    patch:
      operationId: changeQuota
      summary: Change a user's quota (for admins)
      requestBody: *quota_change
      responses:
        "200": *quota
        "400": *invalid
        "404": *missing
        <<: *refusals
    delete:
      operationId: clearQuota
      summary: Give a user the default quota again (for admins)
      responses:
        "200": *quota
        "404": *missing
        <<: *refusals

  /v1/usage:
    get:
      operationId: showUsage
      summary: Sum up CPU- and GPU-hours for each user
      description: A user sees their own, and an admin everyone's. Jobs that are running or have been deleted count.
      parameters:
        - name: since
          in: query
          schema: {type: string}
          description: "How long ago (`7d`), a date, or milliseconds since 1970. Else 30 days before `until`."
        - {name: until, in: query, schema: {type: string}, description: Likewise. Else now.}
        - {name: user, in: query, schema: {type: string}, description: Only this user's. Another's is for an admin.}
      responses:
        "200": {description: The hours., content: {application/json: {schema: {$ref: "#/components/schemas/Usage"}}}}
        "400": *invalid
        <<: *refusals

components:
  schemas:
    Usage:
      type: object
      required: [since_ms, until_ms, users, total]
      properties:
        since_ms: {type: integer, format: int64}
        until_ms: {type: integer, format: int64}
        users: {type: array, items: {$ref: "#/components/schemas/UserUsage"}, description: Most GPU-hours first.}
        total: {$ref: "#/components/schemas/UserUsage"}
    UserUsage:
      type: object
      required: [jobs, running, cpu_hours, gpu_hours]
      properties:
        user: {type: string, description: The total has none.}
        jobs: {type: integer, description: That had room at some time in the period.}
        running: {type: integer, description: Those of them that have room now.}
        cpu_hours: {$ref: "#/components/schemas/Hours"}
        gpu_hours: {$ref: "#/components/schemas/Hours"}
    Hours:
      type: object
      required: [booked, used, unmeasured]
      properties:
        booked: {type: number}
        used: {type: number}
        unmeasured: {type: number, description: "Of those booked, the hours of attempts whose use is not known."}
    Waiting:
      type: object
      description: Why a queued job waits.
      required: [place, blockers]
      properties:
        place: {type: integer, description: From 1.}
        blockers: {type: array, items: {$ref: "#/components/schemas/Blocker"}, description: None if it is about to start.}
        suggestion: {type: string, description: "The smallest change that would start it now, such as `cpus: 1.5`."}
        start_by_ms: {type: integer, format: int64, description: When time limits promise it room.}
    Blocker:
      type: object
      required: [kind, message]
      properties:
        kind: {type: string, description: "Such as `quota`, `cpus`, `gpus`, `earlier_jobs` or `draining`."}
        message: {type: string}
    Queue:
      type: object
      required: [now_ms, scheduler, running, queued, total_queued]
      properties:
        now_ms: {type: integer, format: int64}
        scheduler: {type: boolean, description: Whether one is running.}
        running: {type: array, items: {$ref: "#/components/schemas/QueueEntry"}}
        queued: {type: array, items: {$ref: "#/components/schemas/QueueEntry"}, description: From the head.}
        total_queued: {type: integer}
    QueueEntry:
      type: object
      required: [mine, priority, learners, cpus, memory_bytes, gpus, since_ms]
      properties:
        mine: {type: boolean}
        model_id: {type: string}
        owner: {type: string}
        priority: {type: integer}
        learners: {type: integer}
        cpus: {type: number, description: This and the next two are of all its learners together.}
        memory_bytes: {type: integer, format: int64}
        gpus: {type: integer}
        time_limit_seconds: {type: integer}
        since_ms: {type: integer, format: int64, description: "When it was last queued, or given room."}
        stopping: {type: boolean, description: Of a running job.}
        place: {type: integer, description: Of a queued one.}
        waiting: {$ref: "#/components/schemas/Waiting"}
    Nodes:
      type: object
      required: [nodes]
      properties: {nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}}
    Node:
      type: object
      required: [name, state, size, booked, learners]
      properties:
        name: {type: string}
        state: &node_state
          enum: [open, draining, evicting]
          description: Nothing starts on a node that is `draining`. On one that is `evicting`, jobs are also stopped.
        unfit: {type: string, description: "Why nothing starts on it for now, such as a full disk."}
        size: {$ref: "#/components/schemas/Resources"}
        booked: {$ref: "#/components/schemas/Resources"}
        other_workloads: {$ref: "#/components/schemas/Resources", description: "What a cluster's other pods hold of it, if anything."}
        cards: {type: string, description: "Such as `2 x NVIDIA A10`."}
        learners: {type: integer}
    NodeChange:
      type: object
      required: [state]
      properties: {state: *node_state}
    Resources:
      type: object
      required: [cpus, memory_bytes, gpus]
      properties: {cpus: {type: number}, memory_bytes: {type: integer, format: int64}, gpus: {type: integer}}
    Quotas:
      type: object
      required: [user, admin, default, quotas]
      properties:
        user: {type: string, description: You.}
        admin: {type: boolean, description: Whether you may change quotas and drain nodes.}
        default: {$ref: "#/components/schemas/QuotaLimits"}
        quotas: {type: array, items: {$ref: "#/components/schemas/Quota"}}
    Quota:
      type: object
      description: "`limits` are those that hold, and `own` those of them that were set for this user."
      required: [user, limits, own, used]
      properties:
        user: {type: string}
        limits: {$ref: "#/components/schemas/QuotaLimits"}
        own: {$ref: "#/components/schemas/QuotaLimits"}
        used: {$ref: "#/components/schemas/QuotaLimits"}
    QuotaLimits:
      type: object
      description: Null is no limit.
      properties:
        cpus: {type: number, nullable: true, description: This and the next two are of all running jobs together.}
        memory: {type: integer, format: int64, nullable: true, description: In bytes.}
        gpus: {type: integer, nullable: true}
        running_jobs: {type: integer, nullable: true}
        queued_jobs: {type: integer, nullable: true}
        priority: {type: integer, nullable: true, description: The highest that a job may have.}
        weight: {type: number, description: "The fair share, beside other users'."}
    QuotaChange:
      type: object
      description: >-
        Any of the limits; the others stay. Each is a number, a text as in a manifest such as `64GB` or `high`, null or
        `none` for no limit, or `default` to take it off again.
      properties: {cpus: {}, memory: {}, gpus: {}, running_jobs: {}, queued_jobs: {}, priority: {}, weight: {}}
