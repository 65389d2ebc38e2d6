"""Does a focus in one daemon's domain give it three times the budget of each other? `python -m benchmarks.routing`"""

import asyncio
import statistics
import tempfile
from pathlib import Path

from me.memory.client import Index
from me.store.daemon_schemas import Pipeline
from me.unconscious.relevance import Profile, relevance

TARGET = 3
DAEMONS = {
    "security-watch": (
        "Authentication, permissions and vulnerabilities",
        "Review the changes for security problems: injection, leaked credentials, broken access control.",
    ),
    "performance-monitor": (
        "Latency, CPU and memory use",
        "Look for slow code, memory leaks and needless work in the profile output.",
    ),
    "database-guard": (
        "Schemas, migrations and SQL queries",
        "Check the migrations and queries for locking, missing indexes and data loss.",
    ),
    "test-health": ("Failing and flaky tests, and coverage", "Summarise which tests fail and why."),
    "docs-checker": (
        "Documentation, README and changelog",
        "Say where the documentation is out of date or unclear to a new reader.",
    ),
    "ui-review": (
        "Front-end layout, styling and accessibility",
        "Review the components and CSS for visual and accessibility problems.",
    ),
    "deploy-watch": (
        "Containers, CI pipelines and deployments",
        "Watch the Docker, Kubernetes and CI logs for failed builds and rollouts.",
    ),
    "network-monitor": (
        "HTTP, DNS, TLS and connection errors",
        "Report timeouts, refused connections and proxy or certificate trouble.",
    ),
}
# Model-labelled. The constants in me/unconscious/relevance.py were chosen on the first set alone.
TUNING = {
    "security-watch": [
        "Fixing the login bypass in the admin panel",
        "Auditing how API tokens are stored",
        "Patching an XSS hole in comments",
        "Users can read each other's invoices by changing the id",
        "Rotating the leaked AWS keys",
        "Adding two-factor sign-in",
    ],
    "performance-monitor": [
        "Debugging the memory leak in the cache service",
        "Making the import job faster",
        "Profiling high CPU in the worker",
        "The service's RSS grows until it is killed",
        "Cutting p99 latency of the search endpoint",
        "A quadratic loop in the report generator",
    ],
    "database-guard": [
        "Adding a column to the orders table",
        "A Postgres deadlock during the nightly batch",
        "Writing the Alembic migration for users",
        "Splitting the address field into its own table",
        "MySQL does a full scan on the events query",
        "Backfilling a NOT NULL column safely",
    ],
    "test-health": [
        "Getting pytest green again",
        "Raising unit test coverage of the parser",
        "A spec that fails one time in ten",
        "Three Jest suites broke after the upgrade",
        "Writing regression tests for the date bug",
    ],
    "docs-checker": [
        "Rewriting the getting-started guide",
        "Writing release notes for 2.0",
        "Documenting the public API",
        "The install instructions no longer work",
        "Adding docstrings and a Sphinx tutorial",
    ],
    "ui-review": [
        "The navbar overlaps the logo on mobile",
        "Adding a dark theme to the React app",
        "Screen reader labels for the form",
        "Buttons are misaligned in Safari",
        "Making the checkout page responsive",
    ],
    "deploy-watch": [
        "The GitHub Actions workflow fails on publish",
        "Pods crash after the Helm upgrade",
        "Shrinking the Docker image",
        "The staging release is stuck halfway",
        "Moving the build from Jenkins to GitLab CI",
        "The container exits right after it starts",
    ],
    "network-monitor": [
        "nginx returns 502 from the upstream",
        "Renewing the expired SSL certificate",
        "The hostname does not resolve",
        "WebSocket connections drop behind the load balancer",
        "Requests to the payment API time out",
    ],
}
UNSEEN = {
    "security-watch": [
        "Session cookies are accepted after logout",
        "Upgrading OpenSSL for the new CVE",
        "Hashing passwords with argon2 instead of md5",
    ],
    "performance-monitor": [
        "Startup takes nine seconds and should take one",
        "Reducing allocations in the hot loop",
        "The flame graph shows JSON parsing dominating",
    ],
    "database-guard": [
        "A foreign key blocks deleting customers",
        "Rewriting the N+1 ORM lookups as one join",
        "Moving from SQLite to Postgres",
    ],
    "test-health": ["The integration suite hangs at random", "Mocking the clock so that the assertions are stable"],
    "docs-checker": ["Fixing typos and dead links in the manual", "Explaining the config options on the wiki"],
    "ui-review": ["The modal cannot be closed with the keyboard", "Switching the dashboard grid to Tailwind"],
    "deploy-watch": [
        "Rolling back yesterday's production release",
        "The Dockerfile build cannot find the wheel",
        "Setting up a canary rollout on the cluster",
    ],
    "network-monitor": [
        "curl gets connection reset through the corporate proxy",
        "The TLS handshake fails with old clients",
    ],
}


async def measure(index: Index, title: str, sentences: dict[str, list[str]]) -> None:
    profiles = {
        name: Profile.of(name, Pipeline(description=about, prompt=prompt)) for name, (about, prompt) in DAEMONS.items()
    }
    against_each, against_median, against_closest = [], [], []
    for name, sentence in ((name, it) for name, its in sentences.items() for it in its):
        shares = await relevance(index, sentence, profiles)
        own = shares.pop(name)
        against_each += [own / it for it in shares.values()]
        against_median.append(own / statistics.median(shares.values()))
        against_closest.append(own / max(shares.values()))
        if against_closest[-1] < TARGET:
            print(f"  {sentence}: {own:.2f}, and {max(shares, key=shares.get)} {max(shares.values()):.2f}")
    for against, ratios in (
        ("the median other", against_median),
        ("each other", against_each),
        ("the closest other", against_closest),
    ):
        met = sum(it >= TARGET for it in ratios)
        print(f"{title}, against {against}: {met} of {len(ratios)} reach {TARGET}x")


async def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        index = Index(Path(home), Path(home, "agent"))
        await measure(index, "Tuning", TUNING)
        await measure(index, "Unseen", UNSEEN)
        index.close()


if __name__ == "__main__":
    asyncio.run(main())
