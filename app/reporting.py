"""Work whose foreseeable failures are told to the operator, and do not end the cockpit."""

from collections.abc import Awaitable, Callable

from me.errors import Problem


async def reporting(work: Callable[[], Awaitable[object]], tell: Callable[[str], object]) -> None:
    try:
        await work()
    except (Problem, OSError) as problem:
        tell(str(problem))
