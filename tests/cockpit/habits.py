"""What the tests of daily habits share."""

from textual import events


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())


async def strike(seat, *keys):
    """As the pilot's press, without its wait for an idle CPU after each key."""
    for key in keys:
        seat.app.post_message(events.Key(key, key if len(key) == 1 else None))
        await seat.pilot.pause(0)
        await seat.pilot.pause(0)
