# What a job was made from, and what it left.
paths:
  /v1/models/{id}/definition:
    parameters: [*id]
    get:
      operationId: downloadDefinition
      summary: Download the zip that was submitted
      responses:
        "200": {description: "The zip, unchanged.", content: *bytes}
        "404": *missing
        <<: *refusals

  /v1/models/{id}/trained_model:
    parameters: [*id]
    get:
      operationId: downloadResults
      summary: Download all of a job's results
      responses:
        "200": {description: "A zip, with every name under the job's id.", content: *bytes}
        "400": *invalid
        "404": *missing
        "409": *changed
        <<: *refusals

  /v1/models/{id}/files:
    parameters: [*id]
    get:
      operationId: listFiles
      summary: List a job's results
      parameters: *listing
      responses:
        "200": {description: A page., content: {application/json: {schema: {$ref: "#/components/schemas/Files"}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/models/{id}/files/{name}:
    parameters:
      - *id
      - {name: name, in: path, required: true, schema: {type: string}, description: May hold slashes.}
    get:
      operationId: downloadFile
      summary: Download one of a job's results
      responses: *download

  /v1/models/{id}/provenance:
    parameters: [*id]
    get:
      operationId: showProvenance
      summary: Show what a job ran on
      responses:
        "200":
          description: The code, image and data of each attempt.
          content: {application/json: {schema: {$ref: "#/components/schemas/Provenance"}}}
        "404": *missing
        <<: *refusals

components:
  schemas:
    Files:
      type: object
      description: A page may be empty and not the last.
      required: [files]
      properties:
        files: {type: array, items: {$ref: "#/components/schemas/File"}}
        next: *next
        warning: {type: string, description: "Where the rest is, if the job wrote to a volume."}
    File:
      type: object
      required: [name, bytes, modified]
      properties: {name: {type: string}, bytes: *int64, modified: *time}
    Provenance:
      type: object
      required: [attempts]
      properties: {attempts: {type: array, items: {$ref: "#/components/schemas/Attempt"}}}
    Attempt:
      type: object
      required: [attempt, code_sha256, data]
      properties:
        attempt: {type: integer}
        code_sha256: {type: string, description: Of the zip.}
        image: {type: string}
        image_id: {type: string}
        data: {type: array, items: {$ref: "#/components/schemas/DataVersion"}}
    DataVersion:
      type: object
      description: Of a volume, only the place is known.
      required: [store, type, bucket, prefix, access]
      properties:
        store: {type: string}
        type: {type: string}
        bucket: {type: string}
        prefix: {type: string}
        access: {enum: [copied, mounted, volume]}
        objects: *int64
        bytes: *int64
        digest: {type: string, description: Differs whenever an object's key or version does.}
        cached: {type: integer, description: How many objects came from the cache.}
        changed: {type: integer, description: How many were replaced while they were being fetched.}
