# Deployments, and the two protocols in which they are asked.
paths:
  /v1/deployments:
    get:
      operationId: listDeployments
      summary: List your deployments
      responses:
        "200":
          description: All, by name.
          content:
            application/json:
              schema:
                type: object
                required: [deployments]
                properties: {deployments: {type: array, items: {$ref: "#/components/schemas/Deployment"}}}
        <<: *refusals
    post:
      operationId: deploy
      summary: Serve a job's model
      description: >-
        Answers at once; the deployment's `status` tells when it is ready. If you have one of that name, it moves to
        this job. A job with no model that can be served gets a 400, with the reason.
      requestBody: &order
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/DeploymentOrder"}}}
      responses:
        "200":
          description: You had it already.
          content: &deployment {application/json: {schema: {$ref: "#/components/schemas/Deployment"}}}
        "201":
          description: It is new.
          headers: {Location: {required: true, schema: {type: string}}}
          content: *deployment
        "400": *invalid
        "404": *missing
        "409": &conflict {description: "A limit is reached, a name is taken, or the job has changed.", content: *error}
        <<: *refusals

  /v1/deployments/{name}:
    parameters: [&deploymentName {name: name, in: path, required: true, schema: {type: string}}]
    get:
      operationId: showDeployment
      summary: Show a deployment
      responses:
        "200": {description: With its tokens., content: *deployment}
        "404": *missing
        <<: *refusals
    patch:
      operationId: changeDeployment
      summary: Scale or resize a deployment, or move it to another job
      requestBody: *order
      responses:
        "200": {description: As it now is., content: *deployment}
        "400": *invalid
        "404": *missing
        "409": *conflict
        <<: *refusals
    delete:
      operationId: removeDeployment
      summary: Remove a deployment, with its replicas and tokens
      responses:
        "200": &gone
          description: It is gone.
          content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}
        "404": *missing
        <<: *refusals

  /v1/deployments/{name}/tokens:
    parameters: [*deploymentName]
    post:
      operationId: addDeploymentToken
      summary: Make a token for a deployment's predictions alone
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [name], properties: {name: {type: string}}}}}
      responses:
        "201":
          description: Its text is shown this once.
          content: {application/json: {schema: {$ref: "#/components/schemas/DeploymentToken"}}}
        "400": *invalid
        "404": *missing
        "409": *conflict
        <<: *refusals

  /v1/deployments/{name}/tokens/{token}:
    parameters:
      - *deploymentName
      - {name: token, in: path, required: true, schema: {type: string}, description: Its name.}
    delete:
      operationId: revokeDeploymentToken
      summary: Revoke a deployment's token
      responses: {"200": *gone, "400": *invalid, "404": *missing, <<: *refusals}

  /v1/models/{id}/seldon:
    parameters: [*id]
    get:
      operationId: describeForSeldon
      summary: Describe a job's model as a SeldonDeployment
      parameters:
        - {name: name, in: query, schema: {type: string}}
        - {name: replicas, in: query, schema: {type: integer}}
        - {name: path, in: query, schema: {type: string}}
        - {name: cpus, in: query, schema: {type: string}}
        - {name: memory, in: query, schema: {type: string}}
        - {name: image, in: query, schema: {type: string}, description: One that has ffdl-learner.}
      responses:
        "200": {description: It holds no secret., content: &any {application/json: {schema: {type: object}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /seldon/{name}/api/v0.1/predictions:
    parameters: [*deploymentName]
    post:
      <<: &seldon
        description: With your login, or a token of the deployment. The message may also be a file, as for `infer`.
        parameters: &writing
          - {name: length, in: query, schema: {type: integer}, description: "This and the next two: for a prompt."}
          - {name: temperature, in: query, schema: {type: number}}
          - {name: seed, in: query, schema: {type: integer}}
          - {name: allow_unknown, in: query, schema: {type: boolean}, description: Take categories that are new.}
        requestBody: {required: true, description: A SeldonMessage of up to 16 MiB., content: *any}
        responses:
          "200": {description: A SeldonMessage., content: *any}
          "400": &seldonError
            description: Refused, or not answered; `status.info` says why.
            content: {application/json: {schema: {$ref: "#/components/schemas/SeldonError"}}}
          "401": *seldonError
          "403": *seldonError
          "404": *seldonError
          "413": *seldonError
          "429": *seldonError
          "500": *seldonError
          "503": *seldonError
          "504": *seldonError
      operationId: predict
      summary: Predict, in Seldon's protocol

  /seldon/{name}/api/v0.1/feedback:
    parameters: [*deploymentName]
    post: {<<: *seldon, operationId: feedback, summary: "Give feedback, which changes no model"}

  /seldon/{namespace}/{name}/api/v1.0/predictions:
    parameters:
      - &namespace
        {name: namespace, in: path, required: true, schema: {type: string}, description: "`default`, or the owner."}
      - *deploymentName
    post: {<<: *seldon, operationId: predictInNamespace, summary: "Predict, at Seldon 1's path"}

  /seldon/{namespace}/{name}/api/v1.0/feedback:
    parameters: [*namespace, *deploymentName]
    post: {<<: *seldon, operationId: feedbackInNamespace, summary: "Give feedback, at Seldon 1's path"}

  /oauth/token:
    post:
      operationId: tradeToken
      summary: Trade a key and a secret for a Bearer, as Seldon's first clients do
      description: The key is any name, and the secret a deployment's token, which is also what comes back.
      responses:
        "200":
          description: The Bearer.
          content:
            application/json:
              schema:
                type: object
                required: [access_token, token_type]
                properties: {access_token: {type: string}, token_type: {enum: [bearer]}}
        <<: *refusals

  /api/v0.1/predictions:
    post: {<<: *seldon, operationId: predictByToken, summary: "Predict, with the deployment that the token is for"}

  /api/v0.1/feedback:
    post: {<<: *seldon, operationId: feedbackByToken, summary: Give feedback to the deployment that the token is for}

  /v2:
    get:
      operationId: inferenceServer
      summary: Name the server, in the Open Inference Protocol
      responses: &inference
        "200": {description: As that protocol has it., content: *any}
        "400": &inferenceError
          description: Refused, or not answered; `error` says why.
          content: {application/json: {schema: {type: object, required: [error], properties: {error: {type: string}}}}}
        "401": *inferenceError
        "403": *inferenceError
        "404": *inferenceError
        "413": *inferenceError
        "429": *inferenceError
        "500": *inferenceError
        "503": *inferenceError
        "504": *inferenceError

  /v2/health/live:
    get: {operationId: inferenceLive, summary: Ask whether the server lives, responses: *inference}

  /v2/health/ready:
    get: {operationId: inferenceReady, summary: Ask whether the server is ready, responses: *inference}

  /v2/models/{name}:
    parameters: [*deploymentName]
    get: {operationId: modelMetadata, summary: Show what a deployment takes and gives, responses: *inference}

  /v2/models/{name}/ready:
    parameters: [*deploymentName]
    get: {operationId: modelReady, summary: Ask whether a deployment answers, responses: *inference}

  /v2/models/{name}/infer:
    parameters: [*deploymentName]
    post: &infer
      operationId: infer
      summary: Predict, in the Open Inference Protocol
      description: With your login, or a token of the deployment.
      parameters: *writing
      requestBody:
        required: true
        description: A request of that protocol, with or without binary tensors; or a file as it is. Up to 16 MiB.
        content:
          application/json: {schema: {type: object}}
          text/csv: &file {schema: {type: string, format: binary}}
          text/plain: *file
          image/png: *file
          image/jpeg: *file
      responses: *inference

  /v1/deployments/{name}/model:
    parameters: [*deploymentName]
    get: {operationId: modelForPage, summary: "The same metadata, for a session's cookie", responses: *inference}

  /v1/deployments/{name}/model/infer:
    parameters: [*deploymentName]
    post: {<<: *infer, operationId: inferForPage, summary: "The same prediction, for a session's cookie"}

components:
  schemas:
    DeploymentOrder:
      type: object
      description: What is left out stays as it was, or for a new deployment has its default.
      properties:
        model_id: {type: string, description: A job that has ended. POST needs it.}
        name: {type: string, description: "For POST: a DNS label of up to 40 characters; by default after the job."}
        replicas: {type: integer, minimum: 0, maximum: 64}
        path: {type: string, description: "The model's folder or file in the results. A new job's is looked for anew."}
        cpus: {oneOf: [type: number, type: string], description: "This and the next: of each replica."}
        memory: {type: string}
    Deployment:
      type: object
      required: [name, status, model_id, path, replicas, ready, size, created_ms, members]
      properties:
        name: {type: string}
        status: {enum: [STARTING, FAILING, UPDATING, PARTIAL, READY, STOPPED]}
        reason: {type: string, description: Why a replica waits or has failed.}
        model_id: {type: string, description: "The job that it serves, or is moving to."}
        path: {type: string}
        replicas: {type: integer, description: How many are wanted.}
        ready: {type: integer}
        size: {type: object, properties: {cpus: {type: number}, memory_bytes: *int64, gpus: {type: integer}}}
        created_ms: *time
        failed_update:
          type: object
          description: The latest move, if it was given up.
          properties: {model_id: {type: string}, reason: {type: string}}
        members: {type: array, items: {$ref: "#/components/schemas/Replica"}}
        tokens: {type: array, items: {$ref: "#/components/schemas/DeploymentToken"}, description: Not in the list.}
    Replica:
      type: object
      required: [id, model_id, status, attempts]
      properties:
        id: {type: string, description: "A job's id, for the routes of logs."}
        model_id: {type: string}
        status: {enum: [WAITING, STARTING, READY, STOPPING, STOPPED, FAILED]}
        reason: {type: string}
        node: {type: string}
        attempts: {type: integer}
    DeploymentToken:
      type: object
      required: [name, created_ms]
      properties: {name: {type: string}, created_ms: *time, token: {type: string}}
    SeldonError:
      type: object
      required: [status]
      properties:
        status:
          type: object
          properties: {status: {type: integer}, code: {type: integer}, reason: {type: string}, info: {type: string}}
