"""Standing orders."""

from me.anatomy.core import Core
from me.kernel.faculty import Faculty
from me.society.children.faculty import Children
from me.society.orders.book import Book
from me.society.orders.keeper import Keeper
from me.society.orders.means import Means
from me.society.orders.scheduler import Scheduler


def build(core: Core) -> list[Faculty]:
    if core.options.in_child:
        return []
    book, warden = Book(core.home, core.agent, core.workspace), core.warden
    means = Means(
        book,
        core.mode,
        core.checkpoints,
        core.masker,
        core.reflexes.forbidding_writes,
        core.faculties,
        lambda errand: core.faculty(Children).run(errand),
    )
    keeper = Keeper(book, means, lambda: warden.vouches_for(book.grants.path), core.nerves.look_again, core.emit)
    keeper.on_duty = core.operator.present
    core.nerves.serve(keeper)
    core.follow(book.grants, keeper.reload, operators_alone=True)
    core.follow(book.statuses, keeper.reload, operators_alone=True)
    return [keeper, Scheduler(keeper)]
