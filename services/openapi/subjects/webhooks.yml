# Having a job's events posted.
paths:
  /v1/models/{id}/events/{type}:
    parameters: [*id, $ref: "#/components/parameters/type"]
    get:
      operationId: listWebhooks
      summary: List a job's webhooks of one type
      responses:
        "200": {description: All., content: {application/json: {schema: {$ref: "#/components/schemas/Webhooks"}}}}
        "404": *missing
        <<: *refusals

  /v1/models/{id}/events/{type}/{name}:
    parameters:
      - *id
      - $ref: "#/components/parameters/type"
      - {name: name, in: path, required: true, schema: {type: string}, description: Your own name for the webhook.}
    post:
      operationId: setWebhook
      summary: Add a webhook, or replace it
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewWebhook"}}}}
      responses:
        "200":
          description: The webhook.
          content: &webhook {application/json: {schema: {$ref: "#/components/schemas/Webhook"}}}
        "400": *invalid
        "404": *missing
        <<: *refusals
    get:
      operationId: showWebhook
      summary: Show a webhook
      responses:
        "200": {description: The webhook., content: *webhook}
        "400": *invalid
        "404": *missing
        <<: *refusals
    delete:
      operationId: deleteWebhook
      summary: Remove a webhook
      responses:
        "200":
          description: It is gone.
          content: {application/json: {schema: {$ref: "#/components/schemas/WebhookId"}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

components:
  schemas:
    Webhooks:
      type: object
      required: [endpoints]
      properties: {endpoints: {type: array, items: {$ref: "#/components/schemas/Webhook"}}}
    NewWebhook:
      type: object
      required: [url]
      properties:
        url: {type: string}
        secret: {type: string, description: "Signs each delivery. If it is left out, the server makes one."}
    Webhook:
      type: object
      required: [id, url, state, delivered, failures]
      properties:
        id: {type: string, description: Its name.}
        url: {type: string}
        secret: {type: string, description: "Shown once, and only if the server made it."}
        state: {enum: [active, done, abandoned]}
        delivered: {type: integer}
        failures: {type: integer}
        last_error: {type: string}
    WebhookId: {type: object, required: [id], properties: {id: {type: string}}}
