# Model-labelled. Each set is two panels of eight daemons, and each daemon has focuses in its domain.
# The constants in me/unconscious/relevance.py were chosen on `tuning` alone.
tuning:
- security-watch:
    description: Authentication, permissions and vulnerabilities
    prompt: 'Review the changes for security problems: injection, leaked credentials, broken access control.'
    focuses:
    - Fixing the login bypass in the admin panel
    - Auditing how API tokens are stored
    - Patching an XSS hole in comments
    - Users can read each other's invoices by changing the id
    - Rotating the leaked AWS keys
    - Adding two-factor sign-in
    - Session cookies are accepted after logout
    - Upgrading OpenSSL for the new CVE
    - Hashing passwords with argon2 instead of md5
  performance-monitor:
    description: Latency, CPU and memory use
    prompt: Look for slow code, memory leaks and needless work in the profile output.
    focuses:
    - Debugging the memory leak in the cache service
    - Making the import job faster
    - Profiling high CPU in the worker
    - The service's RSS grows until it is killed
    - Cutting p99 latency of the search endpoint
    - A quadratic loop in the report generator
    - Startup takes nine seconds and should take one
    - Reducing allocations in the hot loop
    - The flame graph shows JSON parsing dominating
  database-guard:
    description: Schemas, migrations and SQL queries
    prompt: Check the migrations and queries for locking, missing indexes and data loss.
    focuses:
    - Adding a column to the orders table
    - A Postgres deadlock during the nightly batch
    - Writing the Alembic migration for users
    - Splitting the address field into its own table
    - MySQL does a full scan on the events query
    - Backfilling a NOT NULL column safely
    - A foreign key blocks deleting customers
    - Rewriting the N+1 ORM lookups as one join
    - Moving from SQLite to Postgres
  test-health:
    description: Failing and flaky tests, and coverage
    prompt: Summarise which tests fail and why.
    focuses:
    - Getting pytest green again
    - Raising unit test coverage of the parser
    - A spec that fails one time in ten
    - Three Jest suites broke after the upgrade
    - Writing regression tests for the date bug
    - The integration suite hangs at random
    - Mocking the clock so that the assertions are stable
  docs-checker:
    description: Documentation, README and changelog
    prompt: Say where the documentation is out of date or unclear to a new reader.
    focuses:
    - Rewriting the getting-started guide
    - Writing release notes for 2.0
    - Documenting the public API
    - The install instructions no longer work
    - Adding docstrings and a Sphinx tutorial
    - Fixing typos and dead links in the manual
    - Explaining the config options on the wiki
  ui-review:
    description: Front-end layout, styling and accessibility
    prompt: Review the components and CSS for visual and accessibility problems.
    focuses:
    - The navbar overlaps the logo on mobile
    - Adding a dark theme to the React app
    - Screen reader labels for the form
    - Buttons are misaligned in Safari
    - Making the checkout page responsive
    - The modal cannot be closed with the keyboard
    - Switching the dashboard grid to Tailwind
  deploy-watch:
    description: Containers, CI pipelines and deployments
    prompt: Watch the Docker, Kubernetes and CI logs for failed builds and rollouts.
    focuses:
    - The GitHub Actions workflow fails on publish
    - Pods crash after the Helm upgrade
    - Shrinking the Docker image
    - The staging release is stuck halfway
    - Moving the build from Jenkins to GitLab CI
    - The container exits right after it starts
    - Rolling back yesterday's production release
    - The Dockerfile build cannot find the wheel
    - Setting up a canary rollout on the cluster
  network-monitor:
    description: HTTP, DNS, TLS and connection errors
    prompt: Report timeouts, refused connections and proxy or certificate trouble.
    focuses:
    - nginx returns 502 from the upstream
    - Renewing the expired SSL certificate
    - The hostname does not resolve
    - WebSocket connections drop behind the load balancer
    - Requests to the payment API time out
    - curl gets connection reset through the corporate proxy
    - The TLS handshake fails with old clients
- log-watch:
    description: Application logs and alerts
    prompt: Summarise new exceptions, stack traces and warnings in the log.
    focuses:
    - A NullPointerException shows up every minute in production
    - Reducing the noise from Sentry
    - Switching to structured logging
    - PagerDuty fires at night for nothing
  api-design:
    description: REST endpoints and their contracts
    prompt: Check routes, request and response shapes for breaking changes.
    focuses:
    - Adding pagination to GET /orders
    - Versioning the public JSON API
    - Updating the OpenAPI spec
    - Renaming a field that clients depend on
  concurrency:
    description: Threads, locks and async code
    prompt: Look for races, deadlocks and tasks that are never awaited.
    focuses:
    - Two workers update the same counter
    - Replacing the mutex with a channel
    - A goroutine leaks on cancellation
    - Moving blocking calls off the event loop
  code-style:
    description: Naming, duplication and lint
    prompt: Say which code is hard to read or should be refactored.
    focuses:
    - Splitting a 900-line function
    - Fixing ruff and eslint complaints
    - Extracting the copy-pasted helpers
    - Giving the variables clearer names
  backup-guard:
    description: Backups and disk space
    prompt: Check that snapshots are taken and can be restored, and that no disk fills up.
    focuses:
    - Restoring last night's dump
    - /var is 98% full
    - Setting the retention of the restic archives
    - Practising disaster recovery
  mail-watch:
    description: Email delivery
    prompt: Report bounces, spam complaints and SMTP failures.
    focuses:
    - Our newsletters land in junk
    - Setting up SPF and DKIM
    - Postfix queue is growing
    - The welcome message never arrives in Gmail
  payments:
    description: Billing, invoices and refunds
    prompt: Look for wrong charges, tax mistakes and failed card payments.
    focuses:
    - Stripe charged a customer twice
    - VAT is wrong for Irish orders
    - Prorating subscription upgrades
    - Handling chargebacks
  mobile:
    description: iOS and Android apps
    prompt: Watch for crashes on devices and trouble with the app stores.
    focuses:
    - Apple rejected the last submission
    - The Kotlin activity dies on rotation
    - Push notifications on iPhone stop
    - Signing the APK for Google Play
unseen:
- security-watch:
    description: Authentication, permissions and vulnerabilities
    prompt: 'Review the changes for security problems: injection, leaked credentials, broken access control.'
    focuses:
    - The password reset link can be used twice
    - Escaping user input before it reaches the shell
    - Guests can open the admin export page
    - A private key was committed to the repository
    - Adding CSRF protection to the settings form
  performance-monitor:
    description: Latency, CPU and memory use
    prompt: Look for slow code, memory leaks and needless work in the profile output.
    focuses:
    - The resize step uses 4 GB for one picture
    - Caching the results so that the report stops taking a minute
    - Garbage collection pauses stall the game server
    - Benchmarking the two sorting routines
    - Throughput halved after last week's refactor
  database-guard:
    description: Schemas, migrations and SQL queries
    prompt: Check the migrations and queries for locking, missing indexes and data loss.
    focuses:
    - Partitioning the audit table by month
    - A transaction holds row locks for too long
    - Adding a unique constraint on email
    - The Django migration fails on existing rows
    - Choosing a composite index for the lookup by tenant
  test-health:
    description: Failing and flaky tests, and coverage
    prompt: Summarise which tests fail and why.
    focuses:
    - The snapshot tests differ on every run
    - Sharing one fixture between the parser cases
    - Covering the error branches that no test reaches
    - An end-to-end check passes alone and fails in the suite
    - Porting the unittest classes to pytest
  docs-checker:
    description: Documentation, README and changelog
    prompt: Say where the documentation is out of date or unclear to a new reader.
    focuses:
    - Writing a migration guide for users of version 1
    - The examples in the README use the old flags
    - Adding an FAQ page to the handbook
    - Describing each endpoint in the reference pages
    - Proofreading the contributor guidelines
  ui-review:
    description: Front-end layout, styling and accessibility
    prompt: Review the components and CSS for visual and accessibility problems.
    focuses:
    - The contrast of the grey labels is too low
    - The sidebar jumps when the font loads
    - Redesigning the dropdown menu
    - Long titles overflow their cards
    - Adding focus rings and ARIA roles to the tabs
  deploy-watch:
    description: Containers, CI pipelines and deployments
    prompt: Watch the Docker, Kubernetes and CI logs for failed builds and rollouts.
    focuses:
    - The image push to the registry is denied in the pipeline
    - Writing the Terraform for the staging environment
    - The readiness probe keeps the new pods out of service
    - Automating blue-green releases
    - The CI runner is out of disk
  network-monitor:
    description: HTTP, DNS, TLS and connection errors
    prompt: Report timeouts, refused connections and proxy or certificate trouble.
    focuses:
    - Packets are lost between the two regions
    - The firewall blocks port 5432
    - Lookups return the old IP after the CNAME change
    - The client gets ECONNREFUSED from localhost
    - Keep-alive sockets are closed by the gateway
- dependency-watch:
    description: Packages, versions and lock files
    prompt: Report outdated, conflicting or missing dependencies.
    focuses:
    - pip cannot resolve numpy against the pinned scipy
    - Bumping React from 17 to 19
    - Removing libraries that nothing imports
    - npm install fails on a peer requirement
    - Regenerating poetry.lock
  git-hygiene:
    description: Branches, commits and merges
    prompt: Point out messy history, conflicts and work that is not pushed.
    focuses:
    - Rebasing the feature branch onto main
    - Squashing the last twelve commits
    - Recovering work after a bad reset
    - Cherry-picking the fix into the release branch
    - Splitting one large pull request in three
  data-quality:
    description: Datasets and ETL jobs
    prompt: Look for missing values, duplicates and malformed rows in the data.
    focuses:
    - The nightly import has the same customer twice
    - Half the rows of the CSV have no postcode
    - Cleaning outliers from the sensor readings
    - The Airflow load drops records without a word
    - Validating the columns of the vendor's export
  training-monitor:
    description: Machine learning runs
    prompt: Read the training log. Is the loss falling, and is the model overfitting?
    focuses:
    - Gradients explode after the third epoch
    - Tuning the learning rate schedule
    - Validation accuracy is stuck at chance
    - Fine-tuning BERT on support tickets
    - Trying dropout and early stopping
  cost-watch:
    description: Cloud bills and spending
    prompt: Say what costs the most money, and what could be saved.
    focuses:
    - The AWS invoice doubled in March
    - Moving idle machines to cheaper spot instances
    - Setting a monthly budget for each team
    - Comparing the prices of storage tiers
    - We pay for egress that nobody needs
  translations:
    description: Languages and locales
    prompt: Find text that is not translated, and dates or numbers in the wrong format.
    focuses:
    - Adding German and French to the app
    - Plural forms are wrong in Polish
    - Extracting the strings into gettext catalogues
    - Supporting right-to-left Arabic
    - Japanese users see English month names
  licence-check:
    description: Licences, copyright and legal terms
    prompt: Flag code that we may not use or must attribute.
    focuses:
    - Can we ship a GPL library in a closed product
    - Writing the third-party notices file
    - Switching the project from MIT to Apache 2
    - Contributors have to sign a CLA
    - Adding SPDX headers to every source file
  type-errors:
    description: Compiler and type checker errors
    prompt: Name the first real error in the compiler's output.
    focuses:
    - Getting mypy strict to pass
    - The borrow checker rejects the new iterator
    - tsc says the property does not exist on the union
    - gcc reports an undefined template argument
    - Annotating the generic return types
