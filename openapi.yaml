openapi: 3.1.0
info:
  description: Upload a table, grow and prune a decision tree, predict with it, and export its rules.
    Every route but the health checks needs a key, as a bearer token or as the Basic password.
  title: secateur
  version: 0.1.0
security:
- bearer: []
- basic: []
tags:
- name: datasets
  description: Tables to train on and to score.
- name: models
  description: Training, versions and aliases.
- name: predict
  description: Predictions.
- name: reports
  description: A ready model's tree, rules and exports. Any other model gets a 409.
- name: inference
  description: The Open Inference Protocol, with a tensor for each column.
- name: monitoring
  description: Health checks and metrics.
paths:
  /v1/datasets:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '201':
          description: The dataset.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: d_5f1c09a27be84d36
                name: churn.csv
                created: '2027-01-04T09:30:00.000Z'
                rows: 2
                columns:
                - name: tenure
                  type: number
                  missing: 0
                  min: 3
                  max: 40
                - name: plan
                  type: category
                  missing: 0
                  distinct: 2
                - name: churned
                  type: category
                  missing: 0
                  distinct: 2
                notes: []
          headers:
            Location:
              description: Where it now is.
              schema:
                type: string
      summary: Upload a table
      description: 'CSV, TSV, JSON, JSON Lines, Parquet, xlsx or SQLite, plain or gzipped, told apart
        by content.

        Send it as the body or as the part `file`. Options are query parameters or form fields.'
      tags:
      - datasets
      operationId: add_dataset
      parameters:
      - in: query
        name: types
        description: '`{column: type}` as JSON: `number`, `category`, `date` or `text`.'
        schema:
          type: object
          additionalProperties:
            type: string
        required: false
      - in: query
        name: decimal
        description: 'The decimal mark: `.` or `,`.'
        schema:
          type: string
        required: false
      - in: query
        name: date_order
        description: '`dmy`, `mdy` or `ymd`.'
        schema:
          type: string
        required: false
      - in: query
        name: separator
        description: One character, or `tab`.
        schema:
          type: string
        required: false
      - in: query
        name: encoding
        description: Needed unless it is UTF-8, UTF-16 or Windows-1252.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: Whether the first row holds the columns' names.
        schema:
          type: boolean
        required: false
      - in: query
        name: columns
        description: Names for a file without a header, or in place of its own.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: sheet
        description: Of a workbook.
        schema:
          type: string
        required: false
      - in: query
        name: table
        description: Of a SQLite file.
        schema:
          type: string
        required: false
      - in: query
        name: name
        description: A label; need not be unique.
        schema:
          type: string
          minLength: 1
          maxLength: 200
        required: false
      - name: Idempotency-Key
        in: header
        description: For a day, the same request with the same key gets the same resource back.
        schema:
          type: string
          minLength: 1
          maxLength: 255
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
          text/csv:
            schema:
              type: string
            example: 'tenure,plan,churned

              3,basic,yes

              40,pro,no

              '
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/DatasetOptionsForm'
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: Newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetList'
      summary: List datasets
      tags:
      - datasets
      operationId: list_datasets
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: after
        description: The `next` of the page before.
        schema:
          type: string
          pattern: ^[0-9]{1,18}$
        required: false
  /v1/datasets/{dataset}:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The dataset.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: d_5f1c09a27be84d36
                name: churn.csv
                created: '2027-01-04T09:30:00.000Z'
                rows: 2
                columns:
                - name: tenure
                  type: number
                  missing: 0
                  min: 3
                  max: 40
                - name: plan
                  type: category
                  missing: 0
                  distinct: 2
                - name: churned
                  type: category
                  missing: 0
                  distinct: 2
                notes: []
      summary: Describe a dataset as it was understood
      tags:
      - datasets
      operationId: get_dataset
      parameters: []
    parameters:
    - in: path
      name: dataset
      example: d_5f1c09a27be84d36
      description: A dataset's id.
      required: true
      schema:
        type: string
        minLength: 1
    delete:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '204':
          description: Deleted.
        '409':
          $ref: '#/components/responses/Problem'
      summary: Delete a dataset and its files
      description: Its models stay. A 409 while an unfinished job needs it.
      tags:
      - datasets
      operationId: delete_dataset
      parameters: []
  /v1/datasets/{dataset}/rows:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The rows.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/DatasetRows'
              example:
                rows:
                - tenure: 3
                  plan: basic
                next: null
      summary: Read a dataset's rows
      tags:
      - datasets
      operationId: get_rows
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 100
          minimum: 1
          maximum: 100000
        required: false
      - in: query
        name: offset
        schema:
          type: integer
          default: 0
          minimum: 0
          maximum: 1000000000000000
        required: false
    parameters:
    - in: path
      name: dataset
      example: d_5f1c09a27be84d36
      description: A dataset's id.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/sources:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: All.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/SourceList'
      summary: List the databases that the operator has named
      tags:
      - datasets
      operationId: list_sources
      parameters: []
  /v1/sources/{source}/datasets:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '201':
          description: The dataset.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Dataset'
              example:
                id: d_5f1c09a27be84d36
                name: churn.csv
                created: '2027-01-04T09:30:00.000Z'
                rows: 2
                columns:
                - name: tenure
                  type: number
                  missing: 0
                  min: 3
                  max: 40
                - name: plan
                  type: category
                  missing: 0
                  distinct: 2
                - name: churned
                  type: category
                  missing: 0
                  distinct: 2
                notes: []
          headers:
            Location:
              description: Where it now is.
              schema:
                type: string
      summary: Make a dataset from a query
      tags:
      - datasets
      operationId: add_query
      parameters:
      - name: Idempotency-Key
        in: header
        description: For a day, the same request with the same key gets the same resource back.
        schema:
          type: string
          minLength: 1
          maxLength: 255
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/SourceQuery'
            example:
              query: SELECT tenure, plan, churned FROM customers
    parameters:
    - in: path
      name: source
      example: warehouse
      description: A name that the operator has given to a database.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '201':
          description: The model, ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: m_9b3e41d07ac2f865
                name: churn
                version: 1
                aliases:
                - prod
                status: ready
                progress:
                  stage: done
                  fraction: 1
                error: null
                dataset: d_5f1c09a27be84d36
                request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                effective_request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                pruned_from: null
                created: '2027-01-04T09:30:00.000Z'
                started: '2027-01-04T09:30:00.000Z'
                finished: '2027-01-04T09:30:00.000Z'
                target: churned
                task: classification
                classes:
                - 'no'
                - 'yes'
                inputs:
                - name: tenure
                  type: number
                  required: true
                - name: plan
                  type: category
                  required: true
                params:
                  algorithm: auto
                  criterion: entropy
                  pruning: cost_complexity
                validation:
                  method: folds
                  folds: 5
                leaves: 4
                depth: 2
                metrics:
                  train:
                    accuracy: 0.87
                    log_loss: 0.36
                  validation:
                    accuracy: 0.86
                    log_loss: 0.37
                  baseline:
                    accuracy: 0.71
                    log_loss: 0.6
                importance:
                  tenure: 0.6
                  plan: 0.4
                search: null
                notes: []
          headers:
            Location:
              description: Where it now is.
              schema:
                type: string
        '202':
          description: The model, not yet finished.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
          headers:
            Location:
              description: Where it now is.
              schema:
                type: string
        '429':
          $ref: '#/components/responses/Problem'
        '507':
          $ref: '#/components/responses/Problem'
      summary: Train a model
      description: 'With `wait`, the answer is 201 when it is ready, 422 with the cause when it has failed,
        409

        when it was cancelled, and 202 while it still runs. The multipart form takes `file` in place of

        `dataset`, the upload''s options, and nested fields as JSON text.'
      tags:
      - models
      operationId: train_model
      parameters:
      - in: query
        name: wait
        description: Seconds to wait for the outcome; more than 3600 counts as that.
        schema:
          type: number
          minimum: 0.0
        required: false
      - name: Idempotency-Key
        in: header
        description: For a day, the same request with the same key gets the same resource back.
        schema:
          type: string
          minLength: 1
          maxLength: 255
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Training'
            example:
              dataset: d_5f1c09a27be84d36
              target: churned
              name: churn
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/TrainingUploadForm'
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: Newest first.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelList'
      summary: List models
      tags:
      - models
      operationId: list_models
      parameters:
      - in: query
        name: limit
        schema:
          type: integer
          default: 50
          minimum: 1
          maximum: 1000
        required: false
      - in: query
        name: after
        description: The `next` of the page before.
        schema:
          type: string
          pattern: ^[0-9]{1,18}$
        required: false
      - in: query
        name: name
        description: Only this name's versions.
        schema:
          type: string
        required: false
      - in: query
        name: status
        description: Only models with this status.
        schema:
          type: string
          enum:
          - queued
          - running
          - ready
          - failed
          - cancelled
        required: false
      - in: query
        name: dataset
        description: Only models trained on this dataset.
        schema:
          type: string
        required: false
  /v1/models/import:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '201':
          description: The model, ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: m_9b3e41d07ac2f865
                name: churn
                version: 1
                aliases:
                - prod
                status: ready
                progress:
                  stage: done
                  fraction: 1
                error: null
                dataset: d_5f1c09a27be84d36
                request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                effective_request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                pruned_from: null
                created: '2027-01-04T09:30:00.000Z'
                started: '2027-01-04T09:30:00.000Z'
                finished: '2027-01-04T09:30:00.000Z'
                target: churned
                task: classification
                classes:
                - 'no'
                - 'yes'
                inputs:
                - name: tenure
                  type: number
                  required: true
                - name: plan
                  type: category
                  required: true
                params:
                  algorithm: auto
                  criterion: entropy
                  pruning: cost_complexity
                validation:
                  method: folds
                  folds: 5
                leaves: 4
                depth: 2
                metrics:
                  train:
                    accuracy: 0.87
                    log_loss: 0.36
                  validation:
                    accuracy: 0.86
                    log_loss: 0.37
                  baseline:
                    accuracy: 0.71
                    log_loss: 0.6
                importance:
                  tenure: 0.6
                  plan: 0.4
                search: null
                notes: []
          headers:
            Location:
              description: Where it now is.
              schema:
                type: string
      summary: Import a `secateur` export
      description: Without `name` it gets a name of its own, so that importing never changes live answers.
      tags:
      - models
      operationId: import_model
      parameters:
      - in: query
        name: name
        description: The model becomes this name's next version. Use up to 100 letters, digits, dots,
          hyphens and underscores, from a letter or digit.
        schema:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
        required: false
      - name: Idempotency-Key
        in: header
        description: For a day, the same request with the same key gets the same resource back.
        schema:
          type: string
          minLength: 1
          maxLength: 255
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema:
              type: string
              format: binary
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/ImportOptionsForm'
  /v1/models/{ref}:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The model.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: m_9b3e41d07ac2f865
                name: churn
                version: 1
                aliases:
                - prod
                status: ready
                progress:
                  stage: done
                  fraction: 1
                error: null
                dataset: d_5f1c09a27be84d36
                request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                effective_request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                pruned_from: null
                created: '2027-01-04T09:30:00.000Z'
                started: '2027-01-04T09:30:00.000Z'
                finished: '2027-01-04T09:30:00.000Z'
                target: churned
                task: classification
                classes:
                - 'no'
                - 'yes'
                inputs:
                - name: tenure
                  type: number
                  required: true
                - name: plan
                  type: category
                  required: true
                params:
                  algorithm: auto
                  criterion: entropy
                  pruning: cost_complexity
                validation:
                  method: folds
                  folds: 5
                leaves: 4
                depth: 2
                metrics:
                  train:
                    accuracy: 0.87
                    log_loss: 0.36
                  validation:
                    accuracy: 0.86
                    log_loss: 0.37
                  baseline:
                    accuracy: 0.71
                    log_loss: 0.6
                importance:
                  tenure: 0.6
                  plan: 0.4
                search: null
                notes: []
      summary: Read a model, whatever its status
      tags:
      - models
      operationId: get_model
      parameters:
      - in: query
        name: wait
        description: Seconds to wait for the outcome; more than 3600 counts as that.
        schema:
          type: number
          minimum: 0.0
        required: false
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
    delete:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '204':
          description: Deleted.
        '409':
          $ref: '#/components/responses/Problem'
      summary: Delete a model
      description: Takes an id or an exact version. A 409 while an alias points to it.
      tags:
      - models
      operationId: delete_model
      parameters: []
  /v1/models/{ref}/cancel:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The model.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: m_9b3e41d07ac2f865
                name: churn
                version: 1
                aliases:
                - prod
                status: ready
                progress:
                  stage: done
                  fraction: 1
                error: null
                dataset: d_5f1c09a27be84d36
                request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                effective_request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                pruned_from: null
                created: '2027-01-04T09:30:00.000Z'
                started: '2027-01-04T09:30:00.000Z'
                finished: '2027-01-04T09:30:00.000Z'
                target: churned
                task: classification
                classes:
                - 'no'
                - 'yes'
                inputs:
                - name: tenure
                  type: number
                  required: true
                - name: plan
                  type: category
                  required: true
                params:
                  algorithm: auto
                  criterion: entropy
                  pruning: cost_complexity
                validation:
                  method: folds
                  folds: 5
                leaves: 4
                depth: 2
                metrics:
                  train:
                    accuracy: 0.87
                    log_loss: 0.36
                  validation:
                    accuracy: 0.86
                    log_loss: 0.37
                  baseline:
                    accuracy: 0.71
                    log_loss: 0.6
                importance:
                  tenure: 0.6
                  plan: 0.4
                search: null
                notes: []
        '409':
          $ref: '#/components/responses/Problem'
      summary: Cancel a queued or running model
      tags:
      - models
      operationId: cancel_model
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{ref}/prune:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '201':
          description: The model, ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Model'
              example:
                id: m_9b3e41d07ac2f865
                name: churn
                version: 1
                aliases:
                - prod
                status: ready
                progress:
                  stage: done
                  fraction: 1
                error: null
                dataset: d_5f1c09a27be84d36
                request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                effective_request:
                  dataset: d_5f1c09a27be84d36
                  target: churned
                  name: churn
                pruned_from: null
                created: '2027-01-04T09:30:00.000Z'
                started: '2027-01-04T09:30:00.000Z'
                finished: '2027-01-04T09:30:00.000Z'
                target: churned
                task: classification
                classes:
                - 'no'
                - 'yes'
                inputs:
                - name: tenure
                  type: number
                  required: true
                - name: plan
                  type: category
                  required: true
                params:
                  algorithm: auto
                  criterion: entropy
                  pruning: cost_complexity
                validation:
                  method: folds
                  folds: 5
                leaves: 4
                depth: 2
                metrics:
                  train:
                    accuracy: 0.87
                    log_loss: 0.36
                  validation:
                    accuracy: 0.86
                    log_loss: 0.37
                  baseline:
                    accuracy: 0.71
                    log_loss: 0.6
                importance:
                  tenure: 0.6
                  plan: 0.4
                search: null
                notes: []
          headers:
            Location:
              description: Where it now is.
              schema:
                type: string
      summary: Save another step of the pruning sequence as a new version
      description: The largest step with at most `leaves` leaves. Nothing is trained again.
      tags:
      - models
      operationId: prune_model
      parameters:
      - name: Idempotency-Key
        in: header
        description: For a day, the same request with the same key gets the same resource back.
        schema:
          type: string
          minLength: 1
          maxLength: 255
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/PruneSize'
            example:
              leaves: 3
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{name}/aliases:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: All.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/AliasList'
      summary: List a name's aliases
      tags:
      - models
      operationId: list_aliases
      parameters: []
    parameters:
    - in: path
      name: name
      example: churn
      description: A model's name.
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{name}/aliases/{alias}:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The alias.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: churn
                alias: prod
                version: 1
                model: m_9b3e41d07ac2f865
                updated: '2027-01-04T09:30:00.000Z'
      summary: Read an alias
      tags:
      - models
      operationId: get_alias
      parameters: []
    parameters:
    - in: path
      name: name
      example: churn
      description: A model's name.
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: alias
      example: prod
      description: Starts with a letter.
      required: true
      schema:
        type: string
        minLength: 1
    put:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The alias.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Alias'
              example:
                name: churn
                alias: prod
                version: 1
                model: m_9b3e41d07ac2f865
                updated: '2027-01-04T09:30:00.000Z'
        '409':
          $ref: '#/components/responses/Problem'
      summary: Point an alias at a version
      description: 'It is in force on every process once this has answered. A move that could break callers
        is a

        409 that lists the `reasons`, unless `force` is true.'
      tags:
      - models
      operationId: set_alias
      parameters: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/AliasMove'
            example:
              version: 1
    delete:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '204':
          description: Deleted.
      summary: Delete an alias
      tags:
      - models
      operationId: delete_alias
      parameters: []
  /v1/models/{ref}/predict:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: An answer for each row, in order.
          content:
            application/json:
              schema:
                oneOf:
                - $ref: '#/components/schemas/Predictions'
                - type: array
                  items:
                    type: object
              example:
                model: m_9b3e41d07ac2f865
                version: 1
                predictions:
                - prediction: 'yes'
                  probabilities:
                    'no': 0.2
                    'yes': 0.8
                  rule: 3
            text/csv:
              schema:
                type: string
              example: 'prediction,rule,probability_no,probability_yes

                yes,3,0.2,0.8

                '
            application/vnd.apache.parquet:
              schema:
                type: string
                format: binary
        '409':
          $ref: '#/components/responses/Problem'
      summary: Predict
      description: '`rows`, or `columns` and `data`, get JSON back. A file in any upload format, or a
        `dataset`,

        gets CSV, or JSON records or Parquet by `Accept`. Columns match by name; null is missing.'
      tags:
      - predict
      operationId: predict
      parameters:
      - in: query
        name: types
        description: '`{column: type}` as JSON: `number`, `category`, `date` or `text`.'
        schema:
          type: object
          additionalProperties:
            type: string
        required: false
      - in: query
        name: decimal
        description: 'The decimal mark: `.` or `,`.'
        schema:
          type: string
        required: false
      - in: query
        name: date_order
        description: '`dmy`, `mdy` or `ymd`.'
        schema:
          type: string
        required: false
      - in: query
        name: separator
        description: One character, or `tab`.
        schema:
          type: string
        required: false
      - in: query
        name: encoding
        description: Needed unless it is UTF-8, UTF-16 or Windows-1252.
        schema:
          type: string
        required: false
      - in: query
        name: header
        description: Whether the first row holds the columns' names.
        schema:
          type: boolean
        required: false
      - in: query
        name: columns
        description: Names for a file without a header, or in place of its own.
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: sheet
        description: Of a workbook.
        schema:
          type: string
        required: false
      - in: query
        name: table
        description: Of a SQLite file.
        schema:
          type: string
        required: false
      - in: query
        name: absent
        description: What a column that the tree uses and a row lacks is.
        schema:
          type: string
          enum:
          - error
          - missing
        required: false
      - in: query
        name: explain
        description: Add the conditions passed and each column's contribution.
        schema:
          type: boolean
        required: false
      - in: query
        name: keep
        description: 'For a file or a dataset: columns to repeat before the answers.'
        schema:
          type: array
          items:
            type: string
        required: false
        explode: true
        style: form
      - in: query
        name: format
        description: 'For a file or a dataset: the answer''s format, over `Accept`.'
        schema:
          type: string
          enum:
          - csv
          - json
          - parquet
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/Rows'
            example:
              rows:
              - tenure: 3
                plan: basic
          application/octet-stream:
            schema:
              type: string
              format: binary
          text/csv:
            schema:
              type: string
            example: 'tenure,plan,churned

              3,basic,yes

              40,pro,no

              '
          multipart/form-data:
            schema:
              $ref: '#/components/schemas/FileOptionsForm'
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{ref}/tree:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The tree.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Tree'
      summary: Read the tree, as a flat list of nodes
      tags:
      - reports
      operationId: get_tree
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{ref}/nodes/{node}/candidates:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: Each column's best split.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Candidates'
        '409':
          $ref: '#/components/responses/Problem'
      summary: See why a split was chosen
      description: Worked out from the training dataset, so a 409 once that is deleted.
      tags:
      - reports
      operationId: get_candidates
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: node
      example: 0
      description: A node's id. The root is 0.
      required: true
      schema:
        type: integer
        minimum: 0
  /v1/models/{ref}/pruning:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The steps.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Pruning'
      summary: Read the pruning sequence
      tags:
      - reports
      operationId: get_pruning
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{ref}/evaluate:
    post:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: The metrics, and each rule then and now.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Evaluation'
      summary: Score a model against a dataset that holds the target
      tags:
      - reports
      operationId: evaluate_model
      parameters:
      - in: query
        name: absent
        description: What a column that the tree uses and a row lacks is.
        schema:
          type: string
          enum:
          - error
          - missing
        required: false
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/DatasetChoice'
            example:
              dataset: d_5f1c09a27be84d36
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{ref}/rules:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: In the format asked for.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Rules'
              example:
                rules:
                - id: 1
                  conditions:
                  - column: tenure
                    op: <=
                    value: 12.5
                    missing: false
                  prediction: 'yes'
                  probabilities:
                    'no': 0.2
                    'yes': 0.8
                  rows: 240
            text/plain:
              schema:
                type: string
                format: binary
            text/csv:
              schema:
                type: string
                format: binary
            text/x-python:
              schema:
                type: string
                format: binary
            text/vnd.graphviz:
              schema:
                type: string
                format: binary
            image/svg+xml:
              schema:
                type: string
                format: binary
      summary: Read the rules, or get them as SQL, Python or a drawing
      tags:
      - reports
      operationId: get_rules
      parameters:
      - in: query
        name: format
        description: By default `json`.
        schema:
          type: string
          enum:
          - json
          - text
          - csv
          - sql
          - python
          - dot
          - svg
        required: false
      - in: query
        name: class
        description: Keep the rules that predict this class.
        schema:
          type: string
        required: false
      - in: query
        name: sort
        description: The order of the rules.
        schema:
          type: string
          enum:
          - rows
          - rate
        required: false
      - in: query
        name: dialect
        description: For `sql`.
        schema:
          type: string
          enum:
          - sqlite
          - postgres
          - mysql
          - duckdb
          - tsql
          - bigquery
          - snowflake
          - spark
        required: false
      - in: query
        name: table
        description: 'For `sql`: the table to read, as `table` or `schema.table`.'
        schema:
          type: string
        required: false
      - in: query
        name: identifier_case
        description: 'For `sql`: fits warehouses that fold names.'
        schema:
          type: string
          enum:
          - preserve
          - lower
          - upper
        required: false
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v1/models/{ref}/export:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: In the format asked for.
          content:
            application/json:
              schema:
                type: object
            application/xml:
              schema:
                type: string
                format: binary
            application/octet-stream:
              schema:
                type: string
                format: binary
      summary: Export a model for another service or runtime
      tags:
      - reports
      operationId: export_model
      parameters:
      - in: query
        name: format
        description: By default `secateur`.
        schema:
          type: string
          enum:
          - secateur
          - pmml
          - onnx
          - joblib
        required: false
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v2:
    get:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: The server.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ServerMetadata'
      summary: Name the server and its extensions
      tags:
      - inference
      operationId: server_metadata
      parameters: []
  /v2/health/live:
    get:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: Alive.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Liveness'
      summary: Check that the process answers
      tags:
      - inference
      operationId: server_live
      security: []
      parameters: []
  /v2/health/ready:
    get:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: Ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
      summary: Check that it should be sent requests
      tags:
      - inference
      operationId: server_ready
      security: []
      parameters: []
  /v2/models/{ref}:
    get:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: The model's tensors.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
      summary: Describe a model's inputs and outputs
      tags:
      - inference
      operationId: model_metadata
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v2/models/{ref}/versions/{version}:
    get:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: The model's tensors.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/ModelMetadata'
      summary: Describe a model's inputs and outputs
      tags:
      - inference
      operationId: model_metadata_of_version
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: version
      example: '1'
      description: A version's number, or an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v2/models/{ref}/ready:
    get:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: Ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
      summary: Check that a model can predict
      tags:
      - inference
      operationId: model_ready
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v2/models/{ref}/versions/{version}/ready:
    get:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: Ready.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Readiness'
      summary: Check that a model can predict
      tags:
      - inference
      operationId: model_ready_of_version
      parameters: []
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: version
      example: '1'
      description: A version's number, or an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /v2/models/{ref}/infer:
    post:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: The outputs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferenceResponse'
            application/octet-stream:
              schema:
                type: string
                format: binary
      summary: Predict
      description: 'The parameter `absent: "missing"` lets a request leave out inputs that the tree uses.'
      tags:
      - inference
      operationId: infer
      parameters: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferenceRequest'
            example:
              inputs:
              - name: tenure
                datatype: FP64
                shape:
                - 1
                data:
                - 3
              - name: plan
                datatype: BYTES
                shape:
                - 1
                data:
                - basic
          application/octet-stream:
            schema:
              type: string
              format: binary
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
  /v2/models/{ref}/versions/{version}/infer:
    post:
      responses:
        default:
          $ref: '#/components/responses/InferenceError'
        '200':
          description: The outputs.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/InferenceResponse'
            application/octet-stream:
              schema:
                type: string
                format: binary
      summary: Predict
      description: 'The parameter `absent: "missing"` lets a request leave out inputs that the tree uses.'
      tags:
      - inference
      operationId: infer_of_version
      parameters: []
      requestBody:
        required: true
        content:
          application/json:
            schema:
              $ref: '#/components/schemas/InferenceRequest'
            example:
              inputs:
              - name: tenure
                datatype: FP64
                shape:
                - 1
                data:
                - 3
              - name: plan
                datatype: BYTES
                shape:
                - 1
                data:
                - basic
          application/octet-stream:
            schema:
              type: string
              format: binary
    parameters:
    - in: path
      name: ref
      example: churn
      description: 'An id, `NAME:VERSION`, `NAME:ALIAS`, or `NAME`: the alias `prod` once that exists,
        and until then the newest ready version.'
      required: true
      schema:
        type: string
        minLength: 1
    - in: path
      name: version
      example: '1'
      description: A version's number, or an alias.
      required: true
      schema:
        type: string
        minLength: 1
  /health/live:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: It is.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
              example:
                status: ok
      summary: Check that the process answers
      tags:
      - monitoring
      operationId: live
      security: []
      parameters: []
  /health/ready:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: It is.
          content:
            application/json:
              schema:
                $ref: '#/components/schemas/Status'
              example:
                status: ok
        '503':
          $ref: '#/components/responses/Problem'
      summary: Check that it should be sent requests
      description: A 503 while it shuts down, or when its database cannot be read.
      tags:
      - monitoring
      operationId: ready
      security: []
      parameters: []
  /metrics:
    get:
      responses:
        default:
          $ref: '#/components/responses/Problem'
        '200':
          description: Of all processes.
          content:
            text/plain:
              schema:
                type: string
      summary: Read the metrics, in Prometheus's text format
      tags:
      - monitoring
      operationId: metrics
      parameters: []
components:
  securitySchemes:
    bearer:
      type: http
      scheme: bearer
    basic:
      type: http
      scheme: basic
  schemas:
    Problem:
      type: object
      properties:
        type:
          type: string
        title:
          type: string
        status:
          type: integer
        code:
          type: string
          description: Stable, for programs.
        detail:
          type: string
          description: What is wrong, where, and what would work.
      required:
      - code
      - detail
      - status
      - title
      - type
      additionalProperties: true
    InferenceError:
      type: object
      properties:
        error:
          type: string
        code:
          type: string
      required:
      - code
      - error
      additionalProperties: true
    DatasetOptionsForm:
      type: object
      properties:
        types:
          type: object
          description: '`{column: type}` as JSON: `number`, `category`, `date` or `text`.'
          additionalProperties:
            type: string
        decimal:
          type: string
          description: 'The decimal mark: `.` or `,`.'
        date_order:
          type: string
          description: '`dmy`, `mdy` or `ymd`.'
        separator:
          type: string
          description: One character, or `tab`.
        encoding:
          type: string
          description: Needed unless it is UTF-8, UTF-16 or Windows-1252.
        header:
          type: boolean
          description: Whether the first row holds the columns' names.
        columns:
          type: array
          description: Names for a file without a header, or in place of its own.
          items:
            type: string
        sheet:
          type: string
          description: Of a workbook.
        table:
          type: string
          description: Of a SQLite file.
        name:
          type: string
          minLength: 1
          maxLength: 200
          description: A label; need not be unique.
        file:
          type: string
          format: binary
      required:
      - file
      additionalProperties: false
    Column:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
          enum:
          - number
          - category
          - date
          - text
        missing:
          type: integer
          description: How many rows have no value.
      required:
      - missing
      - name
      - type
      additionalProperties: true
    Note:
      type: object
      properties:
        code:
          type: string
        message:
          type: string
        column:
          type:
          - string
          - 'null'
      required:
      - code
      - column
      - message
      additionalProperties: true
    Dataset:
      type: object
      properties:
        id:
          type: string
        name:
          type:
          - string
          - 'null'
        created:
          type: string
          format: date-time
        rows:
          type: integer
        columns:
          type: array
          description: Each also has its range, or its commonest values.
          items:
            $ref: '#/components/schemas/Column'
        notes:
          type: array
          description: What was merged, dropped or renamed.
          items:
            $ref: '#/components/schemas/Note'
      required:
      - columns
      - created
      - id
      - name
      - notes
      - rows
      additionalProperties: true
    DatasetList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Dataset'
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page.
      required:
      - items
      - next
      additionalProperties: true
    DatasetRows:
      type: object
      properties:
        rows:
          type: array
          description: 'As they were read: numbers, strings, ISO dates and nulls.'
          items:
            type: object
            additionalProperties: {}
        next:
          type:
          - integer
          - 'null'
          description: The offset of the next page.
      required:
      - next
      - rows
      additionalProperties: true
    Source:
      type: object
      properties:
        name:
          type: string
      required:
      - name
      additionalProperties: true
    SourceList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Source'
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page.
      required:
      - items
      - next
      additionalProperties: true
    SourceQuery:
      type: object
      properties:
        types:
          type: object
          description: '`{column: type}` as JSON: `number`, `category`, `date` or `text`.'
          additionalProperties:
            type: string
        decimal:
          type: string
          description: 'The decimal mark: `.` or `,`.'
        date_order:
          type: string
          description: '`dmy`, `mdy` or `ymd`.'
        query:
          type: string
          description: One SELECT. It runs read-only.
        name:
          type: string
          minLength: 1
          maxLength: 200
          description: A label; need not be unique.
      required:
      - query
      additionalProperties: false
    Validation:
      type: object
      properties:
        method:
          type: string
          enum:
          - auto
          - holdout
          - dataset
          - time
          - folds
          - none
          description: Which rows judge the tree.
        fraction:
          type: number
          minimum: 0.01
          maximum: 0.9
          description: The share of rows held out, for `holdout` and `time`.
        folds:
          type: integer
          minimum: 2
          maximum: 100
          description: How many folds.
        dataset:
          type: string
          description: The id of the table to validate on.
        column:
          type: string
          description: 'For `time`: the date or number whose last rows validate.'
        group:
          type: string
          description: A column whose rows stay on one side.
      additionalProperties: false
    Params:
      type: object
      properties:
        algorithm:
          type: string
          enum:
          - auto
          - id3
          - c45
          - cart
          description: A preset, which any other value overrides.
        criterion:
          type: string
          enum:
          - entropy
          - gain_ratio
          - gini
          - homogeneity
          - squared_error
          description: What a split should improve.
        categorical_split:
          type: string
          enum:
          - multiway
          - subset
          - one_vs_rest
          description: How categories are grouped.
        numeric_split:
          type: string
          enum:
          - histogram
          - exact
          - equal_width
          - equal_frequency
          - kmeans
          description: One cut (`histogram`, `exact`), or `bins` intervals.
        bins:
          type:
          - integer
          - 'null'
          minimum: 2
          maximum: 64
          description: How many intervals a number is cut into.
        discretize:
          type:
          - string
          - 'null'
          enum:
          - static
          - dynamic
          - null
          description: Fix the intervals once, or find them again at each node.
        missing:
          type: string
          enum:
          - learned
          - impute
          - fractional
          description: Where missing values go.
        pruning:
          type: string
          enum:
          - none
          - reduced_error
          - cost_complexity
          - pessimistic
          description: How the tree is cut back.
        pruning_loss:
          type: string
          enum:
          - errors
          - impurity
          - probability
          description: What pruning measures.
        standard_errors:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 100.0
          description: Take the smallest tree within this many of the best.
        size_price:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0
          description: How much each doubling of the leaves must gain on validation.
        ccp_alpha:
          type:
          - number
          - 'null'
          minimum: 0.0
          maximum: 1.0e+300
          description: A fixed price for each leaf, as mean loss.
        confidence:
          type:
          - number
          - 'null'
          minimum: 1.0e-06
          maximum: 0.5
          description: Of the pessimistic estimate; less prunes more.
        subtree_raising:
          type: boolean
          description: Pessimistic pruning may lift a node's largest branch.
        max_depth:
          type:
          - integer
          - 'null'
          minimum: 0
          maximum: 1000000
          description: The most splits on a path.
        max_leaves:
          type:
          - integer
          - 'null'
          minimum: 1
          maximum: 1000000000
          description: The most leaves of the final tree.
        min_samples_split:
          type: number
          minimum: 0.0
          maximum: 1000000000000000.0
          description: The fewest rows, by weight, in a node that is split.
        min_samples_leaf:
          type: number
          minimum: 0.0
          maximum: 1000000000000000.0
          description: The fewest rows, by weight, in a leaf.
        min_gain:
          type: number
          minimum: 0.0
          maximum: 1.0e+300
          description: The least fall in a node's impurity that earns a split.
        construct:
          type: boolean
          description: Try sums, differences, ratios, pairs and parts of dates.
        lookahead:
          type: boolean
          description: Screen pairs of columns that only matter together.
        shrinkage:
          description: Pull a node's value toward its ancestors', with the weight of this many rows.
          oneOf:
          - const: auto
          - type: number
            minimum: 0
        unbiased:
          type: boolean
          description: Charge each column the gain that chance alone would give it.
        average_gain_filter:
          type: boolean
          description: Only splits of at least average gain compete (C4.5).
        numeric_penalty:
          type: boolean
          description: Charge a numeric cut for the choice of its place (C4.5).
        class_weights:
          description: How much each class matters to splits and answers. Probabilities stay as observed.
          oneOf:
          - const: balanced
          - type: object
          - type: 'null'
        costs:
          type:
          - object
          - 'null'
          description: '`{actual: {predicted: cost}}`. A mistake that is not listed costs 1.'
          additionalProperties:
            type: object
            additionalProperties:
              type: number
              minimum: 0.0
              maximum: 1000000000000000.0
        monotonic:
          type:
          - object
          - 'null'
          description: '`{column: 1 or -1}`: the number, or the last class''s probability, follows it.'
          additionalProperties:
            type: integer
            enum:
            - 1
            - -1
        first_split:
          type:
          - string
          - 'null'
          description: The column that the root tests.
        seed:
          type: integer
          minimum: 0
          maximum: 4294967295
          description: Decides which rows validate.
      additionalProperties: false
    Training:
      type: object
      properties:
        target:
          type: string
          description: The column to predict. Required, unless `like` supplies it.
        task:
          type: string
          enum:
          - classification
          - regression
          description: By default, what the target's values suggest.
        features:
          type: array
          minItems: 1
          description: Use these columns only.
          items:
            type: string
        ignore:
          type: array
          description: Leave these columns out.
          items:
            type: string
        weight:
          type: string
          description: A column of row weights; k counts as k copies of the row.
        validation:
          $ref: '#/components/schemas/Validation'
        params:
          $ref: '#/components/schemas/Params'
        search:
          type: object
          description: 'A grid of `{param: [values]}`, of up to 200 candidates.'
          additionalProperties:
            type: array
            minItems: 1
            items: {}
        dataset:
          type: string
          description: The id of the table to train on.
        name:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
          description: The model becomes this name's next version. Use up to 100 letters, digits, dots,
            hyphens and underscores, from a letter or digit.
        like:
          type: string
          description: A model whose request supplies every field not given, and every other param.
      additionalProperties: false
    TrainingUploadForm:
      type: object
      properties:
        types:
          type: object
          description: '`{column: type}` as JSON: `number`, `category`, `date` or `text`.'
          additionalProperties:
            type: string
        decimal:
          type: string
          description: 'The decimal mark: `.` or `,`.'
        date_order:
          type: string
          description: '`dmy`, `mdy` or `ymd`.'
        separator:
          type: string
          description: One character, or `tab`.
        encoding:
          type: string
          description: Needed unless it is UTF-8, UTF-16 or Windows-1252.
        header:
          type: boolean
          description: Whether the first row holds the columns' names.
        columns:
          type: array
          description: Names for a file without a header, or in place of its own.
          items:
            type: string
        sheet:
          type: string
          description: Of a workbook.
        table:
          type: string
          description: Of a SQLite file.
        target:
          type: string
          description: The column to predict. Required, unless `like` supplies it.
        task:
          type: string
          enum:
          - classification
          - regression
          description: By default, what the target's values suggest.
        features:
          type: array
          minItems: 1
          description: Use these columns only.
          items:
            type: string
        ignore:
          type: array
          description: Leave these columns out.
          items:
            type: string
        weight:
          type: string
          description: A column of row weights; k counts as k copies of the row.
        validation:
          $ref: '#/components/schemas/Validation'
        params:
          $ref: '#/components/schemas/Params'
        search:
          type: object
          description: 'A grid of `{param: [values]}`, of up to 200 candidates.'
          additionalProperties:
            type: array
            minItems: 1
            items: {}
        dataset:
          type: string
          description: The id of the table to train on.
        name:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
          description: The model becomes this name's next version. Use up to 100 letters, digits, dots,
            hyphens and underscores, from a letter or digit.
        like:
          type: string
          description: A model whose request supplies every field not given, and every other param.
        file:
          type: string
          format: binary
      required:
      - file
      additionalProperties: false
    Progress:
      type: object
      properties:
        stage:
          type: string
        fraction:
          type: number
      required:
      - fraction
      - stage
      additionalProperties: true
    Input:
      type: object
      properties:
        name:
          type: string
        type:
          type: string
          enum:
          - number
          - category
          - date
        required:
          type: boolean
          description: Whether the tree reads it.
      required:
      - name
      - required
      - type
      additionalProperties: true
    Scores:
      type: object
      properties:
        accuracy:
          type:
          - number
          - 'null'
        log_loss:
          type:
          - number
          - 'null'
        auc:
          type:
          - number
          - 'null'
        cost:
          type:
          - number
          - 'null'
          description: The mean cost of a row, under `costs`.
        r2:
          type:
          - number
          - 'null'
        rmse:
          type:
          - number
          - 'null'
        mae:
          type:
          - number
          - 'null'
      additionalProperties: true
    Metrics:
      type: object
      properties:
        train:
          $ref: '#/components/schemas/Scores'
        validation:
          description: On rows that the tree was not grown on.
          anyOf:
          - $ref: '#/components/schemas/Scores'
          - type: 'null'
        baseline:
          description: Of giving every row one answer.
          $ref: '#/components/schemas/Scores'
      required:
      - baseline
      - train
      - validation
      additionalProperties: true
    Model:
      type: object
      properties:
        id:
          type: string
        name:
          type: string
        version:
          type: integer
        aliases:
          type: array
          items:
            type: string
        status:
          type: string
          enum:
          - queued
          - running
          - ready
          - failed
          - cancelled
        progress:
          $ref: '#/components/schemas/Progress'
        error:
          description: Why it failed.
          anyOf:
          - $ref: '#/components/schemas/Problem'
          - type: 'null'
        dataset:
          type:
          - string
          - 'null'
        request:
          type:
          - object
          - 'null'
          description: As it was sent.
          additionalProperties: {}
        effective_request:
          type:
          - object
          - 'null'
          description: With what `like` and an upload added.
          additionalProperties: {}
        pruned_from:
          type:
          - string
          - 'null'
        created:
          type: string
          format: date-time
        started:
          type:
          - string
          - 'null'
          format: date-time
        finished:
          type:
          - string
          - 'null'
          format: date-time
        target:
          type: string
        task:
          type: string
          enum:
          - classification
          - regression
        params:
          type: object
          description: Every value in force.
          additionalProperties: {}
        classes:
          type:
          - array
          - 'null'
          description: Null in regression. This and the rest wait for `ready`.
          items:
            oneOf:
            - type: string
            - type: number
            - type: boolean
        inputs:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/Input'
        validation:
          type:
          - object
          - 'null'
          description: The method that was used.
          additionalProperties: {}
        leaves:
          type:
          - integer
          - 'null'
        depth:
          type:
          - integer
          - 'null'
        metrics:
          anyOf:
          - $ref: '#/components/schemas/Metrics'
          - type: 'null'
        importance:
          type:
          - object
          - 'null'
          description: Each input's share of the impurity removed.
          additionalProperties:
            type: number
        search:
          type:
          - array
          - 'null'
          description: Each candidate's params, score and size.
          items:
            type: object
            additionalProperties: {}
        notes:
          type: array
          items:
            $ref: '#/components/schemas/Note'
      required:
      - aliases
      - classes
      - created
      - dataset
      - depth
      - effective_request
      - error
      - finished
      - id
      - importance
      - inputs
      - leaves
      - metrics
      - name
      - notes
      - params
      - progress
      - pruned_from
      - request
      - search
      - started
      - status
      - target
      - task
      - validation
      - version
      additionalProperties: true
    ModelList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Model'
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page.
      required:
      - items
      - next
      additionalProperties: true
    ImportOptionsForm:
      type: object
      properties:
        name:
          type: string
          pattern: ^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$
          description: The model becomes this name's next version. Use up to 100 letters, digits, dots,
            hyphens and underscores, from a letter or digit.
        file:
          type: string
          format: binary
      required:
      - file
      additionalProperties: false
    PruneSize:
      type: object
      properties:
        leaves:
          type: integer
          minimum: 1
          maximum: 1000000000
      required:
      - leaves
      additionalProperties: false
    Alias:
      type: object
      properties:
        name:
          type: string
        alias:
          type: string
        version:
          type: integer
        model:
          type: string
        updated:
          type: string
          format: date-time
      required:
      - alias
      - model
      - name
      - updated
      - version
      additionalProperties: true
    AliasList:
      type: object
      properties:
        items:
          type: array
          items:
            $ref: '#/components/schemas/Alias'
        next:
          type:
          - string
          - 'null'
          description: The `after` of the next page.
      required:
      - items
      - next
      additionalProperties: true
    AliasMove:
      type: object
      properties:
        version:
          type: integer
          minimum: 1
          maximum: 100000000000000
        force:
          type: boolean
          description: Move it even if that could break callers.
      required:
      - version
      additionalProperties: false
    Rows:
      type: object
      properties:
        rows:
          description: '`{column: value}` each.'
          type: array
          items:
            type: object
        columns:
          type: array
          description: The names of the values in each row of `data`.
          items:
            type: string
        data:
          description: A list of values each.
          type: array
          items:
            type: array
        dataset:
          type: string
          description: A stored dataset to score. Needs the admin role.
        keep:
          type: array
          description: 'With `dataset`: columns to repeat before the answers.'
          items:
            type: string
      additionalProperties: false
    FileOptionsForm:
      type: object
      properties:
        types:
          type: object
          description: '`{column: type}` as JSON: `number`, `category`, `date` or `text`.'
          additionalProperties:
            type: string
        decimal:
          type: string
          description: 'The decimal mark: `.` or `,`.'
        date_order:
          type: string
          description: '`dmy`, `mdy` or `ymd`.'
        separator:
          type: string
          description: One character, or `tab`.
        encoding:
          type: string
          description: Needed unless it is UTF-8, UTF-16 or Windows-1252.
        header:
          type: boolean
          description: Whether the first row holds the columns' names.
        columns:
          type: array
          description: Names for a file without a header, or in place of its own.
          items:
            type: string
        sheet:
          type: string
          description: Of a workbook.
        table:
          type: string
          description: Of a SQLite file.
        absent:
          type: string
          enum:
          - error
          - missing
          description: What a column that the tree uses and a row lacks is.
        explain:
          type: boolean
          description: Add the conditions passed and each column's contribution.
        keep:
          type: array
          description: 'For a file or a dataset: columns to repeat before the answers.'
          items:
            type: string
        format:
          type: string
          enum:
          - csv
          - json
          - parquet
          description: 'For a file or a dataset: the answer''s format, over `Accept`.'
        file:
          type: string
          format: binary
      required:
      - file
      additionalProperties: false
    Condition:
      type: object
      properties:
        column:
          type: string
          description: A column, or an attribute constructed from columns.
        op:
          type: string
        value: {}
        missing:
          type: boolean
          description: Whether a missing value passes.
      required:
      - column
      - missing
      - op
      - value
      additionalProperties: true
    Prediction:
      type: object
      properties:
        prediction:
          oneOf:
          - type: string
          - type: number
          - type: boolean
        probabilities:
          type: object
          description: By class.
          additionalProperties:
            type: number
        rule:
          type: integer
          description: The id of the rule that answered.
        unseen:
          type: array
          description: Columns whose category training never saw.
          items:
            type: string
        conditions:
          type: array
          description: With `explain`.
          items:
            $ref: '#/components/schemas/Condition'
        baseline:
          type: number
          description: 'With `explain`: the root''s value.'
        contributions:
          type: object
          description: 'With `explain`: they add up from the baseline.'
          additionalProperties:
            type: number
      required:
      - prediction
      - rule
      additionalProperties: true
    Predictions:
      type: object
      properties:
        model:
          type: string
          description: The id of the model that answered.
        version:
          type: integer
        predictions:
          type: array
          description: In the order of the rows.
          items:
            $ref: '#/components/schemas/Prediction'
      required:
      - model
      - predictions
      - version
      additionalProperties: true
    Node:
      type: object
      properties:
        id:
          type: integer
        parent:
          type:
          - integer
          - 'null'
        column:
          type:
          - string
          - 'null'
          description: What the node tests; null on a leaf.
        children:
          type: array
          items:
            type: integer
        condition:
          description: What leads here from the parent.
          anyOf:
          - $ref: '#/components/schemas/Condition'
          - type: 'null'
        rows:
          type: number
        counts:
          type:
          - object
          - 'null'
          description: Training rows by class.
          additionalProperties:
            type: number
        impurity:
          type: number
        prediction:
          oneOf:
          - type: string
          - type: number
          - type: boolean
      required:
      - children
      - column
      - condition
      - counts
      - id
      - impurity
      - parent
      - prediction
      - rows
      additionalProperties: true
    Tree:
      type: object
      properties:
        model:
          type: string
          description: The id of the model that answered.
        version:
          type: integer
        nodes:
          type: array
          description: Root first.
          items:
            $ref: '#/components/schemas/Node'
      required:
      - model
      - nodes
      - version
      additionalProperties: true
    Candidate:
      type: object
      properties:
        column:
          type: string
        impurity_after:
          type:
          - number
          - 'null'
        gain:
          type:
          - number
          - 'null'
        gain_ratio:
          type:
          - number
          - 'null'
        homogeneous_rows:
          type:
          - number
          - 'null'
          description: Rows that land in pure branches.
        missing_rows:
          type: number
        chosen:
          type: boolean
          description: Whether the node makes this split.
        branches:
          type: array
          description: Each one's condition, rows, impurity, and counts or mean.
          items:
            type: object
            additionalProperties: {}
      required:
      - branches
      - chosen
      - column
      - gain
      - gain_ratio
      - homogeneous_rows
      - impurity_after
      - missing_rows
      additionalProperties: true
    Candidates:
      type: object
      properties:
        model:
          type: string
          description: The id of the model that answered.
        version:
          type: integer
        node:
          type: integer
        criterion:
          type: string
        rows:
          type: number
        impurity:
          type: number
        candidates:
          type: array
          description: Best first.
          items:
            $ref: '#/components/schemas/Candidate'
      required:
      - candidates
      - criterion
      - impurity
      - model
      - node
      - rows
      - version
      additionalProperties: true
    Step:
      type: object
      properties:
        leaves:
          type: integer
        alpha:
          type:
          - number
          - 'null'
        train:
          type: number
          description: The mean loss on the training rows.
        validation:
          type:
          - number
          - 'null'
        standard_error:
          type:
          - number
          - 'null'
        chosen:
          type: boolean
      required:
      - alpha
      - chosen
      - leaves
      - standard_error
      - train
      - validation
      additionalProperties: true
    Pruning:
      type: object
      properties:
        model:
          type: string
          description: The id of the model that answered.
        version:
          type: integer
        steps:
          type: array
          description: From the largest tree to the root alone.
          items:
            $ref: '#/components/schemas/Step'
      required:
      - model
      - steps
      - version
      additionalProperties: true
    DatasetChoice:
      type: object
      properties:
        dataset:
          type: string
          description: A dataset's id.
      required:
      - dataset
      additionalProperties: false
    Standing:
      type: object
      properties:
        rows:
          type: number
        share:
          type: number
        score:
          type:
          - number
          - 'null'
          description: Accuracy, or the root mean squared error.
      required:
      - rows
      - score
      - share
      additionalProperties: true
    RuleStanding:
      type: object
      properties:
        id:
          type: integer
        text:
          type: string
        prediction:
          oneOf:
          - type: string
          - type: number
          - type: boolean
        then:
          description: On the training rows.
          $ref: '#/components/schemas/Standing'
        now:
          description: On this dataset.
          $ref: '#/components/schemas/Standing'
      required:
      - id
      - now
      - prediction
      - text
      - then
      additionalProperties: true
    Evaluation:
      type: object
      properties:
        model:
          type: string
          description: The id of the model that answered.
        version:
          type: integer
        metrics:
          $ref: '#/components/schemas/Scores'
        confusion:
          description: Rows by actual and predicted class. Null in regression.
        rules:
          type: array
          items:
            $ref: '#/components/schemas/RuleStanding'
        notes:
          type: array
          items:
            $ref: '#/components/schemas/Note'
      required:
      - confusion
      - metrics
      - model
      - notes
      - rules
      - version
      additionalProperties: true
    Rule:
      type: object
      properties:
        id:
          type: integer
          description: Its leaf's id, and the `rule` of a prediction.
        conditions:
          type: array
          items:
            $ref: '#/components/schemas/Condition'
        prediction:
          oneOf:
          - type: string
          - type: number
          - type: boolean
        probabilities:
          type:
          - object
          - 'null'
          description: By class.
          additionalProperties:
            type: number
        rows:
          type: number
      required:
      - conditions
      - id
      - prediction
      - rows
      additionalProperties: true
    Rules:
      type: object
      properties:
        rules:
          type: array
          items:
            $ref: '#/components/schemas/Rule'
      required:
      - rules
      additionalProperties: true
    ServerMetadata:
      type: object
      properties:
        name:
          type: string
        version:
          type: string
        extensions:
          type: array
          items:
            type: string
      required:
      - extensions
      - name
      - version
      additionalProperties: true
    Liveness:
      type: object
      properties:
        live:
          type: boolean
      required:
      - live
      additionalProperties: true
    Readiness:
      type: object
      properties:
        ready:
          type: boolean
      required:
      - ready
      additionalProperties: true
    Tensor:
      type: object
      properties:
        name:
          type: string
        datatype:
          type: string
        shape:
          type: array
          items:
            type: integer
        parameters:
          type: object
          additionalProperties: {}
        data:
          type: array
      required:
      - datatype
      - name
      - shape
      additionalProperties: true
    ModelMetadata:
      type: object
      properties:
        name:
          type: string
        versions:
          type: array
          items:
            type: string
        platform:
          type: string
        inputs:
          type: array
          description: Only those whose `parameters.required` is true need be sent.
          items:
            $ref: '#/components/schemas/Tensor'
        outputs:
          type: array
          items:
            $ref: '#/components/schemas/Tensor'
      required:
      - inputs
      - name
      - outputs
      - platform
      - versions
      additionalProperties: true
    InputTensor:
      type: object
      properties:
        parameters:
          type:
          - object
          - 'null'
          additionalProperties: {}
        name:
          type: string
        datatype:
          type: string
          enum:
          - BOOL
          - INT8
          - INT16
          - INT32
          - INT64
          - UINT8
          - UINT16
          - UINT32
          - UINT64
          - FP16
          - FP32
          - FP64
          - BYTES
        shape:
          type: array
          maxItems: 8
          items:
            type: integer
            minimum: 0
            maximum: 1000000000
        data:
          description: NaN or an empty string is missing.
          type: array
      required:
      - datatype
      - name
      - shape
    WantedOutput:
      type: object
      properties:
        parameters:
          type:
          - object
          - 'null'
          additionalProperties: {}
        name:
          type: string
      required:
      - name
    InferenceRequest:
      type: object
      properties:
        parameters:
          type:
          - object
          - 'null'
          additionalProperties: {}
        id:
          type:
          - string
          - 'null'
        inputs:
          type: array
          minItems: 1
          items:
            $ref: '#/components/schemas/InputTensor'
        outputs:
          type:
          - array
          - 'null'
          items:
            $ref: '#/components/schemas/WantedOutput'
      required:
      - inputs
    InferenceResponse:
      type: object
      properties:
        model_name:
          type: string
        model_version:
          type: string
        id:
          type: string
        outputs:
          type: array
          description: '`prediction`, `probabilities` in the order of `classes`, and `rule`.'
          items:
            $ref: '#/components/schemas/Tensor'
      required:
      - id
      - model_name
      - model_version
      - outputs
      additionalProperties: true
    Status:
      type: object
      properties:
        status:
          type: string
      required:
      - status
      additionalProperties: true
  responses:
    Problem:
      description: An RFC 9457 problem.
      content:
        application/problem+json:
          schema:
            $ref: '#/components/schemas/Problem'
          example:
            type: about:blank
            title: Unprocessable Entity
            status: 422
            code: unknown_column
            detail: The table has no column 'churn'. Did you mean 'churned'?
    InferenceError:
      description: This protocol's form of an error.
      content:
        application/json:
          schema:
            $ref: '#/components/schemas/InferenceError'
