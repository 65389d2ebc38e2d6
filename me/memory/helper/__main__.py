"""Started by `client.Index`, in the folder of the indexes."""

import os

from me.store.helper_server import become_the_helper

if __name__ == "__main__" and become_the_helper():
    os.environ.update(HF_HUB_DISABLE_IMPLICIT_TOKEN="1", HF_HUB_DISABLE_TELEMETRY="1")
    from me.memory.helper.server import Server

    Server().serve()
