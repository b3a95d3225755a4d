# Logins, tokens, users and the audit trail.
paths:
  /v1/tokens:
    get:
      operationId: listTokens
      summary: List your API tokens
      responses:
        "200":
          description: By name, without their secrets.
          content: {application/json: {schema: {$ref: "#/components/schemas/Tokens"}}}
        <<: *refusals
    post:
      operationId: addToken
      summary: Make an API token
      description: A token may not do this.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewToken"}}}}
      responses:
        "201":
          description: The token, which is shown only here.
          content: {application/json: {schema: {$ref: "#/components/schemas/Token"}}}
        "400": *invalid
        "409": {description: "You have one of that name, or 100.", content: *error}
        <<: *refusals

  /v1/tokens/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: revokeToken
      summary: End one of your tokens at once
      responses:
        "200":
          description: It is gone.
          content: {application/json: {schema: {type: object, properties: {name: {type: string}}}}}
        "400": *invalid
        "404": *missing
        <<: *refusals

  /v1/password:
    put:
      operationId: changePassword
      summary: Change your password, and end your other sessions
      description: A token may not do this.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewPassword"}}}}
      responses:
        "200": &user
          description: The user as they are now.
          content: {application/json: {schema: {$ref: "#/components/schemas/User"}}}
        "400": *invalid
        "409": {description: "This is the demo login, or a gateway's.", content: *error}
        <<: *refusals

  /v1/users:
    get:
      operationId: listUsers
      summary: List the users (for admins)
      responses:
        "200":
          description: By name.
          content: {application/json: {schema: {$ref: "#/components/schemas/Users"}}}
        <<: *refusals
    post:
      operationId: addUser
      summary: Add a user (for admins)
      description: A token may not do this. The first user ends the demo login.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewUser"}}}}
      responses:
        "201": *user
        "400": *invalid
        "409": {description: "The name is taken, or the first user would be no admin.", content: *error}
        <<: *refusals

  /v1/users/{name}:
    parameters: [{name: name, in: path, required: true, schema: {type: string}}]
    patch:
      operationId: changeUser
      summary: Change a user (for admins)
      description: A token may not do this.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/UserChange"}}}}
      responses:
        "200": *user
        "400": *invalid
        "404": *missing
        "409": {description: "It would lock you out, or set your own password.", content: *error}
        <<: *refusals

  /v1/audit:
    get:
      operationId: listAudit
      summary: List changes and failed logins
      description: An admin gets everyone's, and any other user their own.
      parameters:
        - {name: user, in: query, schema: {type: string}}
        - {name: target, in: query, schema: {type: string}}
        - {name: outcome, in: query, schema: &outcome {enum: [done, refused, failed]}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000}, description: 100 if left out.}
        - {name: before, in: query, schema: {type: integer}, description: The `next` of the page before.}
      responses:
        "200":
          description: A page, newest first.
          content: {application/json: {schema: {$ref: "#/components/schemas/Audit"}}}
        "400": *invalid
        <<: *refusals

  /v1/session:
    get:
      operationId: showSession
      summary: See who is signed in
      <<: *public
      responses: &session
        "200":
          description: The session as it now is.
          content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}
        "400": *invalid
        <<: *refusals
    post:
      operationId: signIn
      summary: Sign a browser in
      description: Sets a cookie that is good for 14 days.
      security: []
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/SignIn"}}}}
      responses: *session
    delete:
      operationId: signOut
      summary: Sign a browser out
      <<: *public
      responses: *session

components:
  schemas:
    SignIn:
      type: object
      required: [username, password]
      properties: {username: {type: string}, password: {type: string}}
    Session:
      type: object
      required: [user, demo, limits]
      properties:
        user: {type: string, nullable: true}
        admin: {type: boolean, description: Left out if there is no user.}
        demo: {type: boolean, description: Whether the demo login would work.}
        limits: {$ref: "#/components/schemas/Limits"}
    Limits:
      type: object
      required: [manifest_bytes, definition_bytes]
      properties: {manifest_bytes: *int64, definition_bytes: *int64}

    Tokens:
      type: object
      required: [tokens]
      properties: {tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}}
    Token:
      type: object
      required: [name, created_ms, expires_ms, used_ms, expired]
      properties:
        name: {type: string}
        token: {type: string, description: Only when it is made.}
        created_ms: *int64
        expires_ms: {type: integer, format: int64, nullable: true}
        used_ms: {type: integer, format: int64, nullable: true, description: "Its last use, to within a minute."}
        expired: {type: boolean}
    NewToken:
      type: object
      required: [name]
      properties:
        name: {type: string}
        expires_in: {oneOf: [type: number, type: string], description: "Seconds, or like `12h` or `30d`; else never."}
    NewPassword:
      type: object
      required: [current_password, password]
      properties: {current_password: {type: string}, password: {type: string}}
    Users:
      type: object
      required: [users]
      properties: {users: {type: array, items: {$ref: "#/components/schemas/User"}}}
    User:
      type: object
      required: [name, admin, disabled, has_password, tokens, created_ms]
      properties:
        name: {type: string}
        admin: {type: boolean}
        disabled: {type: boolean}
        has_password: {type: boolean, description: "The demo login and a gateway's users have none."}
        tokens: {type: integer, description: How many that have not expired.}
        created_ms: *int64
    NewUser:
      type: object
      required: [name, password]
      properties: {name: {type: string}, password: {type: string}, admin: {type: boolean}}
    UserChange:
      type: object
      properties:
        admin: {type: boolean}
        disabled: {type: boolean, description: Disabling ends their sessions and revokes their tokens.}
        password: {type: string, description: Ends their sessions.}
    Audit:
      type: object
      required: [events]
      properties: {events: {type: array, items: {$ref: "#/components/schemas/AuditEvent"}}, next: *int64}
    AuditEvent:
      type: object
      required: [id, at_ms, action, outcome, count]
      properties:
        id: *int64
        at_ms: *int64
        user: {type: string, description: Left out for a stranger and for the operator.}
        via: {type: string, description: "`password`, `session`, `gateway`, `token NAME` or `operator ACCOUNT`."}
        action: {type: string, description: "A method and route, `login`, or the operator's command."}
        target: {type: string}
        detail: {type: string}
        outcome: *outcome
        status: {type: integer}
        address: {type: string}
        count: {type: integer, description: More than 1 where a flood was folded into one event.}
