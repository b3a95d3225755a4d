# What the server is, and how it fares.
paths:
  /v1/frameworks:
    get:
      operationId: listFrameworks
      summary: List what this server can run
      responses:
        "200": {description: All., content: {application/json: {schema: {$ref: "#/components/schemas/Frameworks"}}}}
        <<: *refusals

  /v1/version:
    get:
      operationId: showVersion
      summary: Show the server's version
      responses:
        "200": {description: Its own., content: {application/json: {schema: {$ref: "#/components/schemas/Version"}}}}
        <<: *refusals

  /v1/manifest.schema.json:
    get:
      operationId: showManifestSchema
      summary: Get the manifest's JSON Schema
      <<: *public
      responses: {"200": {description: The schema., content: {application/schema+json: {schema: {type: object}}}}}

  /openapi.json:
    get:
      operationId: describe
      summary: Get this description
      <<: *public
      responses: &document {"200": {description: OpenAPI 3., content: {application/json: {schema: {type: object}}}}}

  /swagger.json:
    get:
      operationId: describeAsFfdl
      summary: Get this description at FfDL's path
      <<: *public
      responses: *document

  /docs:
    get:
      operationId: describeAsPage
      summary: Read this description as a page
      <<: *public
      responses: {"200": {description: The page., content: {text/html: {schema: {type: string}}}}}

  /:
    get:
      operationId: openPage
      summary: Open the web page
      description: Needs no login. Its views are under `/ui/`, and its files under `/assets/`.
      security: []
      responses: {"200": {description: The page., content: {text/html: {schema: {type: string}}}}}

  /health:
    get:
      operationId: checkHealth
      summary: See whether the server answers
      <<: *public
      responses: {"200": {description: It does., content: {text/plain: {schema: {enum: [OK]}}}}}
  /livez:
    get:
      operationId: checkLiveness
      summary: See whether the server lives, whatever its database and store do
      <<: *public
      responses:
        "200":
          description: It does.
          content: {application/json: {schema: {type: object, required: [live], properties: {live: {type: boolean}}}}}
  /readyz:
    get:
      operationId: checkReadiness
      summary: See whether the server can do its work
      <<: *public
      responses:
        "200":
          description: It can. Whether a scheduler leads is told, but does not count.
          content: &readiness
            application/json:
              schema:
                type: object
                required: [ready, stopping, database, schema, store, scheduler_leads]
                properties:
                  ready: {type: boolean}
                  stopping: {type: boolean}
                  database: &condition {enum: [ok, failing, not answering, unknown]}
                  schema: *condition
                  store: *condition
                  scheduler_leads: {type: boolean}
                  executor: {type: string, description: "Only while the scheduler can start no job, as when its cluster is away."}
        "503": {description: "It cannot, or it is stopping.", content: *readiness}
  /metrics:
    get:
      operationId: getPrometheusMetrics
      summary: Read the server's metrics, which name no user and no job
      <<: *public
      responses: {"200": {description: Prometheus's text format., content: {text/plain: {schema: {type: string}}}}}

components:
  schemas:
    Frameworks:
      type: object
      required: [frameworks]
      properties: {frameworks: {type: array, items: {$ref: "#/components/schemas/Framework"}}}
    Framework:
      type: object
      required: [name, kind, versions, available]
      properties:
        name: {type: string}
        kind: {enum: [native, prefix, image]}
        image: {type: string}
        versions: *texts
        available: {type: boolean}
        reason: {type: string, description: Why it is not.}
    Version: {type: object, required: [version], properties: {version: {type: string}}}
