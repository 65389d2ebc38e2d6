"""Domains, roles and workflows: the YAML files that are shipped, and the operator's own."""

from pathlib import Path

from me.errors import Problem
from me.scaffold.handbook.catalogue import Catalogue
from me.scaffold.handbook.definitions import Domain, Role, Workflow

DEEPEST = 8
MOST_TASKS = 500


class Handbook:
    def __init__(self, *folders: Path) -> None:
        """A file in a later folder replaces a shipped or earlier one of the same name."""
        self.domains = Catalogue("domain", Domain, folders)
        self.roles = Catalogue("role", Role, folders)
        self.workflows = Catalogue("workflow", Workflow, folders)

    @property
    def has_own_files(self) -> bool:
        return any(it.exists() for kind in (self.domains, self.roles, self.workflows) for it in kind.own_folders)

    def refresh(self) -> None:
        """Blocks."""
        for catalogue in (self.domains, self.roles, self.workflows):
            catalogue.refresh()

    def role_for(self, domain: str) -> tuple[str, Role] | None:
        """The operator's own come before the shipped ones."""
        return next(((name, it) for name, it in reversed(self.roles.valid.items()) if domain in it.domains), None)

    def workflow_for(self, domain: str) -> str:
        role = self.role_for(domain)
        usable = [name for name in (role[1].workflows if role else ()) if name in self.workflows.valid]
        return next((name for name in usable if domain in (self.workflows.valid[name].domains or [domain])), "")

    def with_nested(self, name: str) -> dict[str, Workflow]:
        """A workflow and all that it nests, by name."""
        found: dict[str, Workflow] = {}
        count = 0

        def gather(chain: tuple[str, ...]) -> None:
            nonlocal count
            found[chain[-1]] = workflow = self.workflows.get(chain[-1])
            count += len(workflow.tasks)
            for task, inner in ((task, it.workflow) for task, it in workflow.tasks.items() if it.workflow):
                if inner in chain:
                    fault = f"workflows nest in a circle: {' → '.join((*chain, inner))}"
                elif inner not in self.workflows.entries:
                    fault = f"there is no workflow named {inner!r}"
                elif len(chain) >= DEEPEST or count > MOST_TASKS:
                    fault = f"nesting may go {DEEPEST} deep, to {MOST_TASKS} tasks in all"
                else:
                    gather((*chain, inner))
                    continue
                raise Problem(f"{self.workflows.entries[chain[-1]].place('tasks', task, 'workflow')}: {fault}.")

        gather((name,))
        return found

    def faults(self) -> list[str]:
        """Files that are invalid, or name what does not exist."""
        faults = [it.problem for kind in (self.domains, self.roles, self.workflows) for it in kind.entries.values()]
        for name in self.workflows.valid:
            try:
                self.with_nested(name)
            except Problem as problem:
                faults.append(str(problem))
        references = (
            (self.roles, "domains", self.domains),
            (self.roles, "workflows", self.workflows),
            (self.workflows, "domains", self.domains),
        )
        for source, key, target in references:
            faults += [
                f"{source.entries[name].place(key)}: there is no {target.kind} named {missing!r}."
                for name, definition in source.valid.items()
                for missing in getattr(definition, key)
                if missing not in target.entries
            ]
        return list(dict.fromkeys(filter(None, faults)))
