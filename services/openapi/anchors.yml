# The files in subjects/ describe the public routes of services/api/routes.c, and are merged into one document, which
# tests/e2e/test_openapi.py holds against the routes and their replies. Each is read with this file in front of it.
anchors:
  - &refusals
    "401": {$ref: "#/components/responses/Unauthorized"}
    "403": {$ref: "#/components/responses/Forbidden"}
    "429": {$ref: "#/components/responses/Busy"}
    "500": {$ref: "#/components/responses/Fault"}
    "503": {$ref: "#/components/responses/Unavailable"}
  - &invalid {$ref: "#/components/responses/Invalid"}
  - &malformed {$ref: "#/components/responses/Malformed"}
  - &missing {$ref: "#/components/responses/NotFound"}
  - &id {$ref: "#/components/parameters/id"}
  - &learner {$ref: "#/components/parameters/learner"}
  - &error {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
  - &bytes {application/octet-stream: {schema: {type: string, format: binary}}}
  - &public {description: Needs no login., security: []}
  - &texts {type: array, items: {type: string}}
  - &int64 {type: integer, format: int64}
  - &time {type: integer, format: int64, description: Milliseconds since 1970.}
  - &moment {type: string, pattern: "^[0-9]+$", description: Milliseconds since 1970.}
  - &next {type: string, description: What to pass as `after`. The last page has none.}
  - &status {enum: [QUEUED, PENDING, DOWNLOADING, PROCESSING, STORING, COMPLETED, FAILED, HALTED]}
  - &findings {type: array, items: {$ref: "#/components/schemas/Finding"}}
  - &listing [$ref: "#/components/parameters/prefix", $ref: "#/components/parameters/after"]
  - &changed {$ref: "#/components/responses/Changed"}
  - &download
    "200": {description: Its bytes., content: *bytes}
    "400": *invalid
    "404": *missing
    "409": *changed
    <<: *refusals
