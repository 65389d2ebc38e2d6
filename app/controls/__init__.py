"""What the operator can do. Each `@act` method of a `Controls` class here is a row of the action table."""
